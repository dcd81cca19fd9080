"""The base of the typed values that are stored as JSON."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def faults(error: ValidationError) -> Iterator[tuple[tuple[int | str, ...], str]]:
    """Each fault's place and a message that does not quote the value."""
    for fault in error.errors(include_input=False, include_url=False):
        message = {"missing": "This is required.", "extra_forbidden": "There is no such field."}.get(
            fault["type"], fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
        )
        yield fault["loc"], message


def shape_problems(adapter: TypeAdapter[Any], content: Any) -> list[str]:
    try:
        adapter.validate_python(content)
    except ValidationError as error:
        return [f"{' / '.join(map(str, place))}: {message}" for place, message in faults(error)]
    return []
