"""Nothing depends on meeting the same Postgres session in two transactions, as PgBouncer requires."""

import pytest
from django.core.management import call_command
from django.db import connection

from notices.audit.access_log import access_events
from notices.audit.approved import approvals_as_of
from notices.audit.batches import snapshot
from notices.core import database_identity, restore_guard
from notices.core.models import User
from tests.helpers.lender import Lender
from tests.helpers.sending import declined


def test_a_cursor_stays_on_the_server_only_inside_a_transaction(transactional_db):
    if connection.vendor != "postgresql":
        pytest.skip("needs Postgres, named by DATABASE_URL")

    def cursors_while_reading():
        rows = User.objects.iterator(chunk_size=1)
        next(rows)
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM pg_cursors WHERE name LIKE '_django%'")
            count = cursor.fetchone()[0]
        assert len(list(rows)) == 2
        return count

    User.objects.bulk_create(User(username=name) for name in "abc")
    assert cursors_while_reading() == 0
    with snapshot():
        assert cursors_while_reading() == 1


def test_a_database_that_is_swapped_behind_an_open_connection_pauses_delivery(lender, monkeypatch):
    assert not restore_guard.is_paused()
    monkeypatch.setattr(database_identity, "session", lambda: "'another session'")
    monkeypatch.setattr(database_identity, "here", lambda: "another database")
    assert restore_guard.is_paused()


def test_the_commands_that_read_in_batches_work_outside_a_transaction(transactional_db, tmp_path):
    lender = Lender.live()
    lender.decide(declined("A-1"), declined("A-2"))
    call_command("population", tmp_path / "population.csv", "--sample=1", "--seed=1")
    for command in (["replay"], ["verify"], ["purge"], ["backup", tmp_path / "backup.zip"]):
        call_command(*command)
    assert len(list(approvals_as_of(creditor=lender.creditor, day=lender.now.date()))) > 2
    assert access_events(lender.creditor, "A-1") or access_events(lender.creditor, "A-2")
