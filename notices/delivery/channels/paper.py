"""Print runs: started, downloaded, handed over and mailed, each recorded apart. Only mailing stops a clock.

Until a run is first downloaded, a letter that changes leaves it by itself. After that a paper copy may
exist, so the letter counts as one that may have arrived until an officer says that it was taken out.
"""

import calendar
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver

from notices.core import access, ledger
from notices.core.errors import Refused
from notices.core.models import User
from notices.core.models.ledger import RUN_DOWNLOADED
from notices.core.rights import Right, require
from notices.decisions.models import ApplicationWork
from notices.delivery import mistakes, steps
from notices.delivery.channels.base import CHANNELS, Channel, register
from notices.delivery.models import PrintItem, PrintRun, Result
from notices.lenders.models import Creditor
from notices.letters.models import NoticeStatus, State
from notices.letters.models.status import DeliveryNote, NoticeStatusQuerySet
from notices.letters.notice_actions import locked
from notices.letters.states import move, notice_moved

MAX_LETTERS = 500

Stage = PrintRun.Stage


@register
class Paper(Channel):
    code = "paper"
    label = "Paper"
    policy_label = "Paper only"
    position = 30
    ready_state = State.TO_PRINT
    is_recorded_by_hand = True

    def ready(self) -> NoticeStatusQuerySet:
        """Whatever their policy chose, since every channel falls back on paper."""
        return NoticeStatus.objects.filter(state=self.ready_state).free_to_go()

    def may_have_arrived(self, seen: Counter[str]) -> bool:
        return seen[Result.PRINTED] > seen[Result.PULLED]

    def resume(self, status: NoticeStatus, *, by: User, now: datetime) -> bool:
        if not (item := _item_of(status)):
            return False
        status.letter_id = item.letter_id
        if item.run.mailed_date:
            steps.mark_sent(status, self.code, on=item.run.mailed_date, by=by, now=now)
        else:
            move(status, State.PRINTING, cause=DeliveryNote.PRINTED, by=by, now=now)
        return True

    def first_day(self, status: NoticeStatus) -> date | None:
        item = _item_of(status)
        return status.notice.application.creditor.date_at(item.run.started_at) if item else None

    def withdraw(self, status: NoticeStatus, *, by: User, now: datetime) -> None:
        if item := _item_of(status):
            item.pulled_at = now
            item.save()
            steps.record(status, self.code, Result.PULLED, by=by, now=now)


def _item_of(status: NoticeStatus) -> PrintItem | None:
    return status.notice.print_items.filter(pulled_at=None).select_related("run").first()


def printable(creditor: Creditor) -> QuerySet[NoticeStatus]:
    return Paper().ready().filter(creditor=creditor)


def to_take_out(run: PrintRun) -> QuerySet[PrintItem]:
    """The run's letters that should not go as they are: changed, paused, or being checked."""
    replacing = [code for code, channel in CHANNELS.items() if channel.replaces_paper]
    fit = _statuses(run.kept).exclude(cause=DeliveryNote.OUTDATED).exclude(channel__in=replacing).free_to_go()
    return run.kept.exclude(notice__in=fit.values("pk"))


@transaction.atomic
def start_run(*, creditor: Creditor, by: ledger.Actor, now: datetime) -> PrintRun:
    """Gather the letters that wait for print, the most urgent first."""
    require(by, Right.OPERATE, creditor.pk)
    waiting = printable(creditor).order_by("deadline", "pk")
    statuses = locked(waiting.filter(pk__in=list(waiting.values_list("pk", flat=True)[:MAX_LETTERS])))
    if not statuses:
        raise Refused("No letter is ready for print.")
    person = by if isinstance(by, User) else None
    run = PrintRun.objects.create(creditor=creditor, started_by=person, started_at=now)
    PrintItem.objects.bulk_create(
        PrintItem(run=run, position=position, notice=status.notice, letter_id=status.letter_id)
        for position, status in enumerate(statuses, 1)
    )
    for status in statuses:
        move(status, State.PRINTING, by=by, now=now)
    ledger.log("print_run.started", run, by=by, now=now, letters=len(statuses))
    return run


