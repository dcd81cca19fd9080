"""Reads the tables that a lender keeps in spreadsheets: a model's mapping, rule codes and key factors."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import transaction

from notices.core import approvals, ledger
from notices.core.errors import Refused
from notices.core.files import File
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.lenders.models import Creditor
from notices.wording.models import Bureau, BureauTable
from scoring import tables

MAX_ROWS = 2_000

Entry = dict[str, Any]
Columns = Mapping[str, tuple[str, ...]]  # our name for each column, with the other names that it may have

RULE_COLUMNS: Columns = {"code": ("rule", "rule_code"), "reason": ("reason_code",), "about": ()}
FACTOR_COLUMNS: Columns = {
    "code": ("factor", "factor_code"),
    "text": ("description", "english"),
    "text_es": ("spanish",),
    "reason": ("reason_code",),
    "inquiries": (),
}
_FLAGS = ("inquiries", "bureau_score")
_NUMBERS = ("bound", "step")
_CHOICES = ("about", "unit", "change", "source")


def read_entries(file: File, columns: Columns, creditor: Creditor) -> list[Entry]:
    """The filled cells of each row. The first column is the key, and a reason may be a code or a name."""
    try:
        return list(_entries(file, columns, creditor))
    except tables.TableError as error:
        raise Refused(f"{file.name}: {error}") from error


def _entries(file: File, columns: Columns, creditor: Creditor) -> Iterator[Entry]:
    ours = {alias: name for name, aliases in columns.items() for alias in (name, *aliases)}
    table = tables.read(file.source, name=file.name, expect=ours)
    present = {ours[key]: key for key in map(tables.key, table.columns) if key in ours}
    first, second, *_ = columns
    if first not in present or second not in present:
        raise tables.TableError(f"The table needs the columns {first} and {second}.")
    reasons = list(creditor.reasons.offered())
    codes = {tables.key(r.name): r.code for r in reasons} | {tables.key(r.code): r.code for r in reasons}
    namesakes = Counter(tables.key(r.name) for r in reasons)  # an older library may have two of one name
    shared = {name for name, count in namesakes.items() if count > 1} - {tables.key(r.code) for r in reasons}
    for count, row in enumerate(table, 1):
        if count > MAX_ROWS:
            raise tables.TableError(f"The table has more than {MAX_ROWS:,} rows.")
        try:
            if row.problem:
                raise tables.TableError(row.problem)
            entry = {name: _cell(table, name, key, row.cells.get(key)) for name, key in present.items()}
            entry = {name: value for name, value in entry.items() if value not in (None, "")}
            if first not in entry:
                raise tables.TableError(f"The {first} is empty.")
            if "reason" in entry:
                if tables.key(entry["reason"]) not in codes:
                    raise tables.TableError(f"The library has no reason “{entry['reason'][:80]}”.")
                if tables.key(entry["reason"]) in shared:
                    raise tables.TableError(f"Several reasons are named “{entry['reason']}”. Give the code.")
                entry["reason"] = codes[tables.key(entry["reason"])]
        except tables.TableError as error:
            raise tables.TableError(f"Line {row.line}: {error}") from error
        yield entry


def _cell(table: tables.Table, name: str, key: str, value: object) -> Any:
    if name in _FLAGS:
        return tables.flag(value)
    if name in _NUMBERS:
        number = table.number(key, value)
        return None if number is None else Decimal(repr(number).removesuffix(".0"))
    text = tables.as_text(value) or ""
    return tables.key(text) if name in _CHOICES else text


def keyed(entries: list[Entry], key: str) -> dict[str, Entry]:
    """The entries as a version stores them: under their keys, without empty cells, numbers as exact text."""
    table: dict[str, Entry] = {}
    for entry in entries:
        if entry[key] in table:
            raise Refused(f"The {key} {entry[key]} is listed twice.")
        table[entry[key]] = {
            name: format(value, "f") if isinstance(value, Decimal) else value
            for name, value in entry.items()
            if name != key and value is not False and value not in (None, "")
        }
    return table


@transaction.atomic
def add_bureau(*, creditor: Creditor, code: str, table: BureauTable, by: User, now: datetime) -> Proposal:
    """Add a bureau, and submit its first table."""
    require(by, Right.PROPOSE, creditor.pk)
    if creditor.bureaus.filter(code__iexact=code).exists():
        raise Refused(f"Another bureau has the code “{code}”.")
    table.bureau = Bureau.objects.create(creditor=creditor, code=code.lower())
    ledger.log("bureau.added", table.bureau, by=by, now=now, code=table.bureau.code)
    return approvals.propose(draft=table, by=by, now=now)


@transaction.atomic
def remove_bureau(*, bureau: Bureau, by: User, now: datetime) -> None:
    """Remove a bureau that was never approved. No letter depends on it, so one person may."""
    require(by, Right.PROPOSE, bureau.creditor_id)
    found = Bureau.objects.select_for_update().filter(pk=bureau.pk).first()
    if found is None:
        raise Refused("This bureau is already removed.")
    if found.tables.exists():
        raise Refused("This bureau was approved, so it stays on record. You can change its details.")
    if proposal := approvals.open_proposal(BureauTable, found):
        approvals.withdraw(proposal=proposal, by=by, now=now)
    ledger.log("bureau.removed", found, by=by, now=now, code=found.code)
    found.delete()
