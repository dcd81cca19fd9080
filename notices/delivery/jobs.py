from datetime import timedelta

from notices.core.background import Clock, Lane, job
from notices.delivery import alerts, email_queue, mailbox, mailing_queue, webhooks
from notices.delivery.channels import paper


@job(lane=Lane.EMAIL)
def send_emails(clock: Clock) -> int:
    return email_queue.send_due(clock)


@job(lane=Lane.URGENT_EMAIL)
def send_urgent_emails(clock: Clock) -> int:
    return email_queue.send_due(clock, only_urgent=True)


@job(lane=Lane.EMAIL)
def send_renewed_links(clock: Clock) -> int:
    return email_queue.send_renewed_links(clock)


@job(every=timedelta(minutes=10))
def watch_emails(clock: Clock) -> int:
    return email_queue.print_what_cannot_wait(now=clock()) + email_queue.print_undelivered(now=clock())


@job(every=timedelta(minutes=2))
def read_bounces(clock: Clock) -> int:
    return mailbox.read_bounces(clock)


@job(lane=Lane.MAIL)
def mail_letters(clock: Clock) -> int:
    return mailing_queue.work(clock)


@job(every=timedelta(minutes=5))
def start_print_runs(clock: Clock) -> int:
    return paper.start_scheduled_runs(now=clock())


@job(lane=Lane.WEBHOOK)
def call_webhooks(clock: Clock) -> int:
    return webhooks.call_due(clock)


@job(every=timedelta(hours=1))
def forget_old_events(clock: Clock) -> int:
    webhooks.forget_old_events(now=clock())
    return 0


@job(every=timedelta(minutes=15))
def alert_officers(clock: Clock) -> int:
    return alerts.alert_officers(now=clock())
