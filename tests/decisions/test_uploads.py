import gzip

import pytest
from django.core.exceptions import PermissionDenied

from notices.core import tasks
from notices.core.errors import Refused
from notices.core.models.encryption import Purged
from notices.decisions import jobs
from notices.decisions.ingest import store
from notices.decisions.ingest.uploads import column_matches, stored_file, upload_actions
from notices.decisions.models import Decision, ImportProfile, RefusedRow, Upload, UploadPart
from tests.helpers.lender import NOW
from tests.helpers.uploads import THEIRS, checked, fresh, receive, stored


def test_nothing_is_stored_before_a_dry_run_or_by_it(lender):
    upload = receive(lender)
    assert b"Avery" not in bytes(UploadPart.objects.get().sealed)
    with pytest.raises(Refused, match="cannot be done now"):
        stored(lender, upload)
    upload = checked(lender, upload)
    assert (upload.state, upload.total, upload.counts) == ("checked", 6, {"stored": 5, "refused": 1})
    assert [(row.line, row.refusal.faults[0].field) for row in upload_actions.refusals(upload)] == [
        (7, "outcome")
    ]
    assert not Decision.objects.exists()
    assert not RefusedRow.objects.exists()


def test_once_stored_the_file_is_unreadable_and_its_refused_rows_wait(lender):
    for expected in ({"stored": 5, "refused": 1}, {"repeat": 5, "refused": 1}):
        upload = stored(lender, checked(lender, receive(lender), mode="history"))
        assert (upload.state, upload.counts) == ("done", expected)
        assert [row.refusal.cells["name"] for row in upload_actions.refusals(upload)] == ["Blake Sample"]
    assert set(Decision.objects.values_list("mode", flat=True)) == {"history"}
    assert not UploadPart.objects.exists()
    with pytest.raises(Purged):
        _ = upload.refusals.get().refusal


def test_another_worker_carries_on_where_one_died(lender, monkeypatch):
    upload = checked(lender, receive(lender))
    monkeypatch.setattr(store, "ROWS_PER_BATCH", 2)
    upload_actions.store(upload=upload, seen=upload.run, by=lender.officer, now=NOW)

    def dying_clock():
        if Decision.objects.count() > 2:
            raise SystemExit
        return NOW

    with pytest.raises(SystemExit):
        jobs.run_uploads(dying_clock)
    assert (fresh(upload).rows_done, Decision.objects.count()) == (2, 2)
    lender.work(minutes=3)
    assert (fresh(upload).counts, Decision.objects.count()) == ({"stored": 5, "refused": 1}, 5)


def test_a_file_that_keeps_killing_its_worker_is_stopped(lender):
    upload = checked(lender, receive(lender))
    upload_actions.store(upload=upload, seen=upload.run, by=lender.officer, now=NOW)
    Upload.objects.update(tries=tasks.MAX_TRIES)
    lender.work()
    assert (fresh(upload).state, "several times" in fresh(upload).reading.failure) == ("failed", True)


def test_a_name_that_is_not_obvious_is_only_suggested(lender):
    columns = [
        "App ID",
        "outcome",
        "Missed Payment",
        "Branch",
        "Decision",
        "Co-Borrower FICO",
        "Cosigner Name",
    ]
    matches = column_matches.match(columns, ImportProfile(), lender.creditor)
    assert [(found.ours, found.how) for found in matches] == [
        ("reference", "obvious"),
        ("outcome", "same"),
        ("missed_payments", "suggested"),
        ("", "unknown"),
        ("", "unknown"),
        ("co_applicant_bureau_score", "suggested"),
        ("", "unknown"),
    ]
    assert matches[-1].looks_like == "another applicant"


def test_an_ambiguous_date_waits_for_the_officers_word(lender):
    upload = checked(lender, receive(lender, THEIRS + "U-1,approved,Avery Sample,01/02/2026,North\n"))
    assert upload.counts == {"refused": 1}
    second = checked(lender, upload, day_first=True)
    with pytest.raises(Refused, match="other choices"):
        stored(lender, upload)
    stored(lender, second)
    assert str(Decision.objects.get().decided_date) == "2026-02-01"


def test_a_forgotten_upload_is_destroyed(lender):
    upload = receive(lender)
    lender.work(days=8)
    assert (fresh(upload).state, fresh(upload).key.wrapped) == ("discarded", None)


def test_an_approver_cannot_store_an_upload(lender):
    with pytest.raises(PermissionDenied):
        upload_actions.store(upload=checked(lender, receive(lender)), seen="", by=lender.approver, now=NOW)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_that_is_kept_in_many_parts_is_read_whole(lender, monkeypatch, pack):
    monkeypatch.setattr(stored_file, "PART_BYTES", 50)
    content = pack(b"reference,outcome\n" + b"".join(b"A-%d,approved\n" % n for n in range(40)))
    who = {"by": lender.officer, "now": lender.now}
    upload = upload_actions.receive(content=content, name="a.csv", creditor=lender.creditor, **who)
    assert upload.parts.count() > 2
    assert stored_file.open_file(upload).read() == content
    upload_actions.check(upload=upload, mode="live", **who)
    lender.work()
    assert Upload.objects.get().counts == {"stored": 40}
