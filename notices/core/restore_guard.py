"""Pauses delivery in a restored or copied database, which does not know what the original has sent."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings
from django.db import connection

from notices.core import database_identity
from notices.core.files import written_whole
from notices.core.models import Checkpoint, Installation
from notices.core.queries import Statement, together

NOWHERE = "unreconciled"
PAUSED = (
    "Delivery is paused, because this database was restored or copied and could send notices again. "
    "Deadlines keep running. The server's operator ends the pause with “reasonbook resume_delivery”."
)


def is_paused() -> bool:
    return bool(together(pause_check())[0])


def pause_check() -> Statement:
    """`is_paused` in plain SQL, since every email and page asks."""
    sql = f"SELECT uuid, place, {database_identity.session()} FROM core_installation"
    return Statement(sql, [], lambda cursor: _is_out_of_place(cursor.fetchone()))


def _is_out_of_place(found: tuple[object, ...] | None) -> bool:
    if found is None:
        return False
    # Swapping a database ends its sessions, so one look in each is enough. Behind a pooler, one connection
    # of ours meets many sessions, and outlasts them.
    if vars(connection).get("looked_through") is not connection.connection:
        vars(connection).update(looked_through=connection.connection, found_in_place=set())
    if found not in vars(connection)["found_in_place"]:
        installation = Installation.objects.only("uuid", "place", "placed_at").get()
        if installation.place != database_identity.here() or _was_rolled_back(installation):
            return True
        vars(connection)["found_in_place"].add(found)
    return False


def pause() -> None:
    Installation.objects.update(place=NOWHERE)


def adopt_this_database(*, now: datetime) -> None:
    Installation.objects.update(place=database_identity.here(), placed_at=now)


def keep_rollback_in_view(installation: Installation) -> None:
    """Call this before adding a checkpoint: enough new ones would hide that earlier ones are missing."""
    if _was_rolled_back(installation):
        pause()


def mark_progress(installation: Installation, checkpoint: Checkpoint) -> None:
    """Note in the data folder how far the ledger got. An old copy put back in the same place falls short."""
    # A worker may have no data folder that it can write to.
    with suppress(OSError), written_whole(_mark(installation), is_private=False) as draft:
        draft.write_text(str(checkpoint.number))


def _mark(installation: Installation) -> Path:
    return settings.REASONBOOK_HOME / f"last-checkpoint-{installation.uuid.hex[:8]}"


def _was_rolled_back(installation: Installation) -> bool:
    mark = _mark(installation)
    if not mark.exists():
        return False
    if installation.placed_at and datetime.fromtimestamp(mark.stat().st_mtime, UTC) < installation.placed_at:
        return False
    reached = int(mark.read_text() or 0)  # a power cut can leave it empty
    return reached > 0 and not Checkpoint.objects.filter(number__gte=reached).exists()
