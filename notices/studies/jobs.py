from datetime import timedelta

from notices.core import ledger, tasks
from notices.core.background import Clock, Lane, job
from notices.credit_models.models import ReportOrder
from notices.lenders.models import Creditor
from notices.studies import orders, reference_checks, retention, study_task
from notices.studies.models import QuarterlyReport, Study
from notices.studies.quarterly.orders import order_scheduled
from notices.studies.quarterly.report_task import make_report


@job(every=timedelta(minutes=10))
def destroy_expired_bureau_data(clock: Clock) -> int:
    return sum(
        retention.destroy_expired(creditor=creditor, by=ledger.SYSTEM, now=clock())
        for creditor in Creditor.objects.all()
    )


@job(every=timedelta(hours=6))
def check_for_drift(clock: Clock) -> int:
    return reference_checks.order_checks(now=clock())


@job(lane=Lane.STUDY)
def run_studies(clock: Clock) -> int:
    return tasks.run_next(Study.objects.all(), study_task.run_study, clock)


@job(every=timedelta(hours=6))
def order_quarterly_reports(clock: Clock) -> int:
    return order_scheduled(now=clock())


@job(lane=Lane.STUDY)
def make_quarterly_reports(clock: Clock) -> int:
    return tasks.run_next(QuarterlyReport.objects.all(), make_report, clock)


@job(lane=Lane.TASK)
def compare_challengers(clock: Clock) -> int:
    return tasks.run_next(ReportOrder.objects.exclude(against=None), orders.order_as_study, clock)
