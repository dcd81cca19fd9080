"""Fills Postgres with years of decisions by SQL. A hundred go through the pipeline; the rest are copies.

The copies have every row and event of their originals but the PDF. Their events are not truly signed, so
`verify` would refuse them.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import DateField, Field, Max, Model

from notices.core import ledger
from notices.core.models import DataKey, Event, SearchHash, stored_name
from notices.decisions.models import (
    Applicant,
    ApplicantRequest,
    Application,
    ApplicationWork,
    CitedReason,
    Contact,
    Decision,
    ReasonSet,
    RequestAnswer,
    SecondReview,
)
from notices.decisions.requests import answer_request, record_request
from notices.delivery.channels import paper
from notices.delivery.models import DeliveryStep, PrintItem, PrintRun
from notices.letters import notice_actions
from notices.letters.models import IssuedLetter, Notice, NoticeStatus, PrintedWording
from notices.letters.second_review import pending_review, record_review
from tests.helpers.lender import Lender, denial

DAYS = 730
ORIGINALS = 100
TABLES: tuple[type[Model], ...] = (
    *(DataKey, SearchHash, Application, ApplicationWork, Applicant, Contact, Decision, ReasonSet),
    *(CitedReason, Notice, IssuedLetter, PrintedWording, NoticeStatus, DeliveryStep, Event),
    *(ApplicantRequest, RequestAnswer, SecondReview, PrintRun, PrintItem),
)
OWN_VALUES = {
    "reference": "concat_ws('-', {}, {size}, n)",
    "uuid": "gen_random_uuid()",
    "digest": "md5(concat({}, {size}, n))",
    "sealed_pdf": "''",
}
PLAIN_INDEXES = """
    SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = %s::regclass AND NOT indisunique"""


def _originals(lender: Lender) -> None:
    """Ninety approvals and ten denials: one held, one waiting for print, one mailed and seven emailed.

    Of the emailed, one had a second review, one was reissued, and one led to a request that was answered.
    """
    at: dict[str, Any] = {"by": lender.officer, "now": lender.now}
    lender.set_policy(second_review_percent=100, second_review_checklist="The reasons match the file.")
    reviewed = lender.decide(denial("OLD-REVIEWED")).decision
    pending = pending_review(reviewed, now=lender.now)
    assert pending
    opinion: dict[str, Any] = {"agrees": True, "ticked": pending.policy.checklist, "note": ""}
    record_review(decision=reviewed, seen=pending.fingerprint, by=lender.approver, now=lender.now, **opinion)
    lender.work()
    lender.set_policy(second_review_percent=0)

    lender.decide(denial("OLD-MAILED", applicant={"email_consent": False}))
    run = paper.start_run(creditor=lender.creditor, **at)
    paper.record_download(run=run, form="pdf", **at)
    paper.hand_over(run=run, to="Mail room", **at)
    paper.record_mailed(run=run, mailed_date=lender.now.date(), **at)

    sent = lender.decide(
        *(denial(f"OLD-APPROVED-{number}", outcome="approved") for number in range(ORIGINALS - 10)),
        denial("OLD-HELD", model="unregistered"),
        denial("OLD-PAPER", applicant={"email_consent": False}),
        *(denial(f"OLD-{number}", decider="auto") for number in range(6)),
    )
    asked = {"decision": sent.decision, "applicant": sent.applicant, "received_date": lender.now.date()}
    answer_request(request=record_request(kind="review", text="Why?", **asked, **at), text="By phone.", **at)
    ledger.log("data.viewed", sent.decision, page="decision", **at)
    reissued = NoticeStatus.objects.filter(application__reference="OLD-0")
    notice_actions.reissue(statuses=reissued.all(), **at)
    lender.work()
    notice_actions.confirm(statuses=reissued.filter(state="held"), **at)
    lender.work()


@contextmanager
def _without_indexes(cursor: Any, table: str) -> Iterator[None]:
    """Building an index afterwards is several times quicker than adding each row to it."""
    cursor.execute(PLAIN_INDEXES, [table])
    indexes = cursor.fetchall()
    for name, _ in indexes:
        cursor.execute(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        cursor.execute(definition)


class History:
    def __init__(self, lender: Lender) -> None:
        self._before = _last_keys()
        _originals(lender)
        self._last, self.decisions = _last_keys(), ORIGINALS

    def grow_to(self, decisions: int) -> None:
        """Add copies, spread evenly over the last two years."""
        count, newest = (decisions - self.decisions) // ORIGINALS, _last_keys()
        copies = f"SELECT n, ({count} - n) * {DAYS} / {count} AS age FROM generate_series(1, {count}) n"
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")  # checks no foreign key
            cursor.execute("SET LOCAL maintenance_work_mem = '512MB'")
            for table in TABLES:
                fields, name, key = table._meta.concrete_fields, table._meta.db_table, table._meta.pk.column
                columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
                values = ", ".join(self._copied(table, field, newest) for field in fields)
                originals = f"{key} > {self._before[table]} AND {key} <= {self._last[table]}"
                if table is Event:  # a change to the set-up is not copied
                    originals += " AND (application_id IS NOT NULL OR name LIKE 'print_run.%')"
                # OFFSET keeps the originals in the inner loop, so that rows are stored in order of age.
                with _without_indexes(cursor, name):
                    cursor.execute(
                        f"WITH kept AS MATERIALIZED (SELECT * FROM {name} WHERE {originals} ORDER BY {key}) "
                        f"INSERT INTO {name} ({columns}) SELECT {values} FROM ({copies}) copies, "
                        "LATERAL (SELECT * FROM kept WHERE n > 0 OFFSET 0) original"
                    )
            for statement in connection.ops.sequence_reset_sql(no_style(), TABLES):
                cursor.execute(statement)
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have, over those years
        self.decisions = decisions

    def _copied(self, table: type[Model], field: "Field[Any, Any]", newest: dict[type[Model], int]) -> str:
        """The SQL for a column's value in copy `n`."""
        column = f'original."{field.column}"'

        def shifted(target: type[Model]) -> str:
            span = self._last[target] - self._before[target]
            return f"{column} + {newest[target] - self._last[target]} + n * {span}"

        if field.related_model in TABLES:
            return shifted(field.related_model)
        if field.primary_key:
            return shifted(table)
        if (table, field.name) == (Event, "application_id"):
            return shifted(Application)
        if (table, field.name) == (Event, "subject_id"):
            cases = " ".join(f"WHEN '{stored_name(other)}' THEN {shifted(other)}" for other in TABLES)
            return f"CASE subject_type {cases} ELSE {column} END"
        if isinstance(field, DateField):
            return f"{column} - age * interval '1 day'"
        return OWN_VALUES.get(field.name, "{}").format(column, size=self.decisions)


def _last_keys() -> dict[type[Model], int]:
    return {table: table._default_manager.aggregate(last=Max("pk", default=0))["last"] for table in TABLES}
