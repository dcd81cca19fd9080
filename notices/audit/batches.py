"""Reads history of any size in flat memory."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet


def key_batches(rows: QuerySet[Any], size: int = 200) -> Iterator[list[int]]:
    """The rows' keys in order. No cursor stays open between batches, so the caller may write.

    They are read once, at 8 bytes each: asked for batch by batch, SQLite may sort all of them every time.
    """
    with snapshot():
        keys = array("q", rows.order_by("pk").values_list("pk", flat=True).iterator())
    for start in range(0, len(keys), size):
        yield keys[start : start + size].tolist()


@contextmanager
def snapshot() -> Iterator[None]:
    """See the database as of one moment, without making any writer wait."""
    if connection.in_atomic_block or getattr(connection.connection, "in_transaction", False):
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
