"""The model versions, each with its validation report and its comparisons with other versions."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.text import slugify

from notices.core.rights import Right, may, require
from notices.credit_models import mappings, model_reports, trials
from notices.credit_models.models import ModelMapping, ModelReport, ReportOrder
from notices.credit_models.registry import undeclared_codes
from notices.studies import reports
from notices.studies.models import Study
from notices.workbench.approval_status import approval_status, approval_statuses
from notices.workbench.pages import confirm, done, download, page
from notices.workbench.pagination import paged
from notices.workbench.routing import Menu, Visit, link, screen
from notices.workbench.screens.models.mapping import shown
from notices.workbench.screens.models.uploads import polled
from notices.workbench.templatetags.workbench import moment
from scoring.fields import describe_codes


@screen("models/", Right.VIEW, menu=Menu("Set-up", "Models", "model_training", 10))
def models(request: Visit) -> HttpResponse:
    found = paged(request, trials.kept(request.creditor))
    rows = approval_statuses(ModelMapping, list(found), request.now)
    return page(
        request,
        "admin/models/list.html",
        title="Models",
        lead="Each decision is explained by the exact version that made it. Several can be live at once.",
        found=found,
        rows=rows,
        flagged=[
            row.subject
            for row in rows
            if row.current and not row.current.retired and undeclared_codes(row.subject)
        ],
        discarded=trials.discarded(request.creditor).order_by("-pk"),
        uploads=request.creditor.model_uploads.filter(version=None).order_by("-pk"),
    )


@screen("models/<int:pk>/", Right.VIEW, under="models")
def model(request: Visit, pk: int) -> HttpResponse:
    context = _about(request, pk)
    version, row = context["version"], context["row"]
    report = version.reports.filter(against=None).order_by("pk").last()
    warnings = reports.warnings(report.report) if report else 0
    context |= shown(version, row.current or row.latest)
    context["is_discarded"] = version in trials.discarded(request.creditor)
    context["undeclared"] = describe_codes(undeclared_codes(version))
    return page(request, "admin/models/model.html", report=report, warnings=warnings, **context)


@screen("models/<int:pk>/validation/", Right.VIEW, post=Right.MODELS, under="models")
def model_validation(request: Visit, pk: int) -> HttpResponse:
    context = _about(request, pk)
    if request.method == "POST":
        model_reports.order_report(version=context["version"], by=request.user, now=request.now)
        return done(request, "The report is ordered.", "model_validation", pk)
    return _report_page(request, context)


@screen("models/<int:pk>/challenger/", Right.VIEW_DECISIONS, under="models")
def challenger(request: Visit, pk: int) -> HttpResponse:
    context = _about(request, pk)
    version, creditor = context["version"], request.creditor
    kinds = [kind for kind in Study.COMPARISONS if may(request.user, Study.right_to_see(kind), creditor.pk)]
    studies = creditor.studies.filter(kind__in=kinds).select_related("model_version").order_by("-pk")
    return page(
        request,
        "admin/models/challenger.html",
        kinds=kinds,
        studies=[study for study in studies if version.label in study.options.challengers],
        earlier=version.reports.exclude(against=None).defer("content").order_by("-pk"),
        **context,
    )


@screen("models/reports/<int:pk>.pdf", Right.VIEW, under="models")
def model_report(request: Visit, pk: int) -> HttpResponse:
    report = get_object_or_404(ModelReport, pk=pk, model_version__creditor=request.creditor)
    if report.against_id:
        require(request.user, Right.VIEW_DECISIONS, request.creditor.pk)
    version = report.model_version
    approved = [r for r in version.mappings.order_by("number") if r.mapping_digest == report.mapping_digest]
    facts = {
        "Creditor": request.creditor,
        **version.facts(),
        "Findings": " ".join(finding["message"] for finding in version.findings) or "None",
        "Mapping": f"Version {approved[0].number}, approved by {approved[0].approver}"
        if approved
        else "A draft, not approved"
        if report.mapping_digest
        else "None, so each input is its own reason",
        "Made": moment(report.made_at),
    }
    pdf = reports.to_pdf(report.report, title=str(report), facts=facts)
    return download(pdf, f"{slugify(str(report))}.pdf", "application/pdf")


@screen("models/<int:pk>/retire/", Right.MODELS, post=Right.MODELS, under="models")
def retire_model(request: Visit, pk: int) -> HttpResponse:
    version = get_object_or_404(request.creditor.model_versions, pk=pk)
    if request.method == "POST":
        proposal = mappings.retire(version=version, by=request.user, now=request.now)
        return done(request, "The retirement is submitted for approval.", "proposal", proposal.pk)
    return confirm(
        request,
        title=f"Retire {version}",
        lead="Once a second person approves, decisions that it makes after that day are held. "
        "It still explains its earlier ones.",
        facts={"Model": version.facts()["Model"]},
        button="Submit for approval",
        back=link(request, "model", pk),
        danger=True,
    )


@screen("models/<int:pk>/discard/", Right.MODELS, post=Right.MODELS, under="models")
def discard_model(request: Visit, pk: int) -> HttpResponse:
    version = get_object_or_404(request.creditor.model_versions, pk=pk)
    if request.method == "POST":
        trials.discard(version=version, by=request.user, now=request.now)
        return done(request, f"{version} is discarded.", "models")
    return confirm(
        request,
        title=f"Discard {version}?",
        lead="It leaves the list of models and the checklist, and its draft mapping is withdrawn. Its files "
        "and its label stay on record, and mapping its inputs brings it back.",
        button="Discard",
        back=link(request, "model", pk),
        danger=True,
    )


def _about(request: Visit, pk: int) -> dict[str, Any]:
    version = get_object_or_404(request.creditor.model_versions, pk=pk)
    return {
        "title": version.label,
        "version": version,
        "row": approval_status(ModelMapping, version, request.now),
    }


def _report_page(request: Visit, context: dict[str, Any]) -> HttpResponse:
    version, latest = context["version"], context["row"].latest
    order = version.report_orders.filter(against=None).order_by("pk").last()
    if "HX-Request" in request.headers:
        return polled(bool(order and order.state == ReportOrder.State.WAITING))
    made = version.reports.filter(against=None).order_by("-pk")
    report = made.first()
    return page(
        request,
        "admin/models/report.html",
        order=order,
        report=report,
        body=report and reports.to_html(report.report),
        is_stale=report and latest and report.mapping_digest != latest.mapping_digest,
        earlier=made.defer("content")[1:20],
        may_order=may(request.user, Right.MODELS, request.creditor.pk),
        **context,
    )
