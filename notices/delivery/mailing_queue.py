"""Hands letters to Lob and follows each until it is mailed. No request is made inside a transaction."""

import logging
from datetime import datetime, time, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction
from django.db.models import Q

from notices.core import restore_guard
from notices.core.background import Clock
from notices.delivery import lob_api, steps
from notices.delivery.channels import lob
from notices.delivery.channels.lob import Lob
from notices.delivery.models import Mailing, Result
from notices.lenders.models import Creditor
from notices.letters.models import NoticeStatus, State
from notices.letters.models.status import DeliveryNote
from notices.letters.notice_actions import locked
from notices.letters.states import move

logger = logging.getLogger(__name__)

# With less time, paper would have to follow before Lob could report, and the applicant would get both.
TIME_TO_REPORT = timedelta(days=7)
MAX_SENDING_TIME = timedelta(hours=23)  # Lob forgets an idempotency key after 24 hours
MAX_SILENCE = timedelta(days=14)
MAX_FOLLOWING_TIME = timedelta(days=45)
MAX_WAIT = timedelta(hours=1)
ASK_AGAIN = timedelta(days=1)  # in case an event was lost

Stage = Mailing.Stage


def work(clock: Clock) -> int:
    """Start one letter and make the requests for one, so that neither kind of work starves the other."""
    handled = start_next(now=clock())
    if not restore_guard.is_paused() and (begun := Mailing.begin_next(Mailing.objects.all(), now=clock())):
        _follow(*begun, clock)
        handled += 1
    return handled


def start_next(*, now: datetime) -> int:
    # The index of states starts with the creditor.
    waiting = NoticeStatus.objects.filter(creditor__in=Creditor.objects.all(), state=State.TO_MAIL)
    if not waiting.exists():
        return 0
    # A correction is not needed if the letter that it corrects can still be cancelled.
    cancelling = Mailing.objects.filter(due_at__isnull=False, is_outdated=True, stage__in=Mailing.CANCELLABLE)
    has_time = Q(mail_by=None) | Q(mail_by__gte=now.date() + TIME_TO_REPORT)
    ready = Lob().ready().filter(pk__in=waiting)
    ready = ready.exclude(has_time & Q(application__in=cancelling.values("letter__application")))
    if (key := ready.order_by("priority", "deadline", "pk").values_list("pk", flat=True).first()) is None:
        return 0
    with transaction.atomic():
        for status in locked(ready.filter(pk=key)):
            _start(status, now)
    return 1


def _start(status: NoticeStatus, now: datetime) -> None:
    issued = status.letter
    assert issued
    if not (settings.LOB and lob_api.addresses(issued)):
        steps.fall_back_to_paper(status, cause=DeliveryNote.NOT_FOR_MAILING, now=now)
    elif steps.cannot_wait(status, now + TIME_TO_REPORT - timedelta(days=1)):
        steps.fall_back_to_paper(status, cause=DeliveryNote.NO_TIME_FOR_MAILING, now=now)
    else:
        # A letter that was cancelled may be owed again, and its old key would name the cancelled one.
        key = f"{issued.delivery_key}.{Mailing.objects.filter(letter=issued).count() + 1}"
        mailing = Mailing.objects.create(letter=issued, idempotency_key=key, started_at=now, due_at=now)
        status.may_have_arrived = True
        move(status, State.MAILING, now=now)
        lob.record(status, mailing, Result.STARTED, "", now=now)


def _follow(mailing: Mailing, lease: UUID, clock: Clock) -> None:
    trouble: Exception | None = None
    try:
        if not mailing.letter.key.wrapped:
            Mailing.objects.filter(pk=mailing.pk).update(due_at=None, lease=None)
            return
        if mailing.lob_id:
            lob.record_report(mailing=mailing, letter=lob_api.retrieve(mailing.lob_id), now=clock())
        elif mailing.stage == Stage.IN_DOUBT and (found := lob_api.find(mailing.idempotency_key)):
            lob.record_report(mailing=mailing, letter=found, now=clock())
        else:
            _send(mailing, lease, clock)
        _cancel_if_unwanted(mailing, clock)
    except (lob_api.NoAnswer, lob_api.Rejected) as error:
        trouble = error
    finally:
        _finish(mailing, lease, trouble, clock())


