"""Simulated lenders whose applicants have Census surnames and ZIP codes, and whose true groups are known.

It reads the Census files itself, and uses none of the product's code.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

CENSUS = Path(__file__).parents[2] / "scoring/fairness/census"
COLUMNS = ["white", "black", "hispanic", "asian", "native", "multiple"]
GROUPS = ["White", "Black", "Hispanic", "Asian or Pacific Islander"]
APPROVED = np.array([0.72, 0.56, 0.62, 0.75, 0.60, 0.68])


@cache
def census() -> tuple[pd.DataFrame, pd.DataFrame]:
    """People by surname and group, and adults by ZIP code and group."""
    names = pd.read_csv(
        CENSUS / "surnames_2010.csv.xz", index_col="name", keep_default_na=False, na_values=""
    )
    percents = names[COLUMNS]
    left = (100 - percents.sum(axis=1)).clip(lower=0) / percents.isna().sum(axis=1)
    people = percents.mask(percents.isna(), left, axis=0).mul(names["count"] / 100, axis=0)
    areas = pd.read_csv(CENSUS / "zcta_2020.csv.xz", dtype={"zcta": str}).set_index("zcta")[COLUMNS]
    return people.rename(index={"ALL OTHER NAMES": "UNLISTEDNAME"}), areas


@dataclass
class Market:
    """Those who might apply. Each array has a row for each of them, and a column for each group."""

    applicants: pd.DataFrame
    chances: np.ndarray  # of truly being in each group
    by_surname: np.ndarray
    by_area: np.ndarray

    def true_means(self, expected: np.ndarray) -> np.ndarray:
        """`expected` is each person's expected outcome if they are in each group."""
        return (self.chances * expected).sum(axis=0) / self.chances.sum(axis=0)

    def draw(self, count: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """One lender's applicants, as rows of the market, and their true groups."""
        rows = random.integers(len(self.chances), size=count)
        return rows, (random.random((count, 1)) > self.chances[rows].cumsum(axis=1)[:, :-1]).sum(axis=1)


def market(count: int, *, applying: tuple[float, ...] = (1,) * 6, seed: int = 0) -> Market:
    """`applying` is how likely each group is to apply, beside its neighbours."""
    (people, areas), random = census(), np.random.default_rng(seed)
    totals = people.sum().to_numpy() * applying
    groups, surnames, zips = random.choice(6, count, p=totals / totals.sum()), *np.zeros((2, count), int)
    for group, column in enumerate(COLUMNS):
        own = groups == group
        for drawn, table in ((surnames, people), (zips, areas)):
            drawn[own] = random.choice(len(table), own.sum(), p=table[column] / table[column].sum())
    by_surname, in_area = people.to_numpy()[surnames], (areas / areas.sum()).to_numpy()[zips]
    applicants = pd.DataFrame(
        {
            "reference": [f"S-{number}" for number in range(count)],
            "name": "Sample " + people.index[surnames].str.title(),
            "postal_code": areas.index[zips],
        }
    )
    shares = (by_surname * in_area * applying, by_surname, in_area * people.sum().to_numpy())
    return Market(applicants, *(own / own.sum(axis=1, keepdims=True) for own in shares))
