"""A frozen model: the lender's raw fields, its preprocessing and its arithmetic, in one fixed file."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pydantic

from scoring import archive
from scoring.errors import InputError
from scoring.fields import Field
from scoring.frozen.base import Frozen, Unscorable
from scoring.frozen.calibration import Calibration, logistic
from scoring.frozen.graph import Graph
from scoring.frozen.linear import Linear
from scoring.frozen.rules import Rules
from scoring.frozen.trees import Trees
from scoring.inputs import to_values

MAX_FIELDS = 2_000
# A large population is encoded a block at a time, since one field can make thousands of columns.
_CELLS_AT_ONCE = 4_000_000
# The most that a frozen margin may differ from the original library's.
TOLERANCE = 1e-4

Units = Literal["log-odds", "probability", "points"]


class Parity(Frozen):
    """What was compared with the original library when the model was frozen."""

    rows: int = 0
    largest_difference: float | None = None
    note: str = ""

    def __str__(self) -> str:
        if self.largest_difference is None:
            return self.note
        return (
            f"Compared on {self.rows:,} rows, largest difference {self.largest_difference:.1e}. {self.note}"
        )


class Model(Frozen):
    """Made by `scoring.load`. The margin is in `units`, and rises toward decline."""

    family: str
    fields: tuple[Field, ...] = pydantic.Field(min_length=1, max_length=MAX_FIELDS, repr=False)
    core: Linear | Trees | Rules | Graph = pydantic.Field(discriminator="form", repr=False)
    units: Units
    sign: Literal[1, -1]  # -1 where the library's own output rises toward approval.
    calibration: Calibration | None = pydantic.Field(default=None, repr=False)
    bad: str = ""  # The class that was stated to be bad, for a classifier.
    # Every column in training order, where the model drops some.
    trained_on: tuple[str, ...] = pydantic.Field(default=(), repr=False)
    parity: Parity = Parity()
    notes: tuple[str, ...] = ()

    @pydantic.model_validator(mode="after")
    def _reads_its_own_fields(self) -> Self:
        if len({field.name for field in self.fields}) != len(self.fields):
            raise ValueError("two fields have the same name")
        self.core.check(self.fields)
        return self

    @property
    def output(self) -> str:
        return "points" if self.units == "points" and not self.calibration else "probability"

    @property
    def method(self) -> str:
        return self.core.method

    @property
    def reason_codes(self) -> tuple[str, ...]:
        """The codes that a PMML scorecard gives as its own reasons. Any other model has none."""
        if not (isinstance(self.core, Rules) and self.core.has_own_reasons):
            return ()
        codes = (attribute.code for each in self.core.characteristics for attribute in each.attributes)
        return tuple(dict.fromkeys(filter(None, codes)))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """All that may be grouped into a reason: fields, columns that are dropped, and its own codes."""
        return (*(field.name for field in self.fields), *self.trained_on, *self.reason_codes)

    def score(self, applicants: Any) -> np.ndarray:
        """The lender's own number: the probability of the bad class, or points."""
        return self.score_of(self.margin(applicants))

    def margin(self, applicants: Any) -> np.ndarray:
        """The score on the scale where contributions add up, higher being worse."""
        return self.margin_of(self.values_of(applicants))

    def values_of(self, applicants: Any) -> np.ndarray:
        return to_values(applicants, self.fields, self.trained_on)

    def margin_of(self, values: np.ndarray) -> np.ndarray:
        margin, block = np.empty(values.shape[1]), _CELLS_AT_ONCE // len(self.core.columns)
        for first in range(0, len(margin), block):
            with self.naming_fields(values, first), np.errstate(over="ignore", invalid="ignore"):
                margin[first : first + block] = self.toward_decline(
                    self.core.raw(values[:, first : first + block])
                )
        if not np.isfinite(margin).all():
            raise InputError(
                "The model gives no score for these inputs.", row=int(np.argmin(np.isfinite(margin)))
            )
        return margin

    def toward_decline(self, raw: Any) -> Any:
        return 1 - raw if self.units == "probability" and self.sign < 0 else self.sign * raw

    def score_of(self, margin: np.ndarray) -> np.ndarray:
        if self.calibration:
            # Turning toward decline twice gives back the library's own output.
            second = self.calibration.apply(self.toward_decline(margin))
            return second if self.sign > 0 else 1 - second
        if self.units == "log-odds":
            return logistic(margin)
        return self.sign * margin if self.units == "points" else np.clip(margin, 0, 1)

    @contextmanager
    def naming_fields(self, values: np.ndarray, first: int = 0) -> Iterator[None]:
        """Turn a refusal by the core, which was given the applicants from `first` on, into words."""
        try:
            yield
        except Unscorable as error:
            field, row = self.fields[error.field], first + error.row
            value = "category" if field.kind == "category" else "value"
            what = "a blank" if np.isnan(values[error.field, row]) else f"this {value}"
            raise InputError(f"The model has no rule for {what} in {field.name}.", field.name, row) from None

    @cached_property
    def _file(self) -> bytes:
        return archive.pack("model", self.model_dump_json(), self.core.arrays())

    def to_bytes(self) -> bytes:
        return self._file

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        header, arrays = archive.unpack("model", data)
        with archive.refusing_damage("model"):
            model = cls.model_validate(header | {"core": header["core"] | arrays})
        # A stored model keeps its hash even if a later release would write the same content differently.
        model.__dict__["_file"] = bytes(data)
        return model

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self._file).hexdigest()

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self._file)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.sha256 == other.sha256

    def __hash__(self) -> int:
        return hash(self.sha256)
