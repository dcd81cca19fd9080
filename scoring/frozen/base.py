"""What every frozen form shares."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from scoring import fields as inputs


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        ser_json_inf_nan="strings",
        defer_build=True,
    )


def _flat(dtype: str) -> AfterValidator:
    def check(array: np.ndarray) -> np.ndarray:
        if array.ndim != 1 or array.dtype != dtype:
            raise ValueError(f"it needs a flat array of {dtype}")
        return np.ascontiguousarray(array)

    return AfterValidator(check)


# Arrays stay out of the JSON header: each is a member of the file.
Floats = Annotated[np.ndarray, _flat("float64"), Field(exclude=True, repr=False)]
Integers = Annotated[np.ndarray, _flat("int32"), Field(exclude=True, repr=False)]
Bytes = Annotated[np.ndarray, _flat("uint8"), Field(exclude=True, repr=False)]


class Unscorable(Exception):
    """The model has no rule for one applicant's value of one field, as the original had none."""

    def __init__(self, field: int, row: int) -> None:
        self.field = field
        self.row = row


class Core(Frozen):
    """A model's arithmetic, from an array of fields by applicants to the library's raw output."""

    method: ClassVar[str]

    @abstractmethod
    def raw(self, values: np.ndarray) -> np.ndarray:
        """One number for each applicant. Raises Unscorable."""

    @abstractmethod
    def check(self, fields: Sequence[inputs.Field]) -> None:
        """Raise ValueError unless the model reads only these fields."""

    @abstractmethod
    def marks(self, field: int) -> np.ndarray:
        """The values of a numeric field at which the model's behaviour changes."""

    def is_monotone(self, field: int, grid: np.ndarray) -> bool:
        """Whether the output provably moves one way only as the field rises through the sorted grid."""
        return False

    def arrays(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name, info in type(self).model_fields.items() if info.exclude}


def directions(series: np.ndarray) -> set[float]:
    """The signs of the changes along a series, ignoring the places where it has no value."""
    return set(np.sign(np.diff(series[np.isfinite(series)])).tolist()) - {0.0}
