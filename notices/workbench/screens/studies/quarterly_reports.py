"""The quarterly reports: ordering one, reading it, and taking its files."""

from dataclasses import asdict

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from notices.core import masking
from notices.core.rights import Right, may
from notices.studies import reports
from notices.studies.models import QuarterlyReport
from notices.studies.quarterly import editions
from notices.studies.quarterly.orders import order_report
from notices.studies.quarterly.quarter import Quarter
from notices.workbench.pages import download, page
from notices.workbench.pagination import paged
from notices.workbench.routing import Menu, Visit, link, screen
from notices.workbench.screens.models.uploads import polled
from notices.workbench.spreadsheets import XLSX
from scoring.report import Report

QUARTERS_OFFERED = 21  # five years, and the one under way


@screen(
    "reports/",
    Right.VIEW_DECISIONS,
    post=Right.VIEW_DECISIONS,
    menu=Menu("Insights", "Quarterly reports", "summarize", 5),
)
def quarterly_reports(request: Visit) -> HttpResponse:
    if request.method == "POST":
        quarter = Quarter.parse(request.POST.get("quarter", ""))
        report = order_report(creditor=request.creditor, quarter=quarter, by=request.user, now=request.now)
        return redirect(link(request, "quarterly_report", report.pk))
    quarters = [Quarter.of(request.today)]
    while len(quarters) < QUARTERS_OFFERED:
        quarters.append(quarters[-1].previous)
    return page(
        request,
        "admin/studies/quarterly_reports.html",
        title="Quarterly reports",
        lead="A quarter's decisions and notices in one PDF for a board or a partner bank, with its tables.",
        quarters=quarters,
        rows=paged(request, request.creditor.quarterly_reports.all()),
    )


@screen("reports/<int:pk>/", Right.VIEW_DECISIONS, under="quarterly_reports")
@masking.lifted()  # a report holds only totals
def quarterly_report(request: Visit, pk: int) -> HttpResponse:
    report = get_object_or_404(request.creditor.quarterly_reports, pk=pk)
    if "HX-Request" in request.headers:
        return polled(report.state == report.State.WAITING)
    template, title = "admin/studies/quarterly_report.html", f"{Quarter.parse(report.quarter).name} report"
    if report.state != report.State.DONE:
        return page(request, template, title=title, report=report)
    edition = _open(
        request, report, with_fair_lending=may(request.user, Right.FAIR_LENDING, report.creditor_id)
    )
    contents = edition.contents
    return page(
        request,
        template,
        title=title,
        lead=editions.period_of(contents),
        report=report,
        edition=edition,
        cautions=editions.cautions_of(contents),
        findings=editions.findings_of(contents),
        parts=[
            (part, reports.to_html(asdict(Report(part.sections)))) for part in editions.parts_of(contents)
        ],
    )


@screen("reports/<int:pk>.pdf", Right.VIEW_DECISIONS, under="quarterly_reports")
@masking.lifted()
def quarterly_report_pdf(request: Visit, pk: int) -> HttpResponse:
    edition = _asked_for(request, pk)
    return download(edition.pdf(), f"{edition.name}.pdf", "application/pdf")


@screen("reports/<int:pk>.xlsx", Right.VIEW_DECISIONS, under="quarterly_reports")
@masking.lifted()
def quarterly_report_tables(request: Visit, pk: int) -> HttpResponse:
    edition = _asked_for(request, pk)
    return download(edition.workbook(), f"{edition.name}.xlsx", XLSX)


def _asked_for(request: Visit, pk: int) -> editions.Edition:
    report = get_object_or_404(request.creditor.quarterly_reports, pk=pk)
    return _open(request, report, with_fair_lending=request.GET.get("fair_lending") == "true")


def _open(request: Visit, report: QuarterlyReport, *, with_fair_lending: bool) -> editions.Edition:
    return editions.open_report(
        report=report, with_fair_lending=with_fair_lending, by=request.user, now=request.now
    )
