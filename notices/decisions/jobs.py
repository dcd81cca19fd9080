from datetime import timedelta

from notices.core.background import Clock, job
from notices.decisions import challenging
from notices.decisions.uploads import handling, running
from notices.lenders import errands
from notices.lenders.models import ReportOrder


@job()
def run_uploads(clock: Clock) -> int:
    return running.run_due(clock)


@job(every=timedelta(hours=1))
def discard_forgotten_uploads(clock: Clock) -> int:
    return handling.discard_forgotten(now=clock())


@job()
def compare_challengers(clock: Clock) -> int:
    return errands.run_next(ReportOrder.objects.exclude(against=None), challenging.compare, clock)
