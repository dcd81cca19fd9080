"""The whole notice by email, and what it shares with an emailed link. `email_queue.py` sends both."""

from abc import abstractmethod
from collections import Counter
from datetime import datetime, time, timedelta
from typing import ClassVar
from zoneinfo import ZoneInfo

from django.db.models import QuerySet

from notices.core.models import User
from notices.core.queries import compiled
from notices.decisions.schema import ContactDetails
from notices.delivery import steps
from notices.delivery.channels.base import CHANNELS, Channel, register
from notices.delivery.models import DeliveryStep, Result
from notices.letters.models import IssuedLetter, NoticeStatus, State
from notices.letters.models.status import DeliveryNote

DOUBTS = (Result.DELAYED, Result.DOUBTFUL)
WAIT_FOR_DELIVERY = timedelta(days=3)


class EmailChannel(Channel):
    ready_state = State.TO_EMAIL
    carries_notice: ClassVar[bool]  # whoever gets the email has the notice

    def accepts(self, status: NoticeStatus, contact: ContactDetails) -> bool:
        # 15 U.S.C. 7001(c): no electronic notice without consent.
        return bool(contact.email and contact.email_consent) and super().accepts(status, contact)

    def obstacle(self, status: NoticeStatus, issued: IssuedLetter, *, now: datetime) -> DeliveryNote | None:
        """Why a letter that is about to be emailed must go on paper after all."""
        return None

    def before_sending(self, issued: IssuedLetter, *, now: datetime) -> None:
        """Store whatever the email will refer to."""

    @abstractmethod
    def after_sending(self, status: NoticeStatus, issued: IssuedLetter, *, now: datetime) -> None:
        """A server took the letter's email, and nothing says that it bounced."""


@register
class Email(EmailChannel):
    code = "email"
    label = "Email"
    policy_label = "Email the full notice"
    position = 20
    carries_notice = True

    def after_sending(self, status: NoticeStatus, issued: IssuedLetter, *, now: datetime) -> None:
        status.letter, status.reason_set_id = issued, issued.reason_set_id
        steps.mark_sent(status, self.code, on=status.notice.application.creditor.date_at(now), now=now)

    def may_have_arrived(self, seen: Counter[str]) -> bool:
        failed = seen[Result.DEFERRED] + seen[Result.REFUSED]  # a try with no recorded end lost its worker
        return not any(seen[result] for result in steps.UNDELIVERED) and seen[Result.STARTED] > failed

    def resume(self, status: NoticeStatus, *, by: User, now: datetime) -> bool:
        accepted = steps.last(status, self.code, Result.ACCEPTED, Result.DELIVERED)
        if (
            not (accepted and accepted.letter)
            or results_of(accepted.letter).intersection(steps.UNDELIVERED)
            or doubted_since(accepted.letter)
        ):
            return False
        status.letter = accepted.letter
        sent_date = status.notice.application.creditor.date_at(accepted.at)
        steps.mark_sent(status, self.code, on=sent_date, by=by, now=now)
        return True


def email_channel(issued: IssuedLetter) -> EmailChannel:
    """How the letter is emailed. An export also shows a paper letter as the email that it would be."""
    chosen = CHANNELS[issued.policy.delivery]
    return chosen if isinstance(chosen, EmailChannel) else Email()


def results_of(issued: IssuedLetter) -> set[str]:
    return {step.result for step in steps_of(issued.notice_id, issued.pk)}


@compiled
def steps_of(notice_id: int, letter_id: int) -> QuerySet[DeliveryStep]:
    return DeliveryStep.objects.filter(notice=notice_id, letter=letter_id).only("result", "at", "reported_at")


def doubted_since(issued: IssuedLetter) -> datetime | None:
    """When we first heard that the email may not have arrived, unless it was delivered after that."""
    reports = (s for s in steps_of(issued.notice_id, issued.pk) if s.result in (*DOUBTS, Result.DELIVERED))
    since = None
    for step in sorted(reports, key=lambda step: (step.reported_at or step.at, step.pk)):
        since = min(since or step.at, step.at) if step.result in DOUBTS else None
    return since


def await_delivery(status: NoticeStatus) -> None:
    """While its delivery is in doubt, an emailed notice is due when paper must follow."""
    if (status.state, status.channel) != (State.SENT, Email.code) or not status.letter:
        return
    since = doubted_since(status.letter)
    status.due_at = since and since + WAIT_FOR_DELIVERY
    if status.due_at and status.mail_by:
        zone = ZoneInfo(status.notice.application.creditor.time_zone)
        status.due_at = min(status.due_at, datetime.combine(status.mail_by, time.min, zone))
    status.save(update_fields=["due_at"])
