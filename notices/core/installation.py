"""First-run set-up, and the check that every process makes before it touches stored data."""

import sys
from datetime import datetime

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection, connections
from django.db.migrations.executor import MigrationExecutor

from notices.core import disk, keys, production
from notices.core.errors import Refused
from notices.core.models import Installation
from notices.core.tables import create_tables_if_new

CANNOT_LOAD = 4  # at most other statuses gunicorn starts one worker after another, for ever


def install(*, now: datetime) -> Installation:
    """Create the data folder, the master key and the tables, or bring the tables up to date."""
    settings.REASONBOOK_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A new key for an existing database would make it look as if nothing were wrong.
    if found := existing():
        _check_key(found)
    elif not keys.master_key_exists():
        keys.write_key(keys.MasterKey.generate(), keys.key_file())
    create_tables_if_new()
    call_command("migrate", verbosity=0)
    if found is None:
        # With a fixed key, two set-ups at once cannot each add a row.
        new = {"master_key_id": keys.master_key().id, "created_at": now}
        found, _ = Installation.objects.get_or_create(pk=1, defaults=new)
        _check_key(found)
    return found


def check_ready(*, bind: str = "localhost") -> None:
    check_database()
    production.refuse_unsafe_settings(bind=bind)


def check_database() -> None:
    keys.master_key()
    installation = existing()
    if installation is None:
        raise Refused("This database is not set up. Run `reasonbook setup`, or `reasonbook demo` to try it.")
    _check_key(installation)
    migrations = MigrationExecutor(connection)
    if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
        raise Refused("The tables are from an earlier release. Run `reasonbook setup` to upgrade them.")


def check_ready_or_exit(*, bind: str = "localhost") -> None:
    """For a server's start-up, where any other exception is swallowed or buried in a traceback."""
    try:
        check_ready(bind=bind)
    except Refused as error:
        print(error, file=sys.stderr)
        raise SystemExit(CANNOT_LOAD) from error
    finally:
        connections.close_all()


def is_demo() -> bool:
    return Installation.objects.filter(is_demo=True).exists()


def existing() -> Installation | None:
    try:
        tables = connection.introspection.table_names()
    except OperationalError as error:
        raise Refused(
            f"The database cannot be opened: {disk.FULL if disk.is_full(error) else error}"
        ) from error
    if Installation._meta.db_table not in tables:
        return None
    return Installation.objects.only("master_key_id").first()  # later columns may not be migrated yet


def _check_key(installation: Installation) -> None:
    if installation.master_key_id != keys.master_key().id:
        if keys.next_key_file().exists():
            raise Refused("A rotation of the master key was interrupted. Run `reasonbook rotate_key` again.")
        raise Refused(
            "This is not the master key that the database was set up with. Restore the right one, "
            "or get it back with `reasonbook recover_key`."
        )
