"""Works out from the rest of a table how to read `1,200` and `01/02/2026`, or says that it cannot."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from scoring.tables.cells import Row
from scoring.tables.spellings import NUMERIC_DATE, PACKED_DATE, date_readings, number_readings

_OF_DATES = re.compile(r"date|dt$")


@dataclass
class Evidence:
    """For each column, the conventions that at least one of its values can only be read by."""

    shown: defaultdict[str, set[bool]] = field(default_factory=lambda: defaultdict(set))

    def note(self, column: str, readings: Iterable[bool | None]) -> None:
        match list(readings):
            case [bool(convention)]:
                self.shown[column].add(convention)

    def resolve(self, column: str, *, otherwise: bool | None = None) -> bool | None:
        """The column's own convention, else `otherwise`, else the other columns'. None on a conflict."""
        shown = self.shown.get(column)
        if not shown and otherwise is not None:
            return otherwise
        shown = shown or set().union(*self.shown.values())
        return next(iter(shown)) if len(shown) == 1 else None


@dataclass
class Conventions:
    decimal_comma: Evidence = field(default_factory=Evidence)
    day_first: Evidence = field(default_factory=Evidence)


def survey(rows: Iterable[Row]) -> Conventions:
    found = Conventions()
    marks = found.decimal_comma
    is_of_dates = cache(_OF_DATES.search)
    for row in rows:
        if row.problem:
            continue
        for column, value in row.cells.items():
            if not isinstance(value, str):
                continue
            # In any other column, eight digits are more likely an account's number.
            if is_of_dates(column) and PACKED_DATE.match(value):
                found.day_first.note(column, date_readings(value))
            # Once a column has shown a decimal point, its plain decimals have nothing more to tell.
            points = int(False in marks.shown[column])
            if value.replace(".", "", points).isalnum():
                continue
            if NUMERIC_DATE.match(value):
                found.day_first.note(column, date_readings(value))
            elif "," in value or value.count(".") > points:
                marks.note(column, number_readings(value))
    return found
