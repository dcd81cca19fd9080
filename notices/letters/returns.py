"""Finds the notices whose recipient's address is one from which the post has returned a letter."""

from django.db.models import QuerySet

from notices.decisions.contacts import ADDRESS
from notices.decisions.models import Contact
from notices.letters.models import NoticeStatus, State
from notices.letters.models.status import DeliveryNote


def at_returned_address(statuses: QuerySet[NoticeStatus]) -> list[NoticeStatus]:
    returned = NoticeStatus.objects.filter(
        application__in=statuses.values("application"),
        application__key__wrapped__isnull=False,
        state=State.SENT,
        cause=DeliveryNote.RETURNED,
    )
    mailed = Contact.objects.filter(pk__in=returned.values("letter__contact")).select_related("key")
    failed = {(contact.applicant_id, _address(contact)) for contact in mailed}
    contacts = Contact.objects.filter(applicant__in={person for person, _ in failed}).select_related("key")
    newest = {contact.applicant_id: contact for contact in contacts.order_by("pk")}
    people = [person for person, contact in newest.items() if (person, _address(contact)) in failed]
    return list(statuses.filter(notice__applicant__in=people).select_related("application", "notice"))


def _address(contact: Contact) -> str:
    return " ".join(" ".join(getattr(contact.details, name) or "" for name in ADDRESS).casefold().split())
