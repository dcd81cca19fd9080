"""Locks on names, for things that have no row to lock yet.

Postgres makes whoever inserts a key wait for the transaction that inserted it before, even if that one has
deleted it again. So a lock is a row of the cache's table that nobody ever sees. Advisory locks would do the
same, but they share a few thousand slots, which a dozen large batches would use up.
"""

from collections.abc import Iterable
from hashlib import sha256

from django.db import connection

from notices.core.models import CacheEntry
from notices.core.queries import Statement

TAKE = f'INSERT INTO {CacheEntry._meta.db_table} ("key", expires_at) SELECT unnest(%s::text[]), now()'
HIDE = f'DELETE FROM {CacheEntry._meta.db_table} WHERE "key" = ANY(%s::text[])'


def locking(names: Iterable[str]) -> list[Statement]:
    """The statements that lock these names until the transaction ends, always in one order."""
    if connection.vendor != "postgresql":
        return []  # a transaction holds SQLite's only write lock from its start
    keys = sorted({f"lock:{sha256(name.encode()).hexdigest()[:32]}" for name in names})
    return [Statement(sql, [keys], lambda cursor: None) for sql in (TAKE, HIDE)]
