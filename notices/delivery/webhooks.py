"""Tells the lender's system what has become of a notice: signed, at least once."""

import base64
import hmac
import json
import secrets
from collections.abc import Callable, Collection, Iterable
from datetime import date, datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from pydantic import Field, field_serializer
from urllib3.exceptions import HTTPError

from notices.core import ledger, restore_guard
from notices.core.background import BatchTimer, Clock, nudge
from notices.core.errors import Refused
from notices.core.models import DataKey, User
from notices.core.queries import compiled
from notices.core.rights import Right, require
from notices.core.values import Value
from notices.delivery import destinations
from notices.delivery.email_queue import MAX_TRIES, backoff
from notices.delivery.models import Webhook, WebhookCall, WebhookEvent
from notices.delivery.models.webhook import EventType
from notices.lenders.models import Creditor
from notices.letters.models import NoticeStatus, State
from notices.letters.models.status import DeliveryNote
from notices.letters.shown_reasons import reasons_changed
from notices.letters.states import notice_moved

REPORTED_NOTES = (DeliveryNote.BOUNCED, DeliveryNote.RETURNED)
MAX_WEBHOOKS = 10
MAX_URL_LENGTH = 500
CALLS_PER_BATCH = 20
REST_AFTER_FAILURE = timedelta(minutes=1)
SECRET_PREFIX = "whsec_"
EVENTS_KEPT_FOR = timedelta(days=30)


class EventData(Value):
    """It has no kind or reasons, which would give the decision away. Fetch the notice by its `id`."""

    id: UUID
    reference: str
    party: str
    state: str
    cause: str
    deadline: date | None
    channel: str
    sent_date: date | None


class Event(Value):
    id: UUID
    type: EventType
    timestamp: datetime
    test: bool = Field(description="It comes from a decision that a test key sent.")
    data: EventData

    @field_serializer("timestamp")
    def _with_offset(self, moment: datetime) -> str:
        """pydantic would write Z for +00:00, which not every receiver reads."""
        return moment.isoformat()


@transaction.atomic
def add_webhook(
    *,
    creditor: Creditor,
    url: str,
    events: Collection[str] = tuple(EventType.values),
    is_test: bool = False,
    by: User,
    now: datetime,
) -> Webhook:
    require(by, Right.ADMINISTER, creditor.pk)
    if not events or not set(events) <= set(EventType.values):
        raise Refused(f"Choose one or more of these events: {', '.join(EventType.values)}.")
    if len(url) > MAX_URL_LENGTH:
        raise Refused(f"An address may have at most {MAX_URL_LENGTH} characters.")
    host = destinations.check_destination(url).url.host
    existing = list(creditor.webhooks.filter(removed_at=None).values_list("url", "is_test"))
    if (url, is_test) in existing:
        raise Refused("This address is already a webhook.")
    if len(existing) >= MAX_WEBHOOKS:
        raise Refused(f"A creditor may have at most {MAX_WEBHOOKS} webhooks.")
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    webhook = Webhook(creditor=creditor, url=url, events=sorted(events), is_test=is_test, created_at=now)
    webhook.key = DataKey.create()
    webhook.encrypt(secret).save()
    ledger.log("webhook.added", webhook, by=by, now=now, host=host)
    return webhook


@transaction.atomic
def remove_webhook(*, webhook: Webhook, by: User, now: datetime) -> None:
    require(by, Right.ADMINISTER, webhook.creditor_id)
    if Webhook.objects.filter(pk=webhook.pk, removed_at=None).update(removed_at=now):
        webhook.calls.all().delete()
        ledger.log("webhook.removed", webhook, by=by, now=now)


@transaction.atomic
def retry_webhook(*, webhook: Webhook, by: User, now: datetime) -> int:
    """Make every call that has not been taken due now, also those that were given up."""
    require(by, Right.ADMINISTER, webhook.creditor_id)
    ledger.log("webhook.retried", webhook, by=by, now=now)
    nudge()
    return webhook.calls.filter(lease=None).update(due_at=now, tries=0)


@transaction.atomic
def replay_event(*, event: WebhookEvent, by: ledger.Actor, now: datetime) -> None:
    """Call the webhooks that take this event again, under its own id. A call that still waits is due now."""
    require(by, Right.OPERATE, event.creditor_id)
    webhooks = [hook for hook in _webhooks(event.creditor_id, event.is_test) if event.type in hook.events]
    if not webhooks:
        raise Refused("No webhook takes this type of event.")
    WebhookCall.objects.filter(webhook__in=webhooks, uuid=event.uuid, lease=None).delete()
    _queue_calls(event, webhooks, now)


def forget_old_events(*, now: datetime) -> None:
    WebhookEvent.objects.filter(created_at__lt=now - EVENTS_KEPT_FOR).delete()


