"""The queue of second reviews, the page on which one is done, and their report."""

from datetime import date
from typing import Any

from django import forms
from django.db.models import Min, QuerySet, Value
from django.db.models.functions import Coalesce
from django.http import HttpResponse

from notices.audit.review_report import last_reviewed_day, reviews_by_underwriter
from notices.core.holds import HoldCause
from notices.core.rights import Right
from notices.decisions.models import Decision, SecondReview
from notices.delivery.attention import Attention
from notices.letters.second_review import REVIEWERS, pending_review, record_review, unlinked_deciders
from notices.workbench.pages import done, log_view, page, posted, refusals
from notices.workbench.pagination import counted, paged
from notices.workbench.routing import Menu, Visit, link, screen
from notices.workbench.screens.decisions import words
from notices.workbench.screens.decisions.detail import own_decision
from notices.workbench.spreadsheets import spreadsheet

COLUMNS = ("Month", "Underwriter", "Reviews", "Agreed", "Disagreed", "Disagreed, %", "Then overturned")


class ReviewForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)
    ticked = forms.Field(label="Checklist", required=False, widget=forms.CheckboxSelectMultiple)
    result = forms.ChoiceField(
        label="Your opinion",
        choices=[(SecondReview.Result.AGREED, "I agree"), (SecondReview.Result.DISAGREED, "I disagree")],
        widget=forms.RadioSelect,
    )
    note = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 4}),
        help_text="Needed if you disagree. It is kept for auditors, and the applicant does not see it.",
    )


class YearForm(forms.Form):
    year = forms.IntegerField(label="Year of the decision", min_value=1900, max_value=9998, required=False)


@screen("second-reviews/", Right.VIEW_DECISIONS, menu=Menu("Work", "Second reviews", "fact_check", 15))
def second_reviews(request: Visit) -> HttpResponse:
    is_disagreed = request.GET.get("show") == "disagreed"
    cause = HoldCause.REVIEW_DISAGREED if is_disagreed else HoldCause.SECOND_REVIEW
    decisions = held_for(request, cause).select_related("application__product")
    dated = decisions.annotate(mail_by=Coalesce(Min("notices__status__mail_by"), Value(date.min)))
    return page(
        request,
        "admin/second_reviews/queue.html",
        title="Second reviews",
        lead="The nearest last day for mailing first. A notice's clock runs while it waits.",
        rows=paged(request, dated, by="mail_by", newest_first=False),
        shown="disagreed" if is_disagreed else "waiting",
        unlinked=unlinked_deciders(request.creditor),
        **_counts(request),
    )


@screen("decisions/<int:pk>/second-review/", REVIEWERS, post=REVIEWERS, under="second_reviews")
def second_review(request: Visit, pk: int) -> HttpResponse:
    decision, form = own_decision(request, pk), ReviewForm(posted(request))
    if form.is_valid():
        with refusals(form):
            review = record_review(
                decision=decision,
                agrees=form.cleaned_data["result"] == SecondReview.Result.AGREED,
                ticked=form.cleaned_data["ticked"] or (),
                note=form.cleaned_data["note"],
                seen=form.cleaned_data["seen"],
                by=request.user,
                now=request.now,
            )
            if review.agrees:
                return done(request, "Your review is recorded.", "second_reviews")
            message = "Your review is recorded. The notice waits until the decision is amended or overturned."
            return done(request, message, "decision", pk)
    context: dict[str, Any] = {}
    if pending := pending_review(decision, now=request.now):
        log_view(request, decision)
        form.fields["ticked"].widget.choices = [(item, item) for item in pending.policy.checklist]
        form.initial["seen"] = pending.fingerprint
        if form.is_bound:  # the page now shows what is current, and keeps what was typed
            form.data = request.POST.copy()
            form.data["seen"] = pending.fingerprint
        reviews = SecondReview.objects.filter(application=decision.application_id)
        context = {
            "obstacle": pending.obstacle(request.user),
            "grounds": words.grounds(decision),
            "cited": words.reasons(decision.creditor_id, pending.reasons.findings.cited),
            "reviews": reviews.select_related("key").order_by("-pk"),
        }
    title = f"Second review of {decision.application}"
    context |= {"decision": decision, "pending": pending, "form": form}
    return page(request, "admin/second_reviews/review.html", title=title, **context)


@screen("second-reviews/report/", Right.VIEW_DECISIONS, under="second_reviews")
def second_review_report(request: Visit) -> HttpResponse:
    form, year = _year(request)
    return page(
        request,
        "admin/second_reviews/report.html",
        title="Second reviews",
        lead=f"By underwriter and month, for decisions made in {year}.",
        form=form,
        lines=reviews_by_underwriter(creditor=request.creditor, year=year),
        export=link(request, "second_review_export", year=year),
        shown="report",
        **_counts(request),
    )


@screen("second-reviews/report.xlsx", Right.EXPORT, under="second_reviews")
def second_review_export(request: Visit) -> HttpResponse:
    _, year = _year(request)
    rows = [
        (
            f"{n.month:%Y-%m}",
            n.underwriter,
            n.reviews,
            n.agreed,
            n.disagreed,
            n.percent_disagreed,
            n.overturned,
        )
        for n in reviews_by_underwriter(creditor=request.creditor, year=year)
    ]
    return spreadsheet(request, [COLUMNS, *rows], f"second-reviews-{year}")


def _year(request: Visit) -> tuple[YearForm, int]:
    """By default the newest year that has a review, since early January has none of its own."""
    newest = (last_reviewed_day(request.creditor) or request.today).year
    form = YearForm(request.GET or None, initial={"year": newest})
    return form, (form.is_valid() and form.cleaned_data["year"]) or newest


def held_for(request: Visit, cause: HoldCause) -> QuerySet[Decision]:
    # One whose application's work is due is being prepared again, or was reviewed a moment ago.
    held = Attention(request.creditor, request.now).held().filter(cause=cause, application__work__due_at=None)
    return Decision.objects.filter(notices__status__in=held).distinct()


def _counts(request: Visit) -> dict[str, int]:
    return {
        "waiting": counted(held_for(request, HoldCause.SECOND_REVIEW)),
        "disagreed": counted(held_for(request, HoldCause.REVIEW_DISAGREED)),
    }
