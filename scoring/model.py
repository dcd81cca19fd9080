"""A frozen model: the lender's raw fields, its preprocessing and its arithmetic, in one fixed file."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pydantic

from scoring import archive
from scoring.errors import InputError, ModelError
from scoring.fields import Field
from scoring.frozen.base import Frozen, Unscorable
from scoring.frozen.calibration import Calibration, logistic
from scoring.frozen.combinations import CombinationTrees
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
    """What the model was compared with when it was frozen: its library, and the lender's own scores."""

    rows: int = 0
    largest_difference: float | None = None
    note: str = ""
    # The library that scored those rows is not the version that saved the file.
    other_version: bool = False
    own_rows: int = 0
    own_difference: float | None = None  # on the lender's scale

    def __str__(self) -> str:
        own = library = ""
        if self.own_difference is not None:
            own = (
                f"Matches the lender's own scores on {self.own_rows:,} rows, "
                f"largest difference {self.own_difference:.1e}. "
            )
        if self.largest_difference is not None:
            against = "with another version of its library " if self.other_version else ""
            library = (
                f"Compared {against}on {self.rows:,} rows, largest difference {self.largest_difference:.1e}. "
            )
        return f"{own}{library}{self.note}"


class Model(Frozen):
    """Made by `scoring.load`. The margin is in `units`, and rises toward decline."""

    family: str
    fields: tuple[Field, ...] = pydantic.Field(min_length=1, max_length=MAX_FIELDS, repr=False)
    core: Linear | Trees | CombinationTrees | Rules | Graph = pydantic.Field(discriminator="form", repr=False)
    units: Units
    sign: Literal[1, -1]  # -1 where the library's own output rises toward approval.
    calibration: Calibration | None = pydantic.Field(default=None, repr=False)
    bad: str = ""  # The class that was stated to be bad, for a classifier.
    # Every column in training order, where the model drops some.
    trained_on: tuple[str, ...] = pydantic.Field(default=(), repr=False)
    parity: Parity = Parity()
    # It is wider where the original adds up points in single precision, whose rounding grows with the scale.
    tolerance: pydantic.FiniteFloat = pydantic.Field(default=TOLERANCE, ge=TOLERANCE, repr=False)
    notes: tuple[str, ...] = ()
    # By field, values that look like special codes and that the lender says are amounts.
    amounts: dict[str, tuple[float, ...]] = pydantic.Field(default={}, repr=False)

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

    @property
    def special_codes(self) -> dict[str, tuple[float, ...]]:
        return {field.name: field.special_codes for field in self.fields if field.special_codes}

    def changed(self, **changes: Any) -> "Model":
        return Model(**{name: getattr(self, name) for name in Model.model_fields} | changes)

    def with_codes(
        self, codes: Mapping[str, Sequence[float]], amounts: Mapping[str, Sequence[float]] | None = None
    ) -> "Model":
        """The same model, with more values known as special codes or as amounts. No score changes."""
        amounts, numeric = amounts or {}, {field.name for field in self.fields if field.kind == "number"}
        for what, stated in (("Special codes", codes), ("Amounts", amounts)):
            if unknown := sorted(set(stated) - numeric):
                raise ModelError(
                    f"{what} are given for {unknown[0]}, which is not a numeric field of the model."
                )
        fields, kept = [], {}
        for field in self.fields:
            more, plain = (set(map(float, each.get(field.name, ()))) for each in (codes, amounts))
            if both := more & plain:
                raise ModelError(f"{min(both):g} is given for {field.name} both as a code and as an amount.")
            fields.append(replace(field, special_codes=tuple(sorted({*field.special_codes, *more} - plain))))
            if plain := {*self.amounts.get(field.name, ()), *plain} - more:
                kept[field.name] = tuple(sorted(plain))
        if (tuple(fields), kept) == (self.fields, self.amounts):
            return self
        return self.changed(fields=tuple(fields), amounts=kept)

    @cached_property
    def places(self) -> dict[str, int]:
        """Each field's position, by its name."""
        return {field.name: place for place, field in enumerate(self.fields)}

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
