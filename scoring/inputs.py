"""Turns a table of applicants into the one array that every frozen model scores, and back.

The array has a row for each field and a column for each applicant. A blank is NaN. A category is its
position in the field's list, or UNSEEN.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from scoring.errors import InputError, ModelError, NeedsText
from scoring.fields import Field, category_text, loose_name

UNSEEN = -1.0
UNSEEN_TEXT = "(unseen category)"
_FLAGS = {"true": 1.0, "false": 0.0}
_PLAIN = {float, int, str, bool, type(None)}
# numpy turns these into floats without complaint: a duration becomes a count of whatever unit it has.
_NOT_AMOUNTS = (np.datetime64, np.timedelta64, np.complexfloating)


class Records(list[list[Any]]):
    """Each applicant's cells in the order of the fields, where all are of Python's plain types.

    Making a DataFrame of one applicant takes longer than scoring them.
    """


def as_table(table: Any, fields: Sequence[Field], trained_on: Sequence[str] = ()) -> pd.DataFrame | Records:
    """Accept a DataFrame, records, one applicant's mapping, or a bare array.

    An array's columns are `trained_on` where that is given, and otherwise the fields.
    """
    if isinstance(table, pd.DataFrame | Records):
        return table
    if isinstance(table, pd.Series):
        return table.to_frame().T
    if isinstance(table, Mapping):
        table = [table]
    if len(table) and isinstance(table[0], Mapping):
        # pandas would fill an absent key with a blank, which is a value with a score of its own.
        names = tuple(field.name for field in fields)
        records = Records(_record(record, names, row) for row, record in enumerate(table))
        is_plain = _PLAIN.issuperset(map(type, chain.from_iterable(records)))
        return records if is_plain else as_frame(records, fields)
    columns = list(trained_on) or [field.name for field in fields]
    if len(table) and np.shape(table)[1:] != (len(columns),):
        raise InputError(f"A table without column names must have the model's {len(columns)} columns.")
    return pd.DataFrame(table, columns=columns)


def as_frame(table: Any, fields: Sequence[Field], trained_on: Sequence[str] = ()) -> pd.DataFrame:
    table = as_table(table, fields, trained_on)
    return pd.DataFrame(table, columns=[f.name for f in fields]) if isinstance(table, Records) else table


def _record(record: Mapping[Any, Any], names: tuple[str, ...], row: int) -> list[Any]:
    keys, cells = tuple(record), list(record.values())
    try:
        return cells if keys == names else [cells[position] for position in locate(keys, names)]
    except InputError as error:
        raise InputError(str(error), error.field, row) from None


@lru_cache(maxsize=64)
def locate(columns: tuple[Any, ...], names: tuple[str, ...]) -> tuple[int, ...]:
    """Find each field's column: by its exact name, or else ignoring case and spacing."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for position, column in enumerate(columns):
        exact.setdefault(str(column), []).append(position)
        if str(column) not in names:
            loose.setdefault(loose_name(column), []).append(position)
    positions: dict[int, str] = {}
    for name in names:
        found = exact.get(name) or loose.get(loose_name(name))
        if not found:
            raise InputError(f"The model needs the field {name}, which is absent.", name)
        if len(found) > 1 or found[0] in positions:
            raise InputError(f"It is not clear which column is the field {name}.", name)
        positions[found[0]] = name
    return tuple(positions)


def to_values(table: Any, fields: Sequence[Field], trained_on: Sequence[str] = ()) -> np.ndarray:
    cells = _cells(as_table(table, fields, trained_on), fields)
    values = np.empty(cells.shape)
    for index, field in enumerate(fields):
        read = _numbers if field.kind == "number" else _categories
        values[index] = read(cells[index], field)
    if np.isinf(values).any():
        row, index = np.argwhere(np.isinf(values.T))[0]
        name = fields[index].name
        raise InputError(f"The field {name} must be a number or blank, and not infinite.", name, int(row))
    return values


def _cells(table: pd.DataFrame | Records, fields: Sequence[Field]) -> np.ndarray:
    if isinstance(table, Records):
        return np.fromiter(chain.from_iterable(table), dtype=object).reshape(len(table), -1).T
    positions = locate(tuple(table.columns.tolist()), tuple(field.name for field in fields))
    if positions != tuple(range(table.shape[1])):
        table = table.take(list(positions), axis=1)
    cells = table.to_numpy().T
    if cells.dtype.kind in "fiub":
        return cells
    cells = cells if cells.dtype == object else table.to_numpy(dtype=object).T
    for field, dtype, column in zip(fields, table.dtypes, cells, strict=True):
        if field.kind == "number" and pd.api.types.is_object_dtype(dtype):
            _check_amounts(column, field)
    return cells


