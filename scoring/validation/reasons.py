"""Which reasons are cited, how they depend on the reference, and which fields should share one."""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from scoring.explainer import Explainer
from scoring.reference import NAMES, choose
from scoring.report import Section
from scoring.validation.study import Study, nobody_declined, percent

REFERENCE_ROWS = 2_000
CORRELATION_ROWS = 5_000
HIGH_CORRELATION = 0.7
_REFERENCES = {
    "near-cutoff": "Passing applicants nearest the cutoff",
    "all": "All applicants",
    "approved": "All passing applicants",
}


def citations(study: Study) -> Section:
    title = "How often each reason is cited"
    if not study.count:
        return nobody_declined(title)
    cited = Counter(factor.name for factors in study.cited for factor in factors)
    first = Counter(factors[0].name for factors in study.cited if factors)
    # A scorecard with its own reason codes cites those, not its fields.
    coded = any(factor.code for factors in study.cited for factor in factors)
    names = sorted({*cited, *(() if coded else study.reason_of)}, key=lambda name: (-cited[name], name))
    without = sum(not factors for factors in study.cited)
    summary = (
        f"Of {len(study.passed):,} applicants, {(~study.passed).sum():,} fail the cutoff. This report "
        f"studies {study.count:,} of them, with up to {study.cap} reasons each. "
    ) + (
        f"{without:,} would get no reason against this reference, and their notices would be held."
        if without
        else "Every one gets at least one reason."
    )
    rows = [[name, percent(cited[name] / study.count), percent(first[name] / study.count)] for name in names]
    return Section(title, summary, not without, ["Reason", "Cited", "Cited first"], rows)


def other_references(study: Study) -> Section:
    title = "How the reasons depend on the reference"
    if not study.count:
        return nobody_declined(title)
    ours = [[factor.name for factor in factors] for factors in study.cited]
    rows = []
    for name in NAMES if study.passed.any() else ("all",):
        members = study.population[:, choose(name, margin=study.margin, passed=study.passed)]
        in_use = np.array_equal(members, study.explainer.reference_values, equal_nan=True)
        theirs = ours if in_use else _reasons_against(study, members)
        pairs = list(zip(ours, theirs, strict=True))
        counts = (
            sum(one[:1] != other[:1] for one, other in pairs),
            sum(set(one) != set(other) for one, other in pairs),
            sum(not other for other in theirs),
        )
        label = _REFERENCES[name] + (" (in use)" if in_use else "")
        rows.append([label, *(percent(count / study.count) for count in counts)])
    summary = (
        "A reason is a way in which the applicant falls short of a reference group, and Regulation B "
        "allows more than one group. The table shows the share of declined applicants whose reasons would "
        "differ against each."
    )
    columns = ["Reference", "First reason changes", f"Top {study.cap} change", "No reason at all"]
    return Section(title, summary, None, columns, rows)


def _reasons_against(study: Study, members: np.ndarray) -> list[list[str]]:
    reference = study.frame(study.draw(members, REFERENCE_ROWS))
    other = Explainer(
        study.model, cutoff=study.explainer.cutoff, reference=reference, scale=study.explainer.scale
    )
    return other.explain(study.applicants).reasons(study.cap, study.groups)


def correlated_fields(study: Study) -> Section:
    title, fields = "Related fields in different reasons", study.model.fields
    values = study.draw(study.population, CORRELATION_ROWS)
    for field, row in zip(fields, values, strict=True):
        row[np.isin(row, field.special_codes) | (field.kind != "number")] = np.nan
    correlation = pd.DataFrame(values.T).rank().corr(min_periods=20).fillna(0).to_numpy()
    reasons = np.array(study.reason_of)
    strength = np.abs(correlation) * (reasons[:, None] != reasons)
    count, family = connected_components(strength >= HIGH_CORRELATION, directed=False)
    rows = []
    for members in (np.flatnonzero(family == label) for label in range(count)):
        if len(members) > 1:
            one, other = members[list(divmod(strength[np.ix_(members, members)].argmax(), len(members)))]
            rows.append(
                [
                    ", ".join(fields[member].name for member in members),
                    ", ".join(dict.fromkeys(reasons[members])),
                    f"{fields[one].name} and {fields[other].name}",
                    f"{correlation[one, other]:.2f}",
                ]
            )
    related = (
        f"numeric fields in different reasons have a rank correlation of {HIGH_CORRELATION} or more in size"
    )
    if not rows:
        return Section(title, f"No two {related}.")
    summary = (
        f"Some {related}. Such fields split one cause between them, so it may rank too low or be cited "
        "twice. Consider giving the fields of each row one reason, if one sentence is true of them all."
    )
    return Section(
        title, summary, None, ["Suggested group", "Reasons now", "Closest pair", "Correlation"], rows
    )
