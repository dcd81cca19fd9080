"""Sends due emails at least once: claim, record the start, commit, send, record the end."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.core.mail import EmailMessage
from django.db import transaction
from django.db.models import Q, QuerySet

from notices.core import restore_guard
from notices.core.background import BatchTimer, Clock, Lane, kept_up_at
from notices.core.inserts import deferred_writes, update
from notices.core.models.work import LEASE
from notices.core.queries import Statement, compiled, together
from notices.decisions.models import ApplicationWork
from notices.decisions.models.application import locked_work
from notices.delivery import steps
from notices.delivery.channels import links
from notices.delivery.channels.email import DOUBTS, Email, await_delivery, email_channel, steps_of
from notices.delivery.connection_limit import ConnectionLimit
from notices.delivery.mailer import ANSWER_TIMEOUT, Mailer, can_send
from notices.delivery.messages import notice_email, renewal_email
from notices.delivery.models import DeliveryStep, PageLink, Result
from notices.lenders.models import Creditor
from notices.letters.models import IssuedLetter, NoticeStatus, State
from notices.letters.models.status import DeliveryNote, pauses_in_force
from notices.letters.notice_actions import locked
from notices.letters.states import move

logger = logging.getLogger(__name__)

EMAILS_PER_BATCH = 50
MAX_CLAIM_TIME = timedelta(seconds=0.5)
MAX_TRIES = 16  # a little over two days
MAX_WAIT = timedelta(hours=8)
MAX_SENDING_TIME = timedelta(seconds=ANSWER_TIMEOUT) + LEASE  # a try with no end by then has lost its worker
WAIT_FOR_EARLIER_EMAIL = timedelta(seconds=10)
QUICK_ANSWER_SECONDS = 0.025  # with such a server, more connections would only compete for the processor
URGENT = ApplicationWork.Priority.NOW
TRY_ENDS = (Result.ACCEPTED, Result.DEFERRED, Result.REFUSED, Result.UNKNOWN)

connection_limit = ConnectionLimit()


def backoff(tries: int) -> timedelta:
    return min(timedelta(minutes=2 ** (tries - 1)), MAX_WAIT)


def claim(
    *, now: datetime, limit: int = EMAILS_PER_BATCH, only_urgent: bool = False
) -> tuple[UUID, list[int]]:
    due = NoticeStatus.objects.filter(state=State.TO_EMAIL).free_to_go().order_by("priority", "due_at")
    return NoticeStatus.claim(due.filter(priority=URGENT) if only_urgent else due, now=now, limit=limit)


@compiled
def _first_in_queue() -> QuerySet[NoticeStatus]:
    """A cheaper look than `claim`, since an idle worker looks five times a second."""
    queue = NoticeStatus.objects.filter(state=State.TO_EMAIL, due_at__isnull=False)
    return queue.order_by("priority", "due_at").only("priority")[:1]


def send_due(clock: Clock, *, only_urgent: bool = False) -> int:
    if not (can_send() and (queue := _first_in_queue())):
        return 0
    if only_urgent and queue[0].priority != URGENT:
        return 0
    with connection_limit.slot(clock()) as is_free:
        return _Batch(clock, only_urgent=only_urgent).send() if is_free else 0


class _Batch:
    """One connection's emails.

    It claims only as many at a time as it can send in a moment. The rest stay free for other connections,
    and an urgent email is the next to go on whichever is free first.
    """

    lease: UUID
    claimed_at: datetime
    current: int

    def __init__(self, clock: Clock, *, only_urgent: bool) -> None:
        self.clock, self.timer, self.only_urgent = clock, BatchTimer(clock), only_urgent
        self.mailer = Mailer(renew_lease=self._keep_only_current)
        self.is_crowded_out = False
        self.unstarted: list[int] = []

    def send(self) -> int:
        handled, size = 0, 1
        with self.mailer:
            while handled < EMAILS_PER_BATCH and not self._is_over():
                self.claimed_at = self.clock()
                limit = min(size, EMAILS_PER_BATCH - handled)
                self.lease, keys = claim(now=self.claimed_at, limit=limit, only_urgent=self.only_urgent)
                if not keys:
                    break
                tried = self._send_claimed(keys)
                handled += len(keys)
                taken = max(self.clock() - self.claimed_at, MAX_CLAIM_TIME / EMAILS_PER_BATCH)
                size = max(int(tried * MAX_CLAIM_TIME / taken), 1)
        return handled

    def _is_over(self) -> bool:
        return self.is_crowded_out or self.timer.is_up()

    def _send_claimed(self, keys: list[int]) -> int:
        """Return how many there was time for."""
        self.unstarted, tried = list(keys), 0
        for issued, make in [(issued, _maker(issued)) for issued in _letters(keys)]:
            self.current, tried = issued.notice_id, tried + 1
            self.unstarted.remove(self.current)
            if _start(issued, self.lease, self.clock()):
                result, detail = _send(self.mailer, make)
                self.is_crowded_out = self.mailer.is_too_busy and connection_limit.lower(self.clock())
                _finish(
                    issued, self.lease, result, detail, is_crowded_out=self.is_crowded_out, now=self.clock()
                )
            if self._is_over() or self.clock() > self.claimed_at + MAX_CLAIM_TIME or not self.unstarted:
                break
        self._release_unstarted()
        return tried

    def _keep_only_current(self) -> None:
        self._release_unstarted()
        NoticeStatus.objects.filter(pk=self.current, lease=self.lease).update(due_at=self.clock() + LEASE)

    def _release_unstarted(self) -> None:
        NoticeStatus.release(self.unstarted, lease=self.lease, now=self.claimed_at)
        self.unstarted = []


def _letters(keys: list[int]) -> list[IssuedLetter]:
    """The notices' letters, in the same order. A letter never changes, so it can be read ahead."""
    current = IssuedLetter.objects.filter(pk__in=NoticeStatus.objects.filter(pk__in=keys).values("letter"))
    joined = current.select_related("key", "contact", "notice", "application")
    letters = list(joined.prefetch_related("profile", "policy", "application__creditor"))
    for issued in letters:
        issued.notice.application = issued.application
        issued.application.key = issued.contact.key = issued.key
    return sorted(letters, key=lambda issued: keys.index(issued.notice_id))


