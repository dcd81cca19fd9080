"""The studies: ordering one, reading its report, and registering the model that came of it."""

from itertools import islice
from typing import Any

from django import forms
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.text import capfirst, slugify

from notices.core import access, ledger, masking
from notices.core.models import Event, stored_name
from notices.core.rights import Right, may, require
from notices.studies import kept_inputs, reference_checks, reports
from notices.studies.models import Study, StudyResult
from notices.studies.orders import order_study, register_challenger
from notices.studies.stored import UNMAPPED
from notices.workbench.pages import confirm, done, download, log_export, log_view, page, posted, refusals
from notices.workbench.pagination import number, paged
from notices.workbench.routing import Menu, Visit, link, screen
from notices.workbench.screens.models.uploads import polled
from notices.workbench.screens.studies.forms import FORMS, REASON_LISTS
from notices.workbench.templatetags.workbench import actor, day, moment
from scoring.tables import write_csv

MAX_CHANGES = 25
NEVER_EXPORTED = "demographics"
LOSSES = {
    "application purged": "The inputs were destroyed because an application among them was purged.",
    "newer check": "The inputs were destroyed because a newer weekly check replaced them.",
    "bureau limit": "The bureau tables were destroyed at their retention limit.",
}
ROWS_LOST = "The rows of purged applications were destroyed. A legal hold kept the other rows."


class Challenger(forms.Form):
    label = forms.CharField(max_length=80, help_text="How decisions would name this version.")


@screen("studies/", Right.VIEW_DECISIONS, menu=Menu("Insights", "Studies", "monitoring", 10))
def studies(request: Visit) -> HttpResponse:
    kinds = [kind for kind in Study.Kind if may(request.user, Study.right_to_see(kind), request.creditor.pk)]
    chosen = [kind for kind in kinds if kind == request.GET.get("kind")]
    found = request.creditor.studies.filter(kind__in=chosen or kinds)
    large = (f"result__sealed_{part}" for part in ("report", "model", "sample"))
    return page(
        request,
        "admin/studies/list.html",
        title="Studies",
        lead="What your stored decisions say about the declined, about fairness, and about your models.",
        rows=paged(request, found.select_related("product", "model_version", "result").defer(*large)),
        kinds=[(kind, kind in chosen) for kind in kinds],
        shows_all=not chosen,
        alerts=reference_checks.alerts(request.creditor, request.now).select_related("model_version"),
    )


@screen("studies/new/<slug:kind>/", Right.MODELS, post=Right.MODELS, under="studies")
def new_study(request: Visit, kind: str) -> HttpResponse:
    if kind not in FORMS:
        raise Http404
    require(request.user, Study.right_to_see(kind), request.creditor.pk)
    earlier = request.GET.get("like", "")
    like = get_object_or_404(request.creditor.studies, kind=kind, pk=earlier) if earlier.isdecimal() else None
    form = FORMS[kind](posted(request), request.creditor, like)
    named = number(request.GET.get("challenger"))
    if named and (challenger := request.creditor.model_versions.filter(pk=named).first()):
        form.initial = {**form.initial, "challengers": [challenger.label]}
    if form.is_valid():
        with refusals(form):
            ordered = order_study(creditor=request.creditor, **form.order, by=request.user, now=request.now)
            return done(request, "The study is ordered.", "study", ordered.pk)
    title = f"New {Study.Kind(kind).label.lower()} study"
    return page(request, "admin/studies/new.html", title=title, lead=form.lead, form=form)


@screen("studies/<int:pk>/", Right.VIEW_DECISIONS, under="studies")
def study(request: Visit, pk: int) -> HttpResponse:
    found = _study(request, pk)
    if "HX-Request" in request.headers:
        return polled(found.state == Study.State.WAITING)
    result = StudyResult.objects.filter(study=found).first()
    try:
        rows = kept_inputs.rows(found, "changes", request.today) if result else ()
        changes = list(islice(rows, 1, MAX_CHANGES + 1))
    except masking.Masked:
        changes = None
    if changes:
        shown = request.creditor.applications.filter(reference__in={row[0] for row in changes})
        log_view(request, found, **access.of_applications(set(shown.values_list("pk", flat=True))))
    elif result and found.kind in Study.WITH_DEMOGRAPHICS:
        with masking.lifted():  # its figures for groups are never masked, so the look is always logged
            log_view(request, found)
    report = _report(found, result) if result else {"sections": []}
    return page(
        request,
        "admin/studies/study.html",
        title=f"{found.get_kind_display()} study {found.pk}",
        study=found,
        result=result,
        facts=_facts(found, result),
        settings=_settings(found),
        flagged=[section["title"] for section in report["sections"] if section["passed"] is False],
        body=reports.to_html(report),
        inputs=kept_inputs.tables(found, request.today) if result else [],
        changes=changes,
        never_exported=NEVER_EXPORTED,
        losses=_losses(found),
    )


