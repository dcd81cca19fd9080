"""Opens a file as a Table, and reads its cells as numbers and dates."""

import datetime as dt
import io
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoring.tables import delimited, limits
from scoring.tables.cells import Percentage, Row, TableError, as_text, key, quoted
from scoring.tables.conventions import Conventions, survey
from scoring.tables.grid import Grid
from scoring.tables.json_lines import JsonLines
from scoring.tables.spellings import date_readings, is_blank, number_readings
from scoring.tables.text import Source, TextFile, open_bytes

if TYPE_CHECKING:
    import pandas as pd

_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Digits, with at most one point. That of 1.200 could be a thousands mark.
_PLAIN_NUMBER = re.compile(r"-?(?:(?P<in_doubt>[1-9]\d{0,2}\.\d{3})|\d{1,15}(?P<decimals>\.\d+)?)", re.ASCII)
# Leading zeros, or more digits than a float keeps, mark an identifier.
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!|#{3,})")
_MAX_RATE = 800  # in percent
_SHORTENED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d")


def read(
    source: Source,
    *,
    name: str = "",
    expect: Collection[str] = (),
    day_first: bool | None = None,
    decimal_comma: bool | None = None,
) -> "Table":
    """Open CSV, Excel or JSON Lines. `expect` holds some column names, by which the header is recognised."""
    try:
        with open_bytes(source) as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(0)
            signature = file.read(4)
            if signature in _WORKBOOKS:
                from scoring.tables.workbook import read_workbook

                grid, formats_known = read_workbook(file, size=size, expect=expect)
                return Table(grid, day_first, decimal_comma, hides_percentages=not formats_known)
    except OSError as error:
        raise TableError(f"The file cannot be opened: {error.strerror}.") from None
    if size > limits.FILE_BYTES:
        raise TableError(f"The file is larger than {limits.FILE_BYTES // limits.MB:,} MB. Split it.")
    text = TextFile(source, size=size, gzipped=signature.startswith(_GZIP))
    first = next((line for line in text.lines() if line.strip()), "").lstrip()
    if not first:
        raise TableError("The file is empty.")
    if re.match(r"\[\s*(\{|$)", first):
        raise TableError("This is one JSON list. Write one object on each line, with no list around them.")
    suffixes = Path(name or (source if isinstance(source, Path) else "")).suffixes
    if first.startswith("{") or {".jsonl", ".ndjson"} & {suffix.lower() for suffix in suffixes[-2:]}:
        return Table(JsonLines(text), day_first, decimal_comma, encoding=text.encoding, writes_points=True)
    separator = delimited.find_separator(text)
    grid = Grid(partial(delimited.lines, text, separator), expect, separator)
    return Table(grid, day_first, decimal_comma, encoding=text.encoding, writes_points=separator == ",")


