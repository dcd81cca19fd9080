"""A whole fair-lending study, from decisions and separately kept demographic data to a report."""

import re

import numpy as np
import pandas as pd

from scoring.errors import InputError
from scoring.explainer import Explainer
from scoring.fairness.attributes import read_attributes
from scoring.fairness.sections import Comparison
from scoring.inputs import to_values
from scoring.reasons import Groups, reason_names
from scoring.report import Report, Section
from scoring.studies.classing import typed_frame
from scoring.studies.columns import Columns
from scoring.studies.group_names import group_key, name_key
from scoring.studies.settings import FairLendingSettings, GroupSettings

# Those who gave no answer are often the largest group, and make a meaningless control.
_NO_ANSWER = re.compile(
    r"\b(not (available|applicable|provided|reported|stated)|unknown|declined|prefer not|n/?a)\b", re.I
)


def study(
    applications: pd.DataFrame,
    demographics: pd.DataFrame | None = None,
    *,
    applicants: pd.DataFrame | None = None,
    inputs: pd.DataFrame | None = None,
    explainer: Explainer | None = None,
    groups: Groups | None = None,
    settings: FairLendingSettings | None = None,
) -> Report:
    """docs/fair-lending.md lists the tables' columns. A section whose data is not given is left out."""
    settings = settings or FairLendingSettings()
    table = Columns(applications, "applications")
    references, approved = table.references(), table.flags("approved")
    attributes, explanations = read_attributes(references, demographics, applicants, settings)
    offered = _offered_rates(table)
    cited = table.reasons() if "reasons" in table else pd.DataFrame(index=table.frame.index)
    cited = cited[cited[approved == 0].sum().loc[lambda count: count > 0].sort_values(ascending=False).index]
    # A decline whose reasons were never stored says nothing of how often any reason is given.
    explained = (approved == 0) & cited.any(axis=1).to_numpy()
    questions = _questions(table, approved)
    sample = None if inputs is None else _sample(inputs, references, explainer, settings)
    contributions = None
    if explainer is not None and sample is not None:
        names = reason_names(groups, explainer.model.names)
        by_field = explainer.explain(sample).contributions
        contributions = by_field.T.groupby(lambda field: names.get(field, field)).sum().T

    comparisons = [
        Comparison(name, own, control_group(name, own.members, settings), settings)
        for name, own in attributes.items()
    ]
    sections = [_overview(comparisons), *explanations]
    for comparison in comparisons:
        sections.append(comparison.approvals(approved))
        if offered is not None:
            sections.append(comparison.offered_rates(offered))
        if len(cited.columns):
            sections.append(comparison.reasons(cited, explained))
        sections += [comparison.rates(*question) for question in questions]
        if sample is not None:
            sections.append(comparison.proxies(sample))
        if explainer is not None and contributions is not None:
            sections.append(comparison.gaps(contributions, explainer.model.units))
    return Report(sections)


def _offered_rates(table: Columns) -> np.ndarray | None:
    if "offered_rate" not in table:
        return None
    offered = table.numbers("offered_rate", blanks=True)
    table.refuse(offered < 0, "offered_rate", "must not be negative")
    return None if np.isnan(offered).all() else offered


def _questions(table: Columns, approved: np.ndarray) -> list[tuple[str, str, np.ndarray]]:
    """The two directions of override are kept apart, since in one rate they could hide each other."""
    questions = []
    if "overridden" in table:
        overridden = np.where(np.isnan(approved), np.nan, table.flags("overridden"))
        passed = approved != overridden
        questions += [
            (
                "Overrides to approve",
                "Of those who failed the score, the share approved.",
                np.where(passed, np.nan, overridden),
            ),
            (
                "Overrides to decline",
                "Of those who passed the score, the share declined.",
                np.where(passed, overridden, np.nan),
            ),
        ]
    if "late" in table:
        questions.append(
            ("Late notices", "Of the notices owed, the share that missed the deadline.", table.flags("late"))
        )
    return [question for question in questions if not np.isnan(question[2]).all()]


def _sample(
    inputs: pd.DataFrame, references: pd.Index, explainer: Explainer | None, settings: FairLendingSettings
) -> pd.DataFrame | None:
    """Inputs indexed by position among the applications, typed as the model reads them."""
    table = Columns(inputs, "inputs")
    owner = references.get_indexer(table.references())
    rows = table.frame.drop(columns="reference").set_axis(pd.Index(owner))[owner >= 0]
    if rows.empty:
        return None
    if len(rows) > settings.sample_size:
        rows = rows.sample(settings.sample_size, random_state=settings.seed)
    if explainer is None:
        return rows
    fields = explainer.model.fields
    return typed_frame(to_values(rows, fields), fields).set_axis(rows.index)


def control_group(attribute: str, members: pd.DataFrame, settings: GroupSettings) -> str:
    sizes = members.sum()
    largest = max(members.columns, key=lambda group: (not _NO_ANSWER.search(group), sizes[group]))
    controls = {name_key(name): group for name, group in settings.control_groups.items()}
    control = controls.get(name_key(attribute), largest)
    for group in members.columns:
        if group_key(attribute, group) == group_key(attribute, control):
            return group
    raise InputError(f"The control group {control} is not among the groups of {attribute}.", attribute)


def _overview(comparisons: list[Comparison]) -> Section:
    rows, overlap = [], False
    for own in comparisons:
        shares, guessed = own.estimator.members.to_numpy(), own.estimator.is_estimated
        overlap |= bool(((shares == 1).sum(axis=1) > 1).any())
        known = f"{shares.any(axis=1).mean():.0%}"
        rows.append([own.attribute, "Probabilities" if guessed else "Reported", known, own.control])
    summary = (
        "These figures are prompts for review, never legal findings. A difference may have a lawful cause, "
        "and the absence of one clears nothing."
    )
    if overlap:
        summary += " An applicant who reported several groups counts in each of them."
    return Section(
        "How to read this study",
        summary,
        None,
        ["Attribute", "Source", "Applications covered", "Control group"],
        rows,
    )
