"""Reasons from the exact model version that decided."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.credit_models.registry import approved_ranges
from notices.decisions.models import Decision
from notices.decisions.models.reasons import Cited, LabelledAmount, Scoring, Source
from notices.decisions.reasons.scoring_batch import ModelRun
from notices.decisions.reasons.stated import from_bureau_score
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import ProductPolicy
from scoring.fields import category_text

if TYPE_CHECKING:
    from scoring.advice.trials import Trials

# Nobody would call an income, or a home's value, too low for a loan that it covers this many times.
MAX_MULTIPLE_CALLED_LOW = 10
# Nor would they call three years too short.
MAX_TIME_CALLED_SHORT = {"years": 3, "months": 36}
# A reason with more inputs than this is a family of windows and averages, whose values would repeat.
MAX_VALUES_SHOWN = 3


class ModelStage:
    """One applicant, rescored and explained."""

    def __init__(self, decision: Decision, run: ModelRun) -> None:
        self.details, self.model_mapping, self.explainer = decision.details, run.model_mapping, run.explainer
        self.run, self.row = run, run.decisions.index(decision)
        self.scoring = Scoring(
            score=float(run.explanation.score[self.row]),
            passed=bool(run.explanation.passed[self.row]),
            baseline=float(run.explanation.baseline),
            contributions=run.contributions[self.row],
            sampling_error=float(run.explanation.error[self.row]),
            cutoff=run.cutoff,
            read_as_blank=run.blanks[self.row],
        )

    def check_is_the_decider(self) -> None:
        version, stated = self.model_mapping.model_version, self.details
        if stated.score is None:
            raise Hold(
                HoldCause.SCORE_MISMATCH,
                f"The decision names the model “{version}” and gives no score to check.",
            )
        if not self.explainer.reproduces([stated.score], [self.scoring.score])[0]:
            raise Hold(
                HoldCause.SCORE_MISMATCH,
                f"The model “{version}” does not give the stated score for these inputs.",
            )
        # Within rounding of the cutoff the two can fall on different sides, and the lender's is what decided.
        passed = bool(self.explainer.passes([stated.score])[0])
        self.scoring = self.scoring.model_copy(update={"passed": passed})

    def reasons(self, policy: ProductPolicy, rulebook: Rulebook) -> list[Cited]:
        cited = []
        for factor in self.run.factors[self.row]:
            field = self.model_mapping.fields[factor.field]
            situation, value = factor.situation, self.run.inputs[self.row][factor.field]
            if is_code := self._is_undeclared_code(factor.field, value):
                # Another input of the same reason may hold an amount, of which a code's wording is untrue.
                is_alone = len(self._group_of(factor.field)) == 1
                situation = f"special:{category_text(float(value))}" if is_alone else "any"
            if self.model_mapping.strict and self._overstates(situation, factor.field):
                situation = "any"
            if field.bureau_score and not is_code and situation.partition(":")[0] not in ("blank", "special"):
                reports = self.details.reports.get(field.about, ())  # type: ignore[arg-type]
                cited += from_bureau_score(reports, field.about, policy, rulebook)
                continue
            reason = self.model_mapping.code_reasons[factor.code] if factor.code else field.reason
            # Where a code and its input have different reasons, the value says nothing of the code's.
            describes = reason == field.reason
            cited.append(
                Cited(
                    reason=reason,
                    about=field.about,
                    source=Source.MODEL,
                    sensitive=factor.name in self.run.kept[self.row]
                    or factor.field in self.run.sensitive
                    or rulebook.reasons[reason].sensitive,
                    contribution=factor.contribution,
                    field=factor.field,
                    situation=situation if describes else "any",
                    value=value if describes else None,
                    unit=field.unit,
                )
            )
        return cited

    def with_advice(self, cited: Cited, *, quote_target: bool) -> Cited:
        """Add what a letter may say of the value: the value itself, the way that helps, and a target."""
        name, field = cited.field, self.model_mapping.fields.get(cited.field)
        if cited.source != Source.MODEL or field is None or field.reason != cited.reason:
            return cited
        found: dict[str, Any] = {}
        if cited.situation.startswith("category:"):
            found["label"] = field.labelled()
        elif (amount := self._amount(name)) is not None:
            group = self._group_of(name)
            amounts = {other: self._amount(other) for other in group}
            found["label"] = field.labelled()
            found["helps"] = (
                self._trials.helpful_direction(name, [n for n in group if amounts[n] is not None])
                or "neither"
            )
            if set(amounts.values()) == {amount}:
                found["exact"] = f"value:{category_text(amount)}"
            if quote_target and field.change:
                found["target"] = self._target(name)
            # Beside two values, nobody could tell which of them a target is for.
            if found.get("target") is None and len(group) <= MAX_VALUES_SHOWN:
                found["further"] = self._further(name, amounts)
        return cited.model_copy(update=found)

    def _further(self, name: str, amounts: dict[str, float | None]) -> tuple[LabelledAmount, ...]:
        fields, hurt = self.model_mapping.fields, self.scoring.contributions
        return tuple(
            LabelledAmount(label=label, value=amount, unit=fields[other].unit)
            for other in sorted(amounts, key=lambda other: -hurt.get(other, 0))
            if other != name
            and hurt.get(other, 0) > 0
            and (amount := amounts[other]) is not None
            and (label := fields[other].labelled())
            and label.source == fields[name].source
        )

    def _target(self, name: str) -> float | None:
        """Each target moves one field alone, so that its sentence is true whatever else the letter says."""
        field = self.model_mapping.fields[name]
        if self.model_mapping.strict:
            target = self._trials.round_target(name, field.lever(), field.unit)
        else:
            target = self.run.targets(name).get(self.row)
        return None if self._is_undeclared_code(name, target) else target

    def _overstates(self, situation: str, name: str) -> bool:
        """Whether it calls a value high or low although it is ample, or common among approved applicants."""
        if situation not in ("high", "low"):
            return False
        usual, amount = approved_ranges(self.model_mapping.model_version).get(name), self._amount(name)
        if usual is None or amount is None:
            return True
        if situation == "high":
            return amount <= usual[1]
        requested, unit = self.details.requested_amount, self.model_mapping.fields[name].unit
        if unit == "money" and requested:
            return amount >= min(usual[0], MAX_MULTIPLE_CALLED_LOW * float(requested))
        return amount >= min(usual[0], MAX_TIME_CALLED_SHORT.get(unit, math.inf))

    @cached_property
    def _trials(self) -> "Trials":
        from scoring.advice.trials import Trials

        return Trials(self.explainer, self.run.explanation.input_values[:, self.row])

    def _amount(self, name: str) -> float | None:
        amount = self._trials.amount(name)
        return None if self._is_undeclared_code(name, amount) else amount

    def _group_of(self, name: str) -> list[str]:
        """The inputs that share this one's reason, itself included."""
        fields = self.model_mapping.fields
        own = fields[name].reason, fields[name].about
        return [other for other, field in fields.items() if (field.reason, field.about) == own]

    def _is_undeclared_code(self, name: str, value: object) -> bool:
        """Each use is recorded, so that a replay does not depend on how codes are found by then."""
        codes = self.run.undeclared_codes[self.row].get(name, ())
        if category_text(value) not in map(category_text, codes):
            return False
        used = self.scoring.undeclared_codes | {name: codes}
        self.scoring = self.scoring.model_copy(update={"undeclared_codes": used})
        return True