class Table:
    """A table that streams its rows, afresh each time it is iterated."""

    def __init__(
        self,
        records: Grid | JsonLines,
        day_first: bool | None,
        decimal_comma: bool | None,
        *,
        encoding: str = "",
        writes_points: bool = False,
        hides_percentages: bool = False,
    ) -> None:
        self.encoding = encoding  # empty for a workbook
        self._hides_percentages = hides_percentages
        self._records = records
        self._used: defaultdict[str, set[bool | None]] = defaultdict(set)
        self._day_first = day_first
        self._decimal_comma = decimal_comma
        self._shown_mark = cache(self._find_mark)
        # JSON and comma-separated files come from programs that write decimals with a point.
        self._writes_points = writes_points

    @property
    def columns(self) -> tuple[str, ...]:
        return self._records.columns

    @property
    def has_header(self) -> bool:
        """Otherwise its columns are only the keys that its records happen to use."""
        return isinstance(self._records, Grid)

    def assume(self, *, day_first: bool | None, decimal_comma: bool | None) -> None:
        """State the conventions, where they are known only once the columns are."""
        self._day_first, self._decimal_comma = day_first, decimal_comma

    def conventions_used(self) -> dict[str, bool | None]:
        """The conventions that were stated, or else that all the values read so far agreed on."""
        stated = {"day_first": self._day_first, "decimal_comma": self._decimal_comma}
        return stated | {name: next(iter(seen)) for name, seen in self._used.items() if len(seen) == 1}

    def __iter__(self) -> Iterator[Row]:
        return self._records.rows()

    def number(self, column: str, value: object) -> float | None:
        """Read one of the column's cells as a number. A percent sign is dropped: `35%` is 35."""
        if isinstance(value, str) and not self._decimal_comma and (plain := _PLAIN_NUMBER.fullmatch(value)):
            if plain.lastgroup == "decimals":
                self._used["decimal_comma"].add(False)
            is_clear = plain.lastgroup != "in_doubt" or self._decimal_comma is False
            if is_clear or self._shown_mark(column, fits_a_program=True) is False:
                return float(value)
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        text = as_text(value).strip()
        if is_blank(text):
            return None
        readings = number_readings(text)
        if not readings:
            raise TableError(f"{quoted(text)} is not a number. Write it in digits, such as 1200.")
        decimal_comma = self._decimal_comma
        if len(readings) == 1 and (decimal_comma is None or None in readings):
            self._used["decimal_comma"] |= readings.keys() - {None}
            return next(iter(readings.values()))
        if decimal_comma is None:
            decimal_comma = self._shown_mark(column, fits_a_program="," not in text or "$" in text)
        if decimal_comma is None:
            raise TableError(
                f"{quoted(text)} could be {readings[False]:g} or {readings[True]:g}, and the other values "
                "do not show which. Remove thousands marks, or say whether the file has decimal commas."
            )
        if decimal_comma not in readings:
            mark = "comma" if decimal_comma else "point"
            raise TableError(
                f"{quoted(text)} does not have the decimal {mark} that was stated for this file."
            )
        return readings[decimal_comma]

    def _find_mark(self, column: str, *, fits_a_program: bool) -> bool | None:
        """Whether the other values show that the column has decimal commas. None if they do not tell."""
        usual = False if self._writes_points and fits_a_program else None
        return self._conventions.decimal_comma.resolve(column, otherwise=usual)

    def percent(self, column: str, value: object) -> float | None:
        """Read a rate in percent, as its spreadsheet shows it: 0.1299 formatted as 12.99% is 12.99."""
        if isinstance(value, Percentage):
            return round(value * 100, 10)
        if self._hides_percentages and isinstance(value, int | float) and 0 < value * 100 <= _MAX_RATE:
            raise TableError(
                f"{quoted(value)} could be {value:g}% or {value * 100:g}%, and the formats of this kind of "
                "workbook cannot be read. Save it as .xlsx or CSV."
            )
        return self.number(column, value)

    @staticmethod
    def text(value: object) -> str:
        """Read a cell as text, unless it shows that what it once held is lost."""
        text = as_text(value)
        if _SPREADSHEET_ERROR.fullmatch(text):
            raise TableError(f"{quoted(text)} is a spreadsheet's error. Write the value in its place.")
        if _SHORTENED.fullmatch(text):
            raise TableError(f"{quoted(text)} was shortened by a spreadsheet. Write all of its digits.")
        if "\N{REPLACEMENT CHARACTER}" in text:
            raise TableError(f"{quoted(text)} has lost a character. Type it again.")
        return text

    def date(self, column: str, value: object) -> dt.date | dt.datetime | None:
        """Read one of the column's cells as a date, or a datetime (with a zone only if it states one)."""
        if isinstance(value, dt.date):
            return value
        text = as_text(value).strip()
        if is_blank(text) or text.startswith("0000-00-00"):  # MySQL's date that is none
            return None
        readings = date_readings(text)
        if not readings:
            serial = re.fullmatch(r"\d{5}([.,]\d+)?", text)
            cause = "looks like a spreadsheet's day number" if serial else "is not a date"
            raise TableError(f"{quoted(text)} {cause}. Write it like 2026-01-31.")
        day_first = self._day_first
        if len(readings) == 1 and (day_first is None or None in readings):
            self._used["day_first"] |= readings.keys() - {None}
            return next(iter(readings.values()))
        if day_first is None:
            day_first = self._conventions.day_first.resolve(column)
        if day_first is None:
            raise TableError(
                f"{quoted(text)} could be in {readings[False]:%B} or in {readings[True]:%B}, and the other "
                "dates do not show which. Write dates like 2026-01-31, or say whether the day comes first."
            )
        if day_first not in readings:
            part = "day" if day_first else "month"
            raise TableError(f"{quoted(text)} does not have the {part} first, as was stated for this file.")
        return readings[day_first]

    def frame(self) -> "pd.DataFrame":
        """The whole table under its own column names: floats where a column is all numbers, else text."""
        import pandas as pd

        lines = []
        cells: dict[str, list[Any]] = {key(column): [] for column in self.columns}
        for row in self:
            if row.problem:
                raise TableError(f"Line {row.line}: {row.problem}")
            lines.append(row.line)
            for column, values in cells.items():
                values.append(row.cells.get(column))
        series = {}
        for column in self.columns:
            values = cells.pop(key(column))
            texts = [None if value is None else str(value) for value in values]
            if all(_is_quantity(text) for text in set(texts) if text):
                series[column] = pd.Series(self._numbers(column, values, lines), dtype=float)
            else:
                series[column] = pd.Series(texts, dtype=object)
        return pd.DataFrame(series)

    def _numbers(self, column: str, values: list[Any], lines: list[int]) -> list[float | None]:
        column_key = key(column)
        known: dict[object, float | None] = {}
        for line, value in zip(lines, values, strict=True):
            if value not in known:
                try:
                    known[value] = self.number(column_key, value)
                except TableError as error:
                    raise TableError(f"Line {line}, column {column}: {error}") from None
        return [known[value] for value in values]

    @cached_property
    def _conventions(self) -> Conventions:
        """Costs a pass over the file, so it waits for the first value that can be read in two ways."""
        return survey(self)


def _is_quantity(text: str) -> bool:
    if _IDENTIFIER.fullmatch(text):
        return False
    return bool(_PLAIN_NUMBER.fullmatch(text) or is_blank(text) or number_readings(text))