@receiver(notice_moved)
def _announce_move(status: NoticeStatus, left: str, now: datetime, **_: Any) -> None:
    if status.cause in REPORTED_NOTES:
        _announce_notice(EventType(f"notice.{status.cause}"), status, now)
    elif left == State.SENT and status.state != State.SENT:
        _announce_notice(EventType.REOPENED, status, now)
    elif status.state in (State.HELD, State.SENT):
        _announce_notice(EventType(f"notice.{status.state}"), status, now)


def announce_ready(statuses: Collection[NoticeStatus], *, now: datetime) -> None:
    """For a whole batch, so that creditors without a webhook cost one query."""
    creditors = {status.creditor_id for status in statuses}
    listening = set(
        Webhook.objects.filter(creditor__in=creditors, removed_at=None).values_list("creditor", flat=True)
    )
    for status in statuses:
        if status.creditor_id in listening:
            _announce_notice(EventType.READY, status, now)


@receiver(reasons_changed)
def _announce_change(status: NoticeStatus, now: datetime, **_: Any) -> None:
    _announce_notice(EventType.REASONS_CHANGED, status, now)


def _announce_notice(kind: EventType, status: NoticeStatus, now: datetime) -> None:
    def data() -> EventData:
        notice = status.notice
        own = {name: getattr(status, name) for name in ("state", "cause", "deadline", "channel", "sent_date")}
        return EventData(
            id=notice.uuid, reference=notice.application.reference, party=notice.applicant.party, **own
        )

    if not status.is_shadow:
        announce(kind, data, creditor_id=status.creditor_id, now=now)


def announce(
    kind: EventType, data: Callable[[], EventData], *, creditor_id: int, is_test: bool = False, now: datetime
) -> None:
    """A creditor that has no webhook keeps no events."""
    if webhooks := _webhooks(creditor_id, is_test):
        told = Event(id=uuid4(), type=kind, timestamp=now, test=is_test, data=data())
        event = WebhookEvent.objects.create(
            creditor_id=creditor_id,
            uuid=told.id,
            type=kind,
            is_test=is_test,
            body=json.dumps(told.as_json()),
            created_at=now,
        )
        _queue_calls(event, [hook for hook in webhooks if kind in hook.events], now)


def _webhooks(creditor_id: int, is_test: bool) -> list[Webhook]:
    return [webhook for webhook in _every_webhook(creditor_id) if webhook.is_test == is_test]


@compiled
def _every_webhook(creditor_id: int) -> QuerySet[Webhook]:
    return Webhook.objects.filter(creditor=creditor_id, removed_at=None)


def _queue_calls(event: WebhookEvent, webhooks: Iterable[Webhook], now: datetime) -> None:
    calls = [WebhookCall(webhook=hook, uuid=event.uuid, body=event.body, due_at=now) for hook in webhooks]
    if WebhookCall.objects.bulk_create(calls):
        nudge()


def signature(secret: str, call_id: str, timestamp: int, body: str) -> str:
    """As the Standard Webhooks specification has it, so that its libraries can check a call."""
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    return (
        "v1,"
        + base64.b64encode(hmac.digest(key, f"{call_id}.{timestamp}.{body}".encode(), "sha256")).decode()
    )


def call_due(clock: Clock) -> int:
    if restore_guard.is_paused():
        return 0
    calls = WebhookCall.objects.filter(webhook__removed_at=None)
    timer, handled = BatchTimer(clock), 0
    while handled < CALLS_PER_BATCH and not timer.is_up():
        # One at a time, so that no call waits behind a slow one while another thread is free.
        lease, keys = WebhookCall.claim(calls.order_by("due_at", "pk"), now=clock(), limit=1)
        if not keys:
            break
        handled += 1
        if WebhookCall.begin(*keys, lease=lease, now=clock()):
            for call in calls.filter(pk__in=keys).select_related("webhook__key"):
                _call(call, lease, clock)
    return handled


def _call(call: WebhookCall, lease: UUID, clock: Clock) -> None:
    webhook, timestamp = call.webhook, int(clock().timestamp())
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Reasonbook",
        "Webhook-Id": str(call.uuid),
        "Webhook-Timestamp": str(timestamp),
        "Webhook-Signature": signature(webhook.secret, str(call.uuid), timestamp, call.body),
    }
    try:
        code = destinations.post(webhook.url, call.body.encode(), headers)
        problem = "" if 200 <= code < 300 else f"It answered with the status {code}."
    except (Refused, HTTPError, OSError) as error:
        problem = (
            str(error) if isinstance(error, Refused) else f"It cannot be reached ({type(error).__name__})."
        )
        # Its other calls rest too, or each would keep a thread from other webhooks for a whole time-out.
        webhook.calls.filter(due_at__lte=clock()).update(lease=None, due_at=clock() + REST_AFTER_FAILURE)
    now = clock()
    Webhook.objects.filter(pk=webhook.pk).update(last_called_at=now, last_problem=problem)
    if problem:
        due_at = now + backoff(call.tries) if call.tries < MAX_TRIES else None
        webhook.calls.filter(pk=call.pk, lease=lease).update(lease=None, due_at=due_at)
    else:
        call.delete()
