"""First-run set-up, and the check that every process makes before it touches stored data."""

from datetime import datetime

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from notices.core import keys
from notices.core.errors import Refused
from notices.core.models import Installation


def install(*, now: datetime) -> Installation:
    """Create the data folder, the master key and the tables, or bring the tables up to date."""
    settings.REASONBOOK_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A new key for an existing database would make it look as if nothing were wrong.
    if existing := _existing():
        _check_key(existing)
    elif not keys.master_key_exists():
        keys.create_master_key()
    call_command("migrate", verbosity=0)
    return existing or Installation.objects.create(master_key_id=keys.master_key().id, created_at=now)


def check_ready() -> None:
    keys.master_key()
    installation = _existing()
    if installation is None:
        raise Refused("This database is not set up. Run `reasonbook setup`, or `reasonbook demo` to try it.")
    _check_key(installation)
    migrations = MigrationExecutor(connection)
    if migrations.migration_plan(migrations.loader.graph.leaf_nodes()):
        raise Refused("The tables are from an earlier release. Run `reasonbook setup` to upgrade them.")


def is_demo() -> bool:
    return Installation.objects.filter(is_demo=True).exists()


def _existing() -> Installation | None:
    try:
        tables = connection.introspection.table_names()
    except OperationalError as error:
        raise Refused(f"The database cannot be opened: {error}") from error
    if Installation._meta.db_table not in tables:
        return None
    return Installation.objects.only("master_key_id").first()  # later columns may not be migrated yet


def _check_key(installation: Installation) -> None:
    if installation.master_key_id != keys.master_key().id:
        raise Refused("This is not the master key that the database was set up with. Restore the right one.")
