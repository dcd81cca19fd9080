"""Checks and converts the columns of a study's tables. An error names the table, column and row."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from scoring.errors import InputError
from scoring.fields import category_text
from scoring.tables import TableError, flag


class Columns:
    """One of a study's tables, read a column at a time. Everything comes back in the table's order."""

    def __init__(self, frame: pd.DataFrame, name: str) -> None:
        self.frame = frame.reset_index(drop=True)
        self.name = name

    def __contains__(self, column: str) -> bool:
        return column in self.frame.columns

    def __getitem__(self, column: str) -> pd.Series:
        if column not in self:
            raise InputError(f"The {self.name} table needs a column named {column}.", column)
        return self.frame[column]

    def refuse(self, wrong: Any, column: str, problem: str) -> None:
        if np.any(wrong):
            row = int(np.argmax(wrong))
            raise InputError(f"Row {row + 1} of the {self.name} table: {column} {problem}.", column, row)

    def text(self, column: str) -> pd.Categorical:
        """Text with no blanks, in which 7, 7.0 and "7" are the same."""
        codes, distinct = pd.factorize(self[column])
        merged, spellings = pd.factorize(
            np.array([*map(category_text, distinct.tolist()), None], dtype=object)
        )
        self.refuse(merged[codes] < 0, column, "is blank")
        return pd.Categorical.from_codes(merged[codes], pd.Index(spellings, dtype=object))

    def references(self) -> pd.Index:
        """The `reference` column of a table that has one row for each application."""
        references = self.text("reference")
        self.refuse(pd.Series(references.codes).duplicated(), "reference", "repeats an earlier row's")
        return references.categories

    def positions_in(self, references: pd.Index) -> np.ndarray:
        """Each row's place among `references`, or -1."""
        own = self.text("reference")
        return references.get_indexer(own.categories)[own.codes]

    def dates(self, column: str, *, blanks: bool = False) -> np.ndarray:
        cells = self[column]
        if cells.dtype.kind == "M":
            days = cells.dt.tz_localize(None).to_numpy().astype("datetime64[D]")
        else:
            # Only ISO text is taken: 03/04/2026 is two different days.
            text = self._each(column, lambda cell: re.split("[T ]", str(cell).strip())[0], None, object)
            days = pd.to_datetime(text, format="ISO8601", errors="coerce").to_numpy().astype("datetime64[D]")
        self.refuse(
            np.isnat(days) & (cells.notna() | (not blanks)), column, "must be a date such as 2026-01-31"
        )
        return days

    def numbers(self, column: str, *, blanks: bool = False) -> np.ndarray:
        numbers = pd.to_numeric(self[column], errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        self.refuse(~np.isfinite(numbers) & (self[column].notna() | (not blanks)), column, "must be a number")
        return numbers

    def flags(self, column: str) -> np.ndarray:
        """1, 0, or NaN for a blank."""

        def read(cell: Any) -> float:
            try:
                answer = flag(category_text(cell))
            except TableError:
                return -1
            return np.nan if answer is None else answer

        flags = self._each(column, read, np.nan, float)
        self.refuse(flags < 0, column, "must be yes or no")
        return flags

    def reasons(self) -> pd.DataFrame:
        """A true-or-false column for each code in `reasons`, whose cells are lists or text split by ";"."""
        cells = self["reasons"].map(
            lambda cell: ";".join(map(str, cell)) if isinstance(cell, list | tuple | np.ndarray) else cell
        )
        codes, distinct = pd.factorize(cells)
        cited = [{part.strip() for part in (category_text(cell) or "").split(";")} for cell in distinct]
        names = sorted(set().union(*cited) - {""})
        flags = {name: np.array([*(name in own for own in cited), False])[codes] for name in names}
        return pd.DataFrame(flags, index=self.frame.index)

    def _each(self, column: str, read: Callable[[Any], Any], blank: Any, dtype: Any) -> np.ndarray:
        codes, distinct = pd.factorize(self[column])
        # factorize marks a blank -1, which picks the last entry.
        return np.array([*map(read, distinct), blank], dtype=dtype)[codes]


def month_numbers(days: np.ndarray) -> np.ndarray:
    """Calendar months since January 1970."""
    return days.astype("datetime64[M]").astype(np.int64)


def month_name(number: Any) -> str:
    return str(np.datetime64(int(number), "M"))
