"""Where a difference may come from: inputs that stand in for a group, and the reasons behind a score gap."""

from typing import Any

import numpy as np
import pandas as pd

from scoring.fairness.estimator import Estimator
from scoring.reject_inference import discrimination, fuzzy_augment
from scoring.studies.scorecard import Features

TOGETHER = "All inputs together"
WHOLE_GAP = "Whole gap"


def proxy_strength(
    inputs: pd.DataFrame, members: pd.DataFrame, *, control: str, smallest_group: int = 30, seed: int = 0
) -> pd.DataFrame:
    """The AUC with which each input (rows) tells each group (columns) from the control. 0.5 is no signal.

    A scorecard is fitted on half the applicants and measured on the others, so that an input with many
    values gets no credit for memorising.
    """
    training = np.random.default_rng(seed).random(len(inputs)) < 0.5
    features, strengths = Features(inputs, training.astype(float)), {}
    choices = {name: [name] for name in inputs.columns} | {TOGETHER: list(inputs.columns)}
    for group in members.columns.drop(control):
        pair = members[[group, control]].reset_index(drop=True)
        if pair.sum().min() < smallest_group or not pair[training].sum().all():
            continue
        either = pair.sum(axis=1).loc[lambda total: total > 0]
        rows = fuzzy_augment(either.to_frame("weight"), pair[group] / either)
        rows = rows[rows["weight"] > 0]
        fitted, measured = rows[training[rows.index]], rows[~training[rows.index]]
        strengths[group] = {
            label: discrimination(
                measured["bad"], features.fit(fitted, names).risk(measured.index), measured["weight"]
            )["auc"]
            for label, names in choices.items()
        }
    return pd.DataFrame(strengths, index=list(choices))


def score_gaps(
    contributions: pd.DataFrame,
    members: pd.DataFrame,
    *,
    control: str,
    smallest_group: int = 30,
    confidence: float = 0.95,
    postal_codes: Any = None,
) -> pd.DataFrame:
    """By `group` and `reason`: the mean contribution's `gap` from the control's, `low`, `high`, `share`.

    A group's gaps add up to its gap in the model's margin, which is the row "Whole gap".
    """
    estimator, reasons = Estimator(members, postal_codes), [WHOLE_GAP, *contributions.columns]
    tables = [
        estimator.means(values, smallest_group).gaps(control, confidence)[["gap", "gap_low", "gap_high"]]
        for values in np.column_stack([contributions.sum(axis=1), contributions]).T
    ]
    rows = []
    for group in tables[0].dropna().index:
        gaps, lows, highs = np.array([table.loc[group] for table in tables]).T
        # A share of a gap that may well be zero means nothing.
        whole = gaps[0] if lows[0] > 0 or highs[0] < 0 else np.nan
        for at in (0, *(1 + np.argsort(-np.abs(gaps[1:])))):
            rows.append((group, reasons[at], gaps[at], lows[at], highs[at], gaps[at] / whole))
    return pd.DataFrame(rows, columns=["group", "reason", "gap", "low", "high", "share"])
