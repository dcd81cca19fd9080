"""A full disk is named as such wherever it is met, and costs no notice and none of its tries."""

import errno
import json
import logging
import sqlite3
import stat
import tempfile

import psycopg
import pytest
from django.core.management import CommandError
from django.db import connection
from django.test import Client

from notices.api.keys import create_key
from notices.api.models import Scope
from notices.core import disk
from notices.core.files import written_whole
from notices.core.logs import PrivateFormatter
from notices.decisions.ingest.accepted_rows import AcceptedRows
from notices.decisions.ingest.uploads import upload_actions
from notices.decisions.models import ApplicationWork, Upload
from notices.pipeline.worker import work_once
from tests.helpers.lender import outcome
from tests.helpers.sending import declined
from tests.helpers.visitor import Visitor


def no_space(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def refuse_writes(execute, sql, *rest):
    """Raises what the database's own driver raises on a full disk."""
    if not sql.lstrip().startswith(("INSERT", "UPDATE", "SELECT count(*) FROM generate_series")):
        return execute(sql, *rest)
    with connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            raise psycopg.errors.DiskFull("could not extend file")
        with sqlite3.connect(":memory:") as small:
            return small.executescript("PRAGMA max_page_count = 1; CREATE TABLE more (x)")


@pytest.fixture
def fill_disk(lender, monkeypatch):
    """Call it to fill the disk. It returns the function that frees it."""
    monkeypatch.setattr(disk, "watch", disk.Watch())
    usual = tempfile.TemporaryFile

    def free():
        connection.execute_wrappers[:] = [w for w in connection.execute_wrappers if w is not refuse_writes]
        monkeypatch.setattr(tempfile, "TemporaryFile", usual)

    def fill():
        connection.execute_wrappers.append(refuse_writes)
        monkeypatch.setattr(tempfile, "TemporaryFile", no_space)
        return free

    yield fill
    free()


def test_readiness_fails_until_there_is_space(fill_disk):
    free = fill_disk()
    answer = Client().get("/ready")
    assert (answer.status_code, answer.content) == (503, b"The disk is full.\n")
    free()
    assert Client().get("/ready").status_code == 200


def test_the_api_answers_503_in_its_own_shape_and_the_log_names_the_cause(lender, fill_disk, caplog):
    _, secret = create_key(
        creditor=lender.creditor, name="test", scopes=[Scope.DECISIONS], by="test", now=lender.now
    )
    client = Client(raise_request_exception=False, headers={"Authorization": f"Bearer {secret}"})
    fill_disk()
    answer = client.post("/api/v1/decisions/", [declined()], "application/json")
    assert (answer.status_code, answer.json()["code"], answer["Retry-After"]) == (503, "unavailable", "60")
    assert "disk is full" in answer.json()["detail"]
    [line] = [json.loads(PrivateFormatter().format(each)) for each in caplog.records if each.exc_info]
    assert line["cause"] == "The disk is full."
    assert line["code"] in ("SQLITE_FULL", "53100")


def test_a_page_says_that_the_disk_is_full(lender, fill_disk):
    notice, visitor = lender.decide(declined()), Visitor(lender.officer, lender.creditor)
    visitor.client.raise_request_exception = False
    fill_disk()
    answer = visitor.get("decision", notice.decision_id)
    assert answer.status_code == 503
    assert b"disk is full" in answer.content


def test_a_command_says_so_without_a_traceback(run, fill_disk, tmp_path):
    (file := tmp_path / "decisions.csv").write_text("reference,outcome\nA-1,approved\n")
    fill_disk()
    with pytest.raises(CommandError, match="The disk is full"):
        run("ingest", file)


def test_a_worker_waits_for_space_and_then_carries_on(lender, fill_disk, caplog):
    lender.store(declined())
    free = fill_disk()
    assert [work_once(lambda: lender.now, carry_on=True) for _ in range(10)] == [0] * 10
    [said] = [each.getMessage() for each in caplog.records if each.levelno == logging.ERROR]
    assert said.startswith("The disk is full.")
    free()
    assert ApplicationWork.objects.get().tries == 0
    lender.work()
    assert outcome(lender.notice("A-1")) == ("sent", "")


def test_a_task_that_meets_a_full_disk_is_tried_again(lender, monkeypatch):
    who = {"by": lender.officer, "now": lender.now}
    content = b"reference,outcome\nA-1,approved\n"
    upload = upload_actions.receive(content=content, name="a.csv", creditor=lender.creditor, **who)
    upload_actions.check(upload=upload, mode="live", **who)
    with monkeypatch.context() as patch:
        patch.setattr(AcceptedRows, "__init__", no_space)
        with pytest.raises(OSError, match="No space"):
            lender.work()
    lender.work(minutes=3)
    assert Upload.objects.get().state == Upload.State.CHECKED


def test_a_file_that_is_cut_short_does_not_replace_the_last_whole_one(tmp_path):
    def write():
        with written_whole(path) as draft:
            draft.write_text("half")
            no_space()

    (path := tmp_path / "population.csv").write_text("whole")
    with pytest.raises(OSError, match="No space"):
        write()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["whole"]


def test_a_file_behind_a_symbolic_link_is_whole_and_private_too(tmp_path):
    (link := tmp_path / "latest.zip").symlink_to(target := tmp_path / "evidence.zip")
    with written_whole(link) as draft:
        draft.write_text("personal data")
        assert not target.exists()
    assert link.is_symlink()
    assert (target.read_text(), stat.S_IMODE(target.stat().st_mode)) == ("personal data", 0o600)
