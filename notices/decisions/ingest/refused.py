"""The queue of refused rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TypeVar

from django.db import transaction
from django.db.models import Q, QuerySet, prefetch_related_objects

from notices.core import ledger
from notices.core.inserts import read_ahead
from notices.core.keys import master_key
from notices.core.models import DataKey, Event, User, stored_name
from notices.core.queries import compiled
from notices.core.rights import Right, require
from notices.decisions.ingest import refusal_matching as matching
from notices.decisions.ingest.rows import Incoming, Receipt
from notices.decisions.models import ApplicationWork, RefusedRow, Upload, UploadRefusal
from notices.decisions.models.decision import Refusal
from notices.decisions.models.reference_key import reference_key
from notices.decisions.references import in_any_spelling
from notices.lenders.models import Creditor

FIXED = "refused_row.mended"  # as the ledger stores it

Refused = TypeVar("Refused", RefusedRow, UploadRefusal)


def update_queue(
    rows: Sequence[Incoming],
    receipts: Sequence[Receipt],
    *,
    creditor: Creditor,
    source: str,
    by: ledger.Actor,
    now: datetime,
) -> set[str]:
    """Queue the rows that were refused, and clear the waiting ones that have now been fixed.

    Return the keys of those of the batch's references that still have a row waiting.
    """
    judged = list(zip(rows, receipts, strict=True))
    references = {row.reference for row in rows} - {""}
    names = {name for row in rows if (name := matching.name_of(row.cells)) or not row.reference}
    alike = creditor.pk, references, set(map(master_key().search_hash, names))
    waiting, checked = read_ahead(_waiting.statement(*alike), _in_checked_uploads.statement(*alike))
    for refusals in (waiting, checked):
        prefetch_related_objects(refusals, "key")
    for row in _fixed(waiting, judged):
        _resolve(row, FIXED, by=by, now=now)
    # A row that is fixed between its dry run and Store the rows must not join the queue then.
    for early in _fixed(checked, judged):
        row = _new_row(early.refusal, early.reference, str(early.upload), early.line, creditor, now)
        row.key.save()
        row.save()
        _resolve(row, FIXED, by=by, now=now)

    already = {_identity(row) for row in waiting if not row.resolved_at}
    new = [
        _new_row(Refusal(cells=row.cells, faults=tuple(r.faults)), r.reference, source, r.line, creditor, now)
        for row, r in judged
        if r.status == "refused"
    ]
    new = [row for row in new if _identity(row) not in already]
    fixed_before = _fixed_before(new, creditor) if new else set()
    if new := [row for row in new if _content(row) not in fixed_before]:
        DataKey.objects.bulk_create(row.key for row in new)
        RefusedRow.objects.bulk_create(new)
        ledger.log("intake.refused", creditor, by=by, now=now, rows=len(new))
        _recheck_notices(new, creditor, now)
    return {reference_key(row.reference) for row in (*waiting, *new) if not row.resolved_at}


@compiled
def _waiting(creditor: int, references: set[str], name_hashes: set[str]) -> QuerySet[RefusedRow]:
    unhashed = Q(reference="", name_hash="")  # the first release kept no hash
    alike = in_any_spelling(references) | Q(name_hash__in=name_hashes) | unhashed
    return RefusedRow.objects.filter(alike, creditor=creditor, resolved_at=None).order_by("pk")


@compiled
def _in_checked_uploads(
    creditor: int, references: set[str], name_hashes: set[str]
) -> QuerySet[UploadRefusal]:
    alike = Q(reference__in=references) | Q(name_hash__in=name_hashes)
    return UploadRefusal.objects.filter(alike, upload__creditor=creditor, upload__state=Upload.State.CHECKED)


def _new_row(
    refusal: Refusal, reference: str, source: str, line: int, creditor: Creditor, now: datetime
) -> RefusedRow:
    return RefusedRow(
        creditor=creditor,
        source=source[:200],
        line=line,
        reference=reference,
        outcome=matching.outcome_of(refusal),
        name_hash=matching.name_hash(refusal.cells),
        refused_at=now,
        key=DataKey.generate(),
    ).encrypt(refusal)


def _fixed(candidates: Iterable[Refused], judged: Sequence[tuple[Incoming, Receipt]]) -> Iterator[Refused]:
    """The candidates that the accepted rows fix. By name alone, one accepted row fixes one refused row."""
    if not candidates:
        return
    by_reference, by_name = defaultdict(list), defaultdict(list)
    for row, receipt in judged:
        if receipt.decision:
            facts = matching.facts(row.cells)
            by_reference[reference_key(row.reference)].append((facts, receipt.decision, receipt.status))
            by_name[matching.name_of(row.cells)].append((facts, receipt.decision, receipt.status))
    for candidate in candidates:
        refusal = candidate.refusal
        name = matching.name_of(refusal.cells)
        primary = matching.facts(refusal.cells).get("name")
        if any(
            matching.is_fixed_by(refusal, facts, decision=decision, status=status, same_reference=True)
            # References that differ by case or zeros alone may be two people's.
            and (decision.application.reference == candidate.reference or facts.get("name") == primary)
            for facts, decision, status in by_reference[reference_key(candidate.reference)]
        ):
            yield candidate
            continue
        for accepted in by_name[name]:
            facts, decision, status = accepted
            if matching.is_fixed_by(refusal, facts, decision=decision, status=status, same_reference=False):
                by_name[name].remove(accepted)
                yield candidate
                break


def _fixed_before(rows: Sequence[RefusedRow], creditor: Creditor) -> set[tuple[object, ...]]:
    """An export that is sent again still has the faults of the rows that were fixed apart from it."""
    alike = creditor.refused_rows.filter(
        reference__in={row.reference for row in rows},
        name_hash__in={"", *(row.name_hash for row in rows)},
        resolved_at__isnull=False,
    )
    fixes = Event.objects.filter(subject_type=stored_name(RefusedRow), name=FIXED)
    fixed = alike.filter(pk__in=fixes.filter(subject_id__in=alike.values("pk")).values("subject_id"))
    # The same "no" to email may be a new withdrawal.
    return {_content(row) for row in fixed.select_related("key") if not row.may_withdraw_consent}


def _content(row: RefusedRow) -> tuple[object, ...]:
    return row.reference, frozenset(matching.facts(row.refusal.cells).items()), row.refusal.faults


@transaction.atomic
def dismiss(*, row: RefusedRow, by: User, now: datetime) -> None:
    """Take a row off the queue because no notice is owed for it."""
    require(by, Right.OPERATE, row.creditor_id)
    _recheck_notices([row], row.creditor, now)
    _resolve(row, "refused_row.dismissed", by=by, now=now)


def _identity(row: RefusedRow) -> tuple[object, ...]:
    """The same row sent again waits once. Another decision with the same fault waits beside it."""
    if not row.reference:
        return _content(row)
    ids = (str(row.refusal.cells.get(name) or "") for name in ("decision_id", "supersedes"))
    return row.reference, row.outcome, *ids, row.refusal.faults


def _recheck_notices(rows: Sequence[RefusedRow], creditor: Creditor, now: datetime) -> None:
    """An application's notices are held while a row that may undo its decision or a consent waits."""
    if references := {row.reference for row in rows if row.may_stop_a_notice}:
        applications = creditor.applications.filter(in_any_spelling(references)).only("product")
        ApplicationWork.reopen([application.pk for application in applications], now=now)


def _resolve(row: RefusedRow, event: str, *, by: ledger.Actor, now: datetime) -> None:
    row.resolved_at = now
    row.save(update_fields=["resolved_at"])
    ledger.log(event, row, by=by, now=now)
