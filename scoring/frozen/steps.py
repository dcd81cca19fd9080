"""Preprocessing, as steps that each turn one column of numbers into another.

A step repeats the original library's arithmetic in the same order, so that a value on a threshold falls
the same way. It returns REFUSED where the original would have raised. `before` maps notable outputs
back to the inputs that give them, and adds the step's own.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scoring.frozen.base import Frozen

REFUSED = float("inf")


class Replace(Frozen):
    """Swap one value for another, either of which may be a blank."""

    step: Literal["replace"] = "replace"
    old: float
    new: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x) if self.old != self.old else x == self.old, self.new, x)

    def before(self, marks: np.ndarray) -> np.ndarray:
        return np.append(marks, self.old)


class Within(Frozen):
    """Keep a blank, or a value in one of the closed ranges. Swap any other."""

    step: Literal["within"] = "within"
    ranges: tuple[tuple[float, float], ...]
    otherwise: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        kept = np.isnan(x)
        for low, high in self.ranges:
            kept |= (low <= x) & (x <= high)
        return np.where(kept, x, self.otherwise)

    def before(self, marks: np.ndarray) -> np.ndarray:
        return np.append(marks, self.ranges)


_ARITHMETIC = {
    "add": (np.add, np.subtract),
    "multiply": (np.multiply, np.divide),
    "divide": (np.divide, np.multiply),
    "at_least": (np.maximum, np.append),
    "at_most": (np.minimum, np.append),
}


class Arithmetic(Frozen):
    step: Literal["add", "multiply", "divide", "at_least", "at_most"]
    by: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        return _ARITHMETIC[self.step][0](x, self.by)

    def before(self, marks: np.ndarray) -> np.ndarray:
        return _ARITHMETIC[self.step][1](marks, self.by)  # type: ignore[operator]


# LightGBM reads anything this close to zero as zero.
_TINY = float(np.float32(1e-35))
_FUNCTIONS = {
    "float32": (lambda x: x.astype(np.float32).astype(float), np.positive),
    "flush": (lambda x: np.where(np.abs(x) <= _TINY, 0.0, x), np.positive),
    "log": (np.log, np.exp),
    "log1p": (np.log1p, np.expm1),
    "sqrt": (np.sqrt, np.square),
}


class Function(Frozen):
    step: Literal["float32", "flush", "log", "log1p", "sqrt"]

    def apply(self, x: np.ndarray) -> np.ndarray:
        return _FUNCTIONS[self.step][0](x)  # type: ignore[operator]

    def before(self, marks: np.ndarray) -> np.ndarray:
        return _FUNCTIONS[self.step][1](marks)


class Power(Frozen):
    step: Literal["box-cox", "yeo-johnson"]
    power: float

    def apply(self, x: np.ndarray) -> np.ndarray:
        from scipy.special import boxcox, boxcox1p

        if self.step == "box-cox":
            return np.where(x <= 0, REFUSED, boxcox(x, self.power))
        return np.where(x >= 0, boxcox1p(x, self.power), -boxcox1p(-x, 2 - self.power))

    def before(self, marks: np.ndarray) -> np.ndarray:
        # Another SciPy may differ in the last bit here, so no input lands on a threshold for certain.
        return np.empty(0)


class _Table(Frozen):
    keys: tuple[float, ...]
    values: tuple[float, ...]

    @cached_property
    def _keys(self) -> np.ndarray:
        return np.array(self.keys)

    def _check(self, extra_values: int) -> Self:
        if len(self.values) != len(self.keys) + extra_values or not (np.diff(self.keys) >= 0).all():
            raise ValueError("a table's keys are out of order or do not match its values")
        return self

    def before(self, marks: np.ndarray) -> np.ndarray:
        return self._keys


class Lookup(_Table):
    """A value for each listed key, one for a blank, and one for anything else."""

    step: Literal["lookup"] = "lookup"
    blank: float
    other: float

    @model_validator(mode="after")
    def _fits(self) -> Self:
        return self._check(0)

    @cached_property
    def _padded(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([*self.keys, np.inf]), np.array([*self.values, self.other])

    def apply(self, x: np.ndarray) -> np.ndarray:
        keys, values = self._padded
        place = self._keys.searchsorted(x)
        result = np.where(keys[place] == x, values[place], self.other)
        result[np.isnan(x)] = self.blank
        return result


class Bins(_Table):
    """A value for each range between keys. A key belongs to the range above it."""

    step: Literal["bins"] = "bins"
    blank: float

    @model_validator(mode="after")
    def _fits(self) -> Self:
        return self._check(1)

    @classmethod
    def tracing(cls, function: Callable[[np.ndarray], np.ndarray], edges: Sequence[float]) -> Self:
        """The bins of a function that changes only at these edges."""
        keys = sorted({float(edge) for edge in edges if np.isfinite(edge)})
        below = np.nextafter(keys[0], -np.inf) if keys else 0.0
        *values, blank = np.asarray(function(np.array([below, *keys, np.nan])), dtype=float).tolist()
        return cls(keys=tuple(keys), values=tuple(values), blank=blank)

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), self.blank, np.take(self.values, self._keys.searchsorted(x, "right")))


class Quantiles(_Table):
    """scikit-learn's QuantileTransformer: `keys` are the quantiles and `values` their ranks."""

    step: Literal["quantiles"] = "quantiles"
    normal: bool

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if not self.keys:
            raise ValueError("a table of quantiles is empty")
        return self._check(0)

    def apply(self, x: np.ndarray) -> np.ndarray:
        from scipy.special import ndtri

        keys, ranks, bound = self._keys, np.array(self.values), 1e-7
        # Interpolating from both ends puts a repeated quantile in the middle of its ranks.
        rank = 0.5 * (np.interp(x, keys, ranks) - np.interp(-x, -keys[::-1], -ranks[::-1]))
        rank[x + bound > keys[-1] if self.normal else x == keys[-1]] = 1
        rank[x - bound < keys[0] if self.normal else x == keys[0]] = 0
        bound -= float(np.spacing(1))
        return np.clip(ndtri(rank), ndtri(bound), ndtri(1 - bound)) if self.normal else rank


Step = Annotated[
    Replace | Within | Arithmetic | Function | Power | Lookup | Bins | Quantiles, Field(discriminator="step")
]

NO_BLANKS = Replace(old=np.nan, new=REFUSED)
FLOAT32 = Function(step="float32")
