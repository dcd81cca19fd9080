"""The library as a spreadsheet for counsel. What comes back still needs a second person's approval."""

import hashlib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime, time
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from django.db import transaction

from notices import law
from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.lenders.models import Creditor
from notices.wording import checks, coverage, library, starter
from notices.wording.coverage import CONTENT, PARTS, PhraseEntry, Place
from notices.wording.models import Reason, Wording
from scoring import tables

COLUMNS = (
    "reason",
    "reason_name",
    "category",
    "language",
    "situation",
    *CONTENT,
    "takes_effect",
    "status",
    "stamp",
)
REQUIRED = ("reason", "language", "situation", "statement")
MAX_ROWS = 5_000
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
    submitted: int = 0  # of the drafts
    renamed: list[Reason] = field(default_factory=list)
    unchanged: int = 0


class _Stamp(NamedTuple):
    """A digest of each thing that a row said when it was exported. Older sheets have only the first."""

    texts: str = ""
    takes_effect: str = ""
    reason_name: str = ""
    category: str = ""


def export_rows(*, creditor: Creditor, now: datetime) -> Iterator[tuple[str, ...]]:
    """The header, and each phrase's newest text: its open draft, or else its last approved wording."""
    yield COLUMNS
    for place, entry in sorted(coverage.entries(creditor, now).items(), key=_order):
        wording, reason = _start(entry), entry.phrase.reason
        if wording and (entry.in_use or not wording.retired):
            texts, day = _texts(wording), _day(wording, creditor, now)
            digests = map(_digest, (day, reason.name, reason.category))
            yield (
                reason.code,
                reason.name,
                reason.get_category_display(),
                *place[1:],
                *texts.values(),
                day,
                _status(entry, wording),
                "-".join([_stamp(creditor, place, texts), *digests]),
            )


def _start(entry: PhraseEntry) -> Wording | None:
    """The wording that a phrase's row shows, and that an edit of the row replaces."""
    return entry.schedule.to_edit(entry.proposal, entry.scheduled.number if entry.scheduled else None)


def _status(entry: PhraseEntry, wording: Wording) -> str:
    if wording.retired:
        return "Being retired"
    if entry.proposal:
        is_edit = entry.proposal.purpose == Proposal.Purpose.EDIT
        return entry.proposal.get_state_display() if is_edit else "Being called off"
    return "Scheduled" if entry.scheduled else "Approved"


def _day(wording: Wording | None, creditor: Creditor, now: datetime) -> str:
    start = wording.effective_at if wording else None
    return creditor.date_at(start).isoformat() if start and start > now else ""


@transaction.atomic
def import_sheet(
    *, source: Path | bytes, name: str, creditor: Creditor, by: User, now: datetime, submit: bool = False
) -> Imported:
    """Draft each changed row in the importer's name. One faulty row refuses the whole sheet.

    `submit` asks for approval of each draft that passes the checks on wording.
    """
    require(by, Right.PROPOSE, creditor.pk)
    table = tables.read(source, name=name, expect=COLUMNS)
    if missing := [column for column in REQUIRED if column not in map(tables.key, table.columns)]:
        raise SheetRefused([f"The sheet has no column named {' or '.join(missing)}."])
    sheet = _Import(table, creditor, f"{ORIGIN}: {name}"[:100], by, now)
    faults = []
    for count, row in enumerate(table, 1):
        if count > MAX_ROWS:
            raise SheetRefused([f"The sheet has more than {MAX_ROWS:,} rows. Split it."])
        if row.problem:
            faults.append(f"Row {row.line}: {row.problem}")
            continue
        try:
            sheet.take(row.line, row.cells)
        except _CellFault as fault:
            faults.append(f"Row {row.line}, {fault}")
    if faults := faults or list(sheet.rename()):
        raise SheetRefused(faults)
    if submit:
        refused = approvals.submit_all(proposals=sheet.result.drafts, by=by, now=now)
        sheet.result.submitted = len(sheet.result.drafts) - len(refused)
    return sheet.result