def _check_amounts(cells: np.ndarray, field: Field) -> None:
    # A column has few types, and listing them is far quicker than testing each cell.
    if wrong := {kind for kind in set(map(type, cells)) if issubclass(kind, _NOT_AMOUNTS)}:
        raise _not_a_number(field, next(row for row, cell in enumerate(cells) if type(cell) in wrong))


def _numbers(cells: np.ndarray, field: Field) -> np.ndarray:
    try:
        return cells.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError):
        return np.array([_number(cell, field, row) for row, cell in enumerate(cells)])


def _number(cell: Any, field: Field, row: int) -> float:
    text = None if cell is pd.NA else category_text(cell)
    try:
        return np.nan if text is None else float(_FLAGS.get(text, text))
    except ValueError:
        raise _not_a_number(field, row) from None


def _not_a_number(field: Field, row: int) -> InputError:
    return InputError(f"The field {field.name} must be a number or blank.", field.name, row)


def _categories(cells: np.ndarray, field: Field) -> np.ndarray:
    try:
        positions, distinct = pd.factorize(cells)
    except TypeError:
        row = next(row for row, cell in enumerate(cells) if cell.__hash__ is None)
        raise InputError(f"The field {field.name} must hold one category.", field.name, row) from None
    codes = [code_of(cell, field) for cell in distinct]
    if None in codes:
        row = int(np.argmax(positions == codes.index(None)))
        message = f"The field {field.name} must be text, because some of its categories are the same number."
        raise NeedsText(message, field.name, row)
    # factorize marks a blank -1, which picks the NaN at the end.
    return np.array([*codes, np.nan])[positions]


def code_of(cell: Any, field: Field) -> float | None:
    """A category's position, NaN or UNSEEN. None where it could be either of two, as 1.1 and 1.10."""
    known, text = _codes(field.categories), category_text(cell)
    if field.declared_as == "boolean":
        text = {"1": "true", "0": "false"}.get(text or "", text)
    if field.declared_as != "text" or text is None:
        return known.get(text, UNSEEN)
    if isinstance(cell, str):
        return known.get(cell.strip(), UNSEEN)
    alike = [known[each] for each in field.categories if category_text(each) == text]
    return None if len(alike) > 1 else alike[0] if alike else UNSEEN


def check_recognised(table: pd.DataFrame, values: np.ndarray, fields: Sequence[Field], what: str) -> None:
    """Refuse a table in which some field would be scored as an unseen category for everyone."""
    places = locate(tuple(table.columns.tolist()), tuple(field.name for field in fields))
    for field, codes, place in zip(fields, values, places, strict=True):
        if not field.categories or (codes >= 0).any() or not (codes == UNSEEN).any():
            continue
        given = {str(cell).strip().casefold() for cell in table.iloc[:, place].dropna().unique()}
        if known := next((name for name in field.categories if name.casefold() in given), None):
            raise ModelError(
                f"The {what} has the categories of {field.name} in another letter case than the model's, "
                f"such as {known}, so the model would recognise none of them."
            )
        raise ModelError(
            f"The model knows none of the {what}'s values of {field.name}. Its categories are "
            f"{', '.join(field.categories[:5])[:200]}{' and others' * (len(field.categories) > 5)}. If the "
            f"values were encoded before training, encode them in the {what} and in your decisions too."
        )


@lru_cache(maxsize=1024)
def _codes(categories: tuple[str, ...]) -> dict[str | None, float]:
    return {None: np.nan} | {text: float(code) for code, text in enumerate(categories)}


def labels_of(codes: np.ndarray, labels: Sequence[Any], *, blank: Any, unseen: Any) -> np.ndarray:
    """The label that each of a field's codes stands for."""
    return np.array([*labels, blank, unseen], dtype=object)[np.nan_to_num(codes, nan=-2).astype(int)]


def to_frame(values: np.ndarray, fields: Sequence[Field]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            field.name: row
            if field.kind == "number"
            else labels_of(row, field.categories, blank=None, unseen=UNSEEN_TEXT)
            for field, row in zip(fields, values, strict=True)
        }
    )


def check_values(values: np.ndarray, fields: Sequence[Field]) -> None:
    """Raise ValueError unless a stored array is one that `to_values` could have made."""
    if values.shape[0] != len(fields) or not values.size or np.isinf(values).any():
        raise ValueError("its rows do not fit the model's fields")
    for field, row in zip(fields, values, strict=True):
        codes = np.arange(UNSEEN, len(field.categories))
        if field.kind == "category" and not np.isin(row[~np.isnan(row)], codes).all():
            raise ValueError(f"it holds an impossible category for {field.name}")
