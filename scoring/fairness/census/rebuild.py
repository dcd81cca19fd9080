"""Makes the two tables from the Census Bureau's own files. README.md beside this file gives the steps."""

import argparse
import json
from pathlib import Path

import pandas as pd

from scoring.fairness.census import AREAS, GROUPS, SURNAMES

SUPPRESSED = "(S)"
PERCENTS = {
    "pctwhite": "white",
    "pctblack": "black",
    "pctapi": "asian",
    "pctaian": "native",
    "pct2prace": "multiple",
    "pcthispanic": "hispanic",
}
# Lines of table P11. Each group has its race alone, and that race together with "some other race".
LINES = {"white": [5, 17], "black": [6, 21], "asian": [8, 9, 25, 26, 27, 48], "native": [7, 24]}
HISPANIC, NOT_HISPANIC, OTHER_RACE_ALONE = 2, 3, 10


def surname_table(source: Path) -> pd.DataFrame:
    # Read as text, since NULL and TRUE are surnames.
    table = pd.read_csv(source, dtype=str, keep_default_na=False, index_col="name")
    return table[["count", *PERCENTS]].rename(columns=PERCENTS).replace(SUPPRESSED, "")


def area_table(source: Path) -> pd.DataFrame:
    """The surname table has no "some other race", so those adults are shared out as the CFPB does."""
    header, *rows = json.loads(source.read_text(encoding="utf-8"))
    table = pd.DataFrame(rows, columns=header).set_index("zip code tabulation area").rename_axis("zcta")

    def total(*lines: int) -> pd.Series:
        return table[[f"P11_{line:03}N" for line in lines]].astype(int).sum(axis=1)

    adults = pd.DataFrame({group: total(*lines) for group, lines in LINES.items()})
    others = total(OTHER_RACE_ALONE)
    adults["multiple"] = total(NOT_HISPANIC) - others - adults.sum(axis=1)
    shares = adults.div(adults.sum(axis=1), axis=0).fillna(1 / len(adults.columns))
    adults = (adults + shares.mul(others, axis=0)).round().astype(int).assign(hispanic=total(HISPANIC))
    return adults.loc[adults.sum(axis=1) > 0, list(GROUPS)].sort_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--surnames", type=Path, help="Names_2010Census.csv")
    parser.add_argument("--areas", type=Path, help="table P11 by ZIP code, as the Census API gives it")
    files = parser.parse_args()
    if files.surnames:
        surname_table(files.surnames).to_csv(SURNAMES, lineterminator="\n")
    if files.areas:
        area_table(files.areas).to_csv(AREAS, lineterminator="\n")
