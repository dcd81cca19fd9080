"""Weighted measures of a score, and of the policy it would set. A higher `risk` is always worse.

Applicants with equal risk are approved in equal part, so no result hangs on the order of rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import auc, roc_curve

GAINS_BANDS = 10


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else np.nan


def _arrays(*given: Any) -> list[np.ndarray]:
    return [np.asarray(values, dtype=float) for values in given]


def _running(risk: np.ndarray, *amounts: np.ndarray) -> list[np.ndarray]:
    """Each amount's running total from zero, over the distinct risks in rising order."""
    _, level = np.unique(risk, return_inverse=True)
    return [np.append(0, np.cumsum(np.bincount(level, amount))) for amount in amounts]


def safest(risk: np.ndarray, weight: np.ndarray, total: float) -> np.ndarray:
    """The part of each row, from 0 to 1, that is among the safest `total` of weight."""
    _, level = np.unique(risk, return_inverse=True)
    own = np.bincount(level, weight)
    room = total - (np.cumsum(own) - own)
    return np.divide(room, own, out=np.sign(room), where=own > 0).clip(0, 1)[level]


def discrimination(bad: Any, risk: Any, weight: Any) -> dict[str, float]:
    """AUC, Gini and KS, or NaN without both goods and bads."""
    bad, risk, weight = _arrays(bad, risk, weight)
    if not (weight @ bad > 0 and weight @ (1 - bad) > 0):
        return dict.fromkeys(("auc", "gini", "ks"), np.nan)
    goods, bads, _ = roc_curve(bad, risk, sample_weight=weight)
    area = float(auc(goods, bads))
    return {"auc": area, "gini": 2 * area - 1, "ks": float(np.abs(bads - goods).max())}


def gains(labelled: pd.DataFrame, risk: Any) -> pd.DataFrame:
    """Tenths of the weight, riskiest first. `labelled` has `bad`, `weight` and `inferred`."""
    bad, weight, inferred, risk = _arrays(labelled["bad"], labelled["weight"], labelled["inferred"], risk)
    reached, *running = _running(-risk, weight, weight * bad, weight * inferred)
    ends = np.linspace(0, reached[-1], GAINS_BANDS + 1)
    bads, guessed = (np.diff(np.interp(ends, reached, amounts)) for amounts in running)
    size = ends[1]
    columns = {"weight": size, "bad": bads, "bad_rate": bads / size, "caught": np.cumsum(bads) / bads.sum()}
    return pd.DataFrame(columns | {"inferred": guessed / size}, index=range(1, GAINS_BANDS + 1))


def swaps(labelled: pd.DataFrame, risk: Any, approved: Any) -> pd.DataFrame:
    """Who comes in and who goes out if `risk` replaces the old policy, whose approvals are `approved`."""
    bad, weight, risk, approved = _arrays(labelled["bad"], labelled["weight"], risk, approved)
    old_weight = float(weight @ approved)
    old_rate = (weight * bad) @ approved / old_weight
    reached, excess = _running(risk, weight, weight * (bad - old_rate))
    last = np.flatnonzero(excess <= 1e-9)[-1]
    at_old_rate = float(np.interp(0, excess[last : last + 2], reached[last : last + 2]))
    totals = {"equal approval rate": old_weight, "equal bad rate": at_old_rate}
    rows = {name: compare(labelled, safest(risk, weight, total), approved) for name, total in totals.items()}
    return pd.DataFrame(rows).T


def compare(labelled: pd.DataFrame, new: Any, old: Any) -> dict[str, float]:
    """One policy against another. Each gives the approved part of every row."""
    bad, weight, inferred, new, old = _arrays(
        labelled["bad"], labelled["weight"], labelled["inferred"], new, old
    )
    taken, joining, leaving = weight * new, weight * new * (1 - old), weight * (1 - new) * old
    return {
        "approval_rate": _ratio(taken.sum(), weight.sum()),
        "bad_rate": _ratio(taken @ bad, taken.sum()),
        "swap_in": float(joining.sum()),
        "swap_in_bad_rate": _ratio(joining @ bad, joining.sum()),
        "swap_in_inferred": _ratio(joining @ inferred, joining.sum()),
        "swap_out": float(leaving.sum()),
        "swap_out_bad_rate": _ratio(leaving @ bad, leaving.sum()),
    }


def cutoff_for(risk: np.ndarray, weight: np.ndarray, approval_rate: float) -> float:
    """The lowest cutoff that approves at least this share, when a risk equal to the cutoff passes."""
    return float(np.quantile(risk, min(approval_rate, 1.0), weights=weight, method="inverted_cdf"))


@dataclass(frozen=True)
class DualPolicy:
    """Approve whoever passes both scorecards. With no bureau score (NaN), the on-us one decides alone."""

    bureau_cutoff: float
    on_us_cutoff: float

    def approves(self, bureau_risk: Any, on_us_risk: Any) -> np.ndarray:
        bureau, on_us = _arrays(bureau_risk, on_us_risk)
        return (on_us <= self.on_us_cutoff) & (np.isnan(bureau) | (bureau <= self.bureau_cutoff))

    @classmethod
    def at_approval_rate(cls, bureau_risk: Any, on_us_risk: Any, weight: Any, rate: float) -> "DualPolicy":
        """Cut both scorecards at the same percentile, the lowest at which together they approve `rate`."""
        bureau, on_us, weight = _arrays(bureau_risk, on_us_risk, weight)
        places = []
        for risk in (bureau, on_us):
            _, level = np.unique(risk, return_inverse=True)
            places.append(np.where(np.isnan(risk), 0, _running(risk, weight)[0][level]))
        worse = np.maximum(*places)
        limit = cutoff_for(worse, weight, rate)
        bureau_cutoff, on_us_cutoff = (
            float(np.nanmax(risk[place <= limit], initial=0))
            for risk, place in zip((bureau, on_us), places, strict=True)
        )
        return cls(bureau_cutoff, on_us_cutoff)