def _maker(issued: IssuedLetter) -> Callable[[], EmailMessage]:
    """What makes the letter's email. It is called now, since emails made in a row take half as long."""
    make = cache(partial(notice_email, issued))
    if email_channel(issued).carries_notice:  # a link is made only when its email starts
        with suppress(Exception):  # it fails again in its turn, where that is recorded
            make()
    return make


def _send(mailer: Mailer, make: Callable[[], EmailMessage]) -> tuple[Result, str]:
    try:
        message, began = make(), time.monotonic()
        answer = mailer.send(message)
    except Exception as error:
        logger.exception("An email could not be made")
        return Result.DEFERRED, f"The email could not be made: {type(error).__name__}."
    if time.monotonic() < began + QUICK_ANSWER_SECONDS:
        kept_up_at[Lane.EMAIL] = time.monotonic()
    return answer


@deferred_writes()
def _start(issued: IssuedLetter, lease: UUID, now: datetime) -> bool:
    status, work, (is_restored, pauses) = _locked_status(
        issued, restore_guard.pause_check(), pauses_in_force.statement()
    )
    if (status.lease, status.state) != (lease, State.TO_EMAIL):
        return False
    may_be_stopped = work.due_at or is_restored or pauses  # seldom, so `free_to_go` is seldom asked
    if status.letter_id != issued.pk or (
        may_be_stopped and not NoticeStatus.objects.filter(pk=status.pk).free_to_go().exists()
    ):
        NoticeStatus.release([status.pk], lease=lease, now=now)
        return False
    if _would_overtake(status, issued, now):
        NoticeStatus.release([status.pk], lease=lease, now=now + WAIT_FOR_EARLIER_EMAIL)
        return False
    channel = email_channel(issued)
    is_spent = status.tries >= MAX_TRIES  # its workers died, or the last of them would have given up
    if cause := DeliveryNote.EMAIL_FAILED if is_spent else channel.obstacle(status, issued, now=now):
        steps.fall_back_to_paper(status, cause=cause, now=now)
        return False
    status.due_at, status.tries = now + LEASE, status.tries + 1
    status.may_have_arrived |= channel.carries_notice
    update(status)
    channel.before_sending(issued, now=now)
    steps.record(status, channel.code, Result.STARTED, now=now)
    return True


def _would_overtake(status: NoticeStatus, issued: IssuedLetter, now: datetime) -> bool:
    """Whether another connection is still handing over a letter that this one corrects or replaces.

    That one must not arrive last. If the server refuses it, there may also be nothing left to correct.
    """
    if not (issued.notice.corrects_id or status.may_have_arrived):
        return False
    to_this_person = DeliveryStep.objects.filter(
        application=issued.application_id,
        notice__applicant=issued.notice.applicant_id,
        result__in=(Result.STARTED, *TRY_ENDS),
        at__gt=now - MAX_SENDING_TIME,
    )
    latest = dict(to_this_person.exclude(letter=issued).order_by("pk").values_list("letter", "result"))
    return Result.STARTED in latest.values()