def start_scheduled_runs(*, now: datetime) -> int:
    """Once in each scheduled hour of a weekday, gather all that waits. Return how many runs that made."""
    started = 0
    for creditor in Creditor.objects.all() if settings.REASONBOOK_PRINT_HOURS else ():
        local = now.astimezone(ZoneInfo(creditor.time_zone))
        if local.weekday() > calendar.FRIDAY or local.hour not in settings.REASONBOOK_PRINT_HOURS:
            continue
        hour = local.replace(minute=0, second=0, microsecond=0)
        if creditor.print_runs.filter(started_by=None, started_at__gte=hour).exists():
            continue
        with suppress(Refused):  # no letter is left
            while True:
                start_run(creditor=creditor, by=ledger.SYSTEM, now=now)
                started += 1
    return started


@receiver(notice_moved)
def _drop_from_run(status: NoticeStatus, left: str, now: datetime, **_: Any) -> None:
    if left == State.PRINTING and status.state != State.PRINTING:
        unprinted = PrintItem.objects.filter(notice=status.pk, pulled_at=None, run__stage=Stage.STARTED)
        unprinted.update(pulled_at=now)


@transaction.atomic
def record_download(*, run: PrintRun, form: str, by: User, now: datetime) -> list[PrintItem]:
    """Return the letters that the file is to hold."""
    _lock(run, PrintRun.UNMAILED, by)
    if run.stage == Stage.STARTED:
        _pull(to_take_out(run), by, now)
        for status in locked(_statuses(run.kept)):
            steps.record(status, Paper.code, Result.PRINTED, by=by, now=now)
            status.may_have_arrived = True
            move(status, State.PRINTING, cause=DeliveryNote.PRINTED, by=by, now=now)
        run.stage = Stage.DOWNLOADED
        run.save()
    items = list(run.kept.select_related("letter__key", "notice__application", "notice__status"))
    if not items:
        raise Refused("No letter of this run may go now. Try again in a minute, or abandon the run.")
    whose = access.of_applications([item.notice.application_id for item in items])
    ledger.log(RUN_DOWNLOADED, run, by=by, now=now, form=form, letters=len(items), **whose)
    return items


@transaction.atomic
def pull_letters(*, run: PrintRun, items: QuerySet[PrintItem], by: User, now: datetime) -> None:
    """Record that these letters will not be mailed from this run, and that any paper copy is destroyed."""
    _lock(run, PrintRun.UNMAILED, by)
    _pull(run.kept.filter(pk__in=items), by, now)


@transaction.atomic
def abandon_run(*, run: PrintRun, by: User, now: datetime) -> None:
    _lock(run, PrintRun.IN_HOUSE, by)
    _pull(run.kept, by, now)
    _advance(run, Stage.ABANDONED, by, now)


@transaction.atomic
def hand_over(*, run: PrintRun, to: str, despite_changes: bool = False, by: User, now: datetime) -> None:
    """Record that the run is with whoever mails it. `despite_changes` is for one that has already left."""
    _lock(run, PrintRun.IN_HOUSE, by)
    if run.stage == Stage.STARTED:
        raise Refused("Download the run first.")
    if not to.strip():
        raise Refused("Say who took the run.")
    if not despite_changes and to_take_out(run).exists():
        raise Refused("Some letters have changed or are paused. Take them out first.")
    for status in locked(_statuses(run.kept)):
        steps.record(status, Paper.code, Result.HANDED_OVER, detail=to.strip(), by=by, now=now)
    run.handed_to, run.handed_over_at = to.strip(), now
    _advance(run, Stage.HANDED_OVER, by, now)


