from collections import Counter

from django.apps import apps
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder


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
    return tables, set(MigrationRecorder(connection).applied_migrations())
