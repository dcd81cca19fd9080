"""Submitting all of an author's drafts of wording at once."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse

from notices.core import approvals
from notices.core.models import Proposal, stored_name
from notices.core.rights import Right
from notices.wording.models import Wording
from notices.workbench.pages import done, page
from notices.workbench.pagination import paged
from notices.workbench.routing import Visit, screen

MAX_AT_ONCE = 250  # each is a field of the form


def own_drafts(request: Visit) -> QuerySet[Proposal]:
    return Proposal.objects.filter(
        creditor_id=request.creditor.pk,
        version_type=stored_name(Wording),
        state=Proposal.State.DRAFT,
        last_author=request.user,
    )


@screen("approvals/drafts/", Right.PROPOSE, post=Right.PROPOSE, under="approvals")
def submit_drafts(request: Visit) -> HttpResponse:
    if request.method == "POST":
        ticked = set(request.POST.getlist("proposal"))
        same = [row for row in own_drafts(request).order_by("pk") if f"{row.pk}:{row.fingerprint}" in ticked]
        refused = approvals.submit_all(proposals=same, by=request.user, now=request.now)
        total = len(same) - len(refused)
        if total < len(ticked):
            message = "Left as they were, for failing a check or changing after you opened the page"
            messages.error(request, f"{message}: {len(ticked) - total:,}.")
        return done(request, f"Submitted for approval: {total:,}.", "approvals", show="submitted")
    found = paged(request, own_drafts(request), size=MAX_AT_ONCE, newest_first=False)
    return page(
        request,
        "admin/approvals/drafts.html",
        title="Submit your drafts of wording",
        lead="An approver sees a draft only once it is submitted.",
        found=found,
        rows=[(row, list(row.draft.problems(request.now))) for row in found],
    )
