"""Ends the pause of a restored or copied database, once someone has said what the original already sent."""

from collections.abc import Container, Iterator, Mapping
from datetime import date, datetime
from operator import attrgetter
from pathlib import Path
from uuid import UUID

from django.db import transaction
from django.db.models import Prefetch, QuerySet

from notices.core import access, ledger, restore_guard
from notices.core.background import nudge
from notices.core.errors import Refused
from notices.core.models import Installation, User
from notices.core.rights import Delegate, Right
from notices.decisions.contacts import ADDRESS
from notices.decisions.models import ApplicationWork
from notices.decisions.schema import ContactDetails
from notices.delivery import steps
from notices.delivery.channels.elsewhere import record_sent_elsewhere
from notices.delivery.channels.email import Email, email_channel
from notices.delivery.channels.links import Link
from notices.delivery.channels.paper import Paper
from notices.delivery.messages import message_id
from notices.delivery.models import Result
from notices.lenders.models import Creditor
from notices.letters.models import IssuedLetter, NoticeStatus, State
from notices.letters.models.status import READY
from notices.letters.notice_actions import locked
from scoring.tables import as_text, read

PROOF = "Sent before this database was restored, as found when it was reconciled."
WHOSE = ("notice", "message_id", "name", "email", "address", "channel")
COLUMNS = (*WHOSE, "creditor", "reference", "party", "kind", "state", "sent_date")
EMAILED = (State.TO_EMAIL, State.LINK_SENT)
NOTICES_PER_BATCH = 200


def unsent() -> QuerySet[NoticeStatus]:
    """Any of these may have gone after the copy was made."""
    return NoticeStatus.objects.owed()


def worksheet(*, by: ledger.Actor, now: datetime) -> Iterator[list[object]]:
    """A row for each unsent notice, with what a mail server's log or a mail room knows it by."""
    keys = list(unsent().order_by("pk").values_list("pk", "application", "creditor"))
    for creditor in Creditor.objects.all():
        if owners := [application for _, application, owner in keys if owner == creditor.pk]:
            whose = access.of_applications(owners)
            ledger.log("notices.exported", creditor, by=by, now=now, notices=len(owners), **whose)
    yield list(COLUMNS)
    statuses = NoticeStatus.objects.select_related("notice__applicant", "application__key", "creditor")
    letters = IssuedLetter.objects.defer("sealed", "sealed_pdf").prefetch_related("profile", "policy")
    statuses = statuses.prefetch_related(Prefetch("letter", letters), "notice__applicant__contacts")
    for start in range(0, len(keys), NOTICES_PER_BATCH):
        batch = [key for key, _, _ in keys[start : start + NOTICES_PER_BATCH]]
        yield from map(_row, statuses.filter(pk__in=batch).order_by("pk"))


def _row(status: NoticeStatus) -> list[object]:
    notice, issued, person = status.notice, status.letter, ContactDetails()
    contacts = sorted(notice.applicant.contacts.all(), key=attrgetter("pk"))
    if contacts and status.application.key.wrapped:
        contacts[-1].key = status.application.key
        person = contacts[-1].details
    is_emailed = status.state in EMAILED
    if issued:
        issued.notice = notice
    return [
        str(notice.uuid),
        message_id(issued) if issued and is_emailed else "",
        person.name,
        person.email,
        ", ".join(filter(None, (getattr(person, part) for part in ADDRESS))),
        email_channel(issued).code if issued and is_emailed else "",
        status.creditor.code,
        status.application.reference,
        notice.applicant.party,
        notice.kind,
        status.state,
        "",
    ]


def read_worksheet(path: Path) -> tuple[dict[UUID, date], set[UUID]]:
    """The date of each notice that went, and those of them that went on paper."""
    sent, on_paper = {}, set()
    for row in read(path, expect=["notice", "sent_date"]):
        if row.problem:
            raise Refused(f"Line {row.line}: {row.problem}")
        channel = as_text(row.cells.get("channel")).lower()
        if channel not in ("", Email.code, Link.code, Paper.code):
            raise Refused(f"Line {row.line}: the channel must be email, link, paper or empty.")
        try:
            if day := as_text(row.cells["sent_date"]):
                sent[uuid := UUID(as_text(row.cells["notice"]))] = date.fromisoformat(day)
                if channel == Paper.code:
                    on_paper.add(uuid)
        except (KeyError, ValueError) as error:
            raise Refused(
                f"Line {row.line} needs a notice's id, and a sent_date like 2026-03-31 or none."
            ) from error
    return sent, on_paper


@transaction.atomic
def resume_delivery(
    *, sent: Mapping[UUID, date], on_paper: Container[UUID] = (), by: User, now: datetime
) -> None:
    if not restore_guard.is_paused():
        raise Refused("Delivery is not paused.")
    if not by.is_superuser:
        raise Refused("Delivery is paused for every creditor, so only a superuser can resume it.")
    for uuid, day in sent.items():
        status = next(iter(locked(unsent().filter(notice__uuid=uuid))), None)
        if status is None:
            raise Refused(f"No unsent notice has the id {uuid}.")
        # The superuser answers for the whole server here, whatever their roles at this creditor.
        operator = Delegate(ledger.actor_name(by), status.creditor_id, [Right.OPERATE])
        if uuid in on_paper or not _record_emailed_link(status, day, by=operator, now=now):
            record_sent_elsewhere(notice=status.notice, sent_date=day, proof=PROOF, by=operator, now=now)
    restore_guard.adopt_this_database(now=now)
    ledger.log("delivery.resumed", Installation.objects.get(), by=by, now=now, found_sent=len(sent))
    # Letters that waited are dated afresh, since the applicant's 60 days may run from that date.
    waiting = unsent().filter(state__in=READY).values_list("application", flat=True)
    ApplicationWork.reopen(waiting, now=now, priority=ApplicationWork.Priority.BULK)
    nudge()


def _record_emailed_link(status: NoticeStatus, day: date, *, by: ledger.Actor, now: datetime) -> bool:
    """If the notice goes by link, make that link work. Nobody knows that it was opened, so its clock runs."""
    issued = status.letter
    if not (issued and status.state in EMAILED and isinstance(link := email_channel(issued), Link)):
        return False
    steps.check_sent_date(status.notice, day, now=now)
    if status.state == State.TO_EMAIL:
        link.before_sending(issued, now=now)
        steps.record(status, link.code, Result.ACCEPTED, detail=f"Emailed on {day}. {PROOF}", by=by, now=now)
        link.after_sending(status, issued, now=now)
    return True
