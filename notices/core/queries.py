"""Compiles a query once, for the few that every API request runs.

The ORM takes several times longer to write such a query than the database takes to answer it. Nothing is
prepared on the server, so this works behind a connection pooler.
"""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet
from django.db.models.query import get_related_populators  # type: ignore[attr-defined]

M = TypeVar("M", bound=Model)


class Parameter(Expression):
    """Stands for an argument while its query is compiled."""

    def __init__(self, place: int) -> None:
        super().__init__(output_field=Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


class _Compiled(Generic[M]):
    def __init__(self, queryset: QuerySet[M]) -> None:
        self.model = queryset.model
        self.compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.params = self.compiler.as_sql()
        select, about = self.compiler.select, self.compiler.klass_info
        columns = [column for column, _, _ in select]
        self.converters = self.compiler.get_converters(columns)
        self.names = [columns[place].target.attname for place in about["select_fields"]]
        self.related = get_related_populators(about, select, DEFAULT_DB_ALIAS)

    def run(self, values: Sequence[Any]) -> list[M]:
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(
                self.sql, [values[p.place] if isinstance(p, Parameter) else p for p in self.params]
            )
            rows = cursor.fetchall()
        found = []
        for row in self.compiler.apply_converters(rows, self.converters):
            found.append(self.model.from_db(DEFAULT_DB_ALIAS, self.names, row[: len(self.names)]))
            for related in self.related:
                related.populate(row, found[-1])
        return found


def compiled(build: Callable[..., QuerySet[M]]) -> Callable[..., list[M]]:
    """Decorate a function that returns a queryset, with no annotations. Calling it then gives the rows.

    Each argument is an integer, a text or a set of them, which the function may only pass to a filter. A call
    with a set of any size but one goes through the ORM, since its SQL is seldom the same twice.
    """

    @cache
    def compile_for(*are_sets: bool) -> _Compiled[M]:
        return _Compiled(
            build(*({Parameter(n)} if is_set else Parameter(n) for n, is_set in enumerate(are_sets)))
        )

    @wraps(build)
    def run(*arguments: int | str | set[int] | set[str]) -> list[M]:
        if any(isinstance(each, set) and len(each) != 1 for each in arguments):
            return list(build(*arguments))
        query = compile_for(*(isinstance(each, set) for each in arguments))
        return query.run([min(each) if isinstance(each, set) else each for each in arguments])

    return run