class _Import:
    def __init__(self, table: tables.Table, creditor: Creditor, origin: str, by: User, now: datetime) -> None:
        self.creditor, self.origin, self.by, self.now = creditor, origin, by, now
        self.table = table
        self.entries = coverage.entries(creditor, now)
        self.reasons = {reason.code: reason for reason in creditor.reasons.all()}
        self.lines: dict[Place, int] = {}
        self.renames: dict[tuple[str, str], tuple[str, int]] = {}  # (code, column) -> (new value, line)
        self.result = Imported()

    def take(self, line: int, raw: Mapping[str, object]) -> None:
        cells = {column: tables.as_text(cell) for column, cell in raw.items()}
        place = code, language, situation = _place(cells)
        if self.lines.setdefault(place, line) != line:
            raise _CellFault("situation", f"Row {self.lines[place]} already words this. Remove one of them.")
        stamp = _Stamp(*cells.get("stamp", "").casefold().split("-")[: len(_Stamp._fields)])
        is_renamed = code in self.reasons and self._note_renames(self.reasons[code], line, cells, stamp)
        entry = self.entries.get(place)
        start = _start(entry) if entry else None
        was = _texts(start) if start else dict.fromkeys(CONTENT, "")
        # A column that the sheet leaves out says nothing, so its text stays.
        texts = was | {part: "\n".join(cells[part].splitlines()) for part in PARTS if part in cells}
        _check_lengths(texts)
        texts["direction"] = cells.get("direction", was["direction"]).casefold()
        if texts["direction"] not in Wording.Direction.values:
            raise _CellFault("direction", "Write down or up, or leave this empty for a neutral action.")
        mine, ours = (_stamp(self.creditor, place, version) for version in (texts, was))
        new_day = self._new_day(raw, start, stamp)
        # A row that counsel left alone must not undo what changed here while the sheet was away.
        if entry and mine in (ours, stamp.texts) and new_day is None:
            self.result.unchanged += not is_renamed
            return
        if entry and start and start.retired:
            state = "is being retired" if entry.in_use else "was retired"
            raise _CellFault("statement", f"This phrase {state}. Remove its row, or word it in the editor.")
        if entry and stamp.texts and stamp.texts != ours:
            today = " ".join(filter(None, was.values()))
            raise _stale("phrase", f"It now reads “{today}”." if today else "Its draft was withdrawn.")
        starts_at = start.effective_at if start else None
        if new_day is not None:
            zone = ZoneInfo(self.creditor.time_zone)
            starts_at = datetime.combine(datetime.fromisoformat(new_day), time(), zone) if new_day else None
        try:
            draft = library.draft_wording(
                reason=self.reasons.get(code) or self._add_reason(code, cells),
                language=language,
                situation=situation,
                by=self.by,
                now=self.now,
                submit=False,
                opened=start or Wording(),
                effective_at=starts_at,
                origin=self.origin,
                **texts,
            )
        except Refused as error:
            raise _CellFault("statement", str(error)) from error
        self.result.drafts.append(draft)

    def _new_day(self, raw: Mapping[str, object], start: Wording | None, stamp: _Stamp) -> str | None:
        """The start date that counsel wrote, or "" if they erased it, or None if they left it alone."""
        if "takes_effect" not in raw:
            return None
        try:
            day = self.table.date("takes_effect", raw["takes_effect"])
        except tables.TableError as error:
            raise _CellFault("takes_effect", str(error)) from error
        day = day.date() if isinstance(day, datetime) else day
        written, ours = day.isoformat() if day else "", _day(start, self.creditor, self.now)
        exported = stamp.takes_effect or _digest("")
        if written == ours or (start and _digest(written) == exported):
            return None
        if start and stamp.takes_effect and exported != _digest(ours):
            raise _stale("phrase's date", f"It is now {ours}." if ours else "It now has none.")
        today = self.creditor.date_at(self.now)
        if day and not today <= day <= library.last_start_date(today):
            raise _CellFault("takes_effect", "Write a day within the next five years, or leave this empty.")
        return written

    def _note_renames(self, reason: Reason, line: int, cells: dict[str, str], stamp: _Stamp) -> bool:
        """A name or category is on each of its reason's rows, and changing it on one is enough."""
        written = {
            "reason_name": (cells.get("reason_name"), reason.name, reason.name),
            "category": (
                cells.get("category") and _category(cells),
                reason.category,
                reason.get_category_display(),
            ),
        }
        is_renamed = False
        for column, (new, ours, shown) in written.items():
            exported = getattr(stamp, column)
            if not new or _digest(new) in (_digest(ours), exported):
                continue
            if stamp.texts and exported != _digest(ours):
                raise _stale(f"row's {column}", f"Here it is “{shown}”.", is_certain=bool(exported))
            first, where = self.renames.setdefault((reason.code, column), (new, line))
            if first != new:
                raise _CellFault(column, f"Row {where} changes this to something else. Make them agree.")
            is_renamed = True
        return is_renamed

    def rename(self) -> Iterator[str]:
        """Apply the new names and categories, and yield a fault for each that is refused."""
        for code, line in {code: line for (code, _), (_, line) in self.renames.items()}.items():
            reason = self.reasons[code]
            name, _ = self.renames.get((code, "reason_name"), (reason.name, line))
            category, _ = self.renames.get((code, "category"), (reason.category, line))
            try:
                library.rename_reason(reason=reason, name=name, category=category, by=self.by, now=self.now)
            except Refused as error:
                yield f"Row {line}, column reason_name: {error}"
            self.result.renamed.append(reason)

    def _add_reason(self, code: str, cells: dict[str, str]) -> Reason:
        name = cells.get("reason_name")
        if not name:
            raise _CellFault("reason", f"There is no reason “{code}”. To add it, fill in reason_name.")
        category = _category(cells)
        if twin := self.creditor.reasons.offered().filter(name__iexact=name).first():
            raise _CellFault("reason", f"The code of “{twin}” is {twin.code}.")
        reason = Reason(creditor=self.creditor, code=code, name=name, category=category)
        try:
            self.reasons[code] = library.add_reason(reason=reason, by=self.by, now=self.now)
        except Refused as error:
            raise _CellFault("reason", str(error)) from error
        return reason


