import json
import shutil
import stat
from urllib.parse import urlsplit
from zipfile import ZipFile

import psycopg
import pytest
from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from notices.core import database_identity
from notices.core.models import DataKey
from tests.helpers.lender import Lender, denial
from tests.helpers.processes import Processes
from tests.helpers.sending import on_paper

LOOK = """
from django.core.management import call_command
from notices.core import restore_guard
from notices.core.models import DataKey
call_command("verify")
call_command("replay")
call_command("backup", "again.zip")
print("paused", restore_guard.is_paused(), "next key", DataKey.create().pk)
"""
INTERRUPT_AND_RESTORE = """
from pathlib import Path
from django.core.management import call_command
from django.db import connection
from notices.operations.backups import restore

def interrupt(rows):
    if connection.vendor != "sqlite" or connection.cursor().execute("PRAGMA foreign_key_check").fetchone():
        raise KeyboardInterrupt  # while some rows refer to others that are still to come

try:
    restore(source=Path({backup!r}), advance=interrupt)
except KeyboardInterrupt:
    print("tables left", connection.introspection.table_names())
call_command("restore", {backup!r})
"""


def tables(backup):
    """Postgres orders the keys inside a JSON column its own way."""
    with ZipFile(backup) as archive:
        names = set(archive.namelist()) - {"manifest.json"}
        return {name: [json.loads(line) for line in archive.open(name)] for name in names}


def test_a_backup_restores_to_sqlite_and_from_there_to_postgres(empty_postgres, run, tmp_path):
    lender = Lender.live()
    lender.decide(denial(), on_paper("A-2"))
    deleted = DataKey.create().pk
    DataKey.objects.filter(pk=deleted).delete()
    backup = tmp_path / "backup.zip"
    run("backup", backup)
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    with pytest.raises(CommandError, match="never replaces"):
        run("backup", backup)
    with pytest.raises(CommandError, match="in use"):
        run("restore", backup)

    original = tables(backup)
    changing = {"core_event.jsonl", "core_checkpoint.jsonl", "core_installation.jsonl"}
    for number, database in enumerate(["", empty_postgres] if empty_postgres else [""]):
        (folder := tmp_path / str(number)).mkdir()
        site = Processes(folder, DATABASE_URL=database, REASONBOOK_MASTER_KEY=settings.REASONBOOK_MASTER_KEY)
        said = site.run("shell", "-c", INTERRUPT_AND_RESTORE.format(backup=str(backup)))
        assert "tables left []" in said
        assert "Delivery is paused" in said
        assert f"paused True next key {deleted + 1}" in site.run("shell", "-c", LOOK)
        backup = folder / "again.zip"
        assert {name for name, rows in tables(backup).items() if rows != original[name]} <= changing


def test_a_postgres_database_keeps_its_place_and_a_clone_of_it_does_not(empty_postgres):
    if not empty_postgres:
        pytest.skip("needs Postgres, named by DATABASE_URL")
    here = database_identity.here()
    connection.close()
    assert database_identity.here() == here

    # A template must have no session, and the browser tests keep one on the test database.
    name = urlsplit(empty_postgres).path[1:]
    with psycopg.connect(empty_postgres) as original:
        original.execute("CREATE TABLE core_installation ()")
        before = original.execute(database_identity.POSTGRES).fetchone()
    with connection.cursor() as cursor:
        cursor.execute(f'CREATE DATABASE "{name}_clone" TEMPLATE "{name}"')
        cursor.execute(f'DROP DATABASE "{name}"')
        cursor.execute(f'ALTER DATABASE "{name}_clone" RENAME TO "{name}"')
    with psycopg.connect(empty_postgres) as clone:
        assert clone.execute(database_identity.POSTGRES).fetchone() != before


def test_a_postgres_database_is_known_without_the_functions_that_aurora_refuses(lender):
    if connection.vendor != "postgresql":
        pytest.skip("needs Postgres, named by DATABASE_URL")
    with connection.cursor() as cursor:  # the test's transaction undoes all of this
        cursor.execute("SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)")
        [timeline] = cursor.fetchone()
        cursor.execute("REVOKE EXECUTE ON FUNCTION pg_current_wal_lsn, pg_walfile_name FROM PUBLIC")
        cursor.execute("SET LOCAL ROLE pg_read_all_data")
        assert database_identity.here().split()[1] == timeline
        cursor.execute("SET LOCAL ROLE NONE")


def test_a_damaged_backup_is_refused_and_a_copied_file_is_paused(tmp_path):
    site = Processes(tmp_path)
    site.run("setup")
    look = "from notices.core import restore_guard; print('paused', restore_guard.is_paused())"
    assert "paused False" in site.run(
        "shell", "-c", f"{look}; import django.core.management as m; m.call_command('backup', 'b.zip')"
    )

    with ZipFile(tmp_path / "b.zip") as whole, ZipFile(tmp_path / "damaged.zip", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, b"" if name == "core_event.jsonl" else whole.read(name))
    shutil.copytree(tmp_path / "home", tmp_path / "copy")
    site.environment["REASONBOOK_HOME"] = str(tmp_path / "copy")
    assert "paused True" in site.run("shell", "-c", look)

    site.environment["REASONBOOK_HOME"] = str(tmp_path / "new")
    assert "Nothing was restored" in site.run("restore", "damaged.zip", fails=True)
    assert "Restored" in site.run("restore", "b.zip")
