"""First-run set-up, and the check that every process makes before it touches stored data."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor

from notices.core import disk, keys, production
from notices.core.errors import Refused
from notices.core.models import Installation
from notices.core.tables import create_tables_if_new

CANNOT_LOAD = 4  # at most other statuses gunicorn starts one worker after another, for ever
ADVISORY_LOCK = 0x526561736F6E  # "Reason" in ASCII. Postgres keeps such locks apart for each database.
BUSY = (
    "Another command is setting up, upgrading or restoring this installation, so this one changed nothing. "
    "Wait for that one to finish."
)


@contextmanager
def installing_alone() -> Iterator[None]:
    """Refuse if another command is making the key, tables or first rows. A lock dies with its holder."""
    settings.REASONBOOK_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        folder = os.open(settings.REASONBOOK_HOME, os.O_RDONLY)
        held.callback(os.close, folder)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refused(BUSY) from None
        if connection.vendor == "postgresql":
            # Other machines share only the database. Migrations commit as they go and a pooler keeps no
            # session's lock, so the lock belongs to a transaction on a connection of its own.
            holder = held.enter_context(closing(connection.copy()))
            with _opening():
                holder.set_autocommit(False)
            with holder.cursor() as cursor:
                cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
                cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [ADVISORY_LOCK])
                [is_ours] = cursor.fetchone()
            held.callback(_release, holder)
            if not is_ours:
                raise Refused(BUSY)
        yield


def _release(holder: BaseDatabaseWrapper) -> None:
    with suppress(OperationalError):  # a lost connection has released its lock, and must not hide the result
        holder.rollback()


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


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise Refused(
            f"The database cannot be opened: {disk.FULL if disk.is_full(error) else error}"
        ) from error


def existing() -> Installation | None:
    with _opening():
        tables = connection.introspection.table_names()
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
