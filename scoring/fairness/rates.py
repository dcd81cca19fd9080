"""Rates by group, with intervals. A membership is 1 for a reported group, or a probability such as BISG's."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from scoring.fairness.estimator import ROUNDING, Estimator, Means
from scoring.studies.columns import Columns
from scoring.studies.group_names import group_key, name_key


def memberships(demographics: pd.DataFrame, references: pd.Index) -> dict[str, pd.DataFrame]:
    """By attribute, a row for each reference and a column for each group. The unknown are all zeros."""
    table = Columns(demographics, "demographics")
    rows = pd.DataFrame(
        {
            "reference": table.text("reference"),
            "attribute": table.text("attribute"),
            "group": table.text("group"),
        }
    )
    table.refuse(rows.duplicated(), "group", "repeats an earlier row's for the same applicant and attribute")
    rows = _in_one_spelling(rows)
    given = (
        table.numbers("probability", blanks=True) if "probability" in table else np.full(len(rows), np.nan)
    )
    rows = rows.assign(share=np.nan_to_num(given, nan=1.0), owner=table.positions_in(references))
    table.refuse(~rows["share"].between(0, 1), "probability", "must be between 0 and 1")
    # An applicant may report several races. Together they count as one whole, beside any probabilities.
    whose = [rows["reference"], rows["attribute"]]
    estimates, is_reported = pd.Series(given), pd.Series(np.isnan(given))
    totals = estimates.groupby(whose).transform("sum") + is_reported.groupby(whose).transform("any")
    table.refuse(
        totals > 1 + ROUNDING, "probability", "adds up to more than 1 for this applicant and attribute"
    )
    found = {}
    for attribute, own in rows[rows["owner"] >= 0].groupby("attribute"):
        column, groups = pd.factorize(own["group"].astype(object), sort=True)
        shares = np.zeros((len(references), len(groups)))
        np.add.at(shares, (own["owner"].to_numpy(), column), own["share"].to_numpy())
        found[str(attribute)] = pd.DataFrame(shares.clip(max=1), columns=groups)
    return found


def _in_one_spelling(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each attribute and each of its groups its commonest spelling."""
    pairs = rows.groupby(["attribute", "group"], observed=True)
    counts = pairs.size()
    attributes: dict[str, str] = {}
    groups: dict[tuple[str, str], str] = {}
    for attribute, group in sorted(counts.index, key=lambda pair: (-counts[pair], pair)):
        attributes.setdefault(name_key(attribute), attribute)
        groups.setdefault((name_key(attribute), group_key(attribute, group)), group)
    names = [(attributes[name_key(a)], groups[name_key(a), group_key(a, g)]) for a, g in counts.index]
    spelt = np.array(names, dtype=object).reshape(-1, 2)[pairs.ngroup().to_numpy(dtype=int)]
    return rows.assign(attribute=pd.Categorical(spelt[:, 0]), group=pd.Categorical(spelt[:, 1]))


def group_rates(
    happened: Any,
    members: pd.DataFrame,
    *,
    control: str,
    smallest_group: int = 30,
    confidence: float = 0.95,
    postal_codes: Any = None,
) -> pd.DataFrame:
    """By group: `count`, `rate` within `low` and `high`, and `ratio` to the control's with its interval.

    `happened` is 1, 0, or NaN where the question does not arise. A group under `smallest_group` is all NaN.
    """
    return as_rates(Estimator(members, postal_codes).means(happened, smallest_group), control, confidence)


def group_means(
    values: Any,
    members: pd.DataFrame,
    *,
    control: str,
    smallest_group: int = 30,
    confidence: float = 0.95,
    postal_codes: Any = None,
) -> pd.DataFrame:
    """By group: `count`, `mean` within `low` and `high`, and `gap` from the control's with its interval."""
    return Estimator(members, postal_codes).means(values, smallest_group).gaps(control, confidence)


def as_rates(means: Means, control: str, confidence: float) -> pd.DataFrame:
    rate, z = means.mean.clip(0, 1), norm.ppf(0.5 + confidence / 2)
    pull = z**2 / means.size
    centre = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    low, high = centre - half, centre + half
    if means.is_corrected:
        # Wilson's interval knows nothing of the other groups' noise, which a correction brings in. The
        # standard error does, but is too small where the outcome is rare. So each end is the wider one.
        low, high = np.minimum(low, rate - z * means.error), np.maximum(high, rate + z * means.error)
    low, high = low.clip(lower=0), high.clip(upper=1)
    # The ratio's interval combines the two on the log scale (Zou and Donner's MOVER).
    base = rate[control] or np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        correlation = (means.covariance[control] / means.error / means.error[control]).fillna(0).clip(-1, 1)

        def combined(own: pd.Series, other: float) -> pd.Series:
            finite = np.nan_to_num(2 * correlation * own * other, posinf=0, neginf=0)
            return np.sqrt((own**2 + other**2 - finite).clip(lower=0))

        ratio = rate / base
        down = combined(np.log(rate / low), np.log(high[control] / base))
        up = combined(np.log(high / rate), np.log(base / low[control]))
        ratio_low = (ratio * np.exp(-down)).where(rate > 0, ratio)
        ratio_high = (ratio * np.exp(up)).where(rate > 0, high / base)
    table = pd.DataFrame({"count": means.count, "rate": rate, "low": low, "high": high, "ratio": ratio})
    return table.assign(
        ratio_low=ratio_low.drop(control),
        ratio_high=ratio_high.drop(control),
        uncorrected_ratio=means.uncorrected / (means.uncorrected[control] or np.nan),
    )
