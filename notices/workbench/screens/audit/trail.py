"""Who approved what, who saw what, and the proof that none of it was changed."""

from datetime import date, datetime, time
from itertools import islice
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.http import HttpResponse
from django.utils import timezone

from notices.audit.access_log import UNATTRIBUTED, access_events
from notices.audit.approved import approvals_as_of
from notices.audit.checkpoints import newest_checkpoint
from notices.audit.search import DateInput, PeriodForm
from notices.core.keyring import trusted_public_keys
from notices.core.models import Checkpoint, Event, Version
from notices.core.rights import Right
from notices.workbench.pages import download, page
from notices.workbench.pagination import number, paged
from notices.workbench.routing import Menu, Visit, link, opens, screen
from notices.workbench.rows import reason_choices

PAGE_SIZE = 50
TABS = {"who_approved": "Who approved what", "access_log": "Access log", "ledger_proof": "Ledger"}
WHAT = {
    "reasons.viewed": "Was given reasons by the API",
    "applicants.viewed": "Searched for a person",
    "decisions.exported": "Exported a table of decisions",
    "evidence.exported": "Exported an evidence pack",
    "notices.exported": "Exported notices",
    "print_run.downloaded": "Downloaded a print run",
    "reference.exported": "Exported a model's reference rows",
}


def _kinds() -> list[tuple[str, str]]:
    names = {label: str(model._meta.verbose_name).capitalize() for label, model in Version.kinds().items()}
    return [("", "Any"), *sorted(names.items(), key=lambda pair: pair[1])]


def _day(label: str) -> forms.DateField:
    # The calendar's first and last days overflow when they are moved between time zones.
    limits = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(date(2200, 12, 31))]
    return forms.DateField(label=label, required=False, widget=DateInput, validators=limits)


class AsOf(forms.Form):
    day = _day("As of the end of")
    kind = forms.ChoiceField(choices=_kinds, required=False)
    reason = forms.ChoiceField(label="Wording of the reason", required=False)
    text = forms.CharField(label="With the words", required=False, max_length=200)
    only = forms.ChoiceField(
        label="Show",
        choices=[
            ("", "Everything approved"),
            ("in_effect", "In effect then"),
            ("self_approved", "Self-approvals"),
        ],
        required=False,
    )

    def __init__(self, request: Visit) -> None:
        super().__init__(request.GET)
        self.fields["reason"].choices = reason_choices(list(request.creditor.reasons.all()), blank="Any")  # type: ignore[attr-defined]


class AccessFilter(PeriodForm):
    actor = forms.CharField(label="User name", required=False, max_length=150)
    reference = forms.CharField(required=False, max_length=80)
    since = _day("From")
    until = _day("To")


def _tab(request: Visit, template: str, **context: Any) -> HttpResponse:
    tabs = [
        (label, link(request, name), name == request.screen.name)
        for name, label in TABS.items()
        if opens(request, name)
    ]
    return page(request, template, title="Audit trail", tabs=tabs, **context)


@screen("audit/approved/", Right.VIEW_DECISIONS, menu=Menu("Audit", "Audit trail", "history", 30))
def who_approved(request: Visit) -> HttpResponse:
    form, rows, own = AsOf(request), [], []
    if form.is_valid():
        chosen: dict[str, Any] = form.cleaned_data | {"day": form.cleaned_data["day"] or request.today}
        before = number(request.GET.get("after"))
        rows = list(
            islice(approvals_as_of(creditor=request.creditor, **chosen, before=before), PAGE_SIZE + 1)
        )
        own = list(
            islice(approvals_as_of(creditor=request.creditor, day=chosen["day"], only="self_approved"), 1)
        )
    return _tab(
        request,
        "admin/audit/approved.html",
        lead="Every approved version, with who wrote it and who approved it.",
        form=form,
        rows=rows[:PAGE_SIZE],
        cursor={"after": rows[-2].proposal if len(rows) > PAGE_SIZE else None},
        any_self_approved=bool(own),
    )


@screen("audit/access/", Right.EXPORT, under="who_approved")
def access_log(request: Visit) -> HttpResponse:
    form = AccessFilter(request.GET)
    reference = form.cleaned_data["reference"] if form.is_valid() else ""
    events = access_events(request.creditor, reference) if form.is_valid() else Event.objects.none()
    if actor := form.cleaned_data.get("actor"):
        events = events.filter(actor__in=[actor, f"user:{actor}"])
    for name, lookup, hour in [("since", "at__gte", time.min), ("until", "at__lte", time.max)]:
        if day := form.cleaned_data.get(name):
            events = events.filter(**{lookup: timezone.make_aware(datetime.combine(day, hour))})
    cursor = paged(request, events)
    applications = request.creditor.applications.in_bulk({event.application_id for event in cursor} - {None})
    return _tab(
        request,
        "admin/audit/access.html",
        lead="Each time that someone saw or took personal data.",
        form=form,
        cursor=cursor,
        reference=reference,
        unattributed=set(Event.objects.filter(UNATTRIBUTED, pk__in=[event.pk for event in cursor])),
        rows=[(event, _what(event), applications.get(event.application_id)) for event in cursor],
    )


def _what(event: Event) -> str:
    subject, _, verb = event.name.rpartition(".")
    place = event.details.get("page", subject).replace("_", " ")
    if table := event.details.get("table"):
        return f"Exported the {table.replace('_', ' ')} table of study {event.subject_id}"
    if event.name == "unmasked.viewed":
        return f"Asked to see personal data: {place}"
    if event.details.get("asked"):
        return f"Viewed, having asked: {place}"
    return WHAT.get(event.name, f"{verb.capitalize()}: {place}")


@screen("audit/ledger/", Right.VIEW_DECISIONS, post=Right.EXPORT, under="who_approved")
def ledger_proof(request: Visit) -> HttpResponse:
    if request.method == "POST":
        checkpoint = newest_checkpoint(now=request.now)
        line = f"{checkpoint.model_dump_json()}\n".encode()
        return download(line, f"checkpoint-{checkpoint.number}.jsonl", "application/jsonl")
    return _tab(
        request,
        "admin/audit/ledger.html",
        lead="What you need to check the records without trusting this site.",
        newest=Checkpoint.objects.defer("leaves").order_by("number").last(),
        public_keys=trusted_public_keys(),
    )
