"""Writes tables in which users' text stays text when a spreadsheet opens them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

MAX_WIDTH = 60  # characters; longer text wraps
MAX_ROWS_MEASURED = 500  # a streamed sheet needs its widths before its first row

_FORMULA = re.compile(r"'*(?:\s*[-=+@]|[\t\r])(?!\d+(?:\.\d+)?\Z)|'*\s*[=@]")


def unguard(text: str) -> str:
    """Remove the apostrophe that `write_csv` put before a would-be formula."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Yield each row as a line of CSV."""
    line = io.StringIO()
    writer = csv.writer(line)
    for row in rows:
        writer.writerow(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        )
        yield line.getvalue()
        line.seek(0)
        line.truncate()


class Share(float):
    """A number that a workbook shows as a percentage."""


def write_xlsx(rows: Iterable[Sequence[object]], file: Path | IO[bytes]) -> None:
    write_workbook({"Sheet": rows}, file)


def write_workbook(sheets: Mapping[str, Iterable[Sequence[object]]], file: Path | IO[bytes]) -> None:
    from openpyxl import Workbook

    workbook = Workbook(write_only=True)
    for name, rows in sheets.items():
        _fill(workbook.create_sheet(name), rows)
    workbook.save(file)


def _fill(sheet: Any, rows: Iterable[Sequence[object]]) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    sheet.freeze_panes = "A2"
    rest = iter(rows)
    first = list(islice(rest, MAX_ROWS_MEASURED))
    lengths = [max(len(str(value)) for value in column) for column in zip_longest(*first, fillvalue="")]
    for number, length in enumerate(lengths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = min(length, MAX_WIDTH) + 2
    top = Alignment(vertical="top", wrap_text=True)

    def stored(value: object, *, wraps: bool) -> object:
        if isinstance(value, Share):
            cell = WriteOnlyCell(sheet, float(value))
            cell.number_format = "0.0#%"
            return cell
        # Excel has no time zones, so a time that carries one is written as text.
        zoned = isinstance(value, datetime) and value.tzinfo is not None
        if value is None or (isinstance(value, int | float | Decimal | date) and not zoned):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\N{REPLACEMENT CHARACTER}", str(value)))
        cell.data_type = "s"
        if wraps:
            cell.alignment = top
        return cell

    for row in chain(first, rest):
        # Styling a cell is slow, so only a row that will be taller than one line gets it.
        wraps = any(isinstance(value, str) and (len(value) > MAX_WIDTH or "\n" in value) for value in row)
        sheet.append([stored(value, wraps=wraps) for value in row])
