"""Links to the applicant's page: what they ask for, and how they are made, renewed and opened."""

import hashlib
import hmac
import re
import secrets
from base64 import urlsafe_b64encode
from collections import Counter
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Literal, NamedTuple

from django.db import transaction

from notices.core.background import nudge
from notices.core.errors import Refused
from notices.core.keys import master_key
from notices.core.models import User
from notices.core.rights import Delegate, Right, require
from notices.decisions.models import Contact
from notices.decisions.schema import ContactDetails
from notices.delivery import steps
from notices.delivery.channels.base import register
from notices.delivery.channels.email import EmailChannel
from notices.delivery.models import PageLink, Result
from notices.letters.models import IssuedLetter, Notice, NoticeStatus, State
from notices.letters.models.status import DeliveryNote
from notices.letters.notice_actions import locked
from notices.letters.states import move
from scoring.zip_codes import zip_code

APPLICANT = "applicant"
LIFE = timedelta(days=30)
RENEWALS_A_DAY = 3
WRONG_ANSWERS_AN_HOUR = 5
MAX_WRONG_ANSWERS = 15  # in a row: four digits would not survive unlimited hours
OPENABLE = {State.TO_EMAIL, State.LINK_SENT, State.TO_PRINT, State.PRINTING}


@register
class Link(EmailChannel):
    code = "link"
    label = "Emailed link"
    policy_label = "Email a link to the notice"
    position = 10
    carries_notice = False

    def accepts(self, status: NoticeStatus, contact: ContactDetails) -> bool:
        return status.notice.rules.may_wait_on_link and super().accepts(status, contact)

    def obstacle(self, status: NoticeStatus, issued: IssuedLetter, *, now: datetime) -> DeliveryNote | None:
        if steps.cannot_wait(status, now):
            return DeliveryNote.NO_TIME_FOR_LINK
        return None if question_for(issued.contact.details, issued) else DeliveryNote.NOTHING_TO_ASK

    def before_sending(self, issued: IssuedLetter, *, now: datetime) -> None:
        if not first_link(issued):
            make_link(issued, issued.contact, now=now)

    def after_sending(self, status: NoticeStatus, issued: IssuedLetter, *, now: datetime) -> None:
        if status.state == State.TO_EMAIL and status.letter_id == issued.pk:
            move(status, State.LINK_SENT, now=now)

    def may_have_arrived(self, seen: Counter[str]) -> bool:
        return bool(seen[Result.OPENED])  # the email itself tells nobody anything


class Unavailable(Refused):
    """The notice is cancelled, paused or being changed."""


class TooManyTries(Refused):
    pass


class LockedOut(Refused):
    pass


class Question(NamedTuple):
    about: Literal["id_last4", "postal_code"]
    answer: str
    in_us: bool = True

    def is_answered_by(self, text: str) -> bool:
        is_postal = self.about == "postal_code"
        given = _plain_postal_code(text, in_us=self.in_us) if is_postal else "".join(text.split())
        return hmac.compare_digest(given.encode(), self.answer.encode())


def applicant_of(creditor_id: int) -> Delegate:
    """Whoever has answered a link's question, who may make requests and do nothing else."""
    return Delegate(APPLICANT, creditor_id, [Right.REQUEST])


def question_for(details: ContactDetails, letter: IssuedLetter) -> Question | None:
    """Something that the applicant knows and the email does not say, if we hold any such thing."""
    if details.id_last4:
        return Question("id_last4", details.id_last4)
    code = _plain_postal_code(details.postal_code, in_us=details.is_in_us)
    # The email prints the creditor's own address, whose postal code a neighbour shares.
    if code and code not in re.sub(r"[\W_]", "", letter.profile.address).upper():
        return Question("postal_code", code, details.is_in_us)
    return None


def _plain_postal_code(text: str, *, in_us: bool) -> str:
    code = re.sub(r"[\W_]", "", text).upper()
    return (zip_code(code)[:5] if in_us else "") or (code.zfill(5) if code.isdigit() else code)


def first_link(letter: IssuedLetter) -> PageLink | None:
    return letter.links.filter(is_renewal=False).select_related("key", "contact__key").first()


def make_link(letter: IssuedLetter, contact: Contact, *, is_renewal: bool = False, now: datetime) -> PageLink:
    # A restored database makes a letter's first link again, as the applicant has it.
    secret = secrets.token_bytes(24) if is_renewal else master_key().name("link", letter.delivery_key)[:24]
    token = urlsafe_b64encode(secret).decode()
    link = PageLink(
        letter=letter,
        contact=contact,
        key=letter.key,
        digest=_digest(token),
        is_renewal=is_renewal,
        created_at=now,
        expires_date=letter.application.creditor.date_at(now) + LIFE,
        due_at=now if is_renewal else None,
    ).encrypt(token)
    link.save()
    return link


