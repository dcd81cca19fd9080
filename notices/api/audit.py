"""Search, exports, samples, reports and evidence, for an auditor's own tools."""

from datetime import date
from itertools import islice
from typing import Literal

from django.http import HttpResponseBase
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from notices.api.base import KeyView, NextCursor, Paged
from notices.api.errors import ApiError
from notices.api.models import Scope
from notices.api.schema import file_responses, responses
from notices.audit import downloads
from notices.audit.approved import Approval, approvals_as_of
from notices.audit.listing import ListedDecision, listed
from notices.audit.search import MAX_IN_SAMPLE, Selection, person_digest, select
from notices.audit.timeliness import Timeliness, timeliness
from notices.core.errors import Refused
from notices.core.values import Value
from notices.decisions.rulebook import Rulebook
from notices.decisions.schema import Day, Line, Short


class Search(Value):
    """Criteria travel in a body, so that a name is never part of an address or an access log."""

    criteria: dict[Short, Short | bool | int] = Field(default={}, description="See docs/auditing.md.")
    person: Line | None = Field(default=None, min_length=1, description="A whole name or email address.")
    sample: int | None = Field(default=None, ge=1, le=MAX_IN_SAMPLE)
    seed: Short = ""


class PagedSearch(Search, Paged):
    pass


class ExportOrder(Search):
    format: Literal["csv", "xlsx"] = "csv"


class EvidenceOrder(Search):
    with_reference_rows: bool = Field(default=False, description="Other applicants' data. This is logged.")


class DecisionPage(Value):
    results: list[ListedDecision]
    next: NextCursor


class ApprovalQuery(Paged):
    as_of: Day | None = None
    kind: Short = ""
    only: Literal["", "in_effect", "self_approved"] = ""
    reason: Short = ""
    text: Line = ""


class ApprovalPage(Value):
    results: list[Approval]
    next: NextCursor


class AuditView(KeyView):
    scope = Scope.AUDIT

    @property
    def today(self) -> date:
        return self.creditor.date_at(timezone.now())

    def select(self, search: Search) -> Selection:
        given = {n: str(v).lower() if isinstance(v, bool) else str(v) for n, v in search.criteria.items()}
        given |= {"who": person_digest(search.person)} if search.person else {}
        try:
            return select(
                creditor=self.creditor,
                criteria=given,
                sample=search.sample,
                seed=search.seed,
                by=self.key.actor,
                now=timezone.now(),
            )
        except Refused as error:
            raise ApiError(400, str(error)) from error


class Decisions(AuditView):
    @extend_schema(operation_id="search", request=PagedSearch, responses=responses(http_200=DecisionPage))
    def post(self, request: Request) -> Response:
        """Find decisions, newest first, or draw a repeatable sample of them."""
        search = self.body(PagedSearch)
        selection = self.select(search)
        rows = selection.decisions.filter(pk__lt=search.cursor) if search.cursor else selection.decisions
        keys = list(rows.order_by(f"-{selection.order}").values_list("pk", flat=True)[: search.limit + 1])
        results = listed(keys[: search.limit], rulebook=Rulebook(self.creditor, timezone.now()))
        return Response(DecisionPage(results=results, next=search.cut(keys)).as_json())


class Population(AuditView):
    @extend_schema(
        operation_id="export", request=ExportOrder, responses=file_responses(downloads.CSV, downloads.XLSX)
    )
    def post(self, request: Request) -> HttpResponseBase:
        """The matches and their notices as one table, which ends with control totals."""
        order = self.body(ExportOrder)
        return downloads.population(self.select(order), order.format, by=self.key.actor, now=timezone.now())


class Evidence(AuditView):
    @extend_schema(operation_id="evidence", request=EvidenceOrder, responses=file_responses(downloads.ZIP))
    def post(self, request: Request) -> HttpResponseBase:
        """An evidence pack of the matches' applications. It holds personal data."""
        order = self.body(EvidenceOrder)
        return downloads.evidence(
            self.select(order),
            with_reference=order.with_reference_rows,
            by=self.key.actor,
            now=timezone.now(),
        )


class TimelinessReport(AuditView):
    @extend_schema(operation_id="timeliness", request=Search, responses=responses(http_200=Timeliness))
    def post(self, request: Request) -> Response:
        """How many of the matches' notices were on time, and how many days they took."""
        found = self.select(self.body(Search))
        report = timeliness(
            creditor=self.creditor, decisions=found.decisions, notices=found.notices, today=self.today
        )
        return Response(report.as_json())


class Approvals(AuditView):
    @extend_schema(
        operation_id="approvals", request=ApprovalQuery, responses=responses(http_200=ApprovalPage)
    )
    def post(self, request: Request) -> Response:
        """Who had approved what by the end of a day."""
        query = self.body(ApprovalQuery)
        approvals = approvals_as_of(
            creditor=self.creditor,
            day=query.as_of or self.today,
            kind=query.kind,
            only=query.only,
            reason=query.reason,
            text=query.text,
            before=query.cursor,
        )
        found = list(islice(approvals, query.limit + 1))
        cursor = query.cut([approval.proposal for approval in found])
        return Response(ApprovalPage(results=found[: query.limit], next=cursor).as_json())
