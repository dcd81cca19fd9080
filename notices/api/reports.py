"""Quarterly reports: ordering one, and fetching it when a worker has made it."""

from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.http import content_disposition_header
from drf_spectacular.utils import extend_schema
from pydantic import Field, field_validator
from rest_framework.request import Request
from rest_framework.response import Response

from notices.api.base import KeyView, NextCursor, Paged
from notices.api.models import Scope
from notices.api.schema import file_responses, parameters_of, responses
from notices.audit.downloads import XLSX
from notices.core.errors import Refused
from notices.core.values import Value
from notices.studies.models import QuarterlyReport
from notices.studies.quarterly.editions import Edition, findings_of, open_report, tables_of
from notices.studies.quarterly.orders import order_report
from notices.studies.quarterly.quarter import WRITTEN, Quarter

PDF = "application/pdf"


class ReportOrder(Value):
    quarter: str = Field(json_schema_extra={"pattern": WRITTEN}, examples=["2026Q4"])

    @field_validator("quarter")
    @classmethod
    def _is_a_quarter(cls, text: str) -> str:
        try:
            return str(Quarter.parse(text))
        except Refused as error:
            raise ValueError(str(error)) from error


class ReportQuery(Value):
    fair_lending: bool = Field(
        default=False, description="Include that part. It needs the scope of that name."
    )


class ReportSummary(Value):
    id: UUID
    quarter: str
    state: str = Field(description="`waiting`, `done` or `failed`.")
    failure: str
    asked_at: datetime

    @classmethod
    def of(cls, report: QuarterlyReport, **more: object) -> Self:
        own = {name: getattr(report, name) for name in ("quarter", "state", "failure", "asked_at")}
        return cls(id=report.uuid, **own, **more)


class ReportFinding(Value):
    level: Literal["act", "review"]
    part: str
    text: str


class ReportTable(Value):
    title: str
    columns: list[str]
    rows: list[list[str]] = Field(description="As they are printed.")


class ReportDetail(ReportSummary):
    findings: list[ReportFinding] | None = Field(description="What needs attention. Null until it is done.")
    tables: list[ReportTable] | None


class ReportPage(Value):
    results: list[ReportSummary]
    next: NextCursor


class Reports(KeyView):
    scope = Scope.AUDIT
    query_parameters = tuple(Paged.model_fields)

    @extend_schema(
        operation_id="list_reports", parameters=parameters_of(Paged), responses=responses(http_200=ReportPage)
    )
    def get(self, request: Request) -> Response:
        """The quarterly reports, newest first, with those that the schedule ordered."""
        query, reports = self.query(Paged), self.creditor.quarterly_reports.select_related("key")
        rest = reports.filter(pk__lt=query.cursor) if query.cursor else reports
        found = list(rest.order_by("-pk")[: query.limit + 1])
        results = [ReportSummary.of(report) for report in found[: query.limit]]
        return Response(ReportPage(results=results, next=query.cut([own.pk for own in found])).as_json())

    @extend_schema(
        operation_id="order_report", request=ReportOrder, responses=responses(http_202=ReportSummary)
    )
    def post(self, request: Request) -> Response:
        """Order a quarter's report. While one is being made, this returns that one."""
        quarter = Quarter.parse(self.body(ReportOrder).quarter)
        report = order_report(creditor=self.creditor, quarter=quarter, by=self.key.actor, now=timezone.now())
        return Response(ReportSummary.of(report).as_json(), status=202)


class _OneReport(KeyView):
    scope = Scope.AUDIT
    query_parameters = tuple(ReportQuery.model_fields)

    def find(self, uuid: UUID) -> QuarterlyReport:
        # The scope `studies` has the right too, in order to send demographic data, but may read nothing.
        if self.query(ReportQuery).fair_lending:
            self.require_scope(Scope.FAIR_LENDING)
        return get_object_or_404(self.creditor.quarterly_reports, uuid=uuid)

    def open(self, report: QuarterlyReport) -> Edition:
        wanted = self.query(ReportQuery).fair_lending
        return open_report(report=report, with_fair_lending=wanted, by=self.key.actor, now=timezone.now())


class OneReport(_OneReport):
    @extend_schema(
        operation_id="get_report",
        parameters=parameters_of(ReportQuery),
        responses=responses(http_200=ReportDetail),
    )
    def get(self, request: Request, uuid: UUID) -> Response:
        """Whether the report is done, and then its findings and tables."""
        report, findings, tables = self.find(uuid), None, None
        if report.state == report.State.DONE:
            contents = self.open(report).contents
            findings = [
                ReportFinding(level=f.level, part=f.chapter, text=f.text) for f in findings_of(contents)
            ]
            tables = [ReportTable(title=t.title, columns=t.columns, rows=t.rows) for t in tables_of(contents)]
        return Response(ReportDetail.of(report, findings=findings, tables=tables).as_json())


class ReportPdf(_OneReport):
    @extend_schema(
        operation_id="get_report_pdf", parameters=parameters_of(ReportQuery), responses=file_responses(PDF)
    )
    def get(self, request: Request, uuid: UUID) -> HttpResponseBase:
        """The report as a PDF. 409 until it is done."""
        edition = self.open(self.find(uuid))
        return _file(edition.pdf(), f"{edition.name}.pdf", PDF)


class ReportWorkbook(_OneReport):
    @extend_schema(
        operation_id="get_report_workbook",
        parameters=parameters_of(ReportQuery),
        responses=file_responses(XLSX),
    )
    def get(self, request: Request, uuid: UUID) -> HttpResponseBase:
        """The report's tables as an Excel workbook. 409 until it is done."""
        edition = self.open(self.find(uuid))
        return _file(edition.workbook(), f"{edition.name}.xlsx", XLSX)


def _file(content: bytes, name: str, content_type: str) -> HttpResponse:
    return HttpResponse(
        content, content_type, headers={"Content-Disposition": content_disposition_header(True, name)}
    )
