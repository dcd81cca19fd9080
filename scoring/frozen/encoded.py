"""Models that read encoded columns, each of which is made from exactly one raw field."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
import pydantic

from scoring.fields import Field
from scoring.frozen.base import Core, Frozen, Unscorable
from scoring.frozen.formulas import Formula
from scoring.frozen.steps import REFUSED, Step

MAX_COLUMNS = 20_000
ColumnStep = Annotated[Step | Formula, pydantic.Field(discriminator="step")]


class Column(Frozen):
    field: pydantic.NonNegativeInt
    steps: tuple[ColumnStep, ...] = pydantic.Field(default=(), max_length=64)

    def apply(self, x: np.ndarray) -> np.ndarray:
        for position, step in enumerate(self.steps):
            # A later step must not turn a refusal back into a number.
            if position and np.count_nonzero(refused := np.isinf(x)):
                x = np.where(refused, REFUSED, step.apply(x))
            else:
                x = step.apply(x)
        return x

    def before(self, marks: np.ndarray) -> np.ndarray:
        for step in reversed(self.steps):
            marks = step.before(marks)
        return marks


class Encoded(Core):
    columns: tuple[Column, ...] = pydantic.Field(min_length=1, max_length=MAX_COLUMNS)

    @cached_property
    def owners(self) -> np.ndarray:
        """The field that each column is made from."""
        return np.array([column.field for column in self.columns], dtype=np.int32)

    @cached_property
    def _alike(self) -> list[tuple[Column, np.ndarray, np.ndarray]]:
        """For each distinct list of steps: a column that has it, and the places and fields of all that do."""
        places: dict[str, list[int]] = {}
        for index, column in enumerate(self.columns):
            places.setdefault(repr(column.steps), []).append(index)  # equality would take -0.0 for 0.0
        return [(self.columns[each[0]], np.array(each), self.owners[each]) for each in places.values()]

    def encode(self, values: np.ndarray) -> np.ndarray:
        encoded = np.empty((len(self.columns), values.shape[1]))
        with np.errstate(all="ignore"):
            for column, places, fields in self._alike:
                encoded[places] = column.apply(values[fields].ravel()).reshape(len(places), -1)
        if np.isinf(encoded).any():
            row, index = np.argwhere(np.isinf(encoded.T))[0]
            raise Unscorable(self.columns[index].field, int(row))
        return encoded

    def check(self, fields: Sequence[Field]) -> None:
        if max(column.field for column in self.columns) >= len(fields):
            raise ValueError("a column is made from a field that does not exist")

    def columns_of(self, field: int) -> list[int]:
        return np.flatnonzero(self.owners == field).tolist()

    def thresholds(self, column: int) -> np.ndarray:
        return np.empty(0)

    def marks(self, field: int) -> np.ndarray:
        with np.errstate(all="ignore"):
            found = [self.columns[index].before(self.thresholds(index)) for index in self.columns_of(field)]
        marks = np.concatenate([np.empty(0), *found])
        return np.unique(marks[np.isfinite(marks)])