def _locked_status(
    issued: IssuedLetter, *others: Statement
) -> tuple[NoticeStatus, ApplicationWork, list[Any]]:
    """`locked` for one notice that is already read: its status, its work row, and the others' results."""
    lock, read = locked_work.statement({issued.application_id}), _status.statement(issued.notice_id)
    [work], [status], *results = together(lock, read, *others)
    status.notice, status.application = issued.notice, issued.application
    return status, work, results


@compiled
def _status(notice_id: int) -> QuerySet[NoticeStatus]:
    return NoticeStatus.objects.filter(pk=notice_id)


@deferred_writes()
def _finish(
    issued: IssuedLetter, lease: UUID, result: Result, detail: str, *, is_crowded_out: bool, now: datetime
) -> None:
    status, _, [earlier] = _locked_status(issued, steps_of.statement(issued.notice_id, issued.pk))
    steps.record(status, email_channel(issued).code, result, letter=issued, detail=detail, now=now)
    if result == Result.ACCEPTED:
        email_went(status, issued, {step.result for step in earlier}, now=now)
        return
    steps.review_arrival(status, now=now)
    if status.lease != lease:
        return
    if status.letter_id != issued.pk:  # what failed was an earlier letter, perhaps to an earlier address
        status.lease, status.due_at = None, now
        status.save(update_fields=["lease", "due_at"])
    elif is_crowded_out:  # our other connections were the cause, so it is no failed try
        NoticeStatus.release([status.pk], lease=lease, now=now, tries=status.tries - 1)
    elif result == Result.REFUSED:
        steps.fall_back_to_paper(status, cause=DeliveryNote.BOUNCED, now=now)
    elif status.tries >= MAX_TRIES or steps.cannot_wait(status, now):
        steps.fall_back_to_paper(status, cause=DeliveryNote.EMAIL_FAILED, now=now)
    else:
        status.lease, status.due_at = None, now + backoff(status.tries)
        move(status, State.TO_EMAIL, cause=DeliveryNote.RETRYING, now=now)


def email_went(status: NoticeStatus, issued: IssuedLetter, results: set[str], *, now: datetime) -> None:
    """A server took the letter's email, whatever has happened to the notice or to a lease meanwhile.

    `results` are those of the letter's steps. A provider's bounce can overtake its answer to our request.
    """
    if status.state != State.SENT and results.isdisjoint(steps.UNDELIVERED):
        email_channel(issued).after_sending(status, issued, now=now)
        if results.intersection(DOUBTS):
            await_delivery(status)


@transaction.atomic
def print_what_cannot_wait(*, now: datetime) -> int:
    """On its last day for mailing, move to paper each unopened link and each email that is not going."""
    failing = Q(state=State.TO_EMAIL, cause=DeliveryNote.RETRYING) if can_send() else Q(state=State.TO_EMAIL)
    being_sent = Q(lease__isnull=False, due_at__gt=now)  # its worker decides, knowing how the try ended
    # A day's margin, because each creditor's own date is compared below.
    near = NoticeStatus.objects.filter(
        failing | Q(state=State.LINK_SENT),
        creditor__in=Creditor.objects.all(),  # the index of states starts with the creditor
        mail_by__lte=now.date() + timedelta(days=1),
    )
    late = [status for status in locked(near.exclude(being_sent)) if steps.cannot_wait(status, now)]
    for status in late:
        cause = DeliveryNote.LINK_UNOPENED if status.state == State.LINK_SENT else DeliveryNote.EMAIL_FAILED
        steps.fall_back_to_paper(status, cause=cause, now=now)
    return len(late)


@transaction.atomic
def print_undelivered(*, now: datetime) -> int:
    """Move to paper each emailed notice whose delivery was doubted, and not confirmed in time."""
    doubted = NoticeStatus.objects.filter(due_at__lte=now, state=State.SENT, channel=Email.code)
    statuses = locked(doubted.filter(application__key__wrapped__isnull=False))
    for status in statuses:
        steps.fall_back_to_paper(status, cause=DeliveryNote.EMAIL_FAILED, now=now)
    return len(statuses)


def send_renewed_links(clock: Clock) -> int:
    if not can_send() or restore_guard.is_paused():
        return 0
    with connection_limit.slot(clock()) as is_free:
        if not (is_free and (begun := PageLink.begin_next(PageLink.objects.all(), now=clock()))):
            return 0
        link, lease = begun
        mine = PageLink.objects.filter(pk=link.pk, lease=lease)
        result = Result.REFUSED
        if link.key.wrapped and links.contact_on_record(link.letter.notice) == link.contact:
            with Mailer(renew_lease=lambda: mine.update(due_at=clock() + LEASE)) as mailer:
                result, _ = _send(mailer, partial(renewal_email, link))
    is_over = result in (Result.ACCEPTED, Result.REFUSED) or link.tries >= MAX_TRIES
    mine.update(lease=None, due_at=None if is_over else clock() + backoff(link.tries))
    return 1
