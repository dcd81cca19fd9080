"""The list of decisions."""

from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse

from notices.audit.search import undecided
from notices.core.rights import Right
from notices.decisions.models import Decision
from notices.letters.models import Notice
from notices.workbench.pages import page
from notices.workbench.pagination import Page, paged
from notices.workbench.routing import Menu, Visit, screen


@screen("decisions/", Right.VIEW_DECISIONS, menu=Menu("Work", "Decisions", "gavel", 20))
def decisions(request: Visit) -> HttpResponse:
    only_undecided = bool(request.GET.get("undecided"))
    rows = undecided(request.creditor) if only_undecided else request.creditor.decisions.all()
    return page(
        request,
        "admin/decisions/list.html",
        title="Decisions",
        lead="Everything that your systems decided, the newest arrival first.",
        only_undecided=only_undecided,
        rows=page_of(request, rows),
    )


def page_of(request: Visit, rows: QuerySet[Decision]) -> Page[Decision]:
    """The rows for admin/decisions/table.html."""
    notices = Prefetch("notices", Notice.objects.select_related("status").order_by("pk"))
    rows = rows.select_related("application__product", "application__work")
    return paged(request, rows.defer("sealed").prefetch_related(notices))
