"""Inserts rows of several tables together.

`bulk_create` takes a round trip for each table, because a row's key comes back only from its insert, and it
spends longer building each statement than the database spends running it. Here the keys are drawn first, so
rows that refer to each other, and the events that hash them, all go to Postgres in one message.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import count
from typing import Any

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import Field, Model

Values = list[list[Any]]  # a list for each row


class _Table:
    """What a statement needs to know of a model. Without `with_key`, the database numbers the rows."""

    def __init__(self, model: type[Model], with_key: bool) -> None:
        meta = model._meta
        self.fields: list[Field[Any, Any]] = [
            field for field in meta.concrete_fields if with_key or field is not meta.auto_field
        ]
        columns = ", ".join(f'"{field.column}"' for field in self.fields)
        self.insert = f'INSERT INTO "{meta.db_table}" ({columns}) VALUES '
        changes = ", ".join(f'"{field.column}" = %s' for field in self.fields)
        self.update = f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s'

    def values(self, row: Model, connection: BaseDatabaseWrapper) -> list[Any]:
        return [
            None
            if (value := field.pre_save(row, True)) is None
            else field.get_db_prep_save(value, connection)
            for field in self.fields
        ]


_table = cache(_Table)


def assign_keys(rows: Sequence[Model]) -> None:
    """Give new rows their keys and their foreign keys. Insert them next, in the same transaction."""
    connection = connections[DEFAULT_DB_ALIAS]
    if unnumbered := [row for row in rows if row.pk is None and row._meta.auto_field]:
        draw = _postgres_keys if connection.vendor == "postgresql" else _sqlite_keys
        with connection.cursor() as cursor:
            keys = draw(cursor, Counter(row._meta.db_table for row in unnumbered))
        for row in unnumbered:
            row.pk = next(keys[row._meta.db_table])
    for row in rows:
        row._prepare_related_fields_for_save("insert")  # type: ignore[attr-defined]


def insert(rows: Iterable[Model]) -> None:
    """Save new rows, in any order. No signal is sent, and a row that has no key yet is not told its own."""
    connection = connections[DEFAULT_DB_ALIAS]
    tables: dict[_Table, Values] = defaultdict(list)
    for row in rows:
        table = _table(type(row), row.pk is not None)
        tables[table].append(table.values(row, connection))
        row._state.adding, row._state.db = False, connection.alias
    if tables:
        send = _postgres_send if connection.vendor == "postgresql" else _sqlite_send
        with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
            send(cursor, tables)


def update(row: Model) -> None:
    """Save every column of a row that was read whole, as `save` would. No signal is sent."""
    connection, table = connections[DEFAULT_DB_ALIAS], _table(type(row), False)
    row._prepare_related_fields_for_save("update")  # type: ignore[attr-defined]
    with transaction.mark_for_rollback_on_error(), connection.cursor() as cursor:
        cursor.execute(table.update, [*table.values(row, connection), row.pk])
        if not cursor.rowcount:
            raise DatabaseError(f"{row._meta.label} {row.pk} is not stored, so it cannot be updated.")


def _postgres_keys(cursor: CursorWrapper, wanted: Mapping[str, int]) -> dict[str, Iterator[int]]:
    draws = (
        f"ARRAY[{', '.join([f'nextval({_sequence(table)!r})'] * number)}]" for table, number in wanted.items()
    )
    cursor.execute(f"SELECT {', '.join(draws)}")
    return {table: iter(sorted(keys)) for table, keys in zip(wanted, cursor.fetchone(), strict=True)}


@cache
def _sequence(table: str) -> str:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
        return str(cursor.fetchone()[0])


def _postgres_send(cursor: CursorWrapper, tables: Mapping[_Table, Values]) -> None:
    from psycopg.adapt import Transformer

    # Django has psycopg quote every parameter like this too, after a slow search for their places.
    literal, script = Transformer(cursor.connection).as_literal, []
    with cursor.db.wrap_database_errors:
        for table, rows in tables.items():
            quoted = (b",".join([b"NULL" if v is None else literal(v) for v in row]) for row in rows)
            script.append(f"{table.insert}({b'),('.join(quoted).decode()})")
    cursor.execute(";\n".join(script))


def _sqlite_keys(cursor: CursorWrapper, wanted: Mapping[str, int]) -> dict[str, Iterator[int]]:
    """Nobody else can take them, because a transaction holds the write lock from its start."""
    cursor.execute("SELECT name, seq FROM sqlite_sequence")
    last = dict(cursor.fetchall())
    return {table: count(last.get(table, 0) + 1) for table in wanted}


def _sqlite_send(cursor: CursorWrapper, tables: Mapping[_Table, Values]) -> None:
    with transaction.atomic(savepoint=False):
        for table, rows in tables.items():
            cursor.executemany(f"{table.insert}({', '.join(['%s'] * len(table.fields))})", rows)
