"""What an officer does to one notice, and entering a decision's reasons by hand."""

from typing import Any, cast

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from notices.core.rights import Right
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Decision, Override
from notices.decisions.reasons.overrides import propose_override
from notices.decisions.schema import Code
from notices.delivery.channels.elsewhere import record_sent_elsewhere
from notices.delivery.channels.links import unlock_page
from notices.delivery.events import record_bounce
from notices.delivery.mistakes import correct_sending, is_recorded_by_hand
from notices.letters import notice_actions
from notices.letters.hold_release import release_hold
from notices.letters.models import Notice, NoticeStatus
from notices.wording.models import Reason
from notices.wording.parties import party_label
from notices.workbench.batches import previewed
from notices.workbench.pages import confirm, done, posted, refusals
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.decisions.detail import own_decision, own_notice
from notices.workbench.screens.decisions.letter_check import LetterCheck
from notices.workbench.templatetags.workbench import day

REASONS_BY_HAND = 6


def _note(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, max_length=2000, widget=forms.Textarea)


class CancelForm(forms.Form):
    note = _note("Why no notice is owed", "This is kept with the notice for auditors.")


class UnlockForm(forms.Form):
    note = _note("How you confirmed that it is the applicant", "This is kept with the notice for auditors.")


class ReleaseForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)
    note = _note("How you know that these facts are true", "This is kept with the decision for auditors.")


class ElsewhereForm(forms.Form):
    sent_date = forms.DateField(label="Date sent", widget=forms.DateInput({"type": "date"}))
    proof = _note("How it was sent", "Say where the proof is kept.")


class BounceForm(forms.Form):
    letter = forms.IntegerField(widget=forms.HiddenInput)  # it may be emailed anew while the page is open
    note = _note("What the bounce said, and when it came", "This is kept with the notice for auditors.")


class SendingCorrectionForm(forms.Form):
    """For one notice, or for a whole print run."""

    recorded_date = forms.DateField(widget=forms.HiddenInput)
    mistake = forms.ChoiceField(
        label="What is wrong",
        choices=[("date", "It was sent on another day"), ("unsent", "It has not been sent")],
        widget=forms.RadioSelect,
    )
    true_date = forms.DateField(
        label="The day it was sent", required=False, widget=forms.DateInput({"type": "date"})
    )
    note = _note("How you know", "This is kept beside the first record for auditors.")

    def clean(self) -> None:
        mistake, true_date = self.cleaned_data.get("mistake"), self.cleaned_data.get("true_date")
        if mistake == "date" and not true_date and "true_date" not in self.errors:
            self.add_error("true_date", "Give the day on which it was sent.")
        if mistake == "unsent" and true_date:
            self.add_error("true_date", "Leave this empty if it has not been sent.")


class OverrideForm(forms.Form):
    justification = _note("Why these are the true reasons", "The approver and auditors read this.")

    def __init__(self, data: Any, decision: Decision) -> None:
        super().__init__(data)
        fit = decision.creditor.reasons.offered().filter(use__in=["", Reason.Use.REASON])
        reasons = [("", "—"), *fit.values_list("code", "name")]
        parties = [*ApplicationHistory.of(decision.application_id).people, "application"]
        self.rows = []
        for rank in range(1, REASONS_BY_HAND + 1):
            self.fields[f"reason_{rank}"] = forms.ChoiceField(choices=reasons, required=rank == 1)
            self.fields[f"about_{rank}"] = forms.ChoiceField(
                label=f"Reason {rank} is about",
                choices=[(p, party_label(p)) for p in parties],
                required=False,
            )
            self.rows.append((self[f"reason_{rank}"], self[f"about_{rank}"]))

    def clean(self) -> None:
        pairs = [(self.cleaned_data.get(r.name), self.cleaned_data.get(a.name)) for r, a in self.rows]
        self.reasons = [Code(code=code, about=about or None) for code, about in pairs if code]
        if len(set(self.reasons)) < len(self.reasons):
            raise forms.ValidationError("Give each reason once.")


@screen("decisions/<int:pk>/reasons/", Right.PROPOSE, post=Right.PROPOSE, under="decisions")
def override(request: Visit, pk: int) -> HttpResponse:
    decision = own_decision(request, pk)
    form = OverrideForm(posted(request), decision)
    check = LetterCheck(request)
    if form.is_valid():
        with refusals(form), transaction.atomic():
            proposal = propose_override(
                decision=decision,
                reasons=form.reasons,
                justification=form.cleaned_data["justification"],
                by=request.user,
                now=request.now,
            )
            if check.passes(decision.application_id, draft=cast(Override, proposal.draft)):
                message = "The reasons now await a second person's approval."
                return done(request, message, "proposal", proposal.pk)
    return confirm(
        request,
        template="admin/decisions/override.html",
        title=f"Enter the reasons for {decision.application}",
        lead="The principal reasons, the weightiest first. Any computed reasons are kept beside them.",
        entry=form,
        check=check,
        button="Submit for approval",
        back=link(request, "decision", pk),
    )


