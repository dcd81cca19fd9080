"""What became of an email after a server took it. Reports may come in any order, and more than once."""

from datetime import datetime
from typing import Any
from uuid import UUID

from anymail.signals import AnymailTrackingEvent, EventType, tracking
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from notices.core.errors import Refused
from notices.core.models import User
from notices.core.rights import Right, require
from notices.delivery import steps
from notices.delivery.channels.email import Email, await_delivery, doubted_since, email_channel, results_of
from notices.delivery.email_queue import email_went
from notices.delivery.messages import METADATA_KEY
from notices.delivery.models import Result
from notices.delivery.smtp import bounce_is_the_recipients
from notices.letters.models import IssuedLetter, NoticeStatus, State
from notices.letters.models.status import DeliveryNote
from notices.letters.notice_actions import locked

RESULTS = {
    EventType.DEFERRED: Result.DELAYED,
    EventType.DELIVERED: Result.DELIVERED,
    EventType.BOUNCED: Result.BOUNCED,
    EventType.REJECTED: Result.BOUNCED,
    EventType.FAILED: Result.FAILED,
}
# Postmark's kinds of bounce that Anymail's event types pass over, or would blame on the address.
POSTMARK_RESULTS = {
    "Unknown": Result.DOUBTFUL,
    "AutoResponder": Result.DOUBTFUL,  # Postmark files reports of failure that it cannot read here too
    "AddressChange": Result.DOUBTFUL,
    "ChallengeVerification": Result.DOUBTFUL,
    "SpamNotification": Result.DOUBTFUL,
    "Blocked": Result.FAILED,
    "DMARCPolicy": Result.FAILED,
    "VirusNotification": Result.FAILED,
}
# Anymail does not know SES's delay, and SES rejects a message for its content, not for its address.
SES_RESULTS = {"DeliveryDelay": Result.DELAYED, "Reject": Result.FAILED}


@receiver(tracking)
def _on_event(event: AnymailTrackingEvent, esp_name: str, **_: Any) -> None:
    result = (
        POSTMARK_RESULTS.get(event.esp_event.get("Type"))
        or SES_RESULTS.get(event.esp_event.get("eventType"))
        or RESULTS.get(event.event_type)
    )
    if result and (issued := find_letter(str((event.metadata or {}).get(METADATA_KEY)))):
        detail = event.mta_response or event.description or ""
        record_event(
            issued=issued,
            result=kind_of_failure(detail) if result == Result.BOUNCED else result,
            detail=detail,
            reported_at=event.timestamp if event.timestamp and timezone.is_aware(event.timestamp) else None,
            provider=esp_name,
            now=timezone.now(),
        )


def kind_of_failure(answer: str) -> Result:
    return Result.BOUNCED if bounce_is_the_recipients(answer) else Result.FAILED


def find_letter(key: str) -> IssuedLetter | None:
    """The provider's account or the mailbox may carry other mail, also another installation's."""
    try:
        uuid = UUID(key.partition("@")[0])
    except ValueError:
        return None
    # Letters that were replaced before they set out may share the key of the one that did.
    letters = IssuedLetter.objects.filter(notice__uuid=uuid, key__wrapped__isnull=False).order_by("-pk")
    return next((each for each in letters.select_related("notice") if each.delivery_key == key), None)


@transaction.atomic
def record_event(
    *,
    issued: IssuedLetter,
    result: Result,
    detail: str,
    reported_at: datetime | None = None,
    provider: str,
    now: datetime,
) -> None:
    [status] = locked(NoticeStatus.objects.filter(pk=issued.notice_id))
    if status.notice.steps.filter(letter=issued, result=result, reported_at=reported_at).exists():
        return
    channel, by = email_channel(issued).code, f"provider:{provider.lower()}"
    steps.record(
        status, channel, result, letter=issued, detail=detail, reported_at=reported_at, by=by, now=now
    )
    if result in steps.UNDELIVERED:
        # A server may take a message and bounce it later, so a bounce outranks a delivery in either order.
        if (status.state == State.TO_EMAIL or rests_on_email(status)) and status.letter_id == issued.pk:
            cause = DeliveryNote.BOUNCED if result == Result.BOUNCED else DeliveryNote.EMAIL_FAILED
            steps.fall_back_to_paper(status, cause=cause, by=by, now=now)
        steps.review_arrival(status, now=now)
        return
    # News only where the answer to our own request was lost, or where paper was about to follow.
    if result == Result.DELIVERED and not doubted_since(issued):
        email_went(status, issued, results_of(issued), now=now)
    await_delivery(status)


def rests_on_email(status: NoticeStatus) -> bool:
    """Its email has gone, and nothing else shows that the applicant has the notice."""
    return status.state == State.LINK_SENT or (status.state, status.channel) == (State.SENT, Email.code)


@transaction.atomic
def record_bounce(*, issued: IssuedLetter, note: str, by: User, now: datetime) -> None:
    """An officer saw this letter's email come back."""
    require(by, Right.OPERATE, issued.creditor_id)
    if not note.strip():
        raise Refused("Say what the bounce said, and when it came.")
    [status] = locked(NoticeStatus.objects.filter(pk=issued.notice_id))
    if status.letter_id != issued.pk or not rests_on_email(status):
        raise Refused("This notice no longer depends on that email. Go back to see where it stands.")
    steps.record(status, email_channel(issued).code, Result.BOUNCED, detail=note.strip(), by=by, now=now)
    steps.fall_back_to_paper(status, cause=DeliveryNote.BOUNCED, by=by, now=now)
    steps.review_arrival(status, now=now)
