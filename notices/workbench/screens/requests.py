"""Applicants' requests: those from their page, and those that an officer takes by post or phone."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from notices import law
from notices.core.errors import Refused
from notices.core.rights import Right
from notices.decisions import answers
from notices.decisions import requests as cases
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import ApplicantRequest, WrittenAnswer
from notices.decisions.models.requests import MAX_ANSWER_CHARACTERS
from notices.decisions.references import find_application
from notices.decisions.rulebook import Rulebook
from notices.delivery.attention import Attention
from notices.letters.kinds import Kind
from notices.letters.models import Notice, NoticeStatus
from notices.wording.parties import PEOPLE, is_guarantor, party_label
from notices.workbench.pages import confirm, done, log_view, page, posted, refusals
from notices.workbench.pagination import counted, paged
from notices.workbench.routing import Menu, Visit, link, opens, screen
from notices.workbench.templatetags.workbench import day

TEXT = forms.Textarea({"rows": 4})


class RequestForm(forms.Form):
    reference = forms.CharField(label="Application's reference", max_length=80)
    party = forms.ChoiceField(
        label="Who asked",
        choices=[(party, party_label(party)) for party in PEOPLE if not is_guarantor(party)],
    )
    kind = forms.ChoiceField(label="They ask for", choices=ApplicantRequest.Kind.choices)
    received_date = forms.DateField(
        label="Received on",
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
        help_text="The 30 days to answer run from this day.",
    )
    text = forms.CharField(
        label="What they said, and how it came", max_length=cases.MAX_CHARACTERS, widget=TEXT
    )


class AnswerForm(forms.Form):
    text = forms.CharField(
        label="What the applicant was told, and how",
        max_length=cases.MAX_CHARACTERS,
        widget=TEXT,
        help_text="This is not sent. It closes the case, and cancels a written answer that nobody has seen.",
    )


class WrittenAnswerForm(forms.Form):
    seen = forms.CharField(widget=forms.HiddenInput)
    text = forms.CharField(
        label="Your answer", widget=forms.Textarea({"rows": 12, "maxlength": MAX_ANSWER_CHARACTERS})
    )


@screen("requests/", Right.VIEW_DECISIONS, menu=Menu("Work", "Requests", "contact_support", order=60))
def requests(request: Visit) -> HttpResponse:
    is_answered = request.GET.get("show") == "answered"
    waiting = Attention(request.creditor, request.now).requests()
    rows = _of_creditor(request).exclude(answer=None) if is_answered else waiting
    return page(
        request,
        "admin/requests/list.html",
        title="Requests",
        lead="Applicants have 60 days to ask, and you have 30 to answer.",
        rows=paged(
            request, rows.select_related("application", "applicant", "answer"), newest_first=is_answered
        ),
        is_answered=is_answered,
        is_open=not is_answered,
        waiting=counted(waiting),
    )


@screen("requests/new/", Right.OPERATE, post=Right.OPERATE, under="requests")
def record_request(request: Visit) -> HttpResponse:
    initial = {"reference": request.GET.get("reference"), "received_date": request.today}
    form = RequestForm(posted(request), initial=initial)
    if form.is_valid():
        with refusals(form):
            details: dict[str, Any] = dict(form.cleaned_data)
            notice = _adverse_notice(request, details.pop("reference"), details.pop("party"))
            case = cases.record_request(
                decision=notice.decision,
                applicant=notice.applicant,
                **details,
                by=request.user,
                now=request.now,
            )
            return done(request, "The request is recorded, and its clock runs.", "request", case.pk)
    return confirm(
        request,
        title="Record a request",
        lead="For one that came by post or phone. A request for reasons opens a statement of reasons.",
        form=form,
        button="Record the request",
        back=link(request, "requests"),
    )


@screen("requests/<int:pk>/", Right.VIEW_DECISIONS, post=Right.OPERATE, under="requests", name="request")
def one_request(request: Visit, pk: int) -> HttpResponse:
    case, form = get_object_or_404(_of_creditor(request), pk=pk), AnswerForm(posted(request))
    if form.is_valid():
        with refusals(form):
            cases.answer_request(request=case, **form.cleaned_data, by=request.user, now=request.now)
            return done(request, "The answer is recorded, and the case is closed.", "requests")
    statuses = NoticeStatus.objects.filter(notice__applicant=case.applicant_id).order_by("pk")
    notified = statuses.filter(notice__decision=case.decision_id).exclude(sent_date=None).first()
    statements = statuses.filter(notice__kind=Kind.STATEMENT_OF_REASONS)
    case.key.unwrap()  # raises before the look is logged, if it was purged
    proposal = answers.last_proposal(case)
    log_view(request, case)
    return page(
        request,
        "admin/requests/request.html",
        title=f"Request from {case.application}",
        case=case,
        facts={"From": case.applicant, "Received": day(case.received_date), "Answer by": day(case.deadline)},
        answer=getattr(case, "answer", None),
        came_late=notified
        and notified.sent_date
        and case.received_date > cases.last_day_to_ask(notified.sent_date),
        statement=statements.last() if case.kind == ApplicantRequest.Kind.REASONS else None,
        form=form,
        proposal=proposal,
        written=statuses.filter(notice__answer__request=case).last(),
        may_write=opens(request, "write_answer")
        and not case.obstacle_to_writing(ApplicationHistory.of(case.application_id).removed),
    )


@screen("requests/<int:pk>/answer/", Right.OPERATE, post=Right.OPERATE, under="requests")
def write_answer(request: Visit, pk: int) -> HttpResponse:
    case = get_object_or_404(_of_creditor(request), pk=pk)
    earlier = answers.last_proposal(case)
    draft = earlier.draft if earlier else None
    initial = {
        "seen": answers.fingerprint(case),
        "text": draft.text if isinstance(draft, WrittenAnswer) else "",
    }
    form = WrittenAnswerForm(posted(request), initial=initial)
    if form.is_valid():
        with refusals(form):
            proposal = answers.write_answer(
                request=case, **form.cleaned_data, by=request.user, now=request.now
            )
            return done(
                request, "The answer goes out once a second person approves it.", "proposal", proposal.pk
            )
        form.data = {"seen": initial["seen"], "text": form.cleaned_data["text"]}  # they have now been told
    language = ApplicationHistory.of(case.application_id).contact(case.applicant.party).details.language
    profile = Rulebook(request.creditor, request.now).approved_profile
    language = language if profile and language in profile.languages else "en"
    form.fields["text"].help_text = (
        f"Write in {law.LANGUAGES[language]}. The letter adds the greeting, the dates and the signature. "
        "Give no details of anyone else on the application."
    )
    facts = {"They ask for": case.get_kind_display(), "They said": case.text or "Nothing more"}
    if case.follows and (answered := WrittenAnswer.current(case.follows, request.now)):
        facts["In reply to our answer"] = answered.text
    if earlier and earlier.state == earlier.State.REJECTED:
        facts["The last comment on it"] = earlier.comments.latest("pk").text
    if form.is_bound and initial["text"]:
        facts["The answer as it stands"] = initial["text"]
    log_view(request, case)
    return confirm(
        request,
        title=f"Answer {case.application} in writing",
        lead="If the decision is to change, amend it first. An answer changes no decision.",
        facts=facts,
        form=form,
        button="Submit for approval",
        back=link(request, "request", case.pk),
    )


def _of_creditor(request: Visit) -> QuerySet[ApplicantRequest]:
    return ApplicantRequest.objects.filter(application__creditor=request.creditor)


def _adverse_notice(request: Visit, reference: str, party: str) -> Notice:
    notices = Notice.objects.filter(
        application=find_application(request.creditor, reference), applicant__party=party
    )
    adverse = notices.filter(
        kind__in=[kind for kind in Kind if kind.rules.is_adverse], status__is_shadow=False
    )
    if notice := adverse.order_by("decision", "pk").last():
        return notice
    raise Refused("No adverse action notice to that person has this reference.")
