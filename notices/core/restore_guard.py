"""Pauses delivery in a restored or copied database, which does not know what the original has sent."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import connection
from django.db.models import QuerySet

from notices.core import database_identity
from notices.core.models import Checkpoint, Installation
from notices.core.queries import compiled

NOWHERE = "unreconciled"
PAUSED = (
    "Delivery is paused, because this database was restored or copied and could send notices again. "
    "Deadlines keep running. The server's operator ends the pause with “reasonbook resume_delivery”."
)


def is_paused() -> bool:
    installation = next(iter(_installation()), None)
    if installation is None:
        return False
    # Swapping a database ends its connections, so one look for each connection is enough.
    seen = (connection.connection, installation.uuid, installation.place)
    if vars(connection).get("found_in_place") == seen:
        return False
    if installation.place != database_identity.here() or _was_rolled_back(installation):
        return True
    vars(connection)["found_in_place"] = seen
    return False


@compiled
def _installation() -> QuerySet[Installation]:
    return Installation.objects.only("uuid", "place", "placed_at")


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
    with suppress(OSError):  # a worker may have no data folder that it can write to
        draft = settings.REASONBOOK_HOME / f".{uuid4()}"
        draft.write_text(str(checkpoint.number))
        draft.replace(_mark(installation))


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
