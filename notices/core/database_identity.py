"""Says which database this is, by marks that are not in its rows and so do not travel with a copy."""

from pathlib import Path

from django.db import connection

# The cluster; its timeline, which recovery from an archive or a promotion changes and a crash does not;
# the database; and one table, which restoring a dump over the same database makes afresh.
# The timeline comes from the control file, because Aurora refuses the functions that ask the log itself.
# Until the first checkpoint after a recovery, only the recovery's end names the new one.
POSTGRES = """
    SELECT system_identifier, upper(lpad(to_hex(greatest(timeline_id, min_recovery_end_timeline)), 8, '0')),
        (SELECT oid FROM pg_database WHERE datname = current_database()), 'core_installation'::regclass::oid
    FROM pg_control_system(), pg_control_checkpoint(), pg_control_recovery()"""


def session() -> str:
    """SQL that names the server's process that answers a query."""
    return (
        "concat(pg_postmaster_start_time(), pg_backend_pid())" if connection.vendor == "postgresql" else "''"
    )


def here() -> str:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(POSTGRES)
            return " ".join(map(str, cursor.fetchone()))
    file = Path(connection.settings_dict["NAME"]).resolve()
    return f"{file} {file.stat().st_ino}"
