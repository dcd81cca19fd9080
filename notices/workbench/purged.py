"""The page that stands in for any record of an application whose personal data was purged."""

from django.http import HttpResponse

from notices.audit.models import Tombstone
from notices.core.models.encryption import Purged
from notices.core.rights import Right, may
from notices.workbench.pages import page
from notices.workbench.routing import Visit

TITLE = "This record was purged"


def purged_page(request: Visit, error: Purged) -> HttpResponse:
    """References, dates and outcomes were never encrypted, so they outlive the purge."""
    may_see = request.screen.rights and may(request.user, Right.VIEW_DECISIONS, request.creditor.pk)
    application = request.creditor.applications.filter(key=error.key_id).first() if may_see else None
    if application is None:
        return page(
            request, "admin/refusal.html", title=TITLE, symbol="auto_delete", text=str(error), status=410
        )
    return page(
        request,
        "admin/decisions/purged.html",
        title=f"{application.reference} was purged",
        lead=str(error),
        status=410,
        application=application,
        tombstone=Tombstone.objects.filter(application=application).first(),
        decisions=application.decisions.order_by("pk"),
        notices=application.notices.select_related("status", "applicant").order_by("pk"),
    )
