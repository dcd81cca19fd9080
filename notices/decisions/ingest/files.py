"""Reads a decisions file into rows for intake."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from django.utils import timezone
from pydantic import ValidationError

from notices.core.values import faults
from notices.decisions.ingest import constants, profiles
from notices.decisions.ingest.columns import (
    COLUMNS,
    CONTRIBUTION_PREFIX,
    ERRORS_COLUMN,
    IGNORED,
    INPUT_PREFIX,
    NAME_PARTS,
    NAMES,
    NOT_SENT,
    PARTS,
    PRICING_COLUMNS,
    SHIFTED,
    Column,
    input_keys,
    is_ours,
)
from notices.decisions.ingest.header import Header, check_names
from notices.decisions.ingest.literal_rows import literal_cells
from notices.decisions.ingest.name_parts import join_parts
from notices.decisions.ingest.rows import Incoming, printable
from notices.decisions.ingest.words import Vocabulary, split, without_point
from notices.decisions.models import ImportProfile
from notices.decisions.models.decision import Fault
from notices.decisions.outcomes import Mode, Outcome
from notices.decisions.rulebook import Rulebook
from notices.decisions.schema import Submission, day_of, plain_word
from notices.lenders.models import Creditor
from scoring import tables
from scoring.tables.cells import NO_VALUE
from scoring.tables.text import Source

# Until a model is registered nobody knows its inputs, so spare columns are kept for it, except these.
NEVER_KEPT = re.compile(
    r"(^|_)(ssn|social|tin|passport|dob|birth|race|ethnicity|sex|gender|phone|password)(_|$)"
)
NAME_FIELDS = ("name", "business_name", "decider", *NAME_PARTS)
CODE_FIELDS = ("product", "model", "bureau")

InputColumns = dict[str, tuple[str, str]]


class DecisionsFile:
    """A file read under an import profile: the one given, or else the approved one that fits its columns.

    `defaults` fill cells that are empty or absent. A file of refused rows is in our names and words
    already, and is spared any profile.
    """

    def __init__(
        self,
        source: Source,
        *,
        creditor: Creditor,
        name: str = "",
        profile: ImportProfile | None = None,
        defaults: Mapping[str, str] | None = None,
        day_first: bool | None = None,
        decimal_comma: bool | None = None,
    ) -> None:
        now = timezone.now()
        self.creditor = creditor
        self.defaults = {name: value for name, value in (defaults or {}).items() if value}
        self.table, self.profile = profiles.open_table(source, name, creditor, profile, now)
        self.table.assume(
            day_first=self.profile.day_first if day_first is None else day_first,
            decimal_comma=self.profile.decimal_comma if decimal_comma is None else decimal_comma,
        )
        self.constants = {n: value for n, value in self.profile.constants.items() if n not in self.defaults}
        self.vocabulary = Vocabulary(Rulebook(creditor, now), self.profile.words)
        self.models = self.vocabulary.rulebook.models
        self.header = Header(self.table.columns, self.profile.columns, input_keys(creditor))
        self._layout = lru_cache(maxsize=16)(self._find_layout)
        self._theirs = {ours: key for key, ours in self.header.ours.items()}
        if "outcome" in self._theirs:  # an empty cell there is no decision yet, and must not become one
            self.constants.pop("outcome", None)
        if self.table.has_header:
            profiles.check_columns(self.profile, self.header.written)
        check_names(self.header.ours.values(), self.constants)

    def notes(self) -> list[str]:
        """How the file is read, for whoever checks a dry run."""
        encoding = [f"The file's encoding is {self.table.encoding}."] if self.table.encoding else []
        return encoding + self.header.notes()

    def __iter__(self) -> Iterator[Incoming]:
        return self.rows()

    def rows(self, *, skip: int = 0) -> Iterator[Incoming]:
        for row in islice(self.table, skip, None):
            if tables.is_summary(row.cells, key_column=self._theirs["reference"]):
                yield Incoming(row.line, {}, is_skipped=True)
                continue
            in_their_words, found = self._interpret(row.cells)
            cells = self.vocabulary.translated(in_their_words, self.constants, is_sound=not row.problem)
            if row.problem:
                incoming = Incoming(
                    row.line, self._to_fix(row, cells), faults=[Fault(field="", message=row.problem)]
                )
            elif cells is None:
                incoming = Incoming(row.line, {"reference": row.cells.get(self._theirs["reference"])})
                incoming.is_skipped = True
            else:
                cells = self._completed(cells)
                incoming = self._read(row.line, cells)
                self._add_faults(incoming, cells, found)
                self._refuse_lookalikes(incoming, row.cells)
            if row.literal or not row.problem:
                theirs = self._theirs["reference"]
                incoming.literal_reference = printable(row.literal.get(theirs, row.cells.get(theirs)))
                incoming.literal_readings = partial(self._literal_readings, row)
            yield incoming

    def _to_fix(self, row: tables.Row, cells: dict[str, Any] | None) -> dict[str, Any]:
        """What goes back to the lender of a broken line. No value may return under another's heading."""
        cells = self._filled(self._completed(cells or {}))
        known = {n: cell for n, cell in cells.items() if is_ours(n) or n in self.header.inputs}
        if not row.is_shifted:
            return known
        kept = ["reference", *self.defaults] + ["outcome"] * (
            plain_word(known.get("outcome")) in Outcome.values
        )
        return {name: cell if name in kept else SHIFTED for name, cell in known.items()}

    def _completed(self, cells: dict[str, Any]) -> dict[str, Any]:
        profile = self.profile
        constants.fill(cells, self.constants, address=profile.shared_address, report=profile.shared_report)
        if profile.reasons_about and constants.is_joint(cells):
            self.vocabulary.attribute(cells, profile.reasons_about)
        return cells

    def _literal_readings(self, row: tables.Row) -> Iterator[Submission]:
        for cells in literal_cells(row, self.header):
            if submission := self._read(row.line, cells, literally=True).submission:
                yield submission

    def _interpret(self, written: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Fault]]:
        """The cells under our names, as they were meant. A faulty one is kept as it was written."""
        cells: dict[str, Any] = {}
        found = {}
        for theirs, cell in written.items():
            name = self.header.ours[theirs]
            column = COLUMNS.get(name) or PARTS.get(name)
            cells[name] = cell
            if cell == SHIFTED:
                found[name] = Fault(field=name, message="Copy this cell from the row in your own file.")
            if column is None or column.kind == "list" or cell is None:
                continue
            try:
                cells[name] = self._meaning(theirs, cell, column)
            except tables.TableError as error:
                found[name] = Fault(field=name, message=str(error))
        for name, parts in self.header.lists.items():
            if any(theirs in written for theirs in parts):
                cells[name] = [written.get(theirs) for theirs in parts]
        cells |= {name: written[name] for name in self.header.also_inputs if name in written}
        for party in self.header.parties_in_parts:
            join_parts(cells, party, found)
        return cells, found

    def _meaning(self, theirs: str, cell: Any, column: Column) -> Any:
        if tables.is_blank_field(
            cell, is_name=column.field in NAME_FIELDS, is_number=column.kind == "number"
        ):
            return cell if column.field in CODE_FIELDS and self.vocabulary.is_code(cell) else None
        if column.field == "offered_rate":
            return self.table.percent(theirs, cell)
        if isinstance(cell, str) and column.kind != "number":
            self.table.text(cell)
            if column.field == "reference":  # or 7001.0 would be another application, with its own letter
                return without_point(cell)
            if column.field == "postal_code":
                # Under the ZIP+4 format, Excel shows 62701 as 00006-2701.
                return re.sub(r"^0000(\d)-(\d{4})$", r"\1\2", cell)
        if column.field == "id_last4" and (short := re.fullmatch(r"(\d{1,3})(\.0+)?", str(cell))):
            return short[1].zfill(4)
        return cell

    def _add_faults(self, row: Incoming, cells: dict[str, Any], found: dict[str, Fault]) -> None:
        for name in self.header.lists:
            try:
                for item in cells.get(name) or ():
                    self.table.text(item)
            except tables.TableError as error:
                found[name] = Fault(field=name, message=str(error))
        if found:
            row.cells |= {name: cells[name] for name in found if name in cells}
            row.refuse(*found.values())

    def _refuse_lookalikes(self, row: Incoming, written: dict[str, Any]) -> None:
        """Refuse a row whose letter would lack what a column that is left out seems to hold."""
        if not self.header.lookalikes or plain_word(row.cells.get("mode")) == Mode.HISTORY:
            return
        outcome, model = plain_word(str(row.cells.get("outcome"))), str(row.cells.get("model") or "")
        for theirs, kind in self.header.lookalikes.items():
            cell = written.get(theirs)
            if tables.is_blank_field(cell) or cell == NOT_SENT:
                continue
            row.cells.setdefault(theirs, cell)  # or a refused row would come back fixed and without it
            describes_a_code = "desc" in theirs and any(row.cells.get(name) for name in self.header.lists)
            may_be_an_input = theirs == "reason" and model and model not in self.models
            if outcome in kind.outcomes and not (describes_a_code or may_be_an_input):
                message = (
                    f"This looks like {kind.what}, and the letter would go without it. "
                    "Rename it, or upload the file and say what it stands for. "
                    f"If no letter needs the column, choose “{IGNORED}” for it in an upload."
                )
                row.refuse(Fault(field=theirs, message=message))

    def _filled(self, cells: dict[str, Any]) -> dict[str, Any]:
        cells = {
            name: value
            for name, value in cells.items()
            if value != NOT_SENT and name not in ("", IGNORED, ERRORS_COLUMN)
        }
        # Asking for history or shadow must hold for every row, whatever a `mode` column says.
        if self.defaults.get("mode", Mode.LIVE) != Mode.LIVE:
            cells["mode"] = None
        return cells | {name: value for name, value in self.defaults.items() if cells.get(name) is None}

    def _read(self, line: int, cells: dict[str, Any], *, literally: bool = False) -> Incoming:
        cells = self._filled(cells)
        if any(isinstance(cells.get(name), list | dict) for name in ("applicants", "inputs")):
            return Incoming.from_json(line, {k: v for k, v in cells.items() if v is not None}, self.creditor)
        row = self._read_flat(line, cells, literally)
        if row.faults and not PRICING_COLUMNS.isdisjoint(cells):
            profile = self.vocabulary.rulebook.approved_profile
            if not (profile and profile.pricing_notices):  # then no letter needs them, so they stop none
                needed = {name: cell for name, cell in cells.items() if name not in PRICING_COLUMNS}
                return self._read_flat(line, needed, literally)
        return row

    def _read_flat(self, line: int, cells: dict[str, Any], literally: bool) -> Incoming:
        row = Incoming(line, {})
        record: dict[str, Any] = {"inputs": {}, "contributions": {}}
        people: dict[Any, dict[str, Any]] = {}
        reports: dict[Any, dict[Any, dict[str, Any]]] = {}

        def read(name: str, kind: str) -> Any:
            """A refused row is fixed without the others, which showed how to read 1.200, so it keeps that."""
            row.cells[name] = cells[name]
            try:
                theirs = self._theirs.get(name, name)
                if kind == "number":  # most of a wide row
                    row.cells[name] = number = self.table.number(theirs, cells[name])
                    return number
                value = self._value(theirs, cells[name], kind)
            except tables.TableError as error:
                row.faults.append(Fault(field=name, message=str(error)))
                return None
            if isinstance(value, datetime):
                is_zoned = literally and value.tzinfo
                value = self.creditor.date_at(value) if is_zoned else day_of(value, self.creditor)
            if kind in ("date", "unknown"):
                row.cells[name] = value
            return value

        names, inputs = self._layout(tuple(cells))
        for name in names:
            if column := COLUMNS.get(name):
                if (value := read(name, column.kind)) is not None:
                    self._place(column, record, people, reports)[column.field] = value
            elif (value := read(name, "number")) is not None:
                record["contributions"][name.removeprefix(CONTRIBUTION_PREFIX)] = value
        for field, (name, kind) in inputs(record.get("model", "")).items():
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

    def _find_layout(self, names: tuple[str, ...]) -> tuple[list[str], Callable[[str], InputColumns]]:
        """The names that are ours, and each model's columns. Rows are mostly alike, so this is cached."""
        ours = [name for name in names if name in COLUMNS or name.startswith(CONTRIBUTION_PREFIX)]
        return ours, lru_cache(maxsize=16)(partial(self._input_columns, cells=dict.fromkeys(names)))

    def _input_columns(self, label: str, cells: dict[str, Any]) -> InputColumns:
        """For each input of the model, or kept beside it, the column that holds it and how to read that."""
        if not label:
            return {}
        model = self.models.get(label)
        if model is None:
            spare = [name for name in cells if name not in COLUMNS and not NEVER_KEPT.search(name)]
            return {name.removeprefix(INPUT_PREFIX): (name, "unknown") for name in spare}
        found = {}
        model_mapping = self.vocabulary.rulebook.mappings.get(model.pk)
        extra = model_mapping.extra_inputs if model_mapping else ()
        own = set(map(tables.key, model.inputs)) if extra else ()
        kinds = {field: "number" if kind == "number" else "text" for field, kind in model.inputs.items()}
        kinds |= {field: "unknown" for field in extra if tables.key(field) not in own}
        for field, kind in kinds.items():
            for name in (tables.key(field), INPUT_PREFIX + tables.key(field)):
                if name in cells:
                    found[field] = (name, kind)
        return found

    def _value(self, column: str, cell: Any, kind: str) -> Any:
        if cell is None:
            return None
        match kind:
            case "digits":
                return without_point(tables.as_text(cell))
            case "flag":
                return tables.flag(cell)
            case "list" if isinstance(cell, list):
                return cell
            case "list":
                return split(tables.as_text(cell))
            case "date":
                return self.table.date(column, cell)
            case "unknown" if cell == NO_VALUE:  # a spare column may be one that nothing needs
                return cell
            case "unknown" if not tables.is_blank(cell):  # the model may turn out to have a category NA
                try:
                    return self.table.number(column, cell)
                except tables.TableError:
                    return tables.as_text(cell)[:200]
        return tables.as_text(cell)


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
