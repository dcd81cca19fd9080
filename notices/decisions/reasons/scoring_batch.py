"""Runs a model once for many decisions, since a call costs far more than one more applicant in it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import scoring
from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.credit_models.models import ModelMapping
from notices.credit_models.models.cutoffs import Cutoff
from notices.credit_models.models.explainers import explainer_of
from notices.credit_models.registry import undeclared_codes
from notices.decisions.ingest.rules import declared_inputs
from notices.decisions.models import Decision, ReasonSet
from notices.decisions.reasons.blanks import blanked, blanks_as_scored
from notices.decisions.reasons.cutoffs import measured_against
from notices.decisions.rulebook import Rulebook

if TYPE_CHECKING:
    from scoring.reasons import Factor

logger = logging.getLogger(__name__)


class ModelRun:
    """Some decisions under one mapping and one cutoff, a row each, rescored and explained."""

    def __init__(
        self,
        decisions: Sequence[Decision],
        model_mapping: ModelMapping,
        rulebook: Rulebook,
        stored: Mapping[int, ReasonSet],
        cutoff: Cutoff | None = None,
    ) -> None:
        version = model_mapping.model_version
        self.decisions, self.model_mapping, self.cutoff = decisions, model_mapping, cutoff
        self.explainer = explainer_of(version, cutoff)
        sent = [declared_inputs(decision.details.inputs, version) for decision in decisions]
        self.blanks: list[tuple[str, ...]] = []
        self.undeclared_codes: list[Mapping[str, tuple[float, ...]]] = []
        for inputs, decision in zip(sent, decisions, strict=True):
            if scored := decision.pk in stored and stored[decision.pk].findings.scoring:
                self.blanks.append(scored.read_as_blank)
                self.undeclared_codes.append(scored.undeclared_codes)
            else:
                self.blanks.append(blanks_as_scored(inputs, decision.details.score, self.explainer))
                self.undeclared_codes.append(undeclared_codes(version))
        self.inputs = list(map(blanked, sent, self.blanks))
        self._rulebook = rulebook
        self._targets: dict[str, dict[int, float]] = {}
        try:
            self.explanation = self.explainer.explain(self.inputs)
        except scoring.InputError as error:
            message = f"The model “{version}” cannot use the input {error.field} as it was sent."
            raise Hold(HoldCause.BAD_INPUT, message) from error
        self.contributions = self.explanation.to_dicts()

    @cached_property
    def sensitive(self) -> list[str]:
        flagged = {finding["field"] for finding in self.model_mapping.model_version.findings}
        return [
            name
            for name, field in self.model_mapping.fields.items()
            if name in flagged or self._rulebook.reasons[field.reason].sensitive
        ]

    @cached_property
    def factors(self) -> "list[list[Factor]]":
        """A scorecard with codes of its own ranks by them."""
        if self.model_mapping.model_version.own_codes:
            return self.explanation.ranked(cap=None)
        return self.explanation.ranked(cap=None, groups=self._groups, keep=self.sensitive)

    @cached_property
    def kept(self) -> list[set[str]]:
        """The names of each row's factors that no cap may cut."""
        if self.model_mapping.model_version.own_codes:
            # Past a cap of one, only a sensitive input keeps a code.
            ranked = self.explanation.ranked(cap=1, keep=self.sensitive)
            return [{factor.name for factor in factors[1:]} for factors in ranked]
        return [{self._groups[name] for name in self.sensitive}] * len(self.decisions)

    @cached_property
    def _groups(self) -> dict[str, str]:
        return {name: f"{field.reason}@{field.about}" for name, field in self.model_mapping.fields.items()}

    def targets(self, name: str) -> dict[int, float]:
        """For the rows that the field counts against, its nearest value that passes with no other change.

        Only mappings that are not strict quote these.
        """
        if name not in self._targets:
            rows = [row for row, factors in enumerate(self.factors) if any(f.field == name for f in factors)]
            levers = {name: self.model_mapping.fields[name].lever()}
            advice = zip(rows, self.explainer.advise([self.inputs[row] for row in rows], levers), strict=True)
            self._targets[name] = {row: float(change[name]) for row, change in advice if change}
        return self._targets[name]


class ScoringBatch:
    """Decisions whose reasons are about to be found. Each gets the answer that it would get alone.

    `stored` has, by decision, the reasons to replay. Their inputs are read as they were read then.
    """

    def __init__(self, decisions: Iterable[Decision], stored: Mapping[int, ReasonSet] | None = None) -> None:
        self._decisions, self._stored = list(dict.fromkeys(decisions)), stored or {}
        self._runs: dict[tuple[int, Cutoff | None], ModelRun | None] = {}

    def run_with(self, decision: Decision, model_mapping: ModelMapping, rulebook: Rulebook) -> ModelRun:
        cutoff = measured_against(decision.outcome, decision.details, model_mapping)
        if (model_mapping.pk, cutoff) not in self._runs:
            self._runs[model_mapping.pk, cutoff] = self._together(model_mapping, cutoff, rulebook)
        shared = self._runs[model_mapping.pk, cutoff]
        if shared and decision in shared.decisions:
            return shared
        return ModelRun([decision], model_mapping, rulebook, self._stored, cutoff)

    def _together(
        self, model_mapping: ModelMapping, cutoff: Cutoff | None, rulebook: Rulebook
    ) -> ModelRun | None:
        version = model_mapping.model_version
        try:
            # In a table an absent input would become a blank, which is a value.
            complete = [
                decision
                for decision in self._decisions
                if decision.creditor_id == version.creditor_id
                and version.is_named(decision.model_label)
                and len(declared_inputs(decision.details.inputs, version)) == len(version.inputs)
                and _is_under(cutoff, decision, model_mapping)
            ]
            return (
                ModelRun(complete, model_mapping, rulebook, self._stored, cutoff)
                if len(complete) > 1
                else None
            )
        except Exception:
            logger.info("Model version %s runs singly, so that a fault falls on its own decision", version.pk)
            return None


def _is_under(cutoff: Cutoff | None, decision: Decision, model_mapping: ModelMapping) -> bool:
    try:
        return measured_against(decision.outcome, decision.details, model_mapping) == cutoff
    except Hold:  # it is held when its own turn comes
        return False
