"""A whole comparison, from each model's inputs to a report and a list of the applicants who change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from scoring.comparison import sections
from scoring.comparison.candidates import Candidate
from scoring.errors import InputError
from scoring.fairness.attributes import read_attributes
from scoring.fairness.whole import control_group
from scoring.reject_inference.performance import BadDefinition, Loans
from scoring.report import Report, Section
from scoring.studies.columns import Columns, month_numbers
from scoring.studies.settings import AlternativeSearchSettings, ComparisonSettings

MAX_EXPLAINED = 2_000
MAX_SAMPLED_EXPLAINED = 50  # explaining by sampling costs thousands of scores an applicant
CHANGES = ["reference", "challenger", "change", "reasons_before", "reasons_after"]


@dataclass(frozen=True, eq=False)
class Study:
    report: Report
    changes: pd.DataFrame  # a row for each applicant and challenger with another result, newest first


def study(
    applications: pd.DataFrame,
    candidates: Sequence[Candidate],
    *,
    performance: pd.DataFrame,
    demographics: pd.DataFrame | None = None,
    applicants: pd.DataFrame | None = None,
    settings: ComparisonSettings,
    today: date,
) -> Study:
    """The first candidate is the champion.

    `applications` has `reference`, `segment` and `opened_on`, oldest first.
    """
    references = Columns(applications, "applications").references()
    faults = {candidate.name: Counter[str]() for candidate in candidates}
    margins = pd.DataFrame({c.name: c.margins(faults[c.name]).reindex(references) for c in candidates})
    is_scored = margins.notna().all(axis=1).to_numpy()
    refused = "".join(
        f" {name} could not score {count:,} because of {field}."
        for name, own in faults.items()
        for field, count in own.most_common()
    )
    if not is_scored.any():
        raise InputError(f"No applicant can be scored by all the models.{refused}")
    margins, segments = margins[is_scored], applications["segment"][is_scored]
    passed = pd.DataFrame({c.name: c.passes(margins[c.name], segments) for c in candidates}, margins.index)

    is_sampled = any(candidate.explainer.model.method == "sampled" for candidate in candidates)
    explained = passed[~passed.all(axis=1)].tail(MAX_SAMPLED_EXPLAINED if is_sampled else MAX_EXPLAINED)
    cited = {c.name: c.reasons(explained.index[~explained[c.name]]) for c in candidates}
    found = [
        Section(
            "Who is compared",
            f"{len(passed):,} of {len(references):,} applicants can be scored by all the models.{refused}",
            None if is_scored.all() else False,
        ),
        sections.swaps(passed),
        _accuracy(applications, performance, references, margins, passed, settings, today),
    ]
    if isinstance(settings, AlternativeSearchSettings) and (demographics is not None or settings.bisg):
        attributes, explanations = read_attributes(references, demographics, applicants, settings)
        found += explanations
        for name, own in attributes.items():
            control = control_group(name, own.members, settings)
            found.append(
                sections.approval_ratios(name, own.among(is_scored), control, margins, passed, settings)
            )
    unmapped = {candidate.name: candidate.unmapped for candidate in candidates}
    found += [sections.reason_changes(cited, unmapped, len(explained)), sections.reason_shares(cited)]
    return Study(Report(found), _changes(passed, cited))


def _accuracy(
    applications: pd.DataFrame,
    performance: pd.DataFrame,
    references: pd.Index,
    margins: pd.DataFrame,
    passed: pd.DataFrame,
    settings: ComparisonSettings,
    today: date,
) -> Section:
    if performance.empty:
        return Section("Accuracy", "None of these applications has loan performance, so no outcome is known.")
    table = Columns(performance, "performance")
    opened = month_numbers(Columns(applications, "applications").dates("opened_on"))
    loans = Loans.read(table, table.positions_in(references), opened, until=np.datetime64(today))
    days = settings.days_past_due or loans.suggest_days_past_due()
    definition = BadDefinition(days, settings.months_on_book or loans.suggest_months_on_book(days))
    try:
        bad = pd.Series(loans.labels(definition), references)[margins.index]
    except InputError as error:  # the other sections do not depend on outcomes
        return Section("Accuracy", str(error), passed=False)
    return sections.accuracy(margins, passed, bad, str(definition))


def _changes(passed: pd.DataFrame, cited: sections.Cited) -> pd.DataFrame:
    champion, *challengers = passed.columns
    rows = []
    for reference, passes, *others in passed[::-1].itertuples(name=None):
        for name, other in zip(challengers, others, strict=True):
            before, after = cited[champion].get(reference), cited[name].get(reference)
            change = (
                sections.change(before, after) if passes == other else "Swaps in" if other else "Swaps out"
            )
            if change not in (sections.SAME, sections.UNKNOWN):
                rows.append((reference, name, change, "; ".join(before or ()), "; ".join(after or ())))
    return pd.DataFrame(rows, columns=CHANGES)
