"""Who saw or took personal data: everyone's, or one applicant's."""

import json
from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from notices.audit.batches import snapshot
from notices.core import access, id_sets
from notices.core.models import Event, stored_name
from notices.core.models.ledger import ACCESS, IN_BULK, RUN_DOWNLOADED
from notices.decisions.references import applications_named
from notices.delivery.models import PrintItem, PrintRun
from notices.lenders.models import Creditor

NAMES_APPLICATIONS = Q(data__contains='"applications":')
# The first release logged these without saying whose data they held.
UNATTRIBUTED = ~NAMES_APPLICATIONS & (
    Q(name__in=["notices.exported", "decisions.exported"])
    | Q(name="data.exported", data__contains='"table":')
)


def access_events(creditor: Creditor, reference: str = "") -> QuerySet[Event]:
    """With a reference, each look at that application, whether alone or among many."""
    events = Event.objects.filter(ACCESS, creditor_id=creditor.pk)
    if not reference:
        return events
    recorded = dict(applications_named(creditor, reference).values_list("pk", "recorded_at"))
    own = events.filter(application_id__in=recorded)

    bulk = events.filter(IN_BULK)
    may_hold = Q(data__contains=access.reference_digest(reference))
    if recorded:
        may_hold |= UNATTRIBUTED & Q(at__gte=min(recorded.values()))

    printed = PrintItem.objects.filter(notice__application__in=recorded)
    runs = list(printed.values_list("run", flat=True))
    downloads = events.filter(name=RUN_DOWNLOADED, subject_type=stored_name(PrintRun), subject_id__in=runs)
    # Where the event names nobody, the run's rows do: a letter that was taken out before is not in that file.
    in_file = printed.filter(Q(pulled_at=None) | Q(pulled_at__gt=OuterRef("at")), run=OuterRef("subject_id"))

    found = [*_naming(recorded, bulk), *_naming(recorded, downloads)]
    for rows in (own, bulk.filter(may_hold), downloads.filter(~NAMES_APPLICATIONS, Exists(in_file))):
        found += rows.values_list("pk", flat=True)
    return events.filter(pk__in=found)


def _naming(applications: Collection[int], events: QuerySet[Event]) -> list[int]:
    """The keys of the events that name any of these applications."""
    rows = events.filter(NAMES_APPLICATIONS).values_list("pk", "data")
    with snapshot():
        return [
            pk
            for pk, data in rows.iterator(chunk_size=100)
            if id_sets.among(json.loads(data)["applications"], applications)
        ]
