from datetime import timedelta

from notices.core.background import Clock, job
from notices.decisions.uploads import handling, running


@job()
def run_uploads(clock: Clock) -> int:
    return running.run_due(clock)


@job(every=timedelta(hours=1))
def discard_forgotten_uploads(clock: Clock) -> int:
    return handling.discard_forgotten(now=clock())
