"""The Census tables behind BISG. README.md beside this file gives their sources."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scoring.fields import category_text
from scoring.zip_codes import zip_code

SURNAMES = Path(__file__).with_name("surnames_2010.csv.xz")
AREAS = Path(__file__).with_name("zcta_2020.csv.xz")
OTHER_NAMES = "ALL OTHER NAMES"
GROUPS = {
    "white": "White",
    "black": "Black",
    "hispanic": "Hispanic",
    "asian": "Asian or Pacific Islander",
    "native": "American Indian or Alaska Native",
    "multiple": "Two or more races",
}


@cache
def surnames() -> pd.DataFrame:
    """By surname, the number of people in each group."""
    # NULL and NAN are surnames.
    table = pd.read_csv(SURNAMES, index_col="name", keep_default_na=False, na_values="")
    percents = table[list(GROUPS)].to_numpy()
    # What the published percentages leave over is split evenly among the suppressed ones.
    suppressed = np.isnan(percents)
    each = (100 - np.nansum(percents, axis=1)).clip(min=0) / suppressed.sum(axis=1).clip(min=1)
    people = normalised(np.where(suppressed, each[:, None], percents)) * table[["count"]].to_numpy()
    return pd.DataFrame(people, table.index.astype(object), list(GROUPS.values()))


@cache
def surname_rows() -> dict[str, int]:
    return {surname: row for row, surname in enumerate(surnames().index.tolist())}


@cache
def national_shares() -> np.ndarray:
    people = surnames().sum().to_numpy()
    return people / people.sum()


@cache
def areas() -> pd.DataFrame:
    """By ZIP code, the share of each group's adults who live there."""
    table = pd.read_csv(AREAS, dtype={"zcta": str}).set_index("zcta")
    adults = table[list(GROUPS)].rename(columns=GROUPS)
    return adults / adults.sum()


def area_likelihoods(postal_codes: Any) -> np.ndarray:
    """A row of `areas` for each code, or of NaN where the Census has no such area."""
    codes, distinct = pd.factorize(pd.Series(postal_codes))
    zips = [zip_code(category_text(code) or "")[:5] for code in distinct]
    return areas().reindex([*zips, ""]).to_numpy()[codes]


def area_shares(postal_codes: Any) -> np.ndarray:
    """Each group's share of the people in each ZIP code, or in the country where the code is unknown."""
    return normalised(np.nan_to_num(area_likelihoods(postal_codes), nan=1) * national_shares())


def normalised(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=1, keepdims=True)
