"""Lays an issued letter out as an email: the whole notice, or an invitation to its page."""

from datetime import date, datetime
from email.headerregistry import Address
from email.utils import format_datetime
from functools import lru_cache

from django.core.mail import EmailMultiAlternatives

from notices.delivery import mime
from notices.delivery.channels.email import email_channel
from notices.delivery.channels.links import LIFE, first_link
from notices.delivery.models import PageLink
from notices.delivery.models.link import page_url
from notices.letters import layout
from notices.letters.compose import compose_invitation
from notices.letters.letter import Letter
from notices.letters.models import IssuedLetter

METADATA_KEY = "reasonbook"


def message_id(issued: IssuedLetter, key: str = "") -> str:
    return f"<{key or issued.delivery_key}.{_address('', issued.profile.email).domain}>"


@lru_cache(maxsize=64)  # Python is slow to parse one
def _address(name: str, email: str) -> Address:
    return Address(" ".join(name.split()), addr_spec=email)


def notice_email(issued: IssuedLetter) -> EmailMultiAlternatives:
    """The letter's email as it was sent, or would be. Until it is, a link's address is a placeholder."""
    if email_channel(issued).carries_notice:
        letter = issued.content.letter
    elif link := first_link(issued):
        letter = _invitation(issued, link.url, link.expires_date)
    else:
        letter = _invitation(issued, page_url("not-sent-yet"), issued.content.facts.letter_date + LIFE)
    message = _email(issued, letter, issued.contact.details.email, issued.delivery_key, issued.issued_at)
    # A provider repeats this in its events. Its own id for the message may come later than they do.
    vars(message)["metadata"] = {METADATA_KEY: issued.delivery_key}
    if email_channel(issued).carries_notice:
        message.attach("notice.pdf", issued.pdf, "application/pdf")
    return message


def renewal_email(link: PageLink) -> EmailMultiAlternatives:
    issued = link.letter
    letter = _invitation(issued, link.url, link.expires_date)
    return _email(
        issued, letter, link.contact.details.email, f"{issued.delivery_key}.{link.pk}", link.created_at
    )


def _invitation(issued: IssuedLetter, url: str, expires_date: date) -> Letter:
    confirmed = frozenset(issued.profile.confirmed_texts)
    facts = issued.content.facts.model_copy(update={"confirmed_texts": confirmed})
    return compose_invitation(facts, url=url, expires_date=expires_date)


def _email(issued: IssuedLetter, letter: Letter, to: str, key: str, at: datetime) -> EmailMultiAlternatives:
    identifier = message_id(issued, key)
    message = mime.Email(
        subject=" ".join(letter.subject.split()),
        body=layout.to_text(letter),
        from_email=str(_address(letter.letterhead.name, issued.profile.email)),
        to=[to],
        headers={
            "Message-ID": identifier,
            "X-PM-KeepID": "true",  # or Postmark replaces the Message-ID
            # Some relays replace it regardless, and a bounce must still lead back to its letter.
            "X-Original-Message-ID": identifier,
            "Date": format_datetime(at),
            "Content-Language": letter.language,
            "Auto-Submitted": "auto-generated",
        },
    )
    message.attach_alternative(layout.to_html(letter), "text/html")
    return message