@transaction.atomic
def record_mailed(*, run: PrintRun, mailed_date: date, by: User, now: datetime) -> None:
    _lock(run, [Stage.HANDED_OVER], by)
    creditor = run.creditor
    steps.check_date(mailed_date, not_before=creditor.date_at(run.started_at), today=creditor.date_at(now))
    for status in locked(_statuses(run.kept)):
        steps.record(status, Paper.code, Result.MAILED, detail=f"Mailed on {mailed_date}.", by=by, now=now)
        if status.state == State.PRINTING:  # otherwise the applicant had it sooner, some other way
            steps.mark_sent(status, Paper.code, on=mailed_date, by=by, now=now)
    run.mailed_date = mailed_date
    _advance(run, Stage.MAILED, by, now)


@transaction.atomic
def correct_mailing(
    *, run: PrintRun, recorded_date: date, mailed_date: date | None, note: str, by: User, now: datetime
) -> None:
    """Give the true date of a run's mailing, or None if it is not mailed yet."""
    _lock(run, [Stage.MAILED], by)
    if run.mailed_date != recorded_date:
        raise Refused("This record has changed since you opened the page. Go back to see where it stands.")
    mistakes.check_correction(recorded_date, mailed_date, note)
    creditor = run.creditor
    if mailed_date:
        started = creditor.date_at(run.started_at)
        steps.check_date(mailed_date, not_before=started, today=creditor.date_at(now))
    if run.kept.filter(notice__application__key__wrapped=None).exists():
        raise Refused("Some of this run's applications are purged. Correct the other notices one by one.")
    # A letter whose own date was corrected keeps it.
    for status in locked(_statuses(run.kept).filter(channel=Paper.code, sent_date=recorded_date)):
        if mailed_date:
            mistakes.redate(status, mailed_date, note, by=by, now=now)
        else:
            mistakes.withdraw(status, note, by=by, now=now)
            move(status, State.PRINTING, cause=DeliveryNote.PRINTED, by=by, now=now)
    run.mailed_date = mailed_date
    run.stage = Stage.MAILED if mailed_date else Stage.HANDED_OVER
    run.save()
    ledger.log("print_run.corrected", run, by=by, now=now, mailed_date=mailed_date and str(mailed_date))


@transaction.atomic
def record_returned(*, item: PrintItem, by: User, now: datetime) -> None:
    require(by, Right.OPERATE, item.run.creditor_id)
    [status] = locked(NoticeStatus.objects.filter(pk=item.notice_id))
    mailed = PrintItem.objects.filter(pk=item.pk, run__stage=Stage.MAILED, pulled_at=None, returned_date=None)
    if not mailed.update(returned_date=item.run.creditor.date_at(now)):
        raise Refused("This letter was not mailed, or is already recorded as returned.")
    steps.mark_returned(status, Paper.code, by=by, now=now)


def _statuses(items: QuerySet[PrintItem]) -> NoticeStatusQuerySet:
    return NoticeStatus.objects.filter(pk__in=items.values("notice"))


def _lock(run: PrintRun, stages: Iterable[str], by: User) -> None:
    """Every change to a run is made under the locks of all its letters' applications."""
    require(by, Right.OPERATE, run.creditor_id)
    ApplicationWork.lock(set(run.items.values_list("notice__application", flat=True)))
    run.refresh_from_db()
    if run.stage not in stages:
        raise Refused(f"That cannot be done to a run that is {run.get_stage_display().lower()}.")


def _pull(items: QuerySet[PrintItem], by: User, now: datetime) -> None:
    items = PrintItem.objects.filter(pk__in=list(items.values_list("pk", flat=True)))
    statuses = locked(_statuses(items))
    items.update(pulled_at=now)
    for status in statuses:
        if status.cause or status.state != State.PRINTING:
            steps.record(status, Paper.code, Result.PULLED, by=by, now=now)
        if status.state == State.PRINTING:
            steps.review_arrival(status, now=now)
            move(status, State.TO_PRINT, by=by, now=now)
    ApplicationWork.reopen((status.application_id for status in statuses), now=now)


def _advance(run: PrintRun, stage: str, by: User, now: datetime) -> None:
    run.stage = stage
    run.save()
    ledger.log(f"print_run.{stage}", run, by=by, now=now)
