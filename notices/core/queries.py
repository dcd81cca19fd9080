"""Compiles a query once, for the few that every API request runs.

The ORM takes several times longer to write such a query than the database takes to answer it. Nothing is
prepared on the server, so this works behind a connection pooler.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators

M = TypeVar("M", bound=Model)
Argument = int | str | set[int] | set[str]


class Parameter(Expression):
    """Stands for an argument while its query is compiled."""

    def __init__(self, place: int) -> None:
        super().__init__(output_field=Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class _Compiled(Generic[M]):
    def __init__(self, queryset: QuerySet[M]) -> None:
        self.model = queryset.model
        self.compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS, elide_empty=False)
        self.sql, self.params = self.compiler.as_sql()
        select, about = self.compiler.select, self.compiler.klass_info
        columns = [column for column, _, _ in select]
        self.converters = self.compiler.get_converters(columns)
        self.names = [columns[place].target.attname for place in about["select_fields"]]
        self.related = get_related_populators(about, select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def objects(self, rows: list[tuple[Any, ...]]) -> list[M]:
        found = []
        for row in self.compiler.apply_converters(rows, self.converters):
            found.append(self.model.from_db(DEFAULT_DB_ALIAS, self.names, row[: len(self.names)]))
            for related in self.related:
                related.populate(row, found[-1])
        return found


class Statement(NamedTuple):
    sql: str
    params: Sequence[Any]
    read: Callable[[CursorWrapper], Any]  # gives the result, once it has run


class compiled(Generic[M]):
    """Decorate a function that returns a queryset, with no annotations. Calling it then gives the rows.

    Each argument is an integer, a text or a set of them, which the function may only pass to a filter. A call
    with a set of any size but one is compiled afresh, since its SQL is seldom the same twice.
    """

    def __init__(self, build: Callable[..., QuerySet[M]]) -> None:
        self._build = build
        self._kept: dict[tuple[bool, ...], _Compiled[M]] = {}

    def __call__(self, *arguments: Argument) -> list[M]:
        found: list[M] = together(self.statement(*arguments))[0]
        return found

    def statement(self, *arguments: Argument) -> Statement:
        if any(isinstance(each, set) and len(each) != 1 for each in arguments):
            query = _Compiled(self._build(*arguments))
            params = query.params
        else:
            query = self._for_shape(tuple(isinstance(each, set) for each in arguments))
            values = [min(each) if isinstance(each, set) else each for each in arguments]
            params = [values[p.place] if isinstance(p, Parameter) else p for p in query.params]
        return Statement(query.sql, params, lambda cursor: query.objects(cursor.fetchall()))

    def _for_shape(self, are_sets: tuple[bool, ...]) -> _Compiled[M]:
        if are_sets not in self._kept:
            parameters = ({Parameter(n)} if is_set else Parameter(n) for n, is_set in enumerate(are_sets))
            self._kept[are_sets] = _Compiled(self._build(*parameters))
        return self._kept[are_sets]


def together(*statements: Statement) -> list[Any]:
    """Each one's result. They run in order, and go to Postgres in one round trip."""
    connection, results = connections[DEFAULT_DB_ALIAS], []
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(";\n".join(s.sql for s in statements), [p for s in statements for p in s.params])
            for statement in statements:
                results.append(statement.read(cursor))
                cursor.nextset()
        else:
            for statement in statements:
                cursor.execute(statement.sql, statement.params)
                results.append(statement.read(cursor))
    return results
