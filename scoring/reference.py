"""Chooses the applicants that everyone else is compared with."""

import math

import numpy as np

from scoring.errors import ModelError

NAMES = ("near-cutoff", "all", "approved")
NEAR_SHARE = 10
NEAR_AT_LEAST = 200


def choose(name: str, *, margin: np.ndarray, passed: np.ndarray) -> np.ndarray:
    """The positions in the population of the named reference's rows."""
    if name not in NAMES:
        raise ModelError(f"The reference must be {', '.join(NAMES)} or a table of rows, not {name!r}.")
    if name == "all":
        return np.arange(len(margin))
    passing = np.flatnonzero(passed)
    if not len(passing):
        raise ModelError(
            "Nobody in the population passes the cutoff. Check the cutoff and the scale, and give a "
            "population that has approved applicants too."
        )
    if name == "approved":
        return passing
    size = max(math.ceil(len(passing) / NEAR_SHARE), NEAR_AT_LEAST)
    return np.sort(passing[np.argsort(-margin[passing], kind="stable")[:size]])
