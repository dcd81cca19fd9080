"""A file that is dropped in the watched folder is stored once, and leaves only a result behind."""

import json
from datetime import time, timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from notices.decisions import jobs
from notices.decisions.ingest import store
from notices.decisions.ingest.uploads import upload_actions, upload_task, watched_folder
from notices.decisions.models import Decision, ImportProfile, Upload
from notices.delivery.alerts import alert_officers
from notices.delivery.attention import Attention
from notices.pipeline import process
from tests.helpers.lender import NOW
from tests.helpers.sending import OVERTURNED, declined

NIGHT = "Id,Status,Borrower Name\nN-1,Booked,Avery Sample\nN-2,maybe,Blake Sample\n"


@pytest.fixture
def folder(lender, settings, tmp_path):
    settings.REASONBOOK_WATCHED_FOLDER = str(tmp_path)
    profile = ImportProfile(
        feed=lender.creditor.feeds.create(code="night"),
        columns={"id": "reference", "status": "outcome"},
        required_columns=["id", "status"],
        words={"outcome": {"Booked": "approved"}},
        expected_by=time(6),
    )
    lender.approve(profile)
    (folder := tmp_path / "sample" / "night").mkdir(parents=True)
    return folder


def look(lender, minutes=3):
    """Files age by the real clock, which nobody can set."""
    lender.now = timezone.now() + timedelta(minutes=minutes)
    for _ in range(2):
        watched_folder.watch(now=lender.now)
        lender.work()


def test_a_finished_file_is_stored_and_leaves_a_result_that_names_nobody(lender, folder):
    (folder / "a.csv").write_text(NIGHT)
    (folder / "b.csv.filepart").write_text(NIGHT)
    look(lender, minutes=1)
    assert not Upload.objects.exists()
    look(lender)
    assert Decision.objects.get().outcome == "approved"
    assert sorted(path.name for path in folder.iterdir()) == ["a.csv.result.json", "b.csv.filepart"]
    result = json.loads(written := (folder / "a.csv.result.json").read_text())
    assert (result["state"], result["rows"]["stored"], result["refused_lines"]) == ("done", 1, [3])
    assert "Sample" not in written
    assert Upload.objects.get().key.wrapped is None


def test_a_file_that_stops_inside_a_line_has_an_hour_to_resume(lender, folder):
    (folder / "a.csv").write_text(NIGHT[:-4])
    look(lender, minutes=50)
    assert not Upload.objects.exists()
    look(lender, minutes=70)
    assert Upload.objects.exists()


def test_a_worker_that_dies_before_deleting_the_file_does_not_take_it_twice(lender, folder, monkeypatch):
    def die(path):
        raise SystemExit

    (dropped := folder.parent / "a.csv").write_text(NIGHT)
    with monkeypatch.context() as dying:
        dying.setattr(Path, "unlink", die)
        with pytest.raises(SystemExit):
            look(lender)
    look(lender)
    assert (Upload.objects.get().feed.code, dropped.exists()) == ("night", False)


@pytest.mark.parametrize("content", ["\x01\x02,\x03\n", "Id,Name\nN-1,Avery Sample\n"])
def test_a_file_that_cannot_be_read_is_kept_encrypted_and_raises_an_alert(lender, folder, content):
    (folder / "a.csv").write_text(content)
    look(lender)
    upload = Attention(lender.creditor, lender.now).stopped_files().get()
    assert upload.key.decrypt(upload.parts.get().sealed).decode() == content
    assert [json.loads(path.read_text())["state"] for path in folder.iterdir()] == ["failed"]


def test_a_file_that_was_not_stored_is_kept_and_reported_until_a_person_decides(lender, folder):
    (folder / "a.csv").write_text("Id,Name\nN-1,Avery Sample\n")
    look(lender)
    lender.work(days=8)
    upload_actions.discard_forgotten(now=lender.now)
    assert Attention(lender.creditor, lender.now).stopped_files().get().key.wrapped


def test_a_result_that_cannot_be_written_leaves_nothing_behind(lender, folder):
    (folder / "a.csv").write_text(NIGHT)
    (folder / "a.csv.result.json").mkdir()
    look(lender)
    assert [path.name for path in folder.iterdir()] == ["a.csv.result.json"]


def test_a_denial_that_a_later_row_of_its_file_overturns_is_never_sent(lender, folder, monkeypatch):
    monkeypatch.setattr(store, "ROWS_PER_BATCH", 2)
    monkeypatch.setattr(store, "ROWS_AHEAD_OF_BULK", 0)
    monkeypatch.setattr(upload_task, "TURN", timedelta(seconds=-1))  # the other lanes work between batches
    rows = [declined("A-1"), declined("A-2"), OVERTURNED]
    (folder.parent / "a.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    lender.now = timezone.now() + timedelta(minutes=3)
    watched_folder.watch(now=lender.now)
    jobs.run_uploads(lambda: lender.now)
    assert (Decision.objects.count(), process.process_due(lambda: lender.now)) == (2, 0)
    assert not Upload.creditors_storing(lender.now + timedelta(hours=2))  # if no worker carries on with it
    lender.work()
    assert [len(lender.notices(reference)) for reference in ("A-1", "A-2")] == [0, 1]


def test_a_link_is_not_followed_and_a_file_too_large_goes_when_discarded(
    lender, folder, tmp_path, monkeypatch
):
    (tmp_path / "other.csv").write_text(NIGHT)
    (folder / "link.csv").symlink_to(tmp_path / "other.csv")
    (folder / "large.csv").write_text(NIGHT * 2)
    monkeypatch.setattr(upload_actions, "MAX_BYTES", 20)
    look(lender)
    assert [(upload.name, upload.state) for upload in Upload.objects.all()] == [("large.csv", "failed")]
    assert (folder / "large.csv").exists()
    upload_actions.discard(upload=Upload.objects.get(), by=lender.officer, now=lender.now)
    look(lender)
    assert not (folder / "large.csv").exists()


def test_text_that_is_too_large_for_an_upload_is_taken_compressed(lender, folder, monkeypatch):
    (folder / "large.csv").write_text(NIGHT + "N-1,Booked,Avery Sample\n" * 20)
    monkeypatch.setattr(upload_actions, "MAX_BYTES", 200)
    look(lender)
    assert Upload.objects.get().counts == {"stored": 1, "refused": 1, "repeat": 20}
    assert [path.name for path in folder.iterdir()] == ["large.csv.result.json"]


def test_officers_hear_once_a_day_of_a_late_file_until_it_comes(lender, folder, mailoutbox, settings):
    settings.REASONBOOK_ALERTS = True

    def alerts(hours):
        mailoutbox.clear()
        alert_officers(now=NOW + timedelta(hours=hours))
        return sum("files that are late" in message.body for message in mailoutbox)

    # NOW is 11 in the morning in New York, so the next file is due 19 hours later.
    assert [alerts(hours) for hours in (18.5, 19.2, 19.5)] == [0, 1, 0]
    (folder / "a.csv").write_text(NIGHT)
    look(lender)
    Upload.objects.update(uploaded_at=NOW + timedelta(hours=19.7))
    assert [
        watched_folder.late_feeds(lender.creditor, NOW + timedelta(hours=h)).count() for h in (20, 44)
    ] == [0, 1]
