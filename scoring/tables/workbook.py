"""Excel and OpenDocument workbooks: checks their unpacked size, then picks the sheet that holds the table."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from scoring.tables import limits
from scoring.tables.cells import TableError, quoted, tidy
from scoring.tables.grid import HEAD_ROWS, Grid, Line, known_names

_DAMAGED = "The workbook is damaged, or this is not a workbook. Save it again as .xlsx or CSV."
_CELL_COLUMN = re.compile(rb' r="([A-Z]{1,3})\d')
_ROW_NUMBER = re.compile(rb'row r="(\d{1,9})"')
_ZERO_PADDED = re.compile(r"0{2,}(\\?-0+)*")


def read_workbook(file: IO[bytes], *, size: int, expect: Collection[str]) -> Grid:
    try:
        if size > limits.WORKBOOK_BYTES:
            raise TableError(f"The workbook is larger than {limits.WORKBOOK_BYTES // limits.MB} MB. Use CSV.")
        zipped = zipfile.is_zipfile(file)
        if zipped:
            _check_unpacking(file, limits.unpacked_bytes(size, ceiling=limits.WORKBOOK_BYTES))
        file.seek(0)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(file), expect)
        return Grid(partial(_lines, sheet, _zero_padding(file, sheet.name) if zipped else {}), expect)
    except PasswordError:
        raise TableError("The workbook is protected by a password. Save a copy without one.") from None
    except TableError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise TableError(_DAMAGED) from None


def _check_unpacking(file: IO[bytes], allowed: int) -> None:
    """Calamine holds a sheet as a full rectangle, so one far-off cell costs as much as a filled sheet."""
    unpacked = 0
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            # zipfile stops at the size that the archive declares, which may be a lie. Calamine reads on.
            member.file_size = allowed + limits.MB + 1
            height = width = 0
            with archive.open(member) as part:
                while chunk := part.read(limits.MB):
                    unpacked += len(chunk)
                    if unpacked > allowed:
                        raise TableError(
                            f"The workbook unpacks to more than {allowed // limits.MB} MB. Use CSV."
                        )
                    height = max([height, *map(int, _ROW_NUMBER.findall(chunk))])
                    width = max([width, *map(_column_number, set(_CELL_COLUMN.findall(chunk)))])
            if height * width > limits.SHEET_CELLS:
                raise TableError(
                    f"A sheet spans more than {limits.SHEET_CELLS:,} cells. Delete stray cells far from the "
                    "table, or use CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def _choose_sheet(workbook: CalamineWorkbook, expect: Collection[str]) -> CalamineSheet:
    best: tuple[int, bool] = (-1, False)
    names: list[str] = []
    chosen = None
    for about in workbook.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or about.visible != SheetVisibleEnum.Visible:
            continue
        sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
        head = list(islice(_lines(sheet, {}), HEAD_ROWS))
        if not head:
            continue
        wide_rows = sum(len(line.cells) - line.cells.count(None) > 1 for line in head)
        fit = (max(known_names(line.cells, expect) for line in head), wide_rows > 1)
        if fit > best:
            best, names, chosen = fit, [], sheet
        if fit == best:
            names.append(about.name)
    if chosen is None:
        raise TableError("The workbook is empty.")
    if len(names) > 1:
        raise TableError(f"The sheets {' and '.join(map(quoted, names))} could each be the table. Keep one.")
    return chosen


def _zero_padding(file: IO[bytes], sheet: str) -> dict[int, int]:
    """The digits shown in each column with a format such as 00000, under which Excel stores 02134 as 2134.

    Calamine does not tell formats. openpyxl does but is slow, so it opens only workbooks that have one.
    """
    with zipfile.ZipFile(file) as archive:
        if "xl/styles.xml" not in archive.namelist() or b'formatCode="00' not in archive.read(
            "xl/styles.xml"
        ):
            return {}
    from openpyxl import load_workbook

    try:
        return {
            place: cell.number_format.count("0")
            for row in load_workbook(file, read_only=True)[sheet].iter_rows(max_row=2 * HEAD_ROWS)
            for place, cell in enumerate(row)
            if _ZERO_PADDED.fullmatch(cell.number_format or "")
        }
    except (LookupError, ValueError, TypeError, SyntaxError):
        raise TableError(_DAMAGED) from None


def _lines(sheet: CalamineSheet, padding: dict[int, int]) -> Iterator[Line]:
    if sheet.start is None:
        return
    left = sheet.start[1]
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows, start=1):
        cells = [_cell(value, padding.get(place, 0)) for place, value in enumerate(row, start=left)]
        if cells.count(None) < len(cells):
            yield Line(number, cells)


def _cell(value: Any, digits: int) -> Any:
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if digits and type(value) is int:
        return str(value).zfill(digits)
    return value