@screen("studies/<int:pk>.pdf", Right.VIEW_DECISIONS, under="studies")
@masking.lifted()
def study_pdf(request: Visit, pk: int) -> HttpResponse:
    found = _study(request, pk)
    result = get_object_or_404(StudyResult, study=found)
    log_export(request, found)
    facts = {"Creditor": request.creditor, **_facts(found, result), **_settings(found)}
    pdf = reports.to_pdf(_report(found, result), title=str(found), facts=facts)
    return download(pdf, f"{slugify(str(found))}.pdf", "application/pdf")


@screen("studies/<int:pk>/<slug:table>.csv", Right.EXPORT, under="studies")
@masking.lifted()
def study_input(request: Visit, pk: int, table: str) -> StreamingHttpResponse:
    found = _study(request, pk)
    tables = kept_inputs.tables(found, request.today) if found.state == Study.State.DONE else []
    if table == NEVER_EXPORTED or table not in {own["table"] for own in tables}:
        raise Http404
    owners = kept_inputs.applications(found.inputs.filter(table=table))
    log_export(request, found, table=table, **access.of_applications(owners))
    disposition = content_disposition_header(True, f"{slugify(str(found))}-{table}.csv")
    return StreamingHttpResponse(
        write_csv(kept_inputs.rows(found, table, request.today)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


@screen("studies/<int:pk>/challenger/", Right.MODELS, post=Right.MODELS, under="studies")
def study_challenger(request: Visit, pk: int) -> HttpResponse:
    found = _study(request, pk)
    result = get_object_or_404(StudyResult, study=found, cutoff__isnull=False)
    form = Challenger(
        posted(request), initial={"label": f"{'simulated-' * found.is_simulated}challenger-{pk}"}
    )
    if form.is_valid():
        with refusals(form):
            version = register_challenger(study=found, **form.cleaned_data, by=request.user, now=request.now)
            return done(
                request, "The challenger is registered. Map its inputs to reasons.", "model", version.pk
            )
    return confirm(
        request,
        title="Register the challenger",
        lead="It becomes a model version like any other, and explains nothing until its mapping is approved.",
        facts={
            "From": str(found),
            "Inputs": ", ".join(found.options.features),
            "Cutoff": f"A probability of bad of {result.cutoff:.4f}, which keeps the old approval rate",
        },
        form=form,
        button="Register",
        back=link(request, "study", pk),
    )


def _study(request: Visit, pk: int) -> Study:
    found = get_object_or_404(request.creditor.studies, pk=pk)
    require(request.user, Study.right_to_see(found.kind), request.creditor.pk)
    return found


def _losses(found: Study) -> list[str]:
    """What was destroyed of the inputs, and why, as the ledger recorded it."""
    events = Event.objects.filter(
        subject_type=stored_name(found),
        subject_id=found.pk,
        name__in=["study.inputs_destroyed", "study.rows_destroyed"],
    )
    texts = (
        ROWS_LOST if event.name == "study.rows_destroyed" else LOSSES[event.details["cause"]]
        for event in events.order_by("pk")
    )
    return list(dict.fromkeys(texts))


def _author(found: Study) -> str:
    if found.asked_by == ledger.SYSTEM:
        return "the weekly check"
    return f"the {actor(found.asked_by)}" if found.asked_by.startswith("command:") else actor(found.asked_by)


def _facts(found: Study, result: StudyResult | None) -> dict[str, Any]:
    ends = {"on or after": found.first_day, "on or before": found.last_day}
    period = ", and ".join(f"{words} {day(end)}" for words, end in ends.items() if end) or "at any time"
    facts = {
        "Product": found.product or "All products",
        "Model version": found.model_version,
        "Applied": capfirst(period),
        "Ordered": f"{moment(found.asked_at)} by {_author(found)}",
        "Finished": result and f"{moment(result.made_at)}, on {result.applications:,} applications",
    }
    return {name: fact for name, fact in facts.items() if fact}


def _report(found: Study, result: StudyResult) -> reports.Stored:
    names = dict(found.creditor.reasons.values_list("code", "name"))
    return reports.with_reason_names(result.report, {UNMAPPED: "A code that is not mapped", **names})


def _settings(found: Study) -> dict[str, str]:
    """Each setting under its label on the form, and each choice as the form words it."""
    fields, names = FORMS[found.kind].base_fields, dict(found.creditor.reasons.values_list("code", "name"))

    def spelt(name: str, value: Any) -> str:
        if isinstance(value, dict):
            return ", ".join(f"{key.replace('_', '-')} {own}" for key, own in value.items())
        if isinstance(value, tuple):
            return ", ".join(spelt(name, own) for own in value)
        if isinstance(value, bool):
            return "Yes" if value else "No"
        words = names if name in REASON_LISTS else dict(getattr(fields.get(name), "choices", ()))
        return "" if value is None else str(words.get(value, value))

    return {
        str(getattr(fields.get(name), "label", None) or name.replace("_", " ").capitalize()): text
        for name, value in found.options.model_dump().items()
        if (text := spelt(name, value))
    }
