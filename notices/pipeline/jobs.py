from datetime import timedelta

from notices.core.background import Clock, job
from notices.pipeline import rechecking, settling


@job()
def prepare_notices(clock: Clock) -> int:
    return settling.settle_due(clock)


@job(every=timedelta(hours=1))
def recheck_waiting_notices(clock: Clock) -> int:
    return rechecking.as_time_passes(now=clock())
