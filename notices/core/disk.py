"""Tells a full disk from other failures, so that every way in can say so and workers can wait for space."""

import errno
import logging
import os
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from django.db import OperationalError, connection, transaction

logger = logging.getLogger(__name__)

FULL = "The disk is full."
PROBE_BYTES = 2**18
LOOK_EVERY_SECONDS = 10
WARN_EVERY_SECONDS = 60

# SQLite reports a quota, and no room for its shared memory, as a failed write.
CODES = {"ENOSPC", "EDQUOT", "EFBIG", "53100", "SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"}


def error_codes(error: BaseException | None) -> Iterator[str]:
    """What the system and the database call this error and those that led to it. No code quotes any data."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, OSError) and error.errno and error.errno in errno.errorcode:
            yield errno.errorcode[error.errno]
        elif code := getattr(
            error, "sqlite_errorname" if isinstance(error, sqlite3.Error) else "sqlstate", ""
        ):
            yield code
        error = error.__cause__ or error.__context__


def is_full(error: BaseException | None) -> bool:
    return not CODES.isdisjoint(error_codes(error))


def has_room() -> bool:
    """Write a temporary file beside the database. A small change to a row may fit where a notice does not."""
    try:
        if connection.vendor == "postgresql":
            with transaction.atomic(), connection.cursor() as cursor:
                # The server keeps a series that outgrows its memory in a file, at 14 bytes a number.
                cursor.execute("SET LOCAL work_mem = '64kB'")
                cursor.execute("SELECT count(*) FROM generate_series(1, %s)", [PROBE_BYTES // 14])
        else:
            with tempfile.TemporaryFile(dir=Path(connection.settings_dict["NAME"]).parent) as file:
                file.write(os.urandom(PROBE_BYTES))
    except (OSError, OperationalError) as error:
        return not is_full(error)
    return True


class Watch:
    """A worker asks before each turn. Work that began on a full disk would use up its tries, and an email
    that could not be recorded would be sent again and again."""

    def __init__(self) -> None:
        self.look_at = self.warn_at = 0.0

    def look_again(self) -> None:
        self.look_at = 0

    def has_room(self) -> bool:
        now = time.monotonic()
        if now < self.look_at:
            return True
        if has_room():
            self.look_at, self.warn_at = now + LOOK_EVERY_SECONDS, 0
            return True
        if now >= self.warn_at:
            self.warn_at = now + WARN_EVERY_SECONDS
            logger.error("%s Work waits until the database has space.", FULL)
        return False


watch = Watch()
