"""A weighted sum of encoded columns: linear models and points scorecards."""

from functools import reduce
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import FiniteFloat, model_validator

from scoring.frozen.base import Floats, directions
from scoring.frozen.encoded import Encoded


class Linear(Encoded):
    method: ClassVar[str] = "additive"

    form: Literal["linear"] = "linear"
    intercept: FiniteFloat
    weights: Floats

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if len(self.weights) != len(self.columns) or not np.isfinite(self.weights).all():
            raise ValueError("the weights do not match the columns")
        return self

    def terms(self, values: np.ndarray) -> np.ndarray:
        """What each field adds to each applicant's output."""
        terms = np.zeros(values.shape)
        for field, term in zip(self.owners, self.encode(values) * self.weights[:, None], strict=True):
            terms[field] += term
        return terms

    def raw(self, values: np.ndarray) -> np.ndarray:
        # A matrix product or sum() adds in an order that depends on the size of the batch.
        return reduce(np.add, self.terms(values)) + self.intercept

    def is_monotone(self, field: int, grid: np.ndarray) -> bool:
        term = np.zeros(len(grid))
        with np.errstate(all="ignore"):
            for index in self.columns_of(field):
                term += self.weights[index] * self.columns[index].apply(grid)
        return len(directions(term)) < 2
