"""Lays an issued letter out as an email."""

from email.headerregistry import Address
from email.utils import format_datetime

from django.core.mail import EmailMultiAlternatives

from notices.letters import layout
from notices.letters.models import IssuedLetter


def message_id(issued: IssuedLetter) -> str:
    """The same on every try, so that a mailbox can tell a repeat from a second notice."""
    return f"<{issued.notice.uuid}@{issued.profile.email.rpartition('@')[2]}>"


def notice_email(issued: IssuedLetter) -> EmailMultiAlternatives:
    letter = issued.content.letter
    sender = Address(" ".join(letter.letterhead.name.split()), addr_spec=issued.profile.email)
    message = EmailMultiAlternatives(
        subject=" ".join(letter.subject.split()),
        body=layout.to_text(letter),
        from_email=str(sender),
        to=[issued.contact.details.email],
        headers={
            "Message-ID": message_id(issued),
            "Date": format_datetime(issued.issued_at),
            "Content-Language": letter.language,
            "Auto-Submitted": "auto-generated",
        },
    )
    message.attach_alternative(layout.to_html(letter), "text/html")
    message.attach("notice.pdf", issued.pdf, "application/pdf")
    return message
