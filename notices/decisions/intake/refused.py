"""The queue of refused rows."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from notices.core import ledger
from notices.core.models import DataKey, User
from notices.core.rights import Right, require
from notices.decisions.intake.rows import Incoming, Receipt
from notices.decisions.models import Docket, RefusedRow
from notices.decisions.models.decision import Refusal
from notices.decisions.outcomes import Outcome
from notices.decisions.schema import plain_word
from notices.lenders.models import Creditor


def update_queue(
    rows: Sequence[Incoming],
    receipts: Sequence[Receipt],
    *,
    creditor: Creditor,
    source: str,
    by: ledger.Actor,
    now: datetime,
) -> None:
    """Queue the rows that were refused, and clear the waiting ones that have now been mended."""
    references = {row.reference for row in rows} - {""}
    waiting = list(
        creditor.refused_rows.filter(resolved_at=None, reference__in=references).select_related("key")
    )
    # A mere repeat mends nothing: the refused row may have been a change that is still not stored.
    stored = {(r.reference, r.decision.outcome) for r in receipts if r.decision and r.status != "repeat"}
    stored |= {(reference, "") for reference, _ in stored}
    for row in waiting:
        if (row.reference, row.outcome) in stored:
            _resolve(row, "refused_row.mended", by=by, now=now)

    already = {_identity(row) for row in waiting if not row.resolved_at}
    new = []
    for incoming, receipt in zip(rows, receipts, strict=True):
        if receipt.status == "refused":
            outcome = plain_word(str(incoming.cells.get("outcome")))
            new.append(
                RefusedRow(
                    creditor=creditor,
                    source=source[:200],
                    line=receipt.line,
                    reference=receipt.reference,
                    outcome=outcome if outcome in Outcome.values else "",
                    refused_at=now,
                    key=DataKey.generate(),
                ).seal(Refusal(cells=incoming.cells, faults=tuple(receipt.faults)))
            )
    if new := [row for row in new if _identity(row) not in already]:
        DataKey.objects.bulk_create(row.key for row in new)
        RefusedRow.objects.bulk_create(new)
        ledger.log("intake.refused", creditor, by=by, now=now, rows=len(new))
        _recheck_notices(new, creditor, now)


@transaction.atomic
def dismiss(*, row: RefusedRow, by: User, now: datetime) -> None:
    """Take a row off the queue because no notice is owed for it."""
    require(by, Right.OPERATE, row.creditor_id)
    _recheck_notices([row], row.creditor, now)
    _resolve(row, "refused_row.dismissed", by=by, now=now)


def _identity(row: RefusedRow) -> tuple[object, ...]:
    """The same row sent again waits once. Another decision with the same fault waits beside it."""
    ids = (str(row.refusal.cells.get(name) or "") for name in ("decision_id", "supersedes"))
    return row.reference, row.outcome, *ids, row.refusal.faults


def _recheck_notices(rows: Sequence[RefusedRow], creditor: Creditor, now: datetime) -> None:
    """An application's notices are held while a row that may undo its decision or a consent waits."""
    if references := {row.reference for row in rows if row.may_stop_a_notice}:
        applications = creditor.applications.filter(reference__in=references)
        Docket.reopen(applications.values_list("pk", flat=True), now=now)


def _resolve(row: RefusedRow, event: str, *, by: ledger.Actor, now: datetime) -> None:
    row.resolved_at = now
    row.save(update_fields=["resolved_at"])
    ledger.log(event, row, by=by, now=now)
