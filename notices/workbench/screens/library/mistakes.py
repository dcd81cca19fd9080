"""Correcting, removing and restoring a reason that was added by mistake."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from notices.configuration import unused_reasons
from notices.core.rights import Right
from notices.wording import coverage, library
from notices.wording.models import Reason
from notices.workbench.pages import confirm, done, posted, refusals
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.library.reasons import ReasonForm
from notices.workbench.stale_forms import CurrentForm


class CorrectionForm(CurrentForm):
    code = Reason._meta.get_field("code").formfield()
    scored = ReasonForm.base_fields["scored"]
    sensitive = ReasonForm.base_fields["sensitive"]


@screen("library/reasons/<int:pk>/correct/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def correct_reason(request: Visit, pk: int) -> HttpResponse:
    reason = get_object_or_404(request.creditor.reasons, pk=pk)
    initial = {"code": reason.code, "scored": reason.scored, "sensitive": reason.sensitive}
    form = CorrectionForm(posted(request), initial=initial)
    if form.is_valid():
        with refusals(form):
            unused_reasons.correct_reason(
                reason=reason, **form.cleaned_data, by=request.user, now=request.now
            )
            return done(request, "The reason is corrected.", "reason", pk)
    return confirm(
        request,
        title=f"Correct “{reason}”",
        lead="You can change these until the reason is first cited, or its first wording is approved.",
        form=form,
        button="Save",
        back=link(request, "reason", pk),
    )


@screen("library/reasons/<int:pk>/remove/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def remove_reason(request: Visit, pk: int) -> HttpResponse:
    reason = get_object_or_404(request.creditor.reasons, pk=pk)
    if "retire" in request.POST:
        count = len(library.retire_all(reason=reason, by=request.user, now=request.now))
        message = f"Retirements that await a second person: {count:,}. Then you can remove the reason."
        return done(request, message, "reason", pk)
    if request.method == "POST":
        unused_reasons.remove_reason(reason=reason, by=request.user, now=request.now)
        return done(request, "The reason is removed.", "library")
    entries = coverage.entries(request.creditor, request.now, reason=reason).values()
    in_use = sum(bool(entry.in_use) for entry in entries)
    return confirm(
        request,
        template="admin/library/remove.html",
        title=f"Remove “{reason}”?",
        lead="Forms and tables stop offering it. Sent letters and searches keep it, and you can restore it.",
        obstacles=unused_reasons.obstacles(reason, request.now),
        facts={
            "Wording in use": f"{in_use:,} of its phrases. A second person must first approve retiring them."
            if in_use
            else "None",
            "Open drafts": "Are withdrawn." if any(entry.proposal for entry in entries) else "None",
            "A later decision that gives it": "Has its notice held.",
        },
        hidden={"retire": "all"} if in_use else {},
        button="Submit the retirement of its wording" if in_use else "Remove the reason",
        back=link(request, "reason", pk),
        danger=True,
    )


@screen("library/reasons/<int:pk>/restore/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def restore_reason(request: Visit, pk: int) -> HttpResponse:
    reason = get_object_or_404(request.creditor.reasons, pk=pk)
    if request.method != "POST":
        return redirect(link(request, "reason", pk))
    unused_reasons.restore_reason(reason=reason, by=request.user, now=request.now)
    return done(
        request,
        "The reason is restored. It needs approved wording before a letter can give it.",
        "reason",
        pk,
    )
