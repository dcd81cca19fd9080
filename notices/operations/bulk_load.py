"""Puts a backup's rows into empty tables as quickly as each database allows.

It goes round the models, which are slow and would stamp their automatic dates afresh.
"""

import base64
import io
import json
from collections.abc import Callable
from typing import IO, Any

from django.db import connection, models

BYTES_AT_ONCE = 2**20

# The database reads these as a backup writes them.
AS_WRITTEN = (models.CharField, models.TextField, models.IntegerField, models.BooleanField, models.FloatField)


def load(model: type[models.Model], lines: IO[bytes], advance: Callable[[int], object]) -> int:
    """Return how many rows there were."""
    fields = model._meta.concrete_fields
    names = [field.attname for field in fields]
    changes = [(place, change) for place, field in enumerate(fields) if (change := _conversion(field))]
    count, buffered = 0, io.BufferedReader(lines, BYTES_AT_ONCE)  # type: ignore[type-var]
    while batch := buffered.readlines(BYTES_AT_ONCE):
        rows = [[record[name] for name in names] for record in json.loads(b"[%s]" % b",".join(batch))]
        for place, change in changes:
            for row in rows:
                row[place] = change(row[place])
        _insert(model, rows)
        count += len(rows)
        advance(len(rows))
    return count


def _insert(model: type[models.Model], rows: list[list[Any]]) -> None:
    fields, quote = model._meta.concrete_fields, connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(str(field.column)) for field in fields)})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(fields))})", rows)


def _conversion(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    """What turns a column's value in a backup into the database's, if they differ."""
    if isinstance(field, models.ForeignKey):
        return _conversion(field.target_field)
    if isinstance(field, models.BinaryField):
        return lambda text: text if text is None else base64.b64decode(text)
    if isinstance(field, models.JSONField):
        return lambda value: None if value is None and field.null else json.dumps(value)
    if isinstance(field, models.DateTimeField) and connection.vendor == "sqlite":
        return lambda text: text and text.replace("T", " ").removesuffix("+00:00")  # a backup is in UTC
    if isinstance(field, (*AS_WRITTEN, models.DateField)):
        return None
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
