"""The letters that an upload's first rows would get, found by storing those rows and rolling back."""

from typing import NamedTuple

from django.db import transaction

from notices.core import access, ledger
from notices.decisions.history import ApplicationHistory
from notices.decisions.ingest.rows import Incoming
from notices.decisions.ingest.store import ingest_decisions
from notices.decisions.models import ApplicationWork, Upload
from notices.decisions.reasons import ReasonFinder
from notices.decisions.rulebook import Rulebook
from notices.letters import required
from notices.letters.preparation import Prepared, draw, prepare
from notices.workbench.pages import log_view
from notices.workbench.routing import Visit


class FirstLetter(NamedTuple):
    reference: str
    recipient: str
    prepared: Prepared


def first_letters(request: Visit, upload: Upload) -> list[FirstLetter]:
    rows = [Incoming(0, {}, example) for example in upload.reading.examples]
    if not rows:
        return []
    now, rulebook, letters = request.now, Rulebook(request.creditor, request.now), []
    with transaction.atomic():
        receipts = ingest_decisions(
            rows=rows, creditor=request.creditor, source="", by=ledger.SYSTEM, now=now
        )
        for decision in [r.decision for r in receipts if r.decision and r.status == "stored"]:
            history = ApplicationHistory.of(decision.application_id)
            case = required.Case(history, rulebook, ApplicationWork.Priority.NOW)
            required.reconcile(cases=[case], now=now)
            notices = [notice for notice in case.notices if notice.decision_id == decision.pk]
            finder = ReasonFinder([notice.decision for notice in notices], now)
            for notice in notices:
                prepared = prepare(notice=notice, history=history, rulebook=rulebook, finder=finder)
                draw(prepared, notice=notice, history=history, rulebook=rulebook)
                letters.append(FirstLetter(history.application.reference, str(notice.applicant), prepared))
        transaction.set_rollback(True)
    log_view(request, upload, **access.of_references(row.reference for row in rows))
    return letters
