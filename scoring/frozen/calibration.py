"""A rising curve from a classifier's output to the probability of its second class.

It changes the score and never the order of applicants, so contributions stay exact on the margin beneath it.
"""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from scoring.frozen.base import Frozen


def logistic(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


class _Curve(Frozen):
    # The curve was fitted on probabilities, though the model adds up in log-odds.
    after_logistic: bool

    def _given(self, raw: np.ndarray) -> np.ndarray:
        return logistic(raw) if self.after_logistic else raw


class Sigmoid(_Curve):
    method: Literal["sigmoid"] = "sigmoid"
    slope: FiniteFloat
    intercept: FiniteFloat

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.slope <= 0:
            raise ValueError("its calibration reverses the order of its scores")
        return self

    def apply(self, raw: np.ndarray) -> np.ndarray:
        return logistic(self.slope * self._given(raw) + self.intercept)


class Isotonic(_Curve):
    method: Literal["isotonic"] = "isotonic"
    keys: tuple[FiniteFloat, ...] = Field(min_length=1)
    values: tuple[Annotated[float, Field(ge=0, le=1)], ...]

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if len(self.keys) != len(self.values) or (np.diff([self.keys, self.values]) < 0).any():
            raise ValueError("its calibration is not a rising curve")
        return self

    def apply(self, raw: np.ndarray) -> np.ndarray:
        return np.interp(self._given(raw), self.keys, self.values)


Calibration = Annotated[Sigmoid | Isotonic, Field(discriminator="method")]