def _send(mailing: Mailing, lease: UUID, clock: Clock) -> None:
    mine = Mailing.objects.filter(pk=mailing.pk, lease=lease, lob_id="")
    with transaction.atomic():
        status, now = lob.lock(mailing), clock()
        if not mine.exists():
            return
        if not _is_wanted(status, mailing, now):
            result = Result.FAILED if _is_late(status, mailing, now) else Result.CANCELLED
            lob.end(status, mailing, result, "Lob never had the letter.", now=now)
            return
        if not NoticeStatus.objects.filter(pk=status.pk).free_to_go().exists():
            return
        stage_before = mailing.stage
        mine.update(stage=Stage.IN_DOUBT)  # before the request, because this worker may die during it
    try:
        letter = lob_api.create(mailing.letter, mailing.idempotency_key)
    except lob_api.NotNow:
        mine.update(stage=stage_before)
        raise
    except lob_api.Rejected as refusal:
        with transaction.atomic():
            status = lob.lock(mailing)
            if not mailing.lob_id:
                lob.end(status, mailing, Result.FAILED, str(refusal), now=clock())
    else:
        lob.record_report(mailing=mailing, letter=letter, now=clock())


def _cancel_if_unwanted(mailing: Mailing, clock: Clock) -> None:
    with transaction.atomic():
        status = lob.lock(mailing)
    if mailing.stage != Stage.ACCEPTED or _is_wanted(status, mailing, clock()):
        return
    try:
        answer = lob_api.cancel(mailing.lob_id)
    except lob_api.Rejected as refusal:
        with transaction.atomic():
            status = lob.lock(mailing)
            if Mailing.objects.filter(pk=mailing.pk, stage=Stage.ACCEPTED).update(stage=Stage.IN_PRODUCTION):
                lob.record(status, mailing, Result.TOO_LATE, str(refusal), now=clock())
        return
    if not answer.deleted:
        raise lob_api.NoAnswer("Lob did not say that it cancelled the letter.")
    lob.record_report(mailing=mailing, letter=answer, now=clock())


@transaction.atomic
def _finish(mailing: Mailing, lease: UUID, trouble: Exception | None, now: datetime) -> None:
    status = lob.lock(mailing)
    if mailing.lease != lease:
        return
    if trouble and mailing.lob_id:
        logger.warning("Lob could not be asked about %s, and will be asked again", mailing.lob_id)
    elif trouble:
        result = Result.UNKNOWN if mailing.stage == Stage.IN_DOUBT else Result.DEFERRED
        latest = steps.last(status, Lob.code, *Result)
        if not latest or latest.result != result:  # an outage adds one step, not one for each try
            lob.record(status, mailing, result, str(trouble), now=now)
    if lob.depends_on(status, mailing) and _is_late(status, mailing, now):
        steps.fall_back_to_paper(status, cause=DeliveryNote.MAILING_UNCONFIRMED, now=now)
    is_wanted = _is_wanted(status, mailing, now)
    if mailing.stage == Stage.ACCEPTED and not (is_wanted or trouble):  # it changed a moment ago
        due_at = now
    elif trouble or not mailing.lob_id:
        due_at = now + min(timedelta(minutes=2 ** min(mailing.tries - 1, 10)), MAX_WAIT)
    else:
        due_at, mailing.tries = now + ASK_AGAIN, 0
    if lob.depends_on(status, mailing):
        due_at = min(due_at, _give_up_at(status, mailing))
    mailing.lease, mailing.due_at = None, due_at if now < mailing.started_at + MAX_FOLLOWING_TIME else None
    mailing.save()


def _is_wanted(status: NoticeStatus, mailing: Mailing, now: datetime) -> bool:
    return lob.depends_on(status, mailing) and not mailing.is_outdated and not _is_late(status, mailing, now)


def _is_late(status: NoticeStatus, mailing: Mailing, now: datetime) -> bool:
    return now >= _give_up_at(status, mailing)


def _give_up_at(status: NoticeStatus, mailing: Mailing) -> datetime:
    """When paper must follow, unless Lob has reported the mailing."""
    is_taken = bool(mailing.lob_id)
    limit = mailing.started_at + (MAX_SILENCE if is_taken else MAX_SENDING_TIME)
    if not status.mail_by:
        return limit
    zone = ZoneInfo(status.notice.application.creditor.time_zone)
    last_day = datetime.combine(status.mail_by, time.min, zone)
    return last_day if is_taken else min(limit, last_day)
