"""Each group's mean of an outcome, corrected for the error in memberships that are probabilities.

Weighting by probability mixes the groups, and so pulls their means together. If the outcome is `effect[g]`
higher in group g, then group r's weighted total falls short by the sum over applicants of
`p[r] * (effect[r] - p @ effect)`. The effects come from a regression of the outcome on the probabilities, and
the shortfall is added back. The result is linear in the outcome, so it amounts to another set of weights.

With no ZIP codes, this is the regression's own estimate. With them, the regression also has each ZIP
code's Census shares. Those are the mean of BISG's probabilities there, so the effects then rest only on how
neighbours' surnames differ, and what a place does to everyone who lives in it is not taken for a group's.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import t

from scoring.fairness import census

# Probabilities rounded to two places can add up to a little more or less than 1.
ROUNDING = 0.03
# A ridge on the effects, worth one applicant. Without it, a rare group whose probability hardly varies would
# get a wild effect, and spoil every other group's mean. What it holds back is added to the uncertainty.
RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Means:
    """By group. Each is NaN for a group that is too small or too uncertain to show."""

    count: pd.Series
    size: pd.Series  # Kish's effective sample size
    mean: pd.Series
    uncorrected: pd.Series
    covariance: pd.DataFrame
    is_corrected: bool

    @property
    def error(self) -> pd.Series:
        return pd.Series(np.sqrt(np.diag(self.covariance)), self.mean.index)

    def gaps(self, control: str, confidence: float) -> pd.DataFrame:
        """`mean` within `low` and `high`, and its `gap` from the control's with that gap's interval."""
        level, variance = 0.5 + confidence / 2, self.error**2
        half = t.ppf(level, self.size - 1) * self.error
        gap = (self.mean - self.mean[control]).drop(control)
        gap_error = np.sqrt((variance + variance[control] - 2 * self.covariance[control]).clip(lower=0))
        gap_half = t.ppf(level, self.size.clip(upper=self.size[control]) - 1) * gap_error
        table = pd.DataFrame({"count": self.count, "mean": self.mean})
        table = table.assign(low=self.mean - half, high=self.mean + half)
        # Where everyone has one value, rounding error must not pass for a certain gap.
        return table.assign(gap=gap, gap_low=gap - gap_half, gap_high=gap + gap_half).round(10)


class Estimator:
    """`members` has a row for each applicant and a column for each group, as `memberships` gives."""

    def __init__(self, members: pd.DataFrame, postal_codes: Any = None) -> None:
        self.members = members
        self.postal_codes = None if postal_codes is None else np.asarray(postal_codes, dtype=object)
        self._shares = self._weights = members.to_numpy(dtype=float)
        self.is_estimated = bool(((self._shares > 0) & (self._shares < 1)).any())
        self.uses_areas, self._held_back = False, np.zeros((members.shape[1],) * 2)
        if self.is_estimated:
            self._correct()

    def among(self, rows: Any) -> "Estimator":
        """For only the applicants at these positions."""
        postal_codes = None if self.postal_codes is None else self.postal_codes[rows]
        return Estimator(self.members.iloc[rows], postal_codes)

    def _correct(self) -> None:
        total, groups = self._shares.sum(axis=1, keepdims=True), self._shares.shape[1]
        is_whole = np.abs(total - 1) <= ROUNDING
        self._shares = self._shares / np.where(is_whole, total, 1)
        # Someone who reported several groups has no error to correct, and keeps a weight of 1 in each.
        is_fitted = (total > 0) & (total <= 1 + ROUNDING)
        # What the probabilities leave over belongs to groups that the lender did not name.
        self._chances = np.hstack([self._shares, np.where(is_whole, 0, 1 - total)]) * is_fitted
        places = np.ones_like(total) if self.postal_codes is None else census.area_shares(self.postal_codes)
        self.uses_areas = bool(np.ptp(places, axis=0).any())
        self._design = np.hstack([self._chances, places * is_fitted])

        gram, own = self._design.T @ self._design, slice(groups + 1)
        shortfall = np.zeros((len(gram), groups))
        shortfall[own] = (np.diag(self._chances.sum(axis=0)) - gram[own, own])[:, :groups]
        gram[own, own] += RIDGE * np.eye(groups + 1)
        self._inverse = np.linalg.pinv(gram, rcond=1e-11, hermitian=True)
        solved = self._inverse @ shortfall
        self._correction = self._design @ solved
        self._weights = self._shares + self._correction
        self._held_back = RIDGE * solved[own].T @ solved[own]

    def means(self, values: Any, smallest_group: int) -> Means:
        """`values` is NaN where the question does not arise.

        Being asked, as the declined are asked their reasons, itself depends on the group. So the weights
        are always everyone's, and a mean is the corrected total over the corrected count.
        """
        values, groups = np.asarray(values, dtype=float), self.members.columns
        asked = ~np.isnan(values)
        weights, shares, answers = self._weights[asked], self._shares[asked], values[asked]
        count = weights.sum(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            size = count**2 / ((weights**2).sum(axis=0) + np.diag(self._held_back) * asked.mean())
            is_shown = (count >= smallest_group) & (size >= smallest_group)
            mean = np.where(is_shown, answers @ weights / count, 0)
            uncorrected = answers @ shares / shares.sum(axis=0)
            deviations = np.where(asked[:, None], values[:, None] - mean, 0)
            influence, spread = self._influence(deviations), deviations.std(axis=0)
            covariance = influence.T @ influence + self._held_back * np.outer(spread, spread)
            covariance /= np.outer(count, count)
        covariance[~np.outer(is_shown, is_shown)] = np.nan

        def shown(figures: np.ndarray) -> pd.Series:
            return pd.Series(figures, groups).where(is_shown)

        return Means(
            shown(count),
            shown(size),
            shown(mean),
            shown(uncorrected),
            pd.DataFrame(covariance, groups, groups),
            self.is_estimated,
        )

    def _influence(self, deviations: np.ndarray) -> np.ndarray:
        """What each applicant adds to each group's total of deviations from its mean."""
        influence = self._shares * deviations
        if self.is_estimated:
            fitted = self._inverse @ (self._design.T @ deviations)
            effects = fitted[: self._chances.shape[1]]
            influence += self._chances[:, :-1] * (np.diag(effects) - self._chances @ effects)
            influence += self._correction * (deviations - self._design @ fitted)
        return influence
