"""How a lender reports its model's score, and whether a score equal to the cutoff passes."""

import math
from dataclasses import dataclass

from scoring.errors import ModelError

KINDS = ("model", "probability_good", "points")


@dataclass(frozen=True)
class Scale:
    """The lender's score: the model's own, one minus its probability, or points.

    Points are `offset + factor * log-odds of good`, with a factor of either sign. With `decimals`, the
    lender rounds (halves away from zero) before it compares with the cutoff.
    """

    kind: str = "model"
    offset: float = 0.0
    factor: float = 0.0
    decimals: int | None = None
    cutoff_passes: bool = True

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise ModelError(f"The scale must be one of {', '.join(KINDS)}, not {self.kind!r}.")
        if not (math.isfinite(self.offset) and math.isfinite(self.factor)):
            raise ModelError("The scale's offset and factor must be finite numbers.")
        if self.kind == "points" and not self.factor:
            raise ModelError("A points scale needs a factor: the points to double the odds, divided by ln 2.")
        if self.kind != "points" and (self.offset or self.factor):
            raise ModelError("An offset and a factor apply only to a points scale.")
        if self.decimals is not None and not 0 <= self.decimals <= 12:
            raise ModelError("A score is rounded to between 0 and 12 decimals.")
