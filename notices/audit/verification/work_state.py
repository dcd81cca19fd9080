"""Checks the rows that may change, and that an auditor relies on, against the events that changed them."""

import json
from collections.abc import Iterator
from datetime import date

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap
from django.db.models import F, OuterRef, Q, Subquery, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact

from notices.audit.models import LegalHold
from notices.audit.verification.records import events_about, named, side_by_side
from notices.core.errors import Refused
from notices.decisions.models import Application, Decision
from notices.decisions.outcomes import Mode
from notices.letters.models import Notice, NoticeStatus, State
from notices.letters.states import proof_of_sending


def faults() -> Iterator[str]:
    yield from _status_faults()
    yield from _hidden_notices()
    yield from _hold_faults()
    yield from _key_faults()


def _key_faults() -> Iterator[str]:
    lost = Application.objects.filter(key__wrapped=None, tombstone=None)
    for key in lost.values_list("pk", flat=True).iterator():
        yield f"{named(Application, key)} has lost its data key, and no purge destroyed it."
    first = Decision.objects.filter(application=OuterRef("pk")).order_by("pk").values("sealed")[:1]
    kept = Application.objects.filter(key__wrapped__isnull=False).annotate(sealed=Subquery(first))
    for application in kept.select_related("key").iterator(chunk_size=100):
        try:
            if application.sealed:  # a decision that was removed is named as such
                application.key.decrypt(application.sealed)
        except (InvalidUnwrap, InvalidTag, Refused, ValueError, TypeError):
            yield (
                f"{named(Application, application.pk)} has a data key that does not open it: "
                "the key or its first decision was edited."
            )


def _hidden_notices() -> Iterator[str]:
    """Each of these changes would take a notice off the lists of what is owed or late, or misreport it."""
    start = Coalesce(*(f"notice__decision__{name}_date" for name in ("completed", "received", "decided")))
    true = (
        Q(application=F("notice__application"), creditor=F("application__creditor"))
        & ~(Q(is_shadow=True) ^ Q(notice__decision__mode=Mode.SHADOW))
        & (Q(state=State.SENT) | Q(sent_date=None))
        & Q(notice_kind=F("notice__kind"), application_product=F("application__product"))
        & (Q(corrects_another=True) ^ Q(notice__corrects=None))
        & _same_date(F("decision_date"), F("notice__decision__decided_date"))
        & _same_date(F("start_date"), start)
    )
    for key in NoticeStatus.objects.exclude(true).values_list("pk", flat=True).iterator():
        yield f"{named(NoticeStatus, key)} was edited: it does not agree with its notice."


def _same_date(*dates: Combinable) -> Q:
    """Also where both are empty."""
    return Q(Exact(*(Coalesce(day, Value(date.min)) for day in dates)))


def _status_faults() -> Iterator[str]:
    states = {"notice.opened": State.WAITING} | {f"notice.{state}": state for state in State}
    events = events_about(Notice).filter(name__in=states).values_list("subject_id", "name", "data")
    statuses = ((status.pk, status) for status in NoticeStatus.objects.order_by("pk").iterator())
    for key, status, moves in side_by_side(statuses, ((row[0], row[1:]) for row in events.iterator())):
        name, data = moves[-1] if moves else ("notice.opened", "")
        if status is None:
            yield f"{named(NoticeStatus, key)} was removed."
        elif status.state != states[name]:
            yield f"{named(NoticeStatus, key)} was edited: the ledger's last word on it is {name}."
        elif status.state == State.SENT and not _states(data, proof_of_sending(status)):
            yield f"{named(NoticeStatus, key)} was edited: it is not what the ledger says was sent, or when."


def _states(data: str, facts: dict[str, object]) -> bool:
    try:
        return facts.items() <= json.loads(data).items()
    except (ValueError, AttributeError):
        return False


def _hold_faults() -> Iterator[str]:
    holds = ((hold.pk, hold) for hold in LegalHold.objects.order_by("pk").iterator())
    events = ((event.subject_id, event) for event in events_about(LegalHold).iterator())
    for key, hold, history in side_by_side(holds, events):
        if hold is None:
            yield f"{named(LegalHold, key)} was removed."
        elif not history or not (
            (history[-1].name == "legal_hold.lifted") == bool(hold.lifted_at)
            and (history[0].creditor_id, history[0].application_id) == (hold.creditor_id, hold.application_id)
            and _states(history[0].data, {"product": hold.product_id})
        ):
            yield f"{named(LegalHold, key)} was edited."
