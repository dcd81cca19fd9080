"""Writes rows of several tables together.

`bulk_create` takes a round trip for each table, because a row's key comes back only from its insert, and it
spends longer building each statement than the database spends running it. Here the keys are drawn first, so
rows that refer to each other, and the events that hash them, all go to Postgres in one message.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import Field, Model

from notices.core.queries import Statement, together

Values = list[Any]  # of one row

# A value of its field's own type goes to the database as it is, and most values are.
PLAIN_TYPES: dict[Any, type] = {
    **dict.fromkeys([models.CharField, models.TextField], str),
    **dict.fromkeys([models.BigAutoField, models.BigIntegerField, models.PositiveSmallIntegerField], int),
    **dict.fromkeys([models.ForeignKey, models.OneToOneField], int),
    models.BooleanField: bool,
}


class _Table:
    """What a statement needs to know of a model. Without `with_key`, the database numbers the rows."""

    def __init__(self, model: type[Model], with_key: bool) -> None:
        meta = model._meta
        self.name, self.depth = meta.db_table, _depth(model)
        self.fields: list[tuple[Field[Any, Any], type | None]] = [
            (field, PLAIN_TYPES.get(type(field)))
            for field in meta.concrete_fields
            if with_key or field is not meta.auto_field
        ]
        columns = ", ".join(f'"{field.column}"' for field, _ in self.fields)
        self.insert = f'INSERT INTO "{self.name}" ({columns}) VALUES '
        changes = ", ".join(f'"{field.column}" = %s' for field, _ in self.fields)
        self.update = f'UPDATE "{self.name}" SET {changes} WHERE "{meta.pk.column}" = %s'

    def values(self, row: Model, connection: BaseDatabaseWrapper) -> Values:
        return [
            value
            if (value := getattr(row, field.attname)) is None or type(value) is plain
            else field.get_db_prep_save(value, connection)
            for field, plain in self.fields
        ]


_table = cache(_Table)


def _depth(model: type[Model], referrers: frozenset[type[Model]] = frozenset()) -> int:
    """The longest chain of foreign keys from a model, so that whatever it refers to has a lower depth."""
    chain = referrers | {model}
    targets = {field.related_model for field in model._meta.concrete_fields if field.related_model}
    return max((1 + _depth(target, chain) for target in targets - chain), default=0)


class _Writes:
    """Rows that are yet to be sent. As a wrapper of a connection's queries, it sends them before each."""

    def __init__(self, connection: BaseDatabaseWrapper) -> None:
        self.connection = connection
        self.inserts: dict[_Table, list[Values]] = defaultdict(list)
        self.updates: list[tuple[_Table, Values]] = []
        self.failure: Exception | None = None
        self.may_wait = False
        self.keys: dict[str, deque[int]] = defaultdict(deque)  # drawn and not yet used, by table

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if not self.may_wait:
            self.send()
        return execute(sql, *rest)

    def send(self) -> None:
        # The error first reaches whoever ran the next query. If they catch it, Django rolls back in silence.
        if self.failure:
            raise self.failure
        try:
            if self.inserts or self.updates:
                self._send()
        except Exception as error:
            self.failure = error
            raise

    def _send(self) -> None:
        inserts, updates, self.inserts, self.updates = self.inserts, self.updates, defaultdict(list), []
        send = _postgres_send if self.connection.vendor == "postgresql" else _sqlite_send
        with transaction.mark_for_rollback_on_error(), self.connection.cursor() as cursor:
            for (table, values), changed in zip(updates, send(cursor, inserts, updates), strict=True):
                if not changed:
                    raise DatabaseError(f"Row {values[-1]} of {table.name} is not stored.")


@contextmanager
def deferred_writes() -> Iterator[None]:
    """A transaction in which `insert` and `update` wait for the next query or the end, and then go together.

    Every query sees what was written before it. A row that the database refuses raises its error only then,
    and fails the whole transaction: neither a savepoint nor catching the error saves the rest.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    with transaction.atomic(), _waiting(connection) as writes, connection.execute_wrapper(writes):
        yield


@contextmanager
def _waiting(connection: BaseDatabaseWrapper) -> Iterator[_Writes]:
    """The writes of the `deferred_writes` that is open, or else new ones that are sent at the end."""
    for wrapper in connection.execute_wrappers:
        if isinstance(wrapper, _Writes):
            yield wrapper
            return
    yield (writes := _Writes(connection))
    writes.send()


def read_ahead(*statements: Statement, keys: Mapping[type[Model], int] | None = None) -> list[Any]:
    """`together`, for statements that read no table with deferred writes, which therefore go on waiting.

    The same round trip draws `keys`, which `assign_keys` gives out until the open `deferred_writes` ends.
    Until then make those models' rows in no other way, or their keys will not rise. Spare ones leave a gap.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    with _waiting(connection) as writes:
        wanted = {model._meta.db_table: number for model, number in (keys or {}).items() if number}
        draws = [_postgres_draw(writes, wanted)] if wanted and connection.vendor == "postgresql" else []
        writes.may_wait = True
        try:
            return together(*statements, *draws)[: len(statements)]
        finally:
            writes.may_wait = False


