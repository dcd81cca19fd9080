"""Reads a decisions file into rows for intake."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from notices.core.errors import Refused
from notices.core.values import faults
from notices.decisions.intake.columns import (
    COLUMNS,
    CONTRIBUTION_PREFIX,
    INPUT_PREFIX,
    MENDING_COLUMN,
    NAMES,
    NOT_SENT,
    Column,
)
from notices.decisions.intake.rows import Incoming
from notices.decisions.models.decision import Fault
from notices.decisions.outcomes import Mode
from notices.decisions.schema import Submission
from notices.lenders.models import Creditor
from scoring import tables
from scoring.tables.spellings import spells_blank

REQUIRED = ("reference", "outcome")
EXPECTED = (*REQUIRED, "name", "email", "model")
# Until a model is registered nobody knows its inputs, so spare columns are kept for it, except these.
NEVER_KEPT = re.compile(
    r"(^|_)(ssn|social|tin|passport|dob|birth|race|ethnicity|sex|gender|phone|password)(_|$)"
)


class DecisionsFile:
    """`renames` maps the lender's column names to ours; `defaults` fill cells that are empty or absent.

    `saved` are earlier renames. A file of refused rows already has our names, and is spared them.
    """

    def __init__(
        self,
        source: Path | bytes,
        *,
        creditor: Creditor,
        name: str = "",
        renames: Mapping[str, str] | None = None,
        saved: Mapping[str, str] | None = None,
        defaults: Mapping[str, str] | None = None,
        day_first: bool | None = None,
        decimal_comma: bool | None = None,
    ) -> None:
        self.creditor = creditor
        self.renames = {tables.key(theirs): tables.key(ours) for theirs, ours in (renames or {}).items()}
        self.defaults = {name: value for name, value in (defaults or {}).items() if value}
        self.table = tables.read(
            source,
            name=name,
            expect=[*EXPECTED, *self.renames, *(saved or {})],
            day_first=day_first,
            decimal_comma=decimal_comma,
        )
        theirs = [tables.key(column) for column in self.table.columns]
        if saved and MENDING_COLUMN not in theirs:
            self.renames = {key: saved[key] for key in theirs if key in saved} | self.renames
        self.models = {version.label.casefold(): version for version in creditor.model_versions.all()}
        self._theirs = {self.renames.get(key, key): key for key in theirs}
        check_names([self.renames.get(key, key) for key in theirs])

    def __iter__(self) -> Iterator[Incoming]:
        return self.rows()

    def rows(self, *, skip: int = 0) -> Iterator[Incoming]:
        for row in islice(self.table, skip, None):
            cells = {
                self.renames.get(name, name): value for name, value in row.cells.items() if value != NOT_SENT
            }
            cells.pop("", None)
            cells.pop(MENDING_COLUMN, None)
            # Asking for history or shadow must hold for every row, whatever a `mode` column says.
            if self.defaults.get("mode", Mode.LIVE) != Mode.LIVE:
                cells["mode"] = None
            cells |= {name: value for name, value in self.defaults.items() if cells.get(name) is None}
            if row.problem:
                known = {name: value for name, value in cells.items() if name in COLUMNS}
                yield Incoming(row.line, known, faults=[Fault(field="", message=row.problem)])
            elif any(isinstance(cells.get(name), list | dict) for name in ("applicants", "inputs")):
                yield Incoming.from_json(row.line, {k: v for k, v in cells.items() if v is not None})
            else:
                yield self._read_flat(row.line, cells)

    def _read_flat(self, line: int, cells: dict[str, Any]) -> Incoming:
        row = Incoming(line, {})
        record: dict[str, Any] = {"inputs": {}, "contributions": {}}
        people: dict[Any, dict[str, Any]] = {}
        reports: dict[Any, dict[Any, dict[str, Any]]] = {}

        def read(name: str, kind: str) -> Any:
            row.cells[name] = cells[name]
            try:
                value = self._value(self._theirs.get(name, name), cells[name], kind)
            except tables.TableError as error:
                row.faults.append(Fault(field=name, message=str(error)))
                return None
            # A refused row is mended apart from its file, and so from whatever settled 1.200 or 01/02/2026.
            if kind in ("number", "date", "unknown"):
                row.cells[name] = value
            return value

        for name in cells:
            if column := COLUMNS.get(name):
                if (value := read(name, column.kind)) is not None:
                    self._place(column, record, people, reports)[column.field] = value
            elif name.startswith(CONTRIBUTION_PREFIX) and (value := read(name, "number")) is not None:
                record["contributions"][name.removeprefix(CONTRIBUTION_PREFIX)] = value
        for field, (name, kind) in self._input_columns(record.get("model", ""), cells).items():
            record["inputs"][field] = read(name, kind)

        record["applicants"] = [
            {**person, "reports": list(reports.get(party, {}).values())} for party, person in people.items()
        ]
        try:
            submission = Submission.model_validate(record)
        except ValidationError as error:
            named = {fault.field for fault in row.faults}
            found = (
                Fault(field=_column_at(place, people, reports), message=text) for place, text in faults(error)
            )
            row.faults += [fault for fault in found if fault.field not in named]
        else:
            row.submission = None if row.faults else submission
        return row

    @staticmethod
    def _place(column: Column, record: dict, people: dict, reports: dict) -> dict[str, Any]:
        if column.party is None:
            return record
        person = people.setdefault(column.party, {"party": column.party})
        if column.report is None:
            return person
        return reports.setdefault(column.party, {}).setdefault(column.report, {})

    def _input_columns(self, label: str, cells: dict[str, Any]) -> dict[str, tuple[str, str]]:
        """For each of the model's inputs, the column that holds it and how to read that."""
        if not label:
            return {}
        model = self.models.get(label.casefold())
        if model is None:
            spare = [name for name in cells if name not in COLUMNS and not NEVER_KEPT.search(name)]
            return {name.removeprefix(INPUT_PREFIX): (name, "unknown") for name in spare}
        found = {}
        for field, kind in model.inputs.items():
            for name in (tables.key(field), INPUT_PREFIX + tables.key(field)):
                if name in cells:
                    found[field] = (name, "number" if kind == "number" else "text")
        return found

    def _value(self, column: str, cell: Any, kind: str) -> Any:
        if cell is None:
            return None
        match kind:
            case "number":
                return self.table.number(column, cell)
            case "digits":
                # pandas writes 62701.0 as soon as one postal code in the column is blank.
                return re.sub(r"^(\d+)\.0+$", r"\1", tables.as_text(cell))
            case "flag":
                return tables.flag(cell)
            case "list" if isinstance(cell, list):
                return cell
            case "list":
                return [item.strip() for item in re.split(r"[;|\n]", tables.as_text(cell)) if item.strip()]
            case "date":
                moment = self.table.date(column, cell)
                if isinstance(moment, datetime):
                    return self.creditor.date_at(moment) if moment.tzinfo else moment.date()
                return moment
            case "unknown" if not spells_blank(cell):  # the model may turn out to have a category NA
                try:
                    return self.table.number(column, cell)
                except tables.TableError:
                    return tables.as_text(cell)[:200]
        return tables.as_text(cell)


def check_names(ours: Sequence[str]) -> None:
    """Refuse a header, given in our names, that lacks a column or has one twice."""
    if missing := [name for name in REQUIRED if name not in ours]:
        raise Refused(f"The file has no column named {' or '.join(missing)}.")
    if twice := sorted(name for name, count in Counter(ours).items() if name and count > 1):
        raise Refused(f"More than one column stands for {', '.join(twice)}.")


def _column_at(place: tuple[int | str, ...], people: dict, reports: dict) -> str:
    """The file's name for a place in the nested Submission."""
    match place:
        case ("applicants", int(person), "reports", int(report), str(field), *_):
            party = list(people)[person]
            return NAMES[field, party, list(reports[party])[report]]
        case ("applicants", int(person), str(field), *_):
            return NAMES.get((field, list(people)[person], None), field)
        case ("inputs", str(field), *_):
            return field
    return str(place[0]) if place else ""
