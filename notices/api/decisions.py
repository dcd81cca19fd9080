"""Decisions and contact details, as the lender's system sends them."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from drf_spectacular.utils import OpenApiExample, extend_schema
from pydantic import Field, RootModel
from rest_framework.request import Request
from rest_framework.response import Response

from notices.api import sandbox
from notices.api.base import KeyView
from notices.api.errors import ApiError, Problem, problem
from notices.api.idempotency import idempotent
from notices.api.models import Scope
from notices.api.notice_details import notice_details
from notices.api.resources import ApplicationDetail, NoticeDetail
from notices.api.schema import IDEMPOTENCY_KEY, parameters_of, responses
from notices.core import access, ledger
from notices.core.errors import Refused
from notices.core.values import Value
from notices.decisions.contacts import change_contact
from notices.decisions.history import ApplicationHistory
from notices.decisions.ingest import profiles
from notices.decisions.ingest.files import DecisionsFile
from notices.decisions.ingest.rows import Incoming, Receipt
from notices.decisions.ingest.store import ingest_decisions
from notices.decisions.models import Application, ApplicationWork
from notices.decisions.models.decision import Fault
from notices.decisions.references import find_application
from notices.decisions.schema import ContactUpdate, Short, Submission
from notices.letters.shown_reasons import VIEWED
from notices.pipeline.current_reasons import current_notices
from scoring.tables import TableError

MAX_PER_BATCH = 1000
MAX_WITH_REASONS = 100  # they are found while the applications are locked
NO_APPLICATION = "No application has this reference."
EXAMPLE = {
    "reference": "APP-1001",
    "outcome": "denied",
    "completed_date": "2026-03-02",
    "decided_date": "2026-03-04",
    "rules": ["R01"],
    "applicants": [
        {
            "name": "Avery Sample",
            "address": "12 Fictional Way",
            "city": "Exampleton",
            "state": "IL",
            "postal_code": "60000",
            "report_used": False,
        }
    ],
}

Answer = tuple[Receipt, list[NoticeDetail]]


class DecisionQuery(Value):
    include: Literal["reasons"] | None = Field(
        default=None, description="`reasons` adds each row's `notices`. It needs the scope `notices`."
    )
    dry_run: bool = Field(default=False, description="The same answer, with nothing stored or sent.")
    profile: str | None = Field(
        default=None,
        description="An import profile's name. Each decision may then have your own keys and words.",
    )


class OneOrMany(RootModel[Submission | Annotated[list[Submission], Field(max_length=MAX_PER_BATCH)]]):
    """One decision, or a list of them."""


class RowResult(Value):
    row: int
    reference: str
    status: Literal["stored", "repeat", "updated", "refused", "skipped"]
    decision_id: str | None
    errors: list[Fault]
    notices: list[NoticeDetail] = Field(default=[], description="Only with `include=reasons`.")

    @classmethod
    def of(cls, receipt: Receipt, notices: list[NoticeDetail]) -> Self:
        return cls(
            row=receipt.line,
            reference=receipt.reference,
            status=receipt.status,
            decision_id=receipt.decision.label if receipt.decision else None,
            errors=receipt.faults,
            notices=notices,
        )


class Results(Value):
    results: list[RowResult]


class RefusedResults(Problem, Results):
    pass


class ContactChange(ContactUpdate):
    reference: Short


class Decisions(KeyView):
    scope = Scope.DECISIONS
    takes_test_keys = True
    query_parameters = tuple(DecisionQuery.model_fields)

    @extend_schema(
        operation_id="send_decisions",
        parameters=[*parameters_of(DecisionQuery), IDEMPOTENCY_KEY],
        request=OneOrMany,
        examples=[OpenApiExample("A denial by a rule", EXAMPLE, request_only=True)],
        responses=responses(http_200=Results, http_201=Results, http_207=Results, http_422=RefusedResults),
    )
    @idempotent
    def post(self, request: Request) -> Response:
        """Store one decision or a batch. Whatever is reported as stored is committed.

        201: something new was stored. 200: all were repeats. 207: some were refused. 422: all were.
        """
        query, now = self.query(DecisionQuery), timezone.now()
        if query.include:
            self.require_scope(Scope.NOTICES)
        records = self.data if isinstance(self.data, list) else [self.data]
        if len(records) > MAX_PER_BATCH:
            raise ApiError(413, f"A batch may hold at most {MAX_PER_BATCH:,} decisions.")
        if len(records) > MAX_WITH_REASONS and (query.include or self.key.is_test):
            raise ApiError(413, f"With reasons or a test key, send at most {MAX_WITH_REASONS} decisions.")
        if not any(records):
            raise ApiError(400, "Send a decision, or a list of decisions.")
        rows = self._rows(records, query.profile)
        answers: Sequence[Answer]
        if query.include or self.key.is_test:
            store = self._rehearse_with_reasons if query.dry_run else self._store_with_reasons
            answers = store(list(rows), now)
        else:
            answers = [(receipt, []) for receipt in self._store(rows, now, dry_run=query.dry_run)]
        results = Results(results=[RowResult.of(*answer) for answer in answers])
        hidden = None if query.include else {"results": {"__all__": {"notices"}}}
        return rows_response(request, results.model_dump(mode="json", exclude=hidden))

    @property
    def is_dry_run(self) -> bool:
        return self.query(DecisionQuery).dry_run

    def to_keep(self, answer: Any) -> Any:
        """Only the notices' ids, since their words may be paused, taken back or purged before a replay."""
        return _with_each_notice(answer, lambda notice: notice["id"])

    def from_kept(self, kept: Any) -> Any:
        uuids = {UUID(text) for row in kept["results"] for text in row.get("notices", ())}
        found = {n.id: n for n in notice_details(uuids=uuids, key=self.key, rulebook=self.rulebook)}
        return _with_each_notice(kept, lambda text: found[UUID(text)].as_json())

    def _store(self, rows: Iterable[Incoming], now: datetime, **options: Any) -> list[Receipt]:
        return list(
            ingest_decisions(
                rows=rows,
                creditor=self.creditor,
                source="API",
                by=self.key.actor,
                now=now,
                rulebook=self.rulebook,
                **options,
            )
        )

    def _store_with_reasons(self, rows: list[Incoming], now: datetime) -> list[Answer]:
        """In one transaction, so that nothing can change between a decision and its reasons."""
        if self.key.is_test:
            return sandbox.ingest_test_decisions(rows=rows, key=self.key, now=now)
        answers: list[Answer] = []
        self._store(rows, now, before_commit=lambda receipts: answers.extend(self._with_notices(receipts)))
        return answers

    def _rehearse_with_reasons(self, rows: list[Incoming], now: datetime) -> list[Answer]:
        with transaction.atomic():
            answers = self._store_with_reasons(rows, now)
            transaction.set_rollback(True)
        shown = [
            r.decision.application_id
            for r, notices in answers
            if r.decision and any(n.reasons or n.document for n in notices)
        ]
        if not self.key.is_test:  # it may have repeated a real decision
            shown = list(self.creditor.applications.filter(pk__in=shown).values_list("pk", flat=True))
            if shown:
                whose: dict[str, Any] = access.of_applications(shown)
                ledger.log(VIEWED, self.creditor, by=self.key.actor, now=now, **whose)
        return answers

    def _with_notices(self, receipts: list[Receipt]) -> list[Answer]:
        histories = {r.history.application.pk: r.history for r in receipts if r.history}
        decisions = {receipt.decision for receipt in receipts}
        found = current_notices(
            histories=histories.values(),
            wanted=lambda notice: notice.decision in decisions,
            rulebook=self.rulebook,
            by=self.key.actor,
        )
        return [
            (r, [NoticeDetail.now(each) for each in found if each.notice.decision == r.decision])
            for r in receipts
        ]

    def _rows(self, records: list[Any], profile_name: str | None) -> Iterable[Incoming]:
        if profile_name is None:
            return (Incoming.from_json(row, record, self.creditor) for row, record in enumerate(records, 1))
        try:
            profile = profiles.named(profile_name, self.creditor, timezone.now())
            lines = "\n".join(map(json.dumps, records)).encode()
            return DecisionsFile(lines, name="API.jsonl", creditor=self.creditor, profile=profile)
        except (Refused, TableError) as error:
            raise ApiError(400, str(error)) from error


