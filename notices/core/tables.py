"""Makes a new database's tables straight from the models, since replaying every migration is far slower."""

from collections.abc import Collection

from django.db import connection
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def create_tables_if_new() -> None:
    if not MigrationRecorder(connection).applied_migrations():
        with connection.schema_editor() as editor:
            create_tables(editor)


def create_tables(editor: BaseDatabaseSchemaEditor, migrations: Collection[tuple[str, str]] = ()) -> None:
    """Make the tables as these migrations, or else the latest, would leave them, and record those as run."""
    loader, recorder = MigrationLoader(None), MigrationRecorder(editor.connection)
    last = list(migrations) or loader.graph.leaf_nodes()
    for model in loader.project_state(last).apps.get_models():
        if model._meta.can_migrate(editor.connection):
            editor.create_model(model)
    needed = dict.fromkeys(key for node in last for key in loader.graph.forwards_plan(node))
    recorder.ensure_schema()
    recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in needed)
