"""Advice: a small change, among those that compliance permits, that passes the cutoff when rescored."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd

    from scoring import Explainer


@dataclass(frozen=True)
class Lever:
    """A numeric field that an applicant can change: which way, no further than `bound`, in whole `step`s."""

    direction: Literal["down", "up"]
    bound: float | None = None
    step: float | None = None

    def __post_init__(self) -> None:
        if self.direction not in ("down", "up"):
            raise ValueError('A lever\'s direction is "down" or "up".')
        if self.bound is not None and not math.isfinite(self.bound):
            raise ValueError("A lever's bound must be a finite number.")
        if self.step is not None and not 0 < self.step < math.inf:
            raise ValueError("A lever's step must be above zero.")


def advise(
    explainer: "Explainer", applicants: "pd.DataFrame", levers: Mapping[str, Lever]
) -> list[dict[str, float] | None]:
    """For each applicant, the new values that pass (none if it passes already), or None if no change does."""
    # Imported here so that the web process can declare a Lever without loading pandas.
    from scoring.advice.rescoring import find_advice

    return find_advice(explainer, applicants, levers)