def find_link(token: str) -> PageLink | None:
    links = PageLink.objects.filter(digest=_digest(token), key__wrapped__isnull=False)
    return links.select_related(
        "contact__key", "letter__key", "letter__profile", "letter__notice__application__creditor"
    ).first()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def contact_on_record(notice: Notice) -> Contact:
    return Contact.objects.filter(applicant=notice.applicant_id).select_related("key").latest("pk")


def has_expired(link: PageLink, *, now: datetime) -> bool:
    """A link also ends with the address it went to, which may have been someone else's."""
    notice = link.letter.notice
    is_old = notice.application.creditor.date_at(now) > link.expires_date
    return is_old or link.contact.details.email != contact_on_record(notice).details.email


def showable(notice: Notice) -> NoticeStatus | None:
    """The notice's status, if its page may show it now."""
    statuses = (
        NoticeStatus.objects.filter(pk=notice.pk).exclude(letter=None).exclude(cause=DeliveryNote.OUTDATED)
    )
    statuses = statuses.select_related("notice__application__creditor", "letter__key", "letter__profile")
    if sent := statuses.filter(state=State.SENT).unpaused().first():
        return sent
    # 15 U.S.C. 7001(c): reading it here is notice only while consent stands.
    if not contact_on_record(notice).details.email_consent:
        return None
    return statuses.filter(state__in=OPENABLE).free_to_go().first()


@transaction.atomic
def open_link(*, link: PageLink, answer: str, now: datetime) -> bool:
    """Check the applicant's answer. The right one opens the notice, which stops its clock."""
    notice = link.letter.notice
    locked(NoticeStatus.objects.filter(pk=notice.pk))
    status = showable(notice)
    question = question_for(contact_on_record(notice).details, link.letter)
    if status is None or question is None or has_expired(link, now=now):
        raise Unavailable
    _limit_guesses(notice, now)
    if not question.is_answered_by(answer):
        steps.record(status, Link.code, Result.WRONG_ANSWER, by=APPLICANT, now=now)
        return False
    steps.record(status, Link.code, Result.OPENED, by=APPLICANT, now=now)
    if status.state != State.SENT:
        today = notice.application.creditor.date_at(now)
        steps.mark_sent(status, Link.code, on=today, by=APPLICANT, now=now)
    return True


def _wrong_answers(notice: Notice) -> list[datetime]:
    """When each was given, since the page was last opened or unlocked."""
    times = []
    for step in sorted(notice.steps.all(), key=attrgetter("pk")):
        if step.result == Result.WRONG_ANSWER:
            times.append(step.at)
        elif step.result in (Result.OPENED, Result.UNLOCKED):
            times.clear()
    return times


def is_locked_out(notice: Notice) -> bool:
    return len(_wrong_answers(notice)) >= MAX_WRONG_ANSWERS


@transaction.atomic
def unlock_page(*, notice: Notice, note: str, by: User, now: datetime) -> None:
    """Allow answers again. The page still asks its question."""
    require(by, Right.OPERATE, notice.creditor_id)
    if not note.strip():
        raise Refused("Say how you confirmed that it is the applicant who asks.")
    [status] = locked(NoticeStatus.objects.filter(pk=notice.pk))
    if not is_locked_out(status.notice):
        raise Refused("This notice's page is not locked.")
    steps.record(status, Link.code, Result.UNLOCKED, detail=note.strip(), by=by, now=now)


def _limit_guesses(notice: Notice, now: datetime) -> None:
    """Counted for the notice, so that a renewed link brings no new guesses."""
    times = _wrong_answers(notice)
    if len(times) >= MAX_WRONG_ANSWERS:
        raise LockedOut
    if sum(at > now - timedelta(hours=1) for at in times) >= WRONG_ANSWERS_AN_HOUR:
        raise TooManyTries


@transaction.atomic
def renew_link(*, link: PageLink, now: datetime) -> None:
    """Queue a new link to the address on record. Whoever asks is not told whether one will go."""
    notice = link.letter.notice
    locked(NoticeStatus.objects.filter(pk=notice.pk))
    status, contact = showable(notice), contact_on_record(notice)
    recent = notice.steps.filter(result=Result.RENEWED, at__gt=now - timedelta(days=1))
    if status and contact.details.email and contact.details.email_consent and recent.count() < RENEWALS_A_DAY:
        make_link(link.letter, contact, is_renewal=True, now=now)
        steps.record(status, Link.code, Result.RENEWED, by=APPLICANT, now=now)
        nudge()
