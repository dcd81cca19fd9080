"""What a test key works on.

Its decisions go through the real intake in a transaction that is rolled back, and only the results are
kept, in tables of their own. So no worker, count, study or export has to know how to leave them out.
"""

import hashlib
import secrets
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from notices.api.models import ApiKey, SandboxApplication, SandboxNotice
from notices.api.resources import ApplicationDetail, NoticeDetail
from notices.core.models import DataKey
from notices.core.values import Value
from notices.decisions.history import ApplicationHistory
from notices.decisions.ingest.rows import Incoming, Receipt
from notices.decisions.ingest.store import ingest_decisions
from notices.decisions.models import ApplicationWork
from notices.decisions.rulebook import Rulebook
from notices.decisions.schema import Submission
from notices.delivery import webhooks
from notices.delivery.models.webhook import EventType
from notices.lenders.models import Creditor
from notices.letters import layout, required
from notices.letters.letter import Letter
from notices.letters.models import NoticeStatus, State
from notices.pipeline.current_reasons import current_notices

KEPT_FOR = timedelta(days=30)
MAX_PRINTED_REFERENCE = 60
EVENTS = {State.SHADOW: EventType.READY, State.HELD: EventType.HELD}


class Contents(Value):
    """What is kept of one test application."""

    accepted: list[str] = []  # its rows in JSON, which are taken in again before any new one
    detail: ApplicationDetail
    letters: dict[UUID, Letter] = {}


def contents_of(application: SandboxApplication) -> Contents:
    return Contents.model_validate_json(application.contents)


def find_application(creditor: Creditor, reference: str) -> SandboxApplication | None:
    return creditor.sandbox_applications.filter(name=_name(reference)).select_related("key").first()


def notice_of(row: SandboxNotice) -> tuple[NoticeDetail, Letter | None]:
    contents = contents_of(row.application)
    return next(n for n in contents.detail.notices if n.id == row.uuid), contents.letters.get(row.uuid)


def notices_of(creditor: Creditor, reference: str | None = None) -> QuerySet[SandboxNotice]:
    rows = SandboxNotice.objects.filter(application__creditor=creditor).select_related("application__key")
    return rows if reference is None else rows.filter(application__name=_name(reference))


def pdf_of(letter: Letter) -> bytes:
    return layout.to_pdf(letter.model_copy(update={"title": f"TEST: {letter.title}"}))


@transaction.atomic
def ingest_test_decisions(
    *, rows: Sequence[Incoming], key: ApiKey, now: datetime
) -> list[tuple[Receipt, list[NoticeDetail]]]:
    """Each row's receipt, with the notices of its decision."""
    creditor = Creditor.objects.select_for_update(no_key=True).get(pk=key.creditor_id)  # one test at a time
    stored = creditor.sandbox_applications.filter(name__in={_name(row.reference) for row in rows})
    applications = {each.name: each for each in stored.select_related("key")}
    before = {name: contents_of(each) for name, each in applications.items()}
    earlier = [
        Incoming(0, {}, Submission.model_validate_json(text)) for c in before.values() for text in c.accepted
    ]
    mark = f"TEST-{secrets.token_hex(3).upper()}-"  # so that it meets no real application
    marked = [_marked(row, mark) for row in (*earlier, *rows)]
    rulebook = Rulebook(creditor, now)
    with transaction.atomic():
        receipts = list(ingest_decisions(rows=marked, creditor=creditor, source="API", by=key.actor, now=now))
        histories = {
            _name(row.reference): r.history
            for row, r in zip((*earlier, *rows), receipts, strict=True)
            if r.history
        }
        _open_in_shadow(histories.values(), rulebook)
        found = current_notices(histories=histories.values(), rulebook=rulebook, by=key.actor, is_test=True)
        transaction.set_rollback(True)

    judged = [
        (row, replace(r, reference=row.reference))
        for row, r in zip(rows, receipts[len(earlier) :], strict=True)
    ]
    details = {}
    for name, history in histories.items():
        own = [each for each in found if each.notice.application == history.application]
        new = [row for row, r in judged if _name(row.reference) == name and r.status in ("stored", "updated")]
        old = before.get(name)
        detail = _as_known(
            ApplicationDetail.of(history, own), old, old.detail.reference if old else new[0].reference
        )
        letters = {
            n.id: each.content.letter for n, each in zip(detail.notices, own, strict=False) if each.content
        }
        accepted = [row.submission.model_dump_json(exclude_unset=True) for row in new if row.submission]
        contents = Contents(accepted=(old.accepted if old else []) + accepted, detail=detail, letters=letters)
        application = applications.get(name) or SandboxApplication(
            creditor=creditor, name=name, key=DataKey.create()
        )
        _save(application, contents, old, now)
        details[name] = detail
    return [
        (
            r,
            [n for n in details[_name(row.reference)].notices if n.decision_id == r.decision.label]
            if r.decision
            else [],
        )
        for row, r in judged
    ]