def _with_each_notice(answer: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    rows = [
        row | {"notices": list(map(change, row["notices"]))} if "notices" in row else row
        for row in answer["results"]
    ]
    return answer | {"results": rows}


class OneApplication(KeyView):
    scope = Scope.NOTICES
    takes_test_keys = True

    @extend_schema(operation_id="get_application", responses=responses(http_200=ApplicationDetail))
    def get(self, request: Request, reference: str) -> Response:
        """An application, its decisions and its notices with their reasons."""
        if self.key.is_test:
            if tested := sandbox.find_application(self.creditor, reference):
                return Response(sandbox.contents_of(tested).detail.as_json())
        elif application := find_application(self.creditor, reference):
            with transaction.atomic():
                ApplicationWork.lock([application.pk])
                history = ApplicationHistory.of(application.pk)
                notices = current_notices(histories=[history], rulebook=self.rulebook, by=self.key.actor)
            return Response(ApplicationDetail.of(history, notices).as_json())
        raise ApiError(404, NO_APPLICATION)


class Contacts(KeyView):
    scope = Scope.DECISIONS

    @extend_schema(
        operation_id="change_contact",
        parameters=[IDEMPOTENCY_KEY],
        request=ContactChange,
        responses=responses(http_204=None),
    )
    @idempotent
    def post(self, request: Request) -> Response:
        """Record a new address, or consent given or withdrawn. A blank erases nothing: use `erase`."""
        change = self.body(ContactChange)
        application = find_application(self.creditor, change.reference)
        if application is None or _is_someone_else(change, application):
            raise ApiError(404, NO_APPLICATION)
        change_contact(
            application=application,
            party=change.party,
            details=change.contact,
            erase=change.erase,
            by=self.key.actor,
            now=timezone.now(),
        )
        return Response(status=204)


def _is_someone_else(change: ContactChange, application: Application) -> bool:
    """A reference in another case, with another name, may be an application that has not arrived yet."""
    if application.reference == change.reference or not change.name:
        return False
    return change.name.casefold() not in ApplicationHistory.of(application.pk).names_of(change.party)


def rows_response(request: Request, answer: dict[str, Any]) -> Response:
    """The answer to a batch, which is also an error if every row was refused."""
    statuses = {row["status"] for row in answer["results"]}
    if statuses == {"refused"}:
        errors = [Fault(**fault) for fault in answer["results"][0]["errors"]]
        detail = f"Every row was refused. The first: {' '.join(map(str, errors))}"
        return Response(problem(request, 422, detail, errors=errors) | answer, status=422)
    return Response(answer, status=207 if "refused" in statuses else 201 if "stored" in statuses else 200)