def _stale(what: str, difference: str, *, is_certain: bool = True) -> _CellFault:
    changed = "changed" if is_certain else "may have changed"
    advice = "Empty this cell to replace it all the same."
    return _CellFault("stamp", f"This {what} {changed} after the export. {difference} {advice}")


def _category(cells: dict[str, str]) -> str:
    if category := CATEGORY_KEYS.get(tables.key(cells.get("category", ""))):
        return category
    raise _CellFault("category", f"Choose one of: {', '.join(starter.CATEGORIES.values())}.")


def _place(cells: dict[str, str]) -> Place:
    for column in REQUIRED:
        if not cells.get(column):
            raise _CellFault(column, "This is required. To leave a phrase as it is, remove its row.")
    language = LANGUAGE_CODES.get(cells["language"].casefold())
    if language is None:
        raise _CellFault("language", f"Write one of: {', '.join(law.LANGUAGES)}.")
    kind, colon, value = cells["situation"].partition(":")
    situation = kind.strip().casefold() + colon + value.strip()
    if not checks.SITUATION.fullmatch(situation):
        raise _CellFault("situation", f"Write {checks.SITUATIONS_IN_WORDS}.")
    return cells["reason"].lower(), language, situation


def _check_lengths(texts: Mapping[str, str]) -> None:
    for part, text in texts.items():
        if len(text) > library.MAX_DRAFT_LENGTH:
            raise _CellFault(part, f"Shorten this to {checks.MAX_LENGTH[part]} characters or fewer.")
        if any(unicodedata.category(char) == "Cc" and not char.isspace() for char in text):
            raise _CellFault(part, "Remove the control character.")


def _texts(wording: Wording) -> dict[str, str]:
    return {part: getattr(wording, part) for part in CONTENT}


def _stamp(creditor: Creditor, place: Place, texts: Mapping[str, str]) -> str:
    """Names a phrase's text whatever becomes of its spaces. The letter stops Excel reading a number."""
    words = [" ".join(unicodedata.normalize("NFC", texts[part]).split()) for part in PARTS]
    words += filter(None, [texts["direction"]])  # so that a sheet with no such column keeps its stamps
    return "w" + hashlib.sha256("\n".join([creditor.code, *place, *words]).encode()).hexdigest()[:12]


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(unicodedata.normalize("NFC", text).split()).encode()).hexdigest()[:6]


def _order(item: tuple[Place, PhraseEntry]) -> tuple[str, ...]:
    reason = item[1].phrase.reason
    return reason.get_category_display(), reason.name, *item[0]
