"""What an email provider says became of a message. Events may come in any order, and more than once."""

from datetime import datetime
from typing import Any

from anymail.signals import AnymailTrackingEvent, EventType, tracking
from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from notices.delivery import steps
from notices.delivery.emailing import email_went
from notices.delivery.messages import METADATA_KEY, email_channel, message_key
from notices.delivery.models import Channel, Result
from notices.letters.handling import locked
from notices.letters.models import IssuedLetter, NoticeStatus, State

RESULTS = {
    EventType.DEFERRED: Result.DELAYED,
    EventType.DELIVERED: Result.DELIVERED,
    EventType.BOUNCED: Result.BOUNCED,
    EventType.REJECTED: Result.BOUNCED,
    EventType.FAILED: Result.BOUNCED,
}


@receiver(tracking)
def _on_event(event: AnymailTrackingEvent, esp_name: str, **_: Any) -> None:
    if event.event_type in RESULTS and (issued := _letter(str((event.metadata or {}).get(METADATA_KEY)))):
        record_event(
            issued=issued,
            result=RESULTS[event.event_type],
            detail=event.mta_response or event.description or "",
            provider=esp_name,
            now=timezone.now(),
        )


def _letter(key: str) -> IssuedLetter | None:
    """The provider's account may carry other mail, also another installation's."""
    number = key.partition("@")[2]
    if not number.isdecimal() or len(number) > 18:
        return None
    issued = IssuedLetter.objects.filter(pk=int(number), key__wrapped__isnull=False).first()
    return issued if issued and message_key(issued) == key else None


@transaction.atomic
def record_event(*, issued: IssuedLetter, result: Result, detail: str, provider: str, now: datetime) -> None:
    [status] = locked(NoticeStatus.objects.filter(pk=issued.notice_id))
    if status.notice.steps.filter(letter=issued, result=result).exists():
        return
    by = f"provider:{provider.lower()}"
    steps.record(status, email_channel(issued), result, letter=issued, detail=detail, by=by, now=now)
    if result == Result.DELIVERED:  # news only where the answer to our own request was lost
        email_went(status, issued, now=now)
    elif result == Result.BOUNCED:
        # A server may take a message and bounce it later, so a bounce outranks a delivery in either order.
        rests_on_email = status.state in (State.TO_EMAIL, State.LINK_SENT) or status.channel == Channel.EMAIL
        if rests_on_email and status.letter_id == issued.pk:
            steps.fall_back_to_paper(status, cause="bounced", by=by, now=now)
        steps.review_arrival(status, now=now)
