"""Records each step of delivery. Callers hold the docket's lock and read the status under it."""

from datetime import date, datetime

from django.db import transaction

from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import User
from notices.core.rights import Right, require
from notices.decisions.models import Docket
from notices.delivery.models import Channel, DeliveryStep, Result
from notices.letters.handling import locked
from notices.letters.models import Kind, Notice, NoticeStatus, State
from notices.letters.states import move


def record(
    status: NoticeStatus,
    channel: Channel,
    result: Result,
    *,
    detail: str = "",
    by: ledger.Actor = ledger.SYSTEM,
    now: datetime,
) -> DeliveryStep:
    application = status.notice.application
    step = DeliveryStep(
        application=application,
        notice=status.notice,
        letter_id=status.letter_id,
        channel=channel,
        result=result,
        at=now,
        key=application.key,
    ).seal(detail[:2000])
    return ledger.add(f"delivery.{result}", step, by=by, now=now, channel=channel)


def mark_sent(
    status: NoticeStatus, channel: Channel, *, on: date, by: ledger.Actor = ledger.SYSTEM, now: datetime
) -> None:
    """Stop the notice's clock."""
    # Sent although cancelled meanwhile, it needs a correction; an offer starts the clock of its lapse.
    has_consequences = status.state == State.CANCELLED or status.notice.kind == Kind.OFFER
    status.channel, status.sent_date, status.may_have_arrived = channel, on, True
    move(status, State.SENT, by=by, now=now)
    if has_consequences:
        Docket.reopen([status.application_id], now=now)


def fall_back_to_paper(
    status: NoticeStatus, *, cause: str, message: str, by: ledger.Actor = ledger.SYSTEM, now: datetime
) -> None:
    """Give up on email. The clock runs again, and the letter is checked afresh before it is printed."""
    status.paper_only, status.channel, status.sent_date = True, "", None
    move(status, State.TO_PRINT, cause=cause, message=message, by=by, now=now)
    Docket.reopen([status.application_id], now=now)


@transaction.atomic
def record_sent_elsewhere(*, notice: Notice, sent_date: date, proof: str, by: User, now: datetime) -> None:
    """The way out of any hold: the notice reached the applicant some other way."""
    require(by, Right.OPERATE, notice.creditor_id)
    if not proof.strip():
        raise Refused("Say how it was sent, and where the proof is kept.")
    if sent_date > notice.application.creditor.date_at(now):
        raise Refused("The date of sending cannot be in the future.")
    statuses = locked(NoticeStatus.objects.owed().filter(pk=notice.pk))
    if not statuses:
        raise Refused("This notice is already sent or cancelled.")
    status = statuses[0]
    status.letter = None  # what went was not our letter
    record(status, Channel.ELSEWHERE, Result.MAILED, detail=proof.strip(), by=by, now=now)
    mark_sent(status, Channel.ELSEWHERE, on=sent_date, by=by, now=now)
