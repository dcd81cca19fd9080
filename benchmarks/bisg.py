"""How often an interval from BISG holds the truth, on simulated lenders whose groups are known.

OMP_NUM_THREADS=1 python -m benchmarks.bisg [--lenders 400]
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from scoring.fairness import estimate_race, group_means, group_rates
from tests.helpers.simulated_groups import APPROVED, GROUPS, Market, market

MARKET = 60_000
APR = np.array([12.0, 13.0, 12.6, 11.8, 12.8, 12.2])


def place_effect(people: Market) -> np.ndarray:
    """Everyone fares worse where more of their neighbours are Black or Hispanic."""
    return 0.05 - 0.2 * people.by_area[:, 1:3].sum(axis=1, keepdims=True)


def cases(people: Market) -> Iterator[tuple[str, np.ndarray, int, bool]]:
    """A name, everyone's chance of approval in each group, the applicants, and whether ZIP codes are used."""
    even = np.tile(APPROVED, (MARKET, 1))
    placed, is_white = even + place_effect(people), np.arange(6) == 0
    yield "Group alone", even, 10_000, True
    yield "Group and place", placed, 10_000, True
    yield "Group and place, 3,000 applicants", placed, 3_000, True
    yield "Group and place, 50,000 applicants", placed, 50_000, True
    yield "Place alone", 0.7 + 0 * even + place_effect(people), 10_000, True
    yield "No gap", 0.7 + 0 * even, 10_000, True
    yield "Group alone, no ZIP codes", even, 10_000, False
    yield "Fails: place matters, no ZIP codes", placed, 10_000, False
    yield "Fails: the name itself matters", even - 0.08 * (1 - people.by_surname[:, :1]), 10_000, True
    gap_by_place = even + (0.1 - 0.4 * people.by_area) * ~is_white
    yield "Fails: the gap varies by place", gap_by_place, 10_000, True


def approvals(
    case: tuple[str, np.ndarray, int, bool], people: Market, members: pd.DataFrame, lenders: int
) -> None:
    (name, chance, count, with_zips), random, tables = case, np.random.default_rng(0), []
    zips = people.applicants["postal_code"].to_numpy()
    for _ in range(lenders):
        rows, groups = people.draw(count, random)
        approved, postal_codes = (
            random.random(count) < chance[rows, groups],
            zips[rows] if with_zips else None,
        )
        tables.append(group_rates(approved, members.iloc[rows], control="White", postal_codes=postal_codes))
    true = people.true_means(chance)
    show(name, pd.concat(tables), true / true[0], "ratio")


def offers(people: Market, members: pd.DataFrame, lenders: int, count: int = 10_000) -> None:
    """Only the approved have an APR, and the groups are approved at different rates."""
    chance, apr = APPROVED + place_effect(people), APR - 5 * place_effect(people)
    random, tables, zips = np.random.default_rng(0), [], people.applicants["postal_code"].to_numpy()
    for _ in range(lenders):
        rows, groups = people.draw(count, random)
        offered = random.normal(apr[rows, groups], 3)
        offered[random.random(count) > chance[rows, groups]] = np.nan
        tables.append(group_means(offered, members.iloc[rows], control="White", postal_codes=zips[rows]))
    true = people.true_means(chance * apr) / people.true_means(chance)
    show("APR gap, group and place", pd.concat(tables), true - true[0], "gap")


def show(name: str, found: pd.DataFrame, truths: np.ndarray, figure: str) -> None:
    for group, true in zip(GROUPS[1:], truths[1:], strict=False):
        every = found.loc[[group]]
        own = every.dropna(subset=figure)
        low, high = own[f"{figure}_low"], own[f"{figure}_high"]
        uncorrected = f"{own['uncorrected_ratio'].mean():.2f}" if figure == "ratio" else ""
        print(
            f"| {name} | {group.split()[0]} | {true:.2f} | {uncorrected} | {own[figure].mean():.2f} "
            f"| {(high - low).median():.2f} | {((low <= true) & (true <= high)).mean():.0%} "
            f"| {len(own) / len(every):.0%} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lenders", type=int, default=400)
    lenders, people = parser.parse_args().lenders, market(MARKET)
    start = time.process_time()
    members = estimate_race(people.applicants).probabilities
    print(f"BISG for {MARKET:,} applicants: {time.process_time() - start:.1f} s\n")
    print("| Case | Group | True | Uncorrected | Corrected | Width | Covers | Shown |")
    for case in cases(people):
        approvals(case, people, members, lenders)
    offers(people, members, lenders)
    skewed = market(MARKET, applying=(1, 0.5, 0.5, 1, 1, 1))
    case = "Fails: half as likely to apply", APPROVED + place_effect(skewed), 10_000, True
    approvals(case, skewed, estimate_race(skewed.applicants).probabilities, lenders)


if __name__ == "__main__":
    main()
