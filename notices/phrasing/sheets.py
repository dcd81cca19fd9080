"""The library as a spreadsheet for counsel. What comes back arrives as drafts, never as approved wording."""

import hashlib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from django.db import transaction

from notices import law
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.lenders.models import Creditor
from notices.phrasing import checks, coverage, library, starter
from notices.phrasing.coverage import PARTS, Entry, Place
from notices.phrasing.models import Reason, Wording
from scoring import tables

COLUMNS = ("reason", "reason_name", "category", "language", "situation", *PARTS, "status", "stamp")
REQUIRED = ("reason", "language", "situation", "statement")
MOST_ROWS = 5_000
ORIGIN = "Imported sheet"

LANGUAGE_CODES = {word.casefold(): code for code, name in law.LANGUAGES.items() for word in (code, name)}
CATEGORY_KEYS = {tables.key(word): key for key, name in starter.CATEGORIES.items() for word in (key, name)}


class SheetRefused(Refused):
    """Nothing was imported. Each of `faults` names its row and column."""

    def __init__(self, faults: list[str]) -> None:
        super().__init__(" ".join(faults))
        self.faults = faults


class _CellFault(Exception):
    def __init__(self, column: str, message: str) -> None:
        super().__init__(f"column {column}: {message}")


@dataclass
class Imported:
    drafts: list[Proposal] = field(default_factory=list)
    unchanged: int = 0


def export_rows(*, creditor: Creditor, now: datetime) -> Iterator[tuple[str, ...]]:
    """The header, and each phrase's newest text: its open draft, or else its approved wording."""
    yield COLUMNS
    for place, entry in sorted(coverage.entries(creditor, now).items(), key=_order):
        wording, reason = entry.newest, entry.phrase.reason
        if wording and not wording.retired:
            texts = _texts(wording)
            status = entry.proposal.get_state_display() if entry.proposal else entry.status.capitalize()
            yield (
                reason.code,
                reason.name,
                reason.get_category_display(),
                *place[1:],
                *texts.values(),
                status,
                _stamp(creditor, place, texts),
            )


@transaction.atomic
def import_sheet(*, source: Path | bytes, name: str, creditor: Creditor, by: User, now: datetime) -> Imported:
    """Draft each changed row in the importer's name. One faulty row refuses the whole sheet."""
    require(by, Right.PROPOSE, creditor.pk)
    table = tables.read(source, name=name, expect=COLUMNS)
    if missing := [column for column in REQUIRED if column not in map(tables.key, table.columns)]:
        raise SheetRefused([f"The sheet has no column named {' or '.join(missing)}."])
    sheet = _Import(creditor, f"{ORIGIN}: {name}"[:100], by, now)
    faults = []
    for count, row in enumerate(table, 1):
        if count > MOST_ROWS:
            raise SheetRefused([f"The sheet has more than {MOST_ROWS:,} rows. Split it."])
        if row.problem:
            faults.append(f"Row {row.line}: {row.problem}")
            continue
        try:
            sheet.take(row.line, {column: tables.as_text(cell) for column, cell in row.cells.items()})
        except _CellFault as fault:
            faults.append(f"Row {row.line}, {fault}")
    if faults:
        raise SheetRefused(faults)
    return sheet.result


class _Import:
    def __init__(self, creditor: Creditor, origin: str, by: User, now: datetime) -> None:
        self.creditor, self.origin, self.by, self.now = creditor, origin, by, now
        self.entries = coverage.entries(creditor, now)
        self.reasons = {reason.code: reason for reason in creditor.reasons.all()}
        self.lines: dict[Place, int] = {}
        self.result = Imported()

    def take(self, line: int, cells: dict[str, str]) -> None:
        place = code, language, situation = _place(cells)
        if self.lines.setdefault(place, line) != line:
            raise _CellFault("situation", f"Row {self.lines[place]} already words this. Remove one of them.")
        entry = self.entries.get(place)
        newest = entry.newest if entry and entry.newest and not entry.newest.retired else None
        was = _texts(newest) if newest else dict.fromkeys(PARTS, "")
        # A column that the sheet leaves out says nothing, so its text stays.
        texts = was | {part: "\n".join(cells[part].splitlines()) for part in PARTS if part in cells}
        _check_lengths(texts)
        mine, ours = (_stamp(self.creditor, place, version) for version in (texts, was))
        exported = cells.get("stamp", "").casefold()
        # A row that counsel left alone must not undo what changed here while the sheet was away.
        if entry and mine in (ours, exported):
            self.result.unchanged += 1
            return
        if newest and exported and exported != ours:
            raise _CellFault(
                "stamp", "This phrase changed after the export. Empty this cell to replace it all the same."
            )
        self.result.drafts.append(
            library.draft_wording(
                reason=self.reasons.get(code) or self._add_reason(code, cells),
                language=language,
                situation=situation,
                by=self.by,
                now=self.now,
                submit=False,
                origin=self.origin,
                **texts,
            )
        )

    def _add_reason(self, code: str, cells: dict[str, str]) -> Reason:
        name, category = cells.get("reason_name"), CATEGORY_KEYS.get(tables.key(cells.get("category", "")))
        if not name:
            raise _CellFault("reason", f"There is no reason “{code}”. To add it, fill in reason_name.")
        if not category:
            raise _CellFault("category", f"Choose one of: {', '.join(starter.CATEGORIES.values())}.")
        if twin := next((r for r in self.reasons.values() if r.name.casefold() == name.casefold()), None):
            raise _CellFault("reason", f"The code of “{twin}” is {twin.code}.")
        reason = Reason(creditor=self.creditor, code=code, name=name, category=category)
        try:
            self.reasons[code] = library.add_reason(reason=reason, by=self.by, now=self.now)
        except Refused as error:
            raise _CellFault("reason", str(error)) from error
        return reason


def _place(cells: dict[str, str]) -> Place:
    for column in REQUIRED:
        if not cells.get(column):
            raise _CellFault(column, "This is required. To leave a phrase as it is, remove its row.")
    language = LANGUAGE_CODES.get(cells["language"].casefold())
    if language is None:
        raise _CellFault("language", f"Write one of: {', '.join(law.LANGUAGES)}.")
    kind, colon, value = cells["situation"].partition(":")
    situation = kind.strip().casefold() + colon + value.strip()
    if not library.SITUATION.fullmatch(situation):
        raise _CellFault("situation", "Write any, high, low, blank, special:CODE or category:VALUE.")
    return cells["reason"].lower(), language, situation


def _check_lengths(texts: Mapping[str, str]) -> None:
    for part, text in texts.items():
        if len(text) > library.LONGEST_DRAFT:
            raise _CellFault(part, f"Shorten this to {checks.MAX_LENGTH[part]} characters or fewer.")
        if any(unicodedata.category(char) == "Cc" and not char.isspace() for char in text):
            raise _CellFault(part, "Remove the control character.")


def _texts(wording: Wording) -> dict[str, str]:
    return {part: getattr(wording, part) for part in PARTS}


def _stamp(creditor: Creditor, place: Place, texts: Mapping[str, str]) -> str:
    """Names a phrase's text whatever becomes of its spaces. The letter stops Excel reading a number."""
    words = (" ".join(unicodedata.normalize("NFC", texts[part]).split()) for part in PARTS)
    return "w" + hashlib.sha256("\n".join([creditor.code, *place, *words]).encode()).hexdigest()[:12]


def _order(item: tuple[Place, Entry]) -> tuple[str, ...]:
    reason = item[1].phrase.reason
    return reason.get_category_display(), reason.name, *item[0]
