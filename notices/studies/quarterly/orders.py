"""Orders a quarter's report: for a person, a key or a command, and on a schedule."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import IntegrityError, transaction

from notices.core import ledger
from notices.core.background import nudge
from notices.core.errors import Refused
from notices.core.models import DataKey
from notices.core.rights import Right, require, runs_server
from notices.decisions.outcomes import Mode
from notices.delivery.attention import Attention, Concern
from notices.lenders.models import Creditor
from notices.studies.models import QuarterlyReport
from notices.studies.orders import MAX_WAITING
from notices.studies.quarterly.population import Population
from notices.studies.quarterly.quarter import Quarter

IS_NEWS = timedelta(days=7)


def order_report(*, creditor: Creditor, quarter: Quarter, by: ledger.Actor, now: datetime) -> QuarterlyReport:
    """Asking again while it is being made returns that one. Asking later makes a new one beside it."""
    require(by, Right.VIEW_DECISIONS, creditor.pk)
    if quarter.first_day > creditor.date_at(now):
        raise Refused(f"The quarter {quarter} has not begun.")
    waiting = creditor.quarterly_reports.filter(state=QuarterlyReport.State.WAITING)
    if same := waiting.filter(quarter=str(quarter)).first():
        return same
    if not runs_server(by) and waiting.count() >= MAX_WAITING:
        raise Refused(f"{MAX_WAITING} reports are waiting already. Try again when one has finished.")
    try:
        with transaction.atomic():
            report = QuarterlyReport(
                creditor=creditor,
                quarter=str(quarter),
                asked_by=ledger.actor_name(by),
                asked_at=now,
                due_at=now,
                key=DataKey.create(),
            )
            report.encrypt("").save()
            ledger.log("quarterly_report.ordered", report, by=by, now=now, quarter=report.quarter)
            nudge()
    except IntegrityError:  # somebody else asked at the same moment
        return creditor.quarterly_reports.filter(quarter=str(quarter)).latest("pk")
    return report


def order_scheduled(*, now: datetime) -> int:
    """Order each creditor's report once, some days after the end of a quarter in which it was live."""
    if (days := settings.REASONBOOK_REPORT_DAYS) <= 0:
        return 0
    ordered = 0
    for creditor in Creditor.objects.all():
        quarter = Quarter.of(creditor.date_at(now) - timedelta(days=days - 1)).previous
        if creditor.quarterly_reports.filter(quarter=str(quarter), asked_by=ledger.SYSTEM).exists():
            continue
        if Population(creditor, quarter, now).stored.filter(mode=Mode.LIVE).exists():
            order_report(creditor=creditor, quarter=quarter, by=ledger.SYSTEM, now=now)
            ordered += 1
    return ordered


def concern(attention: Attention) -> Concern:
    """Officers are only told that it is there. An email cannot check the rights of whoever it reaches."""
    scheduled = attention.creditor.quarterly_reports.filter(
        asked_by=ledger.SYSTEM, asked_at__gte=attention.now - IS_NEWS
    )
    return Concern(
        "quarterly_reports", "New quarterly reports", scheduled.exclude(state=QuarterlyReport.State.WAITING)
    )
