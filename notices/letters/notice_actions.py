"""What an officer can do to notices."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from notices.core import ledger
from notices.core.background import nudge
from notices.core.errors import Refused
from notices.core.holds import Remedy, causes
from notices.core.models import User
from notices.core.rights import Right, require
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import ApplicationWork
from notices.letters.models import Confirmation, Notice, NoticeStatus, Pause, Remark, State
from notices.letters.models.status import EDITABLE, IN_DELIVERY, LEFT, OWED, CancelCause, DeliveryNote
from notices.letters.required import new_notice, open_notices
from notices.letters.states import mark_outdated, move


def locked(statuses: QuerySet[NoticeStatus]) -> list[NoticeStatus]:
    """Take the applications' locks, then read the statuses that still match."""
    applications = set(statuses.values_list("application_id", flat=True))
    ApplicationWork.lock(applications)
    return list(statuses.filter(application__in=applications).select_related("notice__application__creditor"))


@transaction.atomic
def confirm(*, statuses: QuerySet[NoticeStatus], by: User, now: datetime) -> int:
    """Let those of the notices go that wait only for a person's word; return how many."""
    waiting = locked(statuses.filter(state=State.HELD, cause__in=causes(Remedy.CONFIRMATION)))
    _require_operator(by, waiting)
    confirmations = [
        Confirmation(
            application=status.notice.application,
            notice=status.notice,
            cause=status.cause,
            confirmed_by=ledger.actor_name(by),
            confirmed_at=now,
        )
        for status in waiting
    ]
    ledger.add_all("notice.confirmed", confirmations, by=by, now=now)
    _reopen(waiting, now)
    return len(waiting)


@transaction.atomic
def try_again(*, statuses: QuerySet[NoticeStatus], by: User, now: datetime) -> int:
    held = locked(statuses.filter(state=State.HELD))
    _require_operator(by, held)
    _reopen(held, now)
    return len(held)


@transaction.atomic
def cancel(*, notice: Notice, note: str, by: User, now: datetime) -> None:
    """Record that a notice is not owed after all. The note is kept encrypted, as a Remark."""
    require(by, Right.OPERATE, notice.creditor_id)
    if not note.strip():
        raise Refused("Say why this notice is not owed.")
    statuses = locked(NoticeStatus.objects.filter(pk=notice.pk, state__in=EDITABLE))
    if not statuses:
        raise Refused("This notice has already gone, or is cancelled.")
    remark = Remark(application=notice.application, notice=notice, key=notice.application.key).encrypt(
        note.strip()
    )
    ledger.add("notice.remarked", remark, by=by, now=now)
    move(
        statuses[0],
        State.CANCELLED,
        cause=CancelCause.BY_OFFICER,
        message="An officer cancelled it.",
        by=by,
        now=now,
    )


def correctable(statuses: QuerySet[NoticeStatus]) -> QuerySet[NoticeStatus]:
    """Those of the notices that only a correction can change: sent, or left and still on their way."""
    return statuses.filter(Q(state=State.SENT) | (LEFT & Q(state__in=OWED)))


def live_corrections() -> QuerySet[Notice]:
    return Notice.objects.exclude(corrects=None).exclude(status__state=State.CANCELLED)


def reissuable(statuses: QuerySet[NoticeStatus]) -> QuerySet[NoticeStatus]:
    """Those of the notices that have left and that nothing has corrected since."""
    uncorrected = correctable(statuses).exclude(notice__in=live_corrections().values("corrects"))
    return uncorrected.exclude(state__in=IN_DELIVERY, cause=DeliveryNote.OUTDATED)


@transaction.atomic
def reissue(*, statuses: QuerySet[NoticeStatus], by: ledger.Actor, now: datetime) -> list[Notice]:
    """Make each notice again under today's wording and mapping; return those that will now go.

    A sent one gets a corrected notice. One that nobody has read yet is itself replaced.
    """
    chosen = locked(reissuable(statuses))
    _require_operator(by, chosen)
    sent = [status for status in chosen if status.state == State.SENT]
    unsent = [status for status in chosen if status.state != State.SENT]
    for status in unsent:
        _recall(status, by, now)
    corrections = [
        new_notice(
            notice.decision,
            notice.applicant,
            notice.kind,
            corrects=notice,
            revision=_last_revision(notice) + 1,
            answer=notice.answer,
            now=now,
        )
        for notice in _still_true(sent)
    ]
    open_notices(corrections, by=by, now=now)
    _reopen(chosen, now)
    return [*corrections, *(status.notice for status in unsent)]


def _recall(status: NoticeStatus, by: ledger.Actor, now: datetime) -> None:
    ledger.log("notice.recalled", status.notice, by=by, now=now)
    status.was_emailed = False
    if status.state in IN_DELIVERY and not status.can_be_recalled:
        mark_outdated(status, now=now)
    else:
        move(status, State.WAITING, by=by, now=now)


@transaction.atomic
def pause_sending(*, pause: Pause, by: ledger.Actor, now: datetime) -> Pause:
    require(by, Right.OPERATE, pause.creditor_id)
    if any(
        part and part.creditor_id != pause.creditor_id
        for part in (pause.product, pause.model_version, pause.phrase)
    ):
        raise Refused("That belongs to another creditor.")
    pause.applied_at = now
    pause.save()
    ledger.log("sending.paused", pause, by=by, now=now)
    return pause


@transaction.atomic
def resume_sending(*, pause: Pause, by: User, now: datetime) -> None:
    require(by, Right.OPERATE, pause.creditor_id)
    if Pause.objects.filter(pk=pause.pk, lifted_at=None).update(lifted_at=now):
        ledger.log("sending.resumed", pause, by=by, now=now)
        # Letters that waited are dated afresh, since the applicant's 60 days may run from that date.
        _reopen(NoticeStatus.objects.filter(pause.covers, state__in=EDITABLE), now)
        nudge()


def _still_true(statuses: Iterable[NoticeStatus]) -> Iterator[Notice]:
    for status in statuses:
        history = ApplicationHistory.of(status.application_id)
        notice = status.notice
        if notice.answer:
            is_true = not notice.has_outdated_answer(history)
        else:
            decision = next((d for d in history.current_decisions if d.pk == notice.decision_id), None)
            is_true = decision is not None and not history.ended_by(decision)
        if is_true and history.application.key.wrapped:
            yield notice


def _last_revision(notice: Notice) -> int:
    same = Notice.objects.filter(decision=notice.decision_id, applicant=notice.applicant_id, kind=notice.kind)
    return same.aggregate(last=Max("revision"))["last"]


def _require_operator(by: ledger.Actor, statuses: Iterable[NoticeStatus]) -> None:
    for creditor_id in {status.creditor_id for status in statuses}:
        require(by, Right.OPERATE, creditor_id)


def _reopen(statuses: Iterable[NoticeStatus], now: datetime) -> None:
    ApplicationWork.reopen(
        (status.application_id for status in statuses), now=now, priority=ApplicationWork.Priority.BULK
    )
