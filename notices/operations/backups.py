"""One backup format for SQLite and Postgres: a zip file with a member of JSON lines for each table.

Rows are copied as they are stored, so personal data stays encrypted and every digest stays the same.
"""

import base64
import json
import zlib
from collections.abc import Callable, Iterator
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.apps import apps
from django.apps.registry import Apps
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from notices.audit.batches import snapshot
from notices.core import restore_guard, triggers
from notices.core.errors import Refused
from notices.core.files import written_whole
from notices.core.installation import existing, installing_alone
from notices.core.tables import create_tables
from notices.core.values import Value
from notices.operations import bulk_load

MANIFEST = "manifest.json"
ROWS_AT_ONCE = 100  # a row may hold a PDF or a model
# Sign-ins and their limits lapse, and `migrate` writes Django's own lists, which no row here refers to.
LEFT_OUT = {"sessions.session", "core.cacheentry", "contenttypes.contenttype", "auth.permission"}

Advance = Callable[[int], object]


class Table(Value):
    rows: int
    last_id: int | None  # the ledger names deleted rows too, so their ids are never given out again


class Manifest(Value):
    made_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables.values())


def back_up(*, to: Path, now: datetime, advance: Advance = lambda rows: None) -> Manifest:
    """Copy the database as of one moment, while it is in use. The file appears only when it is whole."""
    if to.exists():
        raise Refused(f"{to} exists. A backup never replaces a file.")
    with (
        written_whole(to) as draft,
        ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        snapshot(),
    ):
        tables = {}
        for model in _models():
            with archive.open(_member(model), "w", force_zip64=True) as member:
                rows = _write(model, member, advance)
            tables[model._meta.db_table] = Table(rows=rows, last_id=_last_id(model))
        manifest = Manifest(made_at=now, migrations=_migrations(), tables=tables)
        archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


@installing_alone()
def restore(*, source: Path, advance: Advance = lambda rows: None) -> Manifest:
    """Fill an empty database, wholly or not at all. It needs no key."""
    if existing():
        raise Refused(
            "This database is in use. Restore into an empty one: set DATABASE_URL or REASONBOOK_HOME."
        )
    try:
        with ZipFile(source) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            _load(archive, manifest, advance)
    except (BadZipFile, KeyError, ValueError, EOFError, zlib.error, DataError, IntegrityError) as error:
        raise Refused(f"{source} is damaged, or is not a Reasonbook backup. Nothing was restored.") from error
    call_command("migrate", verbosity=0)  # the rows of an earlier release are upgraded like any others
    return manifest


def _load(archive: ZipFile, manifest: Manifest, advance: Advance) -> None:
    """Make the tables as the release that made the backup had them, and fill them."""
    executor = MigrationExecutor(connection)
    graph, applied = executor.loader.graph, executor.loader.applied_migrations
    if not set(manifest.migrations) <= graph.nodes.keys():
        raise Refused("A later release made this backup. Restore it with that release.")
    needed = dict.fromkeys(key for last in manifest.migrations for key in graph.forwards_plan(last))
    if not applied.keys() <= needed.keys():
        raise Refused("This database has the tables of a later release. Restore into an empty one.")
    if applied:  # someone has run `migrate` here
        plan = [(graph.nodes[key], False) for key in needed if key not in applied]
        executor.migrate(manifest.migrations, plan=plan)
    release = executor.loader.project_state(manifest.migrations).apps
    with connection.constraint_checks_disabled(), transaction.atomic():
        triggers.lift()
        with connection.schema_editor(atomic=False) as editor:
            if not applied:
                create_tables(editor, release, needed)
            indexes_and_keys, editor.deferred_sql = editor.deferred_sql, []
        # Outside any editor: SQLite's checks foreign keys as it closes, and would hide what stopped this.
        _fill(archive, manifest, release, advance)
        with connection.schema_editor(atomic=False) as editor:
            editor.deferred_sql = indexes_and_keys  # far quicker now than row by row
        if connection.vendor == "postgresql":
            connection.check_constraints()  # it adds no trigger to a table whose checks are pending
            with connection.cursor() as cursor:
                cursor.execute("ANALYZE")
        triggers.install()


def _fill(archive: ZipFile, manifest: Manifest, release: Apps, advance: Advance) -> None:
    for model in _models(release):
        table = manifest.tables[model._meta.db_table]
        with archive.open(_member(model)) as member:
            if bulk_load.load(model, member, advance) != table.rows:
                raise ValueError("Rows are missing.")
        if table.last_id:
            _set_last_id(model, table.last_id)
    release.get_model("core", "Installation").objects.update(place=restore_guard.NOWHERE)


def _models(release: Apps = apps) -> Iterator[type[models.Model]]:
    for model in release.get_models(include_auto_created=True):
        if model._meta.managed and not model._meta.proxy and model._meta.label_lower not in LEFT_OUT:
            yield model


def _member(model: type[models.Model]) -> str:
    return f"{model._meta.db_table}.jsonl"


def _migrations() -> list[tuple[str, str]]:
    return sorted(MigrationLoader(None).graph.leaf_nodes())


def _write(model: type[models.Model], member: IO[bytes], advance: Advance) -> int:
    columns = [field.attname for field in model._meta.concrete_fields]
    count = 0
    for row in model._base_manager.order_by("pk").values(*columns).iterator(ROWS_AT_ONCE):
        member.write(json.dumps(row, default=_as_text).encode() + b"\n")
        count += 1
        advance(1)
    return count


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


def _last_id(model: type[models.Model]) -> int | None:
    if not model._meta.auto_field:
        return None
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))"
            if connection.vendor == "postgresql"
            else "SELECT max(seq) FROM sqlite_sequence WHERE name = %s",
            [model._meta.db_table],
        )
        return cursor.fetchone()[0]


def _set_last_id(model: type[models.Model], last_id: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last_id])
