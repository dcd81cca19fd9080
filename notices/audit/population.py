"""Exports decisions as one table, a row for each notice, that ends with its own control totals."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime

from notices.audit.batches import snapshot
from notices.audit.listing import ListedDecision, ListedNotice, listed
from notices.audit.search import Decisions, Selection
from notices.core import access, ledger
from notices.core.errors import Refused
from notices.core.rights import Right, require
from notices.decisions.outcomes import Mode, Outcome
from notices.decisions.rulebook import Rulebook
from notices.letters.models import State
from notices.letters.models.status import OWED
from scoring.tables import write_csv

DECISION_COLUMNS = [name for name in ListedDecision.model_fields if name != "notices"]
NOTICE_COLUMNS = list(ListedNotice.model_fields)
TOTALS = [
    "rows",
    "decisions",
    *(f"decisions: {outcome}" for outcome in Outcome.values),
    "decisions with reasons by hand",
    "decisions without a notice",
    "notices",
    "notices sent",
    "notices unsent",
    "notices cancelled",
    "notices in shadow",
    "notices late or overdue",
]
DECISIONS_PER_BATCH = 500
MAX_EXCEL_DECISIONS = 150_000  # a sheet holds 1,048,576 rows, and a decision may have several notices

Row = Sequence[object]


def export_population(
    *,
    selection: Selection,
    by: ledger.Actor,
    now: datetime,
    advance: Callable[[int], object] = lambda decisions: None,
) -> Iterator[Row]:
    """Log the export at once, and return its rows, which are read as they are consumed."""
    creditor, criteria = selection.creditor, selection.stated
    keys, _ = log_export(selection, by=by, now=now)
    notes = {"creditor": creditor.code, "exported at": now.isoformat(timespec="seconds")}
    notes |= {f"criterion: {name}": value for name, value in criteria.items()}
    return _rows(keys, notes, Rulebook(creditor, now), advance)


def log_export(
    selection: Selection, *, by: ledger.Actor, now: datetime, **details: str
) -> tuple[Sequence[int], Sequence[int]]:
    """Check the right and log the export. Returns the keys of the decisions and of their applications."""
    require(by, Right.EXPORT, selection.creditor.pk)
    # Chosen once, so that the file holds nobody whom the access log does not name.
    keys, owners = array("q"), array("q")
    with snapshot():
        for key, owner in selection.decisions.order_by("pk").values_list("pk", "application").iterator():
            keys.append(key)
            owners.append(owner)
    whose = access.of_applications(owners)
    ledger.log(
        "decisions.exported",
        selection.creditor,
        by=by,
        now=now,
        criteria=selection.stated,
        **details,
        **whose,
    )
    return keys, owners


def _rows(
    decisions: Sequence[int], notes: dict[str, str], rulebook: Rulebook, advance: Callable[[int], object]
) -> Iterator[Row]:
    totals: Counter[str] = Counter()
    yield ["record", *DECISION_COLUMNS, *NOTICE_COLUMNS, "total", "value"]
    for start in range(0, len(decisions), DECISIONS_PER_BATCH):
        keys = list(decisions[start : start + DECISIONS_PER_BATCH])
        for decision in listed(keys, rulebook=rulebook):
            totals.update(_counted(decision))
            cells = _cells(decision, DECISION_COLUMNS)
            notices: Sequence[ListedNotice | None] = decision.notices
            for notice in notices or [None]:
                totals["rows"] += 1
                yield ["row", *cells, *_cells(notice, NOTICE_COLUMNS), None, None]
        advance(len(keys))
    # Every line has every column, so that the file is still one table to any reader.
    blank = [None] * (len(DECISION_COLUMNS) + len(NOTICE_COLUMNS))
    yield from (["note", *blank, name, text] for name, text in notes.items())
    yield from (["total", *blank, name, totals[name]] for name in TOTALS)


def _cells(row: ListedDecision | ListedNotice | None, columns: list[str]) -> list[object]:
    return [_cell(getattr(row, name, None)) for name in columns]


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "; ".join(map(str, value)) if isinstance(value, list) else value


def _counted(decision: ListedDecision) -> Iterator[str]:
    yield from ("decisions", f"decisions: {decision.outcome}")
    if decision.overridden or decision.unused_override:
        yield "decisions with reasons by hand"
    if not decision.notices:
        yield "decisions without a notice"
    for notice in decision.notices:
        yield "notices"
        if decision.mode == Mode.SHADOW:
            yield "notices in shadow"
        elif notice.notice_state in OWED:
            yield "notices unsent"
        else:
            yield "notices sent" if notice.notice_state == State.SENT else "notices cancelled"
        if notice.late:
            yield "notices late or overdue"


def check_fits_excel(decisions: Decisions) -> None:
    if decisions.order_by()[MAX_EXCEL_DECISIONS:].exists():
        raise Refused(
            f"Excel takes at most {MAX_EXCEL_DECISIONS:,} decisions. Export CSV, or narrow the search."
        )


def as_csv(rows: Iterable[Row]) -> Iterator[bytes]:
    yield "\N{BYTE ORDER MARK}".encode()  # without it Excel reads UTF-8 as a local code page
    yield from (line.encode() for line in write_csv(rows))
