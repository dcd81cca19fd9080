"""Who saw or took personal data: everyone's, or one applicant's."""

import json

from django.db.models import Exists, OuterRef, Q, QuerySet

from notices.audit.batches import snapshot
from notices.core import access, id_sets
from notices.core.models import Event
from notices.core.models.ledger import ACCESS
from notices.decisions.references import applications_named
from notices.delivery.models import PrintItem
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
    bulk = events.filter(application_id=None)
    with snapshot():
        named = [
            pk
            for pk, data in bulk.filter(NAMES_APPLICATIONS).values_list("pk", "data").iterator(chunk_size=100)
            if id_sets.among(json.loads(data)["applications"], recorded)
        ]
    # A run's own rows say who was in it: a letter that was taken out before a download is not in that file.
    printed = PrintItem.objects.filter(notice__application__in=recorded, run=OuterRef("subject_id"))
    in_file = printed.filter(Q(pulled_at=None) | Q(pulled_at__gt=OuterRef("at")))
    others = Q(data__contains=access.reference_digest(reference))
    others |= Q(Exists(in_file), ~NAMES_APPLICATIONS, name="print_run.downloaded")
    if recorded:
        others |= UNATTRIBUTED & Q(at__gte=min(recorded.values()))
    own = events.filter(application_id__in=recorded).values_list("pk", flat=True)
    return events.filter(pk__in=[*own, *named, *bulk.filter(others).values_list("pk", flat=True)])
