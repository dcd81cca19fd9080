"""The sections of a comparison. In each table of applicants the champion is the first column."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, roc_curve

from scoring.comparison.candidates import CAP
from scoring.fairness.estimator import Estimator
from scoring.fairness.rates import as_rates
from scoring.fairness.sections import RATIO, interval_text, suppression_note
from scoring.report import Section
from scoring.studies.sections import COUNT, DECIMAL, SHARE, TEXT, chart, section
from scoring.studies.settings import AlternativeSearchSettings

MAX_CHARTED = 8
MIN_OF_EACH = 10  # good loans and bad ones, for a figure of accuracy
SAME, REORDERED, OTHER_FIRST = (
    "The same reasons",
    "The same first reason, with others changed",
    "Another first reason",
)
UNKNOWN = "Not compared: a reason is not mapped yet"

Cited = Mapping[str, Mapping[str, list[str] | None]]  # by model, then by reference


def swaps(passed: pd.DataFrame) -> Section:
    champion = passed.iloc[:, 0]
    table = pd.DataFrame(
        {
            "rate": passed.mean(),
            "in": passed[~champion].sum(),
            "out": (~passed[champion]).sum(),
            "both": (~passed[~champion]).sum(),
        }
    )
    return section(
        "Who swaps in and out",
        f"Each model judges the same {len(passed):,} applicants by its own cutoff. Someone swaps in who "
        f"fails {champion.name} and passes the challenger, and swaps out the other way round.",
        table.reset_index(names="model"),
        {
            "model": ("Model", TEXT),
            "rate": ("Pass", SHARE),
            "in": ("Swap in", COUNT),
            "out": ("Swap out", COUNT),
            "both": ("Fail both", COUNT),
        },
        chart=chart("bar", table[["rate"]].set_axis(["Pass"], axis=1), "Model", "Share who pass"),
    )


def change(before: list[str] | None, after: list[str] | None) -> str:
    if before is None or after is None:
        return UNKNOWN
    return SAME if before == after else REORDERED if before[:1] == after[:1] else OTHER_FIRST


def reason_changes(cited: Cited, unmapped: Mapping[str, list[str]], explained: int) -> Section:
    champion, *challengers = cited
    before = cited[champion]
    counts = {
        name: Counter(change(before[ref], own) for ref, own in cited[name].items() if ref in before)
        for name in challengers
    }
    kinds = [SAME, REORDERED, OTHER_FIRST, *[UNKNOWN] * any(own[UNKNOWN] for own in counts.values())]
    lacking = "".join(f" {name} has no reason for {', '.join(own)}." for name, own in unmapped.items() if own)
    return Section(
        "Which reasons change",
        f"The newest {explained:,} applicants who fail any of the models were explained, with up to {CAP} "
        f"reasons each. This counts those who fail both {champion} and the challenger.{lacking}",
        False if lacking else None,
        ["Change", *challengers],
        [
            [kind, *(f"{c[kind]:,} ({c[kind] / c.total():.1%})" if c else "0" for c in counts.values())]
            for kind in kinds
        ],
    )


def reason_shares(cited: Cited) -> Section:
    shares = {}
    for name, own in cited.items():
        lists = [reasons for reasons in own.values() if reasons is not None]
        counts = Counter(reason for reasons in lists for reason in reasons)
        shares[name] = pd.Series(counts, dtype=float) / (len(lists) or 1)
    table = pd.DataFrame(shares)
    table = table.fillna({name: 0 for name, own in shares.items() if len(own)})
    table = table.loc[table.sum(axis=1).sort_values(ascending=False, kind="stable").index]
    return section(
        "How often each reason is cited",
        "As a share of the explained applicants who fail that model and whose reasons are all mapped.",
        table.set_axis(range(len(cited)), axis=1).reset_index(names="reason"),
        {"reason": ("Reason", TEXT), **{place: (name, SHARE) for place, name in enumerate(cited)}},
        chart=chart("bar", table.head(MAX_CHARTED), "Reason", "Share of applicants"),
    )


def accuracy(margins: pd.DataFrame, passed: pd.DataFrame, bad: pd.Series, definition: str) -> Section:
    known = bad.notna()
    is_bad = bad[known] == 1
    counted = (
        f"{known.sum():,} loans have a known outcome, and {is_bad.sum():,} of them went bad: {definition}."
    )
    if min(is_bad.sum(), (~is_bad).sum()) < MIN_OF_EACH:
        return Section("Accuracy", f"{counted} A figure needs {MIN_OF_EACH} good and {MIN_OF_EACH} bad.")
    rows, champion = [], passed.iloc[:, 0][known]
    for name in margins.columns:
        risk, passes = margins[name][known], passed[name][known]
        false, true, _ = roc_curve(is_bad, risk)
        rates = is_bad[passes].mean(), is_bad[champion & ~passes].mean()
        rows.append((name, roc_auc_score(is_bad, risk), (true - false).max(), *rates))
    headings = ("Model", TEXT), ("AUC", DECIMAL), ("KS", DECIMAL)
    rates_of = ("Bad rate of those who pass", SHARE), ("Bad rate of swap-outs", SHARE)
    return section(
        "Accuracy",
        f"{counted} Only those who got a loan have one, so this says little about swap-ins. It flatters a "
        "model that was trained on these loans.",
        pd.DataFrame(rows),
        dict(enumerate((*headings, *rates_of))),
    )


def approval_ratios(
    attribute: str,
    estimator: Estimator,
    control: str,
    margins: pd.DataFrame,
    passed: pd.DataFrame,
    settings: AlternativeSearchSettings,
) -> Section:
    def rates(passes: np.ndarray) -> pd.DataFrame:
        return as_rates(estimator.means(passes, settings.smallest_group), control, settings.confidence)

    places, tables = int(passed.iloc[:, 0].sum()), {}
    for name in passed.columns:
        # Applicants with equal scores share the last places, so that the order of rows decides nothing.
        first, last = margins[name].rank(method="min"), margins[name].rank(method="max")
        level = ((places - first + 1) / (last - first + 1)).clip(0, 1)
        tables[name] = rates(passed[name].to_numpy()).assign(level=rates(level.to_numpy())["ratio"])
    table = pd.concat(tables, names=["model", "group"]).reset_index().sort_values("group", kind="stable")
    is_low = table["ratio"] < settings.review_ratio
    notes = [suppression_note(estimator, settings), f"Review: under {settings.review_ratio:g}"]
    table = table.assign(
        interval=interval_text(table["ratio_low"], table["ratio_high"], RATIO),
        note=np.select([table["count"].isna(), is_low], notes, ""),
    )
    drawn = pd.DataFrame({name: own["ratio"] for name, own in tables.items()}).drop(control).dropna(how="all")
    return section(
        f"Approval ratios by {attribute}",
        f"Each group's pass rate, as a ratio to that of {control}. An easier cutoff narrows a gap by itself, "
        f"so each model is also shown passing as many applicants as {passed.columns[0]} does. These figures "
        "are prompts for review, never legal findings.",
        table,
        {
            "group": ("Group", TEXT),
            "model": ("Model", TEXT),
            "count": ("Out of", COUNT),
            "rate": ("Pass", SHARE),
            "ratio": ("Ratio", RATIO),
            "interval": (f"{settings.confidence * 100:g}% interval", TEXT),
            "level": ("Ratio if as many pass", RATIO),
            "note": ("Note", TEXT),
        },
        chart=chart("bar", drawn, "Group", "Approval ratio", unit="number", threshold=settings.review_ratio),
        passed=False if is_low.any() else None,
    )
