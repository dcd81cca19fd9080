"""Makes a new database's tables straight from the models, since replaying every migration is far slower."""

from collections.abc import Iterable

from django.apps.registry import Apps
from django.db import connection
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder


def create_tables_if_new() -> None:
    if not MigrationRecorder(connection).applied_migrations():
        loader = MigrationLoader(None)
        with connection.schema_editor() as editor:
            create_tables(editor, loader.project_state().apps, sorted(loader.graph.nodes))


def create_tables(
    editor: BaseDatabaseSchemaEditor, release: Apps, migrations: Iterable[tuple[str, str]]
) -> None:
    """Make a release's tables, and record its migrations as run."""
    for model in release.get_models():
        if model._meta.can_migrate(connection):
            editor.create_model(model)
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    recorder.migration_qs.bulk_create(recorder.Migration(app=app, name=name) for app, name in migrations)
