"""The list of proposals, and reviewing many drafts of wording at once."""

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.text import capfirst

from notices.core.approvals import approve_all
from notices.core.errors import Refused
from notices.core.models import Proposal, Version, stored_name
from notices.core.rights import Right, may
from notices.decisions.models import Override, WrittenAnswer
from notices.lenders.models import Product, ProductPolicy
from notices.wording import coverage
from notices.wording.cautions import cautions
from notices.wording.models import Bureau, BureauTable, Wording
from notices.workbench.changes import Effect
from notices.workbench.pages import done, page
from notices.workbench.pagination import counted, number, paged
from notices.workbench.routing import Menu, Visit, link, screen
from notices.workbench.screens.approvals.drafts import own_drafts

State = Proposal.State

REVIEWED_AT_ONCE = 25
REFUSALS_NAMED = 3
KIND_NAMES = {"decisions.override": "Reasons by hand"}


def kinds() -> dict[str, str]:
    return {
        name: capfirst(str(kind._meta.verbose_name)) for name, kind in Version.kinds().items()
    } | KIND_NAMES


class KindFilter(forms.Form):
    show = forms.CharField(required=False, widget=forms.HiddenInput)
    kind = forms.ChoiceField(required=False, choices=lambda: [("", "Every kind"), *sorted(kinds().items())])


def visible(request: Visit) -> QuerySet[Proposal]:
    proposals = Proposal.objects.filter(creditor_id=request.creditor.pk)
    for kind, subject in ((ProductPolicy, Product), (BureauTable, Bureau)):
        # One that was never approved is deleted when it is removed.
        kept = subject._base_manager.filter(creditor=request.creditor)
        proposals = proposals.exclude(Q(version_type=stored_name(kind)) & ~Q(subject_id__in=kept))
    if may(request.user, Right.VIEW_DECISIONS, request.creditor.pk):
        return proposals
    return proposals.exclude(version_type__in=[stored_name(Override), stored_name(WrittenAnswer)])


def awaiting(request: Visit) -> QuerySet[Proposal]:
    """What others submitted and this person may approve."""
    submitted = visible(request).filter(state=State.SUBMITTED).exclude(authors=request.user)
    return submitted if may(request.user, Right.APPROVE, request.creditor.pk) else submitted.none()


def sent_back(request: Visit) -> QuerySet[Proposal]:
    """What this person wrote or edited, and an approver rejected."""
    return visible(request).filter(state=State.REJECTED, authors=request.user)


def starter_drafts(request: Visit) -> QuerySet[Proposal]:
    """Unedited starter wording, if this person may approve it."""
    drafts = visible(request).filter(last_author=None, state__in=[State.DRAFT, State.SUBMITTED])
    allowed = any(may(request.user, right, request.creditor.pk) for right in (Right.APPROVE, Right.OPERATE))
    return drafts if allowed else drafts.none()


@screen("approvals/", Right.VIEW, menu=Menu("Work", "Approvals", "task_alt", 30))
def approvals(request: Visit) -> HttpResponse:
    form = KindFilter(request.GET)
    form.is_valid()
    show, kind = form.cleaned_data.get("show"), form.cleaned_data.get("kind")
    if show == "starter":
        return redirect(link(request, "starter_wording"))
    written = visible(request).exclude(last_author=None)
    views = {
        "mine": ("Awaiting my approval", awaiting(request)),
        "submitted": ("All awaiting approval", visible(request).filter(state=State.SUBMITTED)),
        "sent_back": ("Sent back to me", sent_back(request)),
        "drafts": ("Drafts and rejected", written.filter(state__in=[State.DRAFT, State.REJECTED])),
        "closed": ("Decided", visible(request).filter(~Q(state__in=Proposal.OPEN))),
    }
    if not may(request.user, Right.APPROVE, request.creditor.pk):
        del views["mine"]
    if show != "sent_back" and not sent_back(request).exists():
        del views["sent_back"]
    show = show if show in views else next(iter(views))
    rows = views[show][1].filter(**({"version_type": kind} if kind else {}))
    found, names = paged(request, rows.select_related("last_author").defer("content")), kinds()
    return page(
        request,
        "admin/approvals/inbox.html",
        title="Approvals",
        lead="Whatever shapes a notice needs a second person. Nobody approves what they wrote or edited.",
        form=form,
        views=[
            (
                label,
                link(request, "approvals", show=key, kind=kind),
                key == show,
                None if key == "closed" else counted(each),
            )
            for key, (label, each) in views.items()
        ],
        found=found,
        rows=[(proposal, names[proposal.version_type]) for proposal in found],
        own_drafts=counted(own_drafts(request)),
        starters=counted(starter_drafts(request)),
        wordings=counted(awaiting(request).filter(version_type=stored_name(Wording))),
    )


@screen(
    "approvals/wording/",
    (Right.APPROVE, Right.OPERATE),
    post=(Right.APPROVE, Right.OPERATE),
    under="approvals",
)
def review_wording(request: Visit) -> HttpResponse:
    if request.method == "POST":
        return _approve_ticked(request)
    waiting = awaiting(request).filter(version_type=stored_name(Wording)).select_related("last_author")
    found = paged(request, waiting, size=REVIEWED_AT_ONCE, newest_first=False)
    entries = {entry.phrase.pk: entry for entry in coverage.entries(request.creditor, request.now).values()}
    rows = []
    for row in found:
        entry, draft = entries[row.subject_id], row.draft
        assert isinstance(draft, Wording)
        notes = list(cautions(origin=draft.origin, situation=entry.phrase.situation))
        rows.append((row, Effect.of(row, entry.schedule), notes))
    return page(
        request,
        "admin/approvals/review.html",
        title="Review wording",
        lead="Each draft is shown against the wording that it would replace.",
        found=found,
        rows=rows,
    )


def _approve_ticked(request: Visit) -> HttpResponse:
    ticked = (value.partition(":") for value in request.POST.getlist("proposal"))
    seen = {number(pk): fingerprint for pk, _, fingerprint in ticked}
    wordings = visible(request).filter(version_type=stored_name(Wording))
    proposals = list(wordings.filter(pk__in=filter(None, seen)).order_by("pk"))
    if not proposals:
        raise Refused("Tick the drafts that you approve.")
    same = [proposal for proposal in proposals if proposal.fingerprint == seen[proposal.pk]]
    refused = {proposal: "It changed after you opened it." for proposal in proposals if proposal not in same}
    refused |= approve_all(proposals=same, by=request.user, now=request.now)
    if refused:
        causes = " ".join(
            f"{proposal}: {cause}"[:300] for proposal, cause in list(refused.items())[:REFUSALS_NAMED]
        )
        messages.error(request, f"{len(refused):,} not approved. {causes}")
    total = len(proposals) - len(refused)
    has_more = awaiting(request).filter(version_type=stored_name(Wording)).exists()
    next_page = "review_wording" if has_more else "approvals"
    return done(request, f"Approved {total:,} draft{pluralize(total)}.", next_page)
