"""`reasonbook restore` against `reasonbook backup` of the same rows, on Postgres and on SQLite."""

from zipfile import ZipFile

from django.db import connection

from benchmarks.costs import at_most, heading, reasonbook, row, run
from benchmarks.history import History
from notices.operations.backups import MANIFEST, Manifest
from tests.helpers.lender import Lender
from tests.helpers.services import Site


def against_backup(site: Site, *, decisions: int = 25_000) -> None:
    History(Lender.made_live()).grow_to(decisions)
    with connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE restored")
    first, second = site.folder / "postgres.zip", site.folder / "sqlite.zip"
    heading("Restore, in processor time", "Database", "Rows", "Backup, s", "Restore, s", "Ratio")

    backup = run(site, reasonbook("backup", first)).processor
    with ZipFile(first) as archive:
        rows = f"{Manifest.model_validate_json(archive.read(MANIFEST)).rows:,}"
    empty = f"{site.postgres.url.rpartition('/')[0]}/restored"
    restore = run(site, reasonbook("restore", first), DATABASE_URL=empty).processor
    row("Postgres", rows, backup, restore, at_most(restore / backup, 2))

    restore = run(None, reasonbook("restore", first), DATABASE_URL="").processor
    backup = run(None, reasonbook("backup", second), DATABASE_URL="").processor
    row("SQLite", rows, backup, restore, at_most(restore / backup, 2))
