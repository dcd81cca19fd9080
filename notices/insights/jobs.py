from datetime import timedelta

from notices.core import ledger
from notices.core.background import Clock, job
from notices.insights import monitoring, retention
from notices.insights.studies import running
from notices.lenders.models import Creditor


@job(every=timedelta(minutes=10))
def destroy_expired_bureau_data(clock: Clock) -> int:
    return sum(
        retention.destroy_expired(creditor=creditor, by=ledger.SYSTEM, now=clock())
        for creditor in Creditor.objects.all()
    )


@job(every=timedelta(hours=6))
def check_for_drift(clock: Clock) -> int:
    return monitoring.order_checks(now=clock())


@job()
def run_studies(clock: Clock) -> int:
    return running.run_next(clock)
