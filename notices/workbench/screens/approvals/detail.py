"""One proposal: what it changes, whom it touches, what was said of it, and deciding on it."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string

from notices.configuration.models import ChangeSet
from notices.core import approvals
from notices.core.errors import Hold, Refused
from notices.core.models import Event, Proposal, Version, stored_name
from notices.core.rights import Right, may
from notices.core.schedule import Schedule
from notices.credit_models.models import ModelMapping
from notices.decisions.models import ImportProfile, Override, WrittenAnswer
from notices.decisions.models.reasons import Cited, Source
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters.preparation import preview_answer
from notices.pipeline.impact import impact_of
from notices.wording.models import BureauTable, RuleTable, Wording
from notices.workbench.changes import Effect
from notices.workbench.pages import done, log_view, page, posted, refusals
from notices.workbench.proposals import PANELS, panel
from notices.workbench.routing import Visit, link, opens, screen
from notices.workbench.screens.approvals import change_set
from notices.workbench.screens.approvals.inbox import visible
from notices.workbench.screens.decisions import words

State = Proposal.State

OUTCOMES = {
    "approve": "Approved.",
    "reject": "Sent back to its author.",
    "submit": "Submitted for approval.",
    "withdraw": "Withdrawn.",
    "call_off": "Calling it off awaits a second person.",
    "comment": "Your comment was added.",
}
# The page of each kind's subject, and whether its address takes the subject's id.
SUBJECT_PAGES: dict[type[Version], tuple[str, bool]] = {
    Wording: ("phrase", True),
    ModelMapping: ("model", True),
    ProductPolicy: ("product", True),
    Override: ("decision", True),
    WrittenAnswer: ("request", True),
    CreditorProfile: ("profile", False),
    RuleTable: ("rule_table", False),
    BureauTable: ("bureau", True),
    ImportProfile: ("import_profile", True),
    ChangeSet: ("setup", False),
}


class Verdict(forms.Form):
    fingerprint = forms.CharField(widget=forms.HiddenInput)
    confirmed = forms.BooleanField(
        required=False, label="I have read the standard wording, and confirm it as our wording"
    )
    comment = forms.CharField(
        required=False, max_length=2000, widget=forms.Textarea, help_text="A rejection needs one."
    )


@screen(
    "approvals/<int:pk>/", Right.VIEW, post=(Right.PROPOSE, Right.MODELS, Right.APPROVE), under="approvals"
)
def proposal(request: Visit, pk: int) -> HttpResponse:
    row = get_object_or_404(visible(request), pk=pk)
    form = Verdict(posted(request), initial={"fingerprint": row.fingerprint})
    if form.is_valid():
        with refusals(form):
            action = request.POST.get("action", "")
            shown = _act(request, row, action, **form.cleaned_data)
            return done(request, OUTCOMES[action], "proposal", shown.pk)
    draft, is_open = row.draft, row.state in Proposal.OPEN
    schedule = Schedule.read(type(draft), draft.subject, request.now)
    review = (
        change_set.review(request, row, draft)
        if isinstance(draft, ChangeSet)
        else _review(request, row, schedule)
    )
    name, takes_id = SUBJECT_PAGES.get(type(draft), ("home", False))
    return page(
        request,
        "admin/approvals/proposal.html",
        title=row.title,
        proposal=row,
        form=form,
        is_open=is_open,
        **review,
        **_dates(row, schedule),
        obstacle=approvals.obstacle(row, request.user),
        may_edit=may(request.user, draft.proposing_right, request.creditor.pk),
        may_approve=may(request.user, Right.APPROVE, request.creditor.pk),
        subject_name=name.replace("_", " ").replace("setup", "set-up"),
        subject_url=opens(request, name)
        and not getattr(draft.subject, "removed_at", None)
        and link(request, name, *[row.subject_id] * takes_id),
        comments=row.comments.select_related("author", "key").order_by("pk"),
        history=[words.happening(event) for event in _events(row)],
    )


def _review(request: Visit, row: Proposal, schedule: Schedule[Any]) -> dict[str, Any]:
    draft, is_open = row.draft, row.state in Proposal.OPEN
    effect = Effect.of(row, schedule)
    problems = approvals.problems(draft, now=request.now, purpose=row.purpose) if is_open else []
    is_call_off = row.purpose == Proposal.Purpose.CALL_OFF
    if is_open and not is_call_off:
        effect.after.effective_at = draft.effective_at
        row.draft = effect.after  # so that the panels show it with the changes that come before it
    has_impact = is_open and not (problems or is_call_off or isinstance(draft, WrittenAnswer))
    return {
        "effect": effect,
        # A first mapping differs from nothing, and its panel shows all of it.
        "changes": None if isinstance(draft, ModelMapping) and not effect.before else effect.changes,
        "problems": problems,
        "impact": impact_of(draft=effect.after, now=request.now) if has_impact else None,
        "panels": [draw(request, row) for draw in PANELS[type(draft)]],
    }


@panel(Override)
def reasons_by_hand(request: Visit, row: Proposal) -> str:
    draft = row.draft
    assert isinstance(draft, Override)
    by_hand = [
        Cited(reason=c.code, about=c.about or "primary", source=Source.OVERRIDE)
        for c in draft.details.reasons
    ]
    log_view(request, draft.decision)
    found = draft.decision.reason_sets.order_by("pk").last()
    computed = (found.findings.computed if found.override_id else found.findings.cited) if found else ()
    context = {
        "justification": draft.details.justification,
        "by_hand": words.reasons(request.creditor.pk, by_hand),
        "computed": words.reasons(request.creditor.pk, computed),
        "stated": words.grounds(draft.decision),
    }
    return render_to_string("admin/approvals/override.html", context)


@panel(WrittenAnswer)
def written_answer(request: Visit, row: Proposal) -> str:
    draft = row.draft
    assert isinstance(draft, WrittenAnswer)
    context: dict[str, Any] = {"case": draft.request, "text": draft.text}
    log_view(request, draft.request)
    if row.state in Proposal.OPEN:
        try:
            context["letter"] = preview_answer(answer=draft, now=request.now)
        except Hold as hold:
            context["hold"] = str(hold)
    return render_to_string("admin/approvals/answer.html", context, request)


@transaction.atomic
def _act(
    request: Visit, row: Proposal, action: str, *, fingerprint: str, comment: str, confirmed: bool
) -> Proposal:
    """Returns the proposal to show next."""
    by, now = request.user, request.now
    if action not in OUTCOMES:
        raise Refused("Choose what to do with this proposal.")
    if action != "comment" and fingerprint != row.fingerprint:
        raise Refused("This draft changed after you opened it. Read it again.")
    if action == "comment" or (comment and action != "reject"):
        approvals.comment(proposal=row, text=comment, by=by, now=now)
    match action:
        case "approve":
            approvals.approve(proposal=row, confirmed=confirmed, by=by, now=now)
        case "reject":
            approvals.reject(proposal=row, note=comment, by=by, now=now)
        case "withdraw":
            approvals.withdraw(proposal=row, by=by, now=now)
        case "submit":
            approvals.submit(proposal=row, by=by, now=now)
        case "call_off":
            version = type(row.draft)._default_manager.filter(proposal=row).first()
            if version is None:
                raise Refused("Only an approved change can be called off. Withdraw this one instead.")
            return approvals.call_off(version=version, by=by, now=now)
    return row


def _dates(row: Proposal, schedule: Schedule[Any]) -> dict[str, Any]:
    """What became of the proposal's version, for admin/approvals/dates.html."""
    approved = next((version for version in schedule.versions if version.proposal_id == row.pk), None)
    found = {"approved": approved, "base": schedule.numbered(row.based_on)}
    if approved is None:
        return found
    later = [version for version in schedule.versions if version.number > approved.number]
    replacement = schedule.replacement(approved)
    # The approval that hid this version may have written several, and one of them says what became of it.
    heir = next((v for v in later if v.proposal.based_on == approved.number), None) if replacement else None
    return found | {
        "is_scheduled": approved in schedule.ahead,
        "replacement": heir or replacement,
        "kept_in": heir if heir and heir.proposal.purpose == Proposal.Purpose.KEEP else None,
        "until": min((v.effective_at for v in later if v.effective_at <= schedule.now), default=None),
    }


def _events(row: Proposal) -> list[Event]:
    return list(Event.objects.filter(subject_type=stored_name(row), subject_id=row.pk).order_by("-pk")[:20])
