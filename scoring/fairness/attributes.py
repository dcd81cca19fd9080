"""The groups that a study compares, from what applicants reported and from BISG, and how they were found."""

import pandas as pd

from scoring.errors import InputError
from scoring.fairness import bisg
from scoring.fairness.estimator import Estimator
from scoring.fairness.rates import memberships
from scoring.report import Section
from scoring.studies.columns import Columns
from scoring.studies.group_names import name_key
from scoring.studies.sections import COUNT, SHARE, TEXT, section
from scoring.studies.settings import GroupSettings


def read_attributes(
    references: pd.Index,
    demographics: pd.DataFrame | None,
    applicants: pd.DataFrame | None,
    settings: GroupSettings,
) -> tuple[dict[str, Estimator], list[Section]]:
    """With the sections that say whom an estimate covers and what it assumes."""
    found = {} if demographics is None or demographics.empty else memberships(demographics, references)
    sections, postal_codes = [], None
    if applicants is not None:
        table = Columns(applicants, "applicants")
        applicants = table.frame.set_axis(table.references()).reindex(references).assign(reference=references)
        postal_codes = Columns(applicants, "applicants")["postal_code"]
    if settings.bisg:
        if applicants is None:
            raise InputError("BISG needs the applicants table, with their names and ZIP codes.")
        if bisg.ATTRIBUTE in map(name_key, found):
            raise InputError(
                f"The demographic data already has {bisg.ATTRIBUTE}. Run the study without BISG."
            )
        estimate = bisg.estimate_race(applicants)
        sections.append(_coverage(estimate.basis))
        if estimate.probabilities.any(axis=None):
            found[bisg.ATTRIBUTE] = estimate.probabilities.reset_index(drop=True)
        elif not found:
            raise InputError("BISG found no person with a listed surname or a known ZIP code.")
    if demographics is None and not found:
        raise InputError("Give a demographics table, or turn on the setting bisg.")
    if not found:
        raise InputError("No row of the demographics table matches an application's reference.", "reference")
    known = set(map(name_key, found))
    if unknown := sorted(name for name in settings.control_groups if name_key(name) not in known):
        raise InputError(
            f"A control group is set for {unknown[0]}, which is not in the demographics table. "
            f"The attributes are {', '.join(found)}."
        )
    attributes = {name: Estimator(members, postal_codes) for name, members in found.items()}
    sections += [_assumptions(name, own, settings) for name, own in attributes.items() if own.is_estimated]
    return attributes, sections


def _coverage(basis: pd.Series) -> Section:
    counts = basis.value_counts(sort=False).loc[lambda count: count > 0]
    return section(
        "Whom BISG covers",
        "BISG estimates the chance of each race or ethnicity from a surname and a ZIP code, using the Census "
        "Bureau's 2010 surnames and 2020 population. Hispanic people of any race are one group. It describes "
        "groups, and says nothing certain about any one person.",
        pd.DataFrame({"basis": counts.index, "count": counts, "share": counts / len(basis)}),
        {"basis": ("Estimated from", TEXT), "count": ("Applications", COUNT), "share": ("Share", SHARE)},
    )


def _assumptions(attribute: str, estimator: Estimator, settings: GroupSettings) -> Section:
    if estimator.uses_areas:
        assumed = (
            "among people of one group in one ZIP code, the name itself has no bearing on the outcome. "
            "Third, the gap between neighbours is much the same from place to place."
        )
    else:
        assumed = (
            "within one group, the names and places behind the probabilities have no bearing on the outcome. "
            "No ZIP codes were given, so a gap is overstated if a group's neighbourhoods fare worse for "
            "everyone who lives in them."
        )
    return Section(
        f"What is assumed about {attribute}",
        "These groups are probabilities. Counting each applicant as part of a person in each group would "
        "blur the groups together and understate a gap, so the rates and gaps are corrected for that. The "
        "correction rests on assumptions that this data cannot test. First, the probabilities are right on "
        f"average for your applicants. Second, {assumed} The intervals allow for chance, and not for a wrong "
        f"assumption. A figure is left out if it is less certain than one from {settings.smallest_group} "
        "applicants whose group is known.",
    )
