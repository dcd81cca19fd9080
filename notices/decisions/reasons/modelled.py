"""Reasons from the exact model version that decided."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import scoring
from notices.core.errors import Hold
from notices.decisions.intake.rules import declared_inputs
from notices.decisions.models.reasons import Cited, Scoring, Source
from notices.decisions.reasons.stated import from_bureau_score
from notices.decisions.schema import DecisionDetails
from notices.lenders.models import ProductPolicy
from notices.lenders.registry import explainer_of
from notices.phrasing.models import Release
from notices.phrasing.rulebook import Rulebook

if TYPE_CHECKING:
    import pandas as pd


class ModelStage:
    """One applicant, rescored and explained."""

    def __init__(self, details: DecisionDetails, release: Release) -> None:
        import pandas as pd

        self.details, self.release = details, release
        self.explainer = explainer_of(release.model_version)
        self.inputs = declared_inputs(details.inputs, release.model_version)
        self.applicant: pd.DataFrame = pd.DataFrame([self.inputs], dtype=object)
        try:
            self.explanation = self.explainer.explain(self.applicant)
        except scoring.InputError as error:
            message = (
                f"The model “{release.model_version}” cannot use the input {error.field} as it was sent."
            )
            raise Hold("bad_input", message) from error
        self.scoring = Scoring(
            score=float(self.explanation.score[0]),
            passed=bool(self.explanation.passed[0]),
            baseline=float(self.explanation.baseline),
            contributions=self.explanation.contributions.iloc[0].to_dict(),
            sampling_error=float(self.explanation.error[0]),
        )

    def check_is_the_decider(self) -> None:
        version, stated = self.release.model_version, self.details
        if stated.cutoff is not None and not math.isclose(stated.cutoff, version.cutoff):
            raise Hold("other_cutoff", f"This was decided under a cutoff other than that of “{version}”.")
        if stated.score is None:
            raise Hold(
                "score_mismatch", f"The decision names the model “{version}” and gives no score to check."
            )
        if not self.explainer.reproduces([stated.score], [self.scoring.score])[0]:
            raise Hold(
                "score_mismatch", f"The model “{version}” does not give the stated score for these inputs."
            )
        # Within rounding of the cutoff the two can fall on different sides, and the lender's is what decided.
        passed = bool(self.explainer.passes([stated.score])[0])
        self.scoring = self.scoring.model_copy(update={"passed": passed})

    def reasons(self, policy: ProductPolicy, rulebook: Rulebook) -> list[Cited]:
        fields = self.release.fields
        flagged = {finding["field"] for finding in self.release.model_version.findings}
        sensitive = [
            name
            for name, field in fields.items()
            if name in flagged or rulebook.reasons[field.reason].sensitive
        ]
        groups = {name: f"{field.reason}@{field.about}" for name, field in fields.items()}
        if self.release.model_version.own_codes:
            # The scorecard ranks by its own codes. Past a cap of one, only a sensitive input keeps one.
            factors = self.explanation.ranked(cap=None)[0]
            kept = {factor.name for factor in self.explanation.ranked(cap=1, keep=sensitive)[0][1:]}
        else:
            factors = self.explanation.ranked(cap=None, groups=groups, keep=sensitive)[0]
            kept = {groups[name] for name in sensitive}
        cited = []
        for factor in factors:
            field = fields[factor.field]
            if field.bureau_score and factor.situation.partition(":")[0] not in ("blank", "special"):
                reports = self.details.reports.get(field.about, ())  # type: ignore[arg-type]
                cited += from_bureau_score(reports, field.about, policy, rulebook)
                continue
            reason = self.release.code_reasons[factor.code] if factor.code else field.reason
            # Where a code and its input have different reasons, the value says nothing of the code's.
            describes = reason == field.reason
            cited.append(
                Cited(
                    reason=reason,
                    about=field.about,
                    source=Source.MODEL,
                    sensitive=factor.name in kept
                    or factor.field in sensitive
                    or rulebook.reasons[reason].sensitive,
                    contribution=factor.contribution,
                    field=factor.field,
                    situation=factor.situation if describes else "any",
                    value=self.inputs[factor.field] if describes else None,
                    unit=field.unit,
                )
            )
        return cited

    def with_target(self, cited: Cited) -> Cited:
        """Each target moves one field alone, so that its sentence is true whatever else the letter says."""
        field = self.release.fields.get(cited.field)
        if field is None or not field.change or field.reason != cited.reason:
            return cited
        advice = self.explainer.advise(self.applicant, levers={cited.field: field.lever()})[0]
        return cited.model_copy(update={"target": float(advice[cited.field])}) if advice else cited
