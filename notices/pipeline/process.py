"""Brings each changed application's notices up to date.

A batch is rendered between two short transactions. If an application changes meanwhile its lease is gone,
the second transaction leaves it out, and it is simply due again.
"""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import Enum, auto
from uuid import UUID

from django.db import DatabaseError, transaction

from notices.core.background import BatchTimer, Clock
from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.core.inserts import deferred_writes
from notices.decisions import clocks
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Application, ApplicationWork, Upload
from notices.decisions.reasons import ReasonFinder
from notices.decisions.rulebook_cache import cached_rulebook
from notices.delivery.routing import send_on
from notices.delivery.webhooks import announce_ready
from notices.letters import layout, required
from notices.letters.issuance import DraftLetter, issue
from notices.letters.models import Notice, State
from notices.letters.models.status import EDITABLE, IN_DELIVERY, OWED, READY, DeliveryNote
from notices.letters.preparation import Prepared, draw, prepare, still_stands
from notices.letters.required import Case
from notices.letters.shown_reasons import compare_with_shown
from notices.letters.states import mark_outdated, move

logger = logging.getLogger(__name__)

APPLICATIONS_PER_BATCH = 100
SMALLEST_SHARE = 12
WORDED_AT_ONCE = 10
MAX_TRIES = 5
LOOK_FOR_URGENT_EVERY = timedelta(seconds=0.2)


class NoticeOutcome(Enum):
    """What was found for a notice that needs no new letter or hold in this batch."""

    SCHEDULED = auto()  # it waits until a counteroffer lapses
    STILL_RIGHT = auto()  # its letter is in delivery, and may go on
    CHANGED = auto()  # its letter is in delivery, and is no longer right


Outcomes = dict[int, NoticeOutcome | Prepared]  # by notice


class _Timer(BatchTimer):
    """It also ends a batch when more urgent work has fallen due."""

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self.priority: int = ApplicationWork.Priority.NOW  # of the current batch
        self.looked_at, self.is_overtaken = self.began, False

    def is_up(self) -> bool:
        if self.priority and not self.is_overtaken and self.clock() > self.looked_at + LOOK_FOR_URGENT_EVERY:
            self.looked_at = self.clock()
            due = ApplicationWork.objects.filter(due_at__isnull=False, due_at__lte=self.looked_at)
            self.is_overtaken = due.filter(priority__lt=self.priority).exists()
        return self.is_overtaken or super().is_up()


