"""Approving starter wording a few reasons at a time, beginning with those that are needed."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from notices.core.errors import Refused
from notices.core.rights import Right
from notices.lenders.models import CreditorProfile
from notices.letters.wording_gaps import needed
from notices.wording import starter
from notices.wording.models import Wording
from notices.wording.starter_offers import Offer, approve_offers, offers
from notices.workbench.approval_status import approval_status
from notices.workbench.changes import changes
from notices.workbench.pages import page
from notices.workbench.phrase_lists import phrase_lines
from notices.workbench.routing import Visit, link, screen

MAX_REASONS_SHOWN = 12
NEEDED = "needed"


@screen("library/starter/review/", Right.VIEW, post=Right.PROPOSE, under="library")
def starter_wording(request: Visit) -> HttpResponse:
    creditor = request.creditor
    profile = approval_status(CreditorProfile, creditor, request.now)
    in_use = profile.current or profile.latest
    languages = in_use.languages if in_use else ["en"]
    if request.method == "POST":
        return _approve(request, languages)
    offered, gaps = offers(creditor, languages, request.now), needed(creditor, languages, request.now)
    groups = {NEEDED: [offered[reason.code] for reason in gaps if reason.code in offered]}
    for category in starter.CATEGORIES:
        groups[category] = [offer for offer in offered.values() if offer.reason.category == category]
    groups = {key: group for key, group in groups.items() if group}
    show = request.GET.get("show", "")
    show = show if show in groups else next(iter(groups), "")
    names = dict(creditor.reasons.values_list("code", "name"))
    return page(
        request,
        "admin/approvals/starter.html",
        title="Starter wording",
        lead="A language model wrote this, apart from Form C-1's statements. Once you approve a reason's "
        "wording it is your own, and it needs no second person.",
        tabs=[
            (
                starter.CATEGORIES.get(key, "Needed now"),
                link(request, "starter_wording", show=key),
                key == show,
                len(group),
            )
            for key, group in groups.items()
        ],
        rows=[_row(offer, names) for offer in groups.get(show, [])[:MAX_REASONS_SHOWN]],
        is_needed=show == NEEDED,
        unwritten=[reason for reason in gaps if reason.code not in offered],
    )


def _row(offer: Offer, names: dict[str, str]) -> dict[str, Any]:
    new = {(p.language, p.situation): p.content for p, old in offer.phrases.items() if old is None}
    return {
        "offer": offer,
        "name": names.get(offer.reason.code, offer.reason.name),
        "lines": phrase_lines(new),
        "editions": [
            (old.phrase, changes(old, Wording(phrase=old.phrase, origin=old.origin, **text.content)))
            for text, old in offer.phrases.items()
            if old
        ],
    }


def _approve(request: Visit, languages: list[str]) -> HttpResponse:
    seen = dict(value.partition(":")[::2] for value in request.POST.getlist("reason"))
    if not seen:
        raise Refused("Tick the reasons whose wording you approve.")
    refused = approve_offers(
        creditor=request.creditor, seen=seen, languages=languages, by=request.user, now=request.now
    )
    for reason in starter.reasons():
        if reason.code in refused:
            messages.error(request, f"“{reason.name}” is not approved. {refused[reason.code]}")
    if total := len(seen) - len(refused):
        messages.success(
            request,
            f"Approved the wording of {total} reason{pluralize(total)}. Notices that waited for it go on.",
        )
    return redirect(request.get_full_path())
