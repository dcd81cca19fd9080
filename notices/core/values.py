"""The base of the typed values that are stored as JSON."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

# By pydantic's type of error. Its own messages speak of "inputs", which here are a model's.
MESSAGES = {
    "missing": "This is required.",
    "extra_forbidden": "There is no such field.",
    "string_too_long": "Use at most {max_length:,} characters.",
    "too_long": "Give at most {max_length:,}.",
    "too_short": "Give at least {min_length:,}.",
    "greater_than": "This must be more than {gt}.",
    "greater_than_equal": "This must be at least {ge}.",
    "less_than": "This must be less than {lt}.",
    "less_than_equal": "This must be at most {le}.",
    "string_type": "This must be text.",
    **dict.fromkeys(["enum", "literal_error"], "This must be {expected}."),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "This must be a whole number."),
    **dict.fromkeys(
        ["float_type", "float_parsing", "decimal_type", "decimal_parsing", "finite_number"],
        "This must be a number.",
    ),
    **dict.fromkeys(["bool_type", "bool_parsing"], "This must be true or false."),
    **dict.fromkeys(
        ["date_type", "date_parsing", "date_from_datetime_parsing", "date_from_datetime_inexact"],
        "This must be a date, such as 2026-03-31.",
    ),
    **dict.fromkeys(["list_type", "tuple_type"], "This must be a list."),
    **dict.fromkeys(["dict_type", "model_type"], "This must be an object with named fields."),
}


STORED = "stored"  # the context in which a stored value is read


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, allow_inf_nan=False)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def faults(error: ValidationError) -> Iterator[tuple[tuple[int | str, ...], str]]:
    """Each fault's place and a message that does not quote the value."""
    for fault in error.errors(include_input=False, include_url=False):
        kind, limits = fault["type"], fault.get("ctx", {})
        if kind in ("string_too_short", "too_short") and limits["min_length"] == 1:
            kind = "missing"
        if kind in MESSAGES:
            yield fault["loc"], MESSAGES[kind].format(**limits).replace("'', ", "").replace("'", "")
        else:
            yield fault["loc"], fault["msg"].removeprefix("Value error, ").rstrip(".") + "."


def shape_problems(adapter: TypeAdapter[Any], content: Any) -> list[str]:
    try:
        adapter.validate_python(content)
    except ValidationError as error:
        return [f"{' / '.join(map(str, place))}: {message}" for place, message in faults(error)]
    return []
