"""The mail test: a sample letter, sent to the person who asks, by the way that notices take."""

from datetime import datetime
from email.headerregistry import Address

from django.core.mail import EmailMultiAlternatives

from notices.core import ledger
from notices.core.errors import Hold, Refused
from notices.core.models import Event, User, stored_name
from notices.core.rights import Right, require
from notices.delivery.mailer import Mailer, can_send
from notices.delivery.models import Result
from notices.lenders.models import Creditor
from notices.letters import layout
from notices.letters.letter import Letter

TAKEN, NOT_TAKEN = "mail_test.passed", "mail_test.failed"


def send_sample(*, creditor: Creditor, letter: Letter, sender: str, by: User, now: datetime) -> None:
    """Raises Refused, with the mail server's own answer, unless it takes the message."""
    require(by, Right.PROPOSE, creditor.pk)
    if not can_send():
        raise Refused("This server has no mail server. Set EMAIL_URL and start it again.")
    if not by.email:
        raise Refused("Add your own email address first.")
    try:
        message = EmailMultiAlternatives(
            subject=f"Sample, for a fictional applicant: {' '.join(letter.subject.split())}",
            body=layout.to_text(letter),
            from_email=str(Address(" ".join(letter.letterhead.name.split()), addr_spec=sender)),
            to=[by.email],
            headers={"Auto-Submitted": "auto-generated"},
        )
        message.attach_alternative(layout.to_html(letter), "text/html")
        message.attach("sample-letter.pdf", layout.to_pdf(letter), "application/pdf")
        with Mailer() as mailer:
            result, answer = mailer.send(message)
    except (Hold, ValueError) as error:  # ValueError is for an address that cannot be encoded
        raise Refused(f"The sample letter could not be made into an email: {error}") from error
    ledger.log(TAKEN if result == Result.ACCEPTED else NOT_TAKEN, creditor, by=by, now=now)
    if result != Result.ACCEPTED:
        raise Refused(f"The sample letter was not sent: {answer.rstrip('.')}.")


def passed_at(creditor: Creditor) -> datetime | None:
    """When the latest test was made, if it passed."""
    events = Event.objects.filter(subject_type=stored_name(creditor), subject_id=creditor.pk)
    latest = events.filter(name__in=[TAKEN, NOT_TAKEN]).order_by("pk").last()
    return latest.at if latest and latest.name == TAKEN else None