def assign_keys(rows: Sequence[Model]) -> None:
    """Give new rows their keys and their foreign keys. Insert them next, in the same transaction."""
    connection = connections[DEFAULT_DB_ALIAS]
    unnumbered = [row for row in rows if row.pk is None and row._meta.auto_field]
    with _waiting(connection) as writes:
        wanted = Counter(row._meta.db_table for row in unnumbered)
        lacking = {table: more for table, n in wanted.items() if (more := n - len(writes.keys[table])) > 0}
        if lacking and connection.vendor == "postgresql":
            read_ahead(_postgres_draw(writes, lacking))
        elif lacking:
            together(_sqlite_draw(writes, lacking))
        for row in unnumbered:
            row.pk = writes.keys[row._meta.db_table].popleft()
    for row in rows:
        row._prepare_related_fields_for_save("insert")  # type: ignore[attr-defined]


def insert(rows: Iterable[Model]) -> None:
    """Save new rows, in any order. No signal is sent, and a row that has no key yet is not told its own."""
    connection = connections[DEFAULT_DB_ALIAS]
    with _waiting(connection) as writes:
        for row in rows:
            table = _table(type(row), row.pk is not None)
            writes.inserts[table].append(table.values(row, connection))
            row._state.adding, row._state.db = False, connection.alias


def update(row: Model) -> None:
    """Save every column of a row that was read whole, as `save` would. No signal is sent."""
    connection, table = connections[DEFAULT_DB_ALIAS], _table(type(row), False)
    row._prepare_related_fields_for_save("update")  # type: ignore[attr-defined]
    with _waiting(connection) as writes:
        writes.updates.append((table, [*table.values(row, connection), row.pk]))


def _postgres_draw(writes: _Writes, wanted: Mapping[str, int]) -> Statement:
    def keep(cursor: CursorWrapper) -> None:
        for table, keys in zip(wanted, cursor.fetchone(), strict=True):
            writes.keys[table] += sorted(keys)

    draws = (
        f"ARRAY[{', '.join([f'nextval({_sequence(table)!r})'] * number)}]" for table, number in wanted.items()
    )
    return Statement(f"SELECT {', '.join(draws)}", [], keep)


@cache
def _sequence(table: str) -> str:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
        return str(cursor.fetchone()[0])


def _postgres_send(
    cursor: CursorWrapper, inserts: Mapping[_Table, list[Values]], updates: Sequence[tuple[_Table, Values]]
) -> list[int]:
    """Return how many rows each update changed."""
    from psycopg.adapt import Transformer

    # Django has psycopg quote every parameter like this too, after a slow search for their places.
    literal = Transformer(cursor.connection).as_literal

    def quoted(row: Values) -> list[str]:
        return ["NULL" if v is None else str(v) if type(v) is int else literal(v).decode() for v in row]

    with cursor.db.wrap_database_errors:
        script = [
            f"{table.insert}({'),('.join(','.join(quoted(row)) for row in rows)})"
            for table, rows in inserts.items()
        ]
        script += [table.update % tuple(quoted(row)) for table, row in updates]
    cursor.execute(";\n".join(script))
    return [cursor.set_result(place).rowcount for place in range(len(inserts), len(script))]


def _sqlite_draw(writes: _Writes, wanted: Mapping[str, int]) -> Statement:
    """Nobody else can take them, because a transaction holds the write lock from its start.

    SQLite knows of a key only once its row is stored, so none is drawn ahead.
    """

    def keep(cursor: CursorWrapper) -> None:
        last = dict(cursor.fetchall())
        for table, number in wanted.items():
            writes.keys[table] += (last.get(table, 0) + step for step in range(1, number + 1))

    return Statement("SELECT name, seq FROM sqlite_sequence", [], keep)


def _sqlite_send(
    cursor: CursorWrapper, inserts: Mapping[_Table, list[Values]], updates: Sequence[tuple[_Table, Values]]
) -> list[int]:
    with transaction.atomic(savepoint=False):
        # While any row awaits one that it refers to, SQLite looks for each new row's referrers, and reads
        # whole tables to do so where a foreign key has no index.
        for table in sorted(inserts, key=lambda table: table.depth):
            cursor.executemany(f"{table.insert}({', '.join(['%s'] * len(table.fields))})", inserts[table])
        return [cursor.execute(table.update, row).rowcount for table, row in updates]
