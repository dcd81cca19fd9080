from collections import Counter

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder

from notices.core.tables import create_tables


def described():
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


def test_a_new_installation_gets_the_tables_that_the_migrations_would_give_it(transactional_db):
    migrated = described()  # as the tests' database was
    with connection.constraint_checks_disabled(), transaction.atomic():
        with connection.schema_editor() as editor:
            for table in connection.introspection.table_names():
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
        with connection.schema_editor() as editor:
            create_tables(editor)
        created = described()
        transaction.set_rollback(True)
    assert created == migrated
