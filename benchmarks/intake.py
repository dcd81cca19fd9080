"""Each way in for decisions, against a bare `bulk_create` of the rows that it stored."""

import gc
import json
from collections.abc import Callable
from functools import partial
from io import StringIO
from pathlib import Path

from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Model
from django.test import Client
from django.utils import timezone

from benchmarks.costs import Cost, at_most, heading, metered, row
from benchmarks.whole_job import denials_file
from benchmarks.workload import Workload
from notices.api.keys import create_key
from notices.api.models import Scope
from notices.core.models import DataKey, Event, SearchHash, User
from notices.decisions.ingest.files import DecisionsFile
from notices.decisions.ingest.store import ROWS_PER_BATCH, ingest_decisions
from notices.decisions.ingest.uploads import upload_actions
from notices.decisions.jobs import run_uploads
from notices.decisions.models import Applicant, Application, ApplicationWork, Contact, Decision, Upload
from notices.decisions.outcomes import Mode
from notices.lenders.models import Role
from tests.helpers.services import Site

TABLES: tuple[type[Model], ...] = (
    DataKey,
    Application,
    Applicant,
    Contact,
    Decision,
    SearchHash,
    ApplicationWork,
    Event,
)


def against_bulk_create(site: Site, workload: Workload, *, small: int = 200, large: int = 2000) -> None:
    creditor, by = workload.creditor, "command:benchmark"
    _, secret = create_key(creditor=creditor, name=by, scopes=[Scope.DECISIONS], by=by, now=timezone.now())
    client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})

    def library(file: Path) -> Callable[[], object]:
        rows = list(DecisionsFile(file, creditor=creditor))
        return lambda: list(
            ingest_decisions(rows=rows, creditor=creditor, source=by, by=by, now=timezone.now())
        )

    def api(file: Path) -> Callable[[], object]:
        rows = DecisionsFile(file, creditor=creditor)
        records = [
            each.submission.model_dump(mode="json", exclude_unset=True) for each in rows if each.submission
        ]
        bodies = [json.dumps(records[first : first + 1000]) for first in range(0, len(records), 1000)]
        return lambda: [client.post("/api/v1/decisions/", body, "application/json") for body in bodies]

    def command(file: Path) -> Callable[[], object]:
        return partial(call_command, "ingest", file, stdout=StringIO())

    def upload(file: Path) -> Callable[[], object]:
        """The admin's upload, after its dry run."""
        by, now = User.objects.get(username=Role.OFFICER), timezone.now()
        sent = upload_actions.receive(
            content=file.read_bytes(), name=file.name, creditor=creditor, by=by, now=now
        )
        upload_actions.check(upload=sent, mode=Mode.LIVE, by=by, now=now)
        run_uploads(timezone.now)
        sent.refresh_from_db()
        upload_actions.store(upload=sent, seen=sent.run, by=by, now=now)
        return partial(run_uploads, timezone.now)

    ways = {
        "ingest_decisions": library,
        "POST /api/v1/decisions/": api,
        "ingest, from CSV": command,
        "Upload, from CSV": upload,
    }
    heading(
        "Intake, in processor time", "Way", "Decisions", "Each, ms", "bulk_create of its rows, ms", "Ratio"
    )
    for name, way in ways.items():
        way(denials_file(site, workload, 10))()
        for count in (small, large):
            ours, bare = _beside_bulk_create(site, way(denials_file(site, workload, count)), count)
            each, floor = ours.processor / count * 1e3, bare.processor / count * 1e3
            row(name, count, each, floor, at_most(each / floor, 2))


def _beside_bulk_create(site: Site, store: Callable[[], object], count: int) -> tuple[Cost, Cost]:
    """Store, roll back, and put the very same rows into the same tables again."""
    newest = {
        table: table._default_manager.order_by("pk").values_list("pk").last() or (0,) for table in TABLES
    }
    gc.freeze()  # or a sweep of the benchmark's own objects would fall on one side by chance
    with transaction.atomic():
        with metered(site) as ours:
            store()
            connection.check_constraints()  # as a commit would
        stored = {
            table: list(table._default_manager.filter(pk__gt=newest[table][0]).values()) for table in TABLES
        }
        transaction.set_rollback(True)
    Upload.objects.update(due_at=None)  # the rollback left it to be stored again
    if len(stored[Decision]) != count:
        raise SystemExit(f"{len(stored[Decision]):,} decisions were stored, and {count:,} should have been.")
    gc.freeze()
    with metered(site) as bare, transaction.atomic():
        for table, rows in stored.items():
            table._default_manager.bulk_create(
                (table(**values) for values in rows), batch_size=ROWS_PER_BATCH
            )
    return ours, bare
