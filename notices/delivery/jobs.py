from datetime import timedelta

from notices.core.background import Clock, job
from notices.delivery import emailing


@job()
def send_emails(clock: Clock) -> int:
    return emailing.send_due(clock)


@job()
def send_renewed_links(clock: Clock) -> int:
    return emailing.send_renewed_links(clock)


@job(every=timedelta(minutes=10))
def watch_emails(clock: Clock) -> int:
    return emailing.print_what_cannot_wait(now=clock())
