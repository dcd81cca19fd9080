"""Through-the-door weights, sampling weights, and the split between training and measuring."""

from typing import Any

import numpy as np
import pandas as pd

from scoring.studies.settings import Sampling


def weights_of(table: pd.DataFrame) -> np.ndarray:
    """A table's `weight` column. Without one, every row counts once."""
    return table["weight"].to_numpy(dtype=float) if "weight" in table else np.ones(len(table))


def door_weights(stratum: Any, in_base: Any) -> np.ndarray:
    """Weights by which the base stands for its whole stratum: 20/15 for 15 of 20. Other rows get 0."""
    present = pd.Series(np.asarray(in_base, dtype=float))
    return (present / present.groupby(np.asarray(stratum)).transform("mean")).fillna(0).to_numpy()


def apply_sampling(labelled: pd.DataFrame, sampling: Sampling) -> pd.DataFrame:
    """Multiply each row's weight by its `group`'s sampling weight. No row is thrown away."""
    shares = labelled["group"].map(sampling.model_dump()).to_numpy(dtype=float)
    if np.isnan(shares).any():
        raise ValueError(f"Every group must be one of {', '.join(Sampling.model_fields)}.")
    return labelled.assign(weight=weights_of(labelled) * shares)


def weight_summary(labelled: pd.DataFrame) -> pd.DataFrame:
    """By `group` and in total: weight, bad weight, bad rate, and the share of all weight and of all bads."""
    weight = weights_of(labelled)
    rows = pd.DataFrame({"weight": weight, "bad": weight * labelled["bad"].to_numpy()})
    table, total = rows.groupby(labelled["group"].array).sum().rename(index=str), rows.sum()
    table = pd.concat([table, total.to_frame("total").T])
    return table.assign(
        bad_rate=table["bad"] / table["weight"],
        share=table["weight"] / total["weight"],
        share_of_bad=table["bad"] / total["bad"],
    )


def held_out(borrowers: Any, *, share: float, seed: int) -> np.ndarray:
    """Which rows to keep out of training. It hangs on the borrower alone, so their rows stay together."""
    names = np.asarray(pd.Series(borrowers).astype(str), dtype=object)
    return pd.util.hash_array(names, hash_key=f"{seed:016d}", categorize=False) / 2.0**64 < share