def claim(*, now: datetime) -> tuple[UUID, list[int]]:
    due = ApplicationWork.objects.order_by("priority", "due_at")
    # A file's letters wait for its last row, which may overturn or amend the decision in its first.
    if creditors := Upload.creditors_storing(now):
        due = due.exclude(creditor__in=creditors, priority=ApplicationWork.Priority.BULK)
    # The last of a backlog goes in halves, so that no process is left with it while the others are idle.
    waiting = due.filter(due_at__isnull=False, due_at__lte=now)[: 2 * APPLICATIONS_PER_BATCH].count()
    return ApplicationWork.claim(due, now=now, limit=max(waiting // 2, SMALLEST_SHARE))


def process_due(clock: Clock) -> int:
    lease, keys = claim(now=clock())
    if not keys:
        return 0
    layout.engine()  # a missing library is the operator's to hear of, and no cause to hold a notice
    histories = {
        h.application.pk: h for h in ApplicationHistory.read(Application.objects.filter(pk__in=keys))
    }
    now = clock()  # after the claim, so that whatever was approved before it is in effect
    creditors = {history.application.creditor for history in histories.values()}
    rulebooks = {creditor.pk: cached_rulebook(creditor, now) for creditor in creditors}
    work = ApplicationWork.objects.in_bulk(keys)
    cases = [Case(histories[key], rulebooks[work[key].creditor_id], work[key].priority) for key in keys]
    batches, timer = _batches(cases, work), _Timer(clock)
    for batch in batches:
        timer.priority = batch[0].priority
        _process_or_split(batch, lease, timer)
        if timer.is_up():
            ApplicationWork.release([case.key for rest in batches for case in rest], lease=lease, now=now)
    return len(keys)


def _batches(cases: list[Case], work: dict[int, ApplicationWork]) -> Iterator[list[Case]]:
    """A batch's letters are stored together, so an urgent one shares its batch with nothing less urgent."""
    untried = [case for case in cases if not work[case.key].tries]
    for priority in sorted({case.priority for case in untried}):
        yield [case for case in untried if case.priority == priority]
    # One that was tried before goes alone, so that whatever kills a worker uses up nobody else's tries.
    yield from ([case] for case in cases if work[case.key].tries)


def _process_or_split(cases: list[Case], lease: UUID, timer: _Timer) -> None:
    try:
        _process(cases, lease, timer)
    except DatabaseError:
        raise
    except Exception:
        if len(cases) == 1:
            logger.exception("Application %s could not be processed, and will be tried again", cases[0].key)
            return
        for case in cases:
            _process_or_split([case], lease, timer)


def _process(cases: list[Case], lease: UUID, timer: _Timer) -> None:
    clock, rules_as_of = timer.clock, cases[0].rulebook.now
    with transaction.atomic():
        tries = ApplicationWork.still_held([case.key for case in cases], lease=lease)  # before this one
        ApplicationWork.begin(*tries, lease=lease, now=clock())
        # One that is purged owes nothing.
        cases = [case for case in cases if case.key in tries and case.history.application.key.wrapped]
        required.reconcile(cases=cases, now=clock())

    unsent = [(case, notice) for case in cases for notice in case.notices if notice.status.state in OWED]
    finder = ReasonFinder([n.decision for case, n in unsent if tries[case.key] < MAX_TRIES], rules_as_of)
    outcomes: Outcomes = {}
    left_over = {case.key for case in cases}
    for case, found in _prepared(cases, finder, tries):
        outcomes |= found
        left_over.remove(case.key)
        if outcomes and left_over and timer.is_up():
            break
    with deferred_writes():
        mine = ApplicationWork.still_held(tries, lease=lease).keys() - left_over
        ApplicationWork.release(left_over, lease=lease, now=rules_as_of, tries=0)
        ApplicationWork.objects.filter(pk__in=mine).update(due_at=None, lease=None, tries=0, decide_by=None)
        _store([case for case in cases if case.key in mine], outcomes, clock())


def _prepared(
    cases: list[Case], finder: ReasonFinder, tries: dict[int, int]
) -> Iterator[tuple[Case, Outcomes]]:
    """Several are worded and then drawn, since each step pushes the other out of the processor's cache."""
    for first in range(0, len(cases), WORDED_AT_ONCE):
        worded = [(case, _outcomes(case, finder, tries)) for case in cases[first : first + WORDED_AT_ONCE]]
        for case, outcomes in worded:
            for notice in case.notices:
                if isinstance(prepared := outcomes.get(notice.pk), Prepared):
                    draw(prepared, notice=notice, history=case.history, rulebook=case.rulebook)
            yield case, outcomes


def _outcomes(case: Case, finder: ReasonFinder, tries: dict[int, int]) -> Outcomes:
    owed = (notice for notice in case.notices if notice.status.state in OWED)
    return {n.pk: _outcome(n, case, finder, kills_workers=tries[case.key] >= MAX_TRIES) for n in owed}


def _outcome(
    notice: Notice, case: Case, finder: ReasonFinder, *, kills_workers: bool
) -> NoticeOutcome | Prepared:
    history, rulebook = case.history, case.rulebook
    if notice.status.state in IN_DELIVERY:
        is_changed = notice.status.cause != DeliveryNote.OUTDATED and (
            kills_workers
            or not still_stands(notice=notice, history=history, rulebook=rulebook, finder=finder)
        )
        return NoticeOutcome.CHANGED if is_changed else NoticeOutcome.STILL_RIGHT
    if required.offer_is_open(notice, case.notices, rulebook.creditor.date_at(rulebook.now)):
        return NoticeOutcome.SCHEDULED
    if kills_workers:
        return Prepared(hold=Hold(HoldCause.CRASH, "Workers stopped each time they prepared this."))
    return prepare(notice=notice, history=history, rulebook=rulebook, finder=finder)


def _store(cases: list[Case], outcomes: Outcomes, now: datetime) -> None:
    required.read_notices(cases)  # again, because an email may have gone meanwhile
    drafts = []
    for case in cases:
        if decide_by := clocks.decision_deadline(case.history):
            ApplicationWork.objects.filter(pk=case.key).update(decide_by=decide_by)
        for notice in (notice for notice in case.notices if notice.pk in outcomes):
            state = notice.status.state
            match outcomes[notice.pk]:
                case Prepared() as prepared if state in EDITABLE:
                    drafts.append(DraftLetter(case, notice, prepared))
                case NoticeOutcome.SCHEDULED if state in EDITABLE:
                    move(notice.status, State.SCHEDULED, now=now)
                case Prepared() | NoticeOutcome.SCHEDULED if state in IN_DELIVERY:  # it left meanwhile
                    ApplicationWork.reopen([notice.application_id], now=now)
                case NoticeOutcome.CHANGED if state in IN_DELIVERY:
                    _recall(notice, now)
    issue(drafts=drafts, now=now)
    unready = [draft.notice.status for draft in drafts if draft.notice.status.state not in READY]
    for draft in drafts:
        send_on(draft, now=now)
    announce_ready([status for status in unready if status.state in READY], now=now)
    compare_with_shown([draft.notice for draft in drafts if not draft.prepared.hold], now=now)


def _recall(notice: Notice, now: datetime) -> None:
    if notice.status.can_be_recalled:
        move(notice.status, State.WAITING, now=now)
        ApplicationWork.reopen([notice.application_id], now=now)
    else:
        mark_outdated(notice.status, now=now)
