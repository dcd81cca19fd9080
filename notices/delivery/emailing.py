"""Sends due emails at least once: claim, record the start, commit, send, record the end."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from notices.core.background import Clock
from notices.delivery import steps
from notices.delivery.mailer import Mailer, can_send
from notices.delivery.messages import notice_email
from notices.delivery.models import Channel, Result
from notices.letters.handling import locked
from notices.letters.models import IssuedLetter, NoticeStatus, State
from notices.letters.states import move

logger = logging.getLogger(__name__)

EMAILS_PER_BATCH = 25
MOST_TRIES = 16  # a little over two days
LONGEST_WAIT = timedelta(hours=8)


def send_due(clock: Clock) -> int:
    if not can_send():
        return 0
    due = NoticeStatus.objects.filter(state=State.TO_EMAIL).free_to_go().order_by("due_at")
    lease, keys = NoticeStatus.claim(due, now=clock(), limit=EMAILS_PER_BATCH)
    with Mailer() as mailer:
        for key in keys:
            if started := _start(key, lease, clock()):
                issued, had_arrived = started
                try:
                    result, detail = mailer.send(notice_email(issued))
                except Exception as error:
                    logger.exception("The email of notice %s could not be made", key)
                    result, detail = Result.DEFERRED, f"The email could not be made: {type(error).__name__}."
                _finish(issued, lease, result, detail, had_arrived=had_arrived, now=clock())
    return len(keys)


@transaction.atomic
def _start(key: int, lease: UUID, now: datetime) -> tuple[IssuedLetter, bool] | None:
    mine = NoticeStatus.objects.filter(pk=key, lease=lease, state=State.TO_EMAIL)
    statuses = locked(mine.free_to_go())
    if not statuses:
        mine.update(lease=None, due_at=now)
        return None
    status = statuses[0]
    NoticeStatus.begin(key, lease=lease, now=now)
    mine.update(may_have_arrived=True)
    steps.record(status, Channel.EMAIL, Result.STARTED, now=now)
    letters = IssuedLetter.objects.select_related("key", "notice", "profile", "contact__key")
    return letters.get(pk__in=mine.values("letter")), status.may_have_arrived


@transaction.atomic
def _finish(
    issued: IssuedLetter, lease: UUID, result: Result, detail: str, *, had_arrived: bool, now: datetime
) -> None:
    [status] = locked(NoticeStatus.objects.filter(pk=issued.notice_id))
    current_letter_id, status.letter_id = status.letter_id, issued.pk
    steps.record(status, Channel.EMAIL, result, detail=detail, now=now)
    today = status.notice.application.creditor.date_at(now)
    if result == Result.ACCEPTED:
        # It went, whatever happened to the notice or to this worker's lease meanwhile.
        if status.state != State.SENT:
            steps.mark_sent(status, Channel.EMAIL, on=today, now=now)
        return
    if status.lease != lease:
        return
    status.letter_id = current_letter_id
    status.may_have_arrived = had_arrived or result == Result.UNKNOWN
    if result == Result.REFUSED:
        steps.fall_back_to_paper(
            status, cause="bounced", message="The mail server refused the email.", now=now
        )
    elif status.tries >= MOST_TRIES or (status.mail_by and today >= status.mail_by):
        steps.fall_back_to_paper(
            status, cause="email_failed", message="The email could not be sent.", now=now
        )
    else:
        status.lease, status.due_at = (
            None,
            now + min(timedelta(minutes=2 ** (status.tries - 1)), LONGEST_WAIT),
        )
        move(
            status,
            State.TO_EMAIL,
            cause="retrying",
            message="The mail server has not accepted it yet.",
            now=now,
        )


@transaction.atomic
def print_what_cannot_wait(*, now: datetime) -> int:
    """Move to paper each email that is failing, or has no server, on its last day for mailing."""
    failing = Q(cause="retrying") if can_send() else Q()
    # A day's margin, because each creditor's own date is compared below.
    near = NoticeStatus.objects.filter(
        failing, state=State.TO_EMAIL, mail_by__lte=now.date() + timedelta(days=1)
    )
    late = [
        status
        for status in locked(near)
        if status.mail_by and status.mail_by <= status.notice.application.creditor.date_at(now)
    ]
    for status in late:
        steps.fall_back_to_paper(
            status, cause="email_failed", message="The email could not be sent.", now=now
        )
    return len(late)
