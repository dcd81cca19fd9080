"""Fixtures that make the test database."""

import os
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest
from django.core.management.commands import migrate
from django.db import connection, connections

from notices.core import triggers
from notices.core.tables import create_tables_if_new


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings):
    """Django's `migrate` would replay every migration. The tests get their tables as `setup` makes them."""
    handle = migrate.Command.handle

    def create_and_migrate(*arguments, **options):
        create_tables_if_new()
        handle(*arguments, **options)

    with patch.object(migrate.Command, "handle", create_and_migrate):
        yield


@pytest.fixture(scope="session", autouse=True)
def _let_django_flush_history():
    """The triggers would refuse the flush after a transactional test. Its post_migrate puts them back."""
    operations = type(connections["default"].ops)
    flush = operations.execute_sql_flush

    def lift_and_flush(self, statements):
        triggers.lift()
        flush(self, statements)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(operations, "execute_sql_flush", lift_and_flush)
        yield


@pytest.fixture
def empty_postgres(transactional_db):
    if connection.vendor != "postgresql":
        yield None
        return
    name = f"{connection.settings_dict['NAME']}_restored"
    with connection.cursor() as cursor:
        cursor.execute(f'DROP DATABASE IF EXISTS "{name}"')
        cursor.execute(f'CREATE DATABASE "{name}"')
    yield urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
    with connection.cursor() as cursor:
        cursor.execute(f'DROP DATABASE "{name}"')
