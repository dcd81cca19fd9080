import re
from collections import Counter

from django.apps import apps
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

# Introspection leaves out an index's condition and expressions, and what a check says.
DEFINITIONS = {
    "postgresql": "SELECT indexname, indexdef FROM pg_indexes "
    "UNION SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint",
    "sqlite": "SELECT name, sql FROM sqlite_master WHERE type = 'index'",
}
CASTS = re.compile(r"::character varying|::text(\[])?|[()]")  # a dump that is read back places them anew


def describe_tables():
    """Columns in any order, and each index and constraint. Only the names that a model gives matter."""
    read, tables = connection.introspection, {}
    metas = [model._meta for model in apps.get_models()]
    named = {each.name for meta in metas for each in [*meta.indexes, *meta.constraints]}
    with connection.cursor() as cursor:
        for table in read.table_names():
            columns = read.get_table_description(cursor, table)
            tables[table] = (
                {(c.name, c.type_code, c.display_size, c.null_ok, c.default, c.collation) for c in columns},
                Counter(
                    str([name in named and name, sorted(about.items())])
                    for name, about in read.get_constraints(cursor, table).items()
                ),
            )
        cursor.execute(DEFINITIONS[connection.vendor])
        definitions = {(name, CASTS.sub("", sql)) for name, sql in cursor.fetchall() if name in named}
    return tables, definitions, set(MigrationRecorder(connection).applied_migrations())