def forget_old_tests(*, now: datetime) -> int:
    old = SandboxApplication.objects.filter(updated_at__lt=now - KEPT_FOR)
    with transaction.atomic():
        keys = list(old.values_list("key", flat=True)[:500])
        old.filter(key__in=keys).delete()
        DataKey.objects.filter(pk__in=keys).delete()
    return len(keys)


def _name(reference: str) -> str:
    return hashlib.sha256(" ".join(reference.split()).upper().encode()).hexdigest()


def _marked(row: Incoming, mark: str) -> Incoming:
    if row.submission is None:
        return Incoming(row.line, {}, faults=row.faults, is_skipped=row.is_skipped)
    short = row.reference if len(row.reference) <= MAX_PRINTED_REFERENCE else _name(row.reference)
    submission = row.submission.model_copy(update={"reference": mark + short})
    return Incoming(row.line, {}, submission, is_skipped=row.is_skipped)


def _open_in_shadow(histories: Collection[ApplicationHistory], rulebook: Rulebook) -> None:
    """So that a product can be tried before it is live, and no review is waited for.

    The decisions keep their modes. Otherwise one that was sent in shadow would bear on the live one.
    """
    cases = [required.Case(history, rulebook, ApplicationWork.Priority.NOW) for history in histories]
    required.reconcile(cases=cases, now=rulebook.now)
    NoticeStatus.objects.filter(application__in=[case.key for case in cases]).update(is_shadow=True)
    for history in histories:
        history.is_new = False  # it has notices now


def _as_known(detail: ApplicationDetail, old: Contents | None, reference: str) -> ApplicationDetail:
    """With the caller's own reference and ids. A notice that is no longer owed comes last, as cancelled."""
    known = {(n.decision_id, n.party, n.kind): n for n in (old.detail.notices if old else ())}
    notices = [
        n.model_copy(update={"reference": reference, "id": known.pop((n.decision_id, n.party, n.kind), n).id})
        for n in detail.notices
    ]
    cancelled: dict[str, object] = {
        "state": "cancelled",
        "cause": "not_owed",
        "language": None,
        "reasons_intro": "",
        "reasons": [],
        "reasons_note": "",
    }
    notices += [n.model_copy(update={**cancelled, "message": ""}) for n in known.values()]
    first_seen = {d.decision_id: d for d in (old.detail.decisions if old else ())}
    decisions = [
        d.model_copy(update={"recorded_at": first_seen.get(d.decision_id, d).recorded_at})
        for d in detail.decisions
    ]
    return detail.model_copy(update={"reference": reference, "decisions": decisions, "notices": notices})


def _save(application: SandboxApplication, contents: Contents, old: Contents | None, now: datetime) -> None:
    application.updated_at = now
    application.encrypt(contents.model_dump_json()).save()
    known = {n.id: n for n in (old.detail.notices if old else ())}
    for notice in contents.detail.notices:
        was = known.get(notice.id)
        if was is None or (was.state, was.cause) != (notice.state, notice.cause):
            application.notices.update_or_create(uuid=notice.id, defaults={"state": notice.state})
            if kind := EVENTS.get(State(notice.state)):
                _announce(kind, notice, application, now)
        if was and was.reasons and was.reasons != notice.reasons and notice.state != State.HELD:
            _announce(EventType.REASONS_CHANGED, notice, application, now)


def _announce(kind: EventType, notice: NoticeDetail, application: SandboxApplication, now: datetime) -> None:
    data = webhooks.EventData(**notice.model_dump(include=set(webhooks.EventData.model_fields)))
    webhooks.announce(kind, lambda: data, creditor_id=application.creditor_id, is_test=True, now=now)