@screen("notices/<int:pk>/cancel/", Right.OPERATE, post=Right.OPERATE, under="notices")
def cancel_notice(request: Visit, pk: int) -> HttpResponse:
    notice, form = own_notice(request, pk), CancelForm(posted(request))
    if form.is_valid():
        with refusals(form):
            notice_actions.cancel(notice=notice, **form.cleaned_data, by=request.user, now=request.now)
            return done(request, "The notice is cancelled.", "decision", notice.decision_id)
    lead = "The applicant will not get it, and its clock stops. This cannot be undone."
    return _ask(request, notice, title="Cancel this notice", lead=lead, form=form, danger=True)


@screen("notices/<int:pk>/sent-elsewhere/", Right.OPERATE, post=Right.OPERATE, under="notices")
def sent_elsewhere(request: Visit, pk: int) -> HttpResponse:
    notice, form = own_notice(request, pk), ElsewhereForm(posted(request))
    if form.is_valid():
        with refusals(form):
            record_sent_elsewhere(notice=notice, **form.cleaned_data, by=request.user, now=request.now)
            return done(request, "The notice is recorded as sent.", "decision", notice.decision_id)
    lead = "The applicant already has this notice from you, so Reasonbook will send none."
    return _ask(request, notice, title="Record as sent elsewhere", lead=lead, form=form)


@screen("notices/<int:pk>/correct-sending/", Right.OPERATE, post=Right.OPERATE, under="notices")
def correct_notice_sending(request: Visit, pk: int) -> HttpResponse:
    notice = own_notice(request, pk)
    if request.method != "POST" and not is_recorded_by_hand(notice.status):
        return redirect(link(request, "decision", notice.decision_id))
    form = SendingCorrectionForm(posted(request), initial={"recorded_date": notice.status.sent_date})
    if form.is_valid():
        with refusals(form):
            correct_sending(
                notice=notice,
                recorded_date=form.cleaned_data["recorded_date"],
                sent_date=form.cleaned_data["true_date"],
                note=form.cleaned_data["note"],
                by=request.user,
                now=request.now,
            )
            return done(request, "The record is corrected.", "decision", notice.decision_id)
    lead = "If the notice has not been sent, its clock runs again and Reasonbook sends it."
    return _ask(request, notice, title="Correct the record of sending", lead=lead, form=form)


@screen("notices/<int:pk>/bounced/", Right.OPERATE, post=Right.OPERATE, under="notices")
def bounce_notice(request: Visit, pk: int) -> HttpResponse:
    notice = own_notice(request, pk)
    form = BounceForm(posted(request), initial={"letter": notice.status.letter_id})
    if form.is_valid():
        issued = get_object_or_404(notice.letters, pk=form.cleaned_data["letter"])
        with refusals(form):
            record_bounce(issued=issued, note=form.cleaned_data["note"], by=request.user, now=request.now)
            return done(request, "The bounce is recorded.", "decision", notice.decision_id)
    lead = "The email came back undelivered. The notice's clock runs until it is mailed on paper."
    return _ask(request, notice, title="Record a bounce", lead=lead, form=form)


@screen("notices/<int:pk>/unlock/", Right.OPERATE, post=Right.OPERATE, under="notices")
def unlock_notice(request: Visit, pk: int) -> HttpResponse:
    notice, form = own_notice(request, pk), UnlockForm(posted(request))
    if form.is_valid():
        with refusals(form):
            unlock_page(notice=notice, **form.cleaned_data, by=request.user, now=request.now)
            return done(request, "The applicant's page is unlocked.", "decision", notice.decision_id)
    lead = "Too many wrong answers locked it. It will ask again, so check the contact details first."
    return _ask(request, notice, title="Unlock the applicant's page", lead=lead, form=form)


@screen("notices/<int:pk>/release/", Right.APPROVE, post=Right.APPROVE, under="notices")
def release_notice(request: Visit, pk: int) -> HttpResponse:
    notice = own_notice(request, pk)
    form = ReleaseForm(posted(request), initial={"seen": notice.status.message})
    if form.is_valid():
        notice.status.message = form.cleaned_data["seen"]
        with refusals(form):
            release_hold(notice=notice, note=form.cleaned_data["note"], by=request.user, now=request.now)
            return done(request, "The hold is released.", "decision", notice.decision_id)
    content = previewed(request, notice.status).content
    lead = f"{notice.status.message} If the facts are true after all, this letter can go as it is."
    return _ask(
        request, notice, title="Release the hold", lead=lead, form=form, letter=content and content.letter
    )


@screen("notices/<int:pk>/try-again/", Right.OPERATE, post=Right.OPERATE, under="notices")
def try_again(request: Visit, pk: int) -> HttpResponse:
    notice = own_notice(request, pk)
    if request.method == "POST":
        notice_actions.try_again(
            statuses=NoticeStatus.objects.filter(pk=pk), by=request.user, now=request.now
        )
        return done(request, "The notice will be checked again.", "decision", notice.decision_id)
    return _ask(request, notice, title="Try again", lead="It goes if the cause of its hold is gone.")


def _ask(request: Visit, notice: Notice, *, title: str, **more: Any) -> HttpResponse:
    facts = {
        "Application": notice.application.reference,
        "Notice": f"{notice.get_kind_display()}, to the {str(notice.applicant).lower()}",
        "State": notice.status.cause_title or notice.status.get_state_display(),
        "Deadline": day(notice.status.deadline),
    }
    if notice.status.sent_date:
        facts["Recorded as sent"] = day(notice.status.sent_date)
    back = link(request, "decision", notice.decision_id)
    return confirm(request, title=title, button=title, facts=facts, back=back, **more)
