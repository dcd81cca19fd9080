"""One decision: its people, grounds, reasons, notices and history."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Prefetch
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from notices.core import approvals, masking
from notices.core.holds import HoldCause
from notices.core.models import Event
from notices.core.rights import Right, may
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Decision, Override, SecondReview
from notices.decisions.reasons.overrides import ByHand, reasons_by_hand
from notices.decisions.rulebook import Rulebook
from notices.delivery.channels.links import is_locked_out
from notices.delivery.models import DeliveryStep
from notices.letters import hold_release
from notices.letters.models import Notice, State
from notices.letters.models.status import EDITABLE, OWED
from notices.letters.notice_actions import live_corrections
from notices.workbench import fixes
from notices.workbench.fixes import Fix
from notices.workbench.pages import download, log_export, log_view, page
from notices.workbench.routing import Visit, link, opens, screen
from notices.workbench.screens.decisions import words
from notices.workbench.screens.pauses import paused

MAX_EVENTS = 100
ROUTINE_EVENTS = ["applicant.recorded", "reason.cited", "wording.printed", "data.viewed"]


def own_decision(request: Visit, pk: int) -> Decision:
    return get_object_or_404(request.creditor.decisions.select_related("application", "key"), pk=pk)


def own_notice(request: Visit, pk: int) -> Notice:
    notices = Notice.objects.select_related("status", "application")
    return get_object_or_404(notices, pk=pk, application__creditor=request.creditor)


@screen("decisions/<int:pk>/", Right.VIEW_DECISIONS, under="decisions")
def decision(request: Visit, pk: int) -> HttpResponse:
    history = ApplicationHistory.of(own_decision(request, pk).application_id)
    this = next(row for row in history.decisions if row.pk == pk)
    this.key.unwrap()  # raises before the look is logged, if it was purged
    log_view(request, this)
    notices = _notices(this)
    with masking.lifted():  # the page shows only whether these are so
        by_hand = reasons_by_hand([this], request.now).get(pk, ByHand())
        stands = this in history.current_decisions
        locked_out = [notice for notice in notices if is_locked_out(notice)]
    gives_reasons = any(notice.rules.has_reasons for notice in notices)
    reviews = SecondReview.objects.filter(application=this.application_id)
    events = Event.objects.filter(application_id=this.application_id).exclude(name__in=ROUTINE_EVENTS)
    return page(
        request,
        "admin/decisions/decision.html",
        title=history.application.reference,
        decision=this,
        history=history,
        stands=stands,
        may_override=stands and gives_reasons and may(request.user, Right.PROPOSE, request.creditor.pk),
        override_proposal=approvals.open_proposal(Override, this) or by_hand.proposal,
        is_due=history.application.work.due_at is not None,
        notices=[(notice, list(_ways_out(request, notice))) for notice in notices],
        paused=paused(notice.pk for notice in notices),
        corrected=set(
            live_corrections().filter(application=this.application_id).values_list("corrects", flat=True)
        ),
        locked_out=locked_out,
        release_obstacle=hold_release.obstacle(this, request.user),
        hold_releases=this.hold_releases.select_related("key").order_by("pk"),
        reviews=reviews.select_related("key").order_by("-pk") if history.has_reviews else (),
        editable_states=EDITABLE,
        owed=OWED,
        events=[words.happening(event) for event in events.order_by("-pk")[:MAX_EVENTS]],
        **(_masked(this) if masking.is_on() else _personal(request, history, this) | _reasons(this, notices)),
    )


@screen("notices/<int:pk>/notice.pdf", Right.VIEW_DECISIONS, under="notices")
@masking.lifted()
def notice_pdf(request: Visit, pk: int) -> HttpResponse:
    notice = own_notice(request, pk)
    if notice.status.letter is None:
        raise Http404
    pdf = notice.status.letter.pdf
    log_export(request, notice.status.letter)
    return download(pdf, f"notice-{notice.uuid}.pdf", "application/pdf", inline=True)


def _notices(decision: Decision) -> list[Notice]:
    steps = Prefetch("steps", DeliveryStep.objects.select_related("key").order_by("pk"))
    notices = decision.notices.select_related("applicant", "status__letter__key", "corrects")
    return list(
        notices.defer("status__letter__sealed_pdf").prefetch_related(steps, "remarks").order_by("-pk")
    )


def _personal(request: Visit, history: ApplicationHistory, decision: Decision) -> dict[str, Any]:
    bureaus = Rulebook(request.creditor, request.now).bureaus
    people = [words.person(history, party, decision.details, bureaus) for party in history.applicants]
    return {"grounds": words.grounds(decision), "people": people}


def _masked(decision: Decision) -> dict[str, Any]:
    """What is not encrypted: the dates, the versions and the reasons' names."""
    found = decision.reason_sets.order_by("pk").last()
    return {
        "is_masked": True,
        "grounds": words.plain_grounds(decision),
        "reason_names": found.cited.values_list("reason__name", flat=True) if found else (),
        "is_by_hand": found and found.override_id,
    }


def _reasons(decision: Decision, notices: list[Notice]) -> dict[str, Any]:
    found = (
        decision.reason_sets.select_related("model_mapping", "override__approver", "override__author")
        .order_by("pk")
        .last()
    )
    findings = found.findings if found else None
    contributions = (
        findings.scoring.contributions if findings and findings.scoring else decision.details.contributions
    )
    return {
        "found": found,
        "cited": words.reasons(decision.creditor_id, findings.cited) if findings else [],
        "computed": words.reasons(decision.creditor_id, findings.computed) if findings else [],
        "sent_under_other_reasons": found
        and any(
            notice.status.state == State.SENT
            and notice.status.reason_set_id not in (None, found.pk)
            and not any(other.corrects_id == notice.pk for other in notices)
            for notice in notices
        ),
        "contributions": words.largest(contributions),
        "inputs": words.inputs(decision.details.inputs, contributions),
    }


def _ways_out(request: Visit, notice: Notice) -> Iterator[Fix]:
    """What ends this notice's hold, the likeliest first."""
    cause = notice.status.cause
    if notice.status.state != State.HELD:
        return
    if fix := fixes.shared_fix(request, cause, notice=notice.pk):
        yield fix
    if cause == HoldCause.SECOND_REVIEW and opens(request, "second_review"):
        yield Fix("Review the decision", link(request, "second_review", notice.decision_id))
    if may(request.user, Right.OPERATE, request.creditor.pk):
        if cause == HoldCause.REVIEW_DISAGREED:
            yield Fix("Amend the decision", link(request, "amend_decision", notice.decision_id))
            yield Fix("Overturn it", link(request, "overturn_decision", notice.decision_id))
        if notice.answer and cause in (*fixes.ENDED_ON_THE_REQUEST, HoldCause.MISSING_GLYPH):
            yield Fix("Open the request", link(request, "request", notice.answer.request_id))
        if cause in fixes.ENDED_BY_CONTACT:
            address = link(request, "contact", notice.decision_id, notice.applicant_id)
            yield Fix("Correct the name or address", address)
        if cause in fixes.ENDED_BY_AMENDMENT:
            yield Fix("Amend the decision", link(request, "amend_decision", notice.decision_id))
        if cause in fixes.ENDED_BY_OVERRIDE and notice.rules.has_reasons:
            yield Fix("Enter the reasons by hand", link(request, "override", notice.decision_id))
    if cause == HoldCause.CONTRADICTION and not hold_release.obstacle(notice.decision, request.user):
        yield Fix("The facts are true: release it", link(request, "release_notice", notice.pk))
