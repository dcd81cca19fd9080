"""Bayesian Improved Surname Geocoding: the chance of each race, given a surname and a ZIP code."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from scoring.errors import InputError
from scoring.fairness import census
from scoring.fields import category_text
from scoring.studies.columns import Columns

ATTRIBUTE = "estimated race"
BOTH, SURNAME_ONLY = "Surname and ZIP code", "Surname only: the Census lacks the ZIP code, or none was given"
RARE_SURNAME, ZIP_ONLY = "ZIP code, and a surname that the Census does not list", "ZIP code only: no name"
BUSINESS, NEITHER = "Left out: a business", "Left out: neither a listed surname nor a known ZIP code"
BASES = [BOTH, RARE_SURNAME, SURNAME_ONLY, ZIP_ONLY, BUSINESS, NEITHER]


@dataclass(frozen=True, eq=False)
class Estimate:
    """Both are indexed by reference. An applicant who is left out has a row of zeros."""

    probabilities: pd.DataFrame
    basis: pd.Series  # one of `BASES`


def estimate_race(applicants: pd.DataFrame) -> Estimate:
    """`applicants` has `reference`, `name` and `postal_code`, and may have the flag `business`."""
    try:
        from scoring.fairness import names
    except ModuleNotFoundError as error:
        raise InputError("BISG needs more packages. Install Reasonbook with the extra bisg.") from error
    table, people = Columns(applicants, "applicants"), census.surnames()
    references, shares = table.references(), census.normalised(people.to_numpy())
    row_of = census.surname_rows()

    codes, distinct = pd.factorize(table["name"])
    texts = [*(category_text(name) or "" for name in distinct), ""]  # factorize marks a blank -1
    by_name = np.tile(census.national_shares(), (len(texts), 1))
    is_named, is_listed, is_business = np.zeros((3, len(texts)), dtype=bool)
    for at, text in enumerate(texts):
        if text:
            rows = [row_of[surname] for surname in names.listed_surnames(text, row_of)]
            by_name[at] = shares[rows or [row_of[census.OTHER_NAMES]]].mean(axis=0)
            is_named[at], is_listed[at], is_business[at] = True, bool(rows), names.is_business(text)
    by_name, is_named, is_listed, is_business = (
        a[codes] for a in (by_name, is_named, is_listed, is_business)
    )
    if "business" in table:
        is_business |= table.flags("business") == 1

    joint = by_name * census.area_likelihoods(table["postal_code"])
    # False too where nobody in a tiny area is of any group that has the surname.
    has_area = joint.sum(axis=1) > 0
    cases = {
        BUSINESS: is_business,
        BOTH: is_listed & has_area,
        SURNAME_ONLY: is_listed,
        RARE_SURNAME: is_named & has_area,
        ZIP_ONLY: has_area,
    }
    basis = np.select(list(cases.values()), list(map(BASES.index, cases)), BASES.index(NEITHER))
    is_estimated = ~is_business & (is_listed | has_area)
    probabilities = census.normalised(np.where(has_area[:, None], joint, by_name)) * is_estimated[:, None]
    return Estimate(
        pd.DataFrame(probabilities, references, people.columns),
        pd.Series(pd.Categorical.from_codes(basis, pd.Index(BASES)), references),
    )
