"""Applications are processed in batches, and each fares as it would alone."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from notices.decisions import clocks
from notices.decisions.ingest.store import ROWS_AHEAD_OF_BULK
from notices.delivery import email_queue
from notices.letters import layout
from notices.pipeline.process import process_due
from tests.helpers.lender import denial, outcome, unscored


def test_an_application_that_kills_its_worker_takes_no_other_down(lender, monkeypatch):
    render = layout.to_pdf

    def die_on_one(letter):
        if "Casey Crash" in letter.recipient:
            raise SystemExit
        return render(letter)

    monkeypatch.setattr(layout, "to_pdf", die_on_one)
    lender.store(unscored("bad", rules=["debt"], applicant={"name": "Casey Crash"}), denial("good"))
    for _ in range(5):
        with pytest.raises(SystemExit):
            lender.work(minutes=3)
    lender.work(minutes=3)
    assert (outcome(lender.notice("bad")), outcome(lender.notice("good"))) == (
        ("held", "crash"),
        ("sent", ""),
    )


def test_an_application_that_cannot_be_stored_delays_no_other(lender, monkeypatch):
    deadline = clocks.decision_deadline

    def fail_on_one(history):
        if history.application.reference == "bad":
            raise RuntimeError
        return deadline(history)

    monkeypatch.setattr(clocks, "decision_deadline", fail_on_one)
    lender.decide(denial("bad"), denial("good"))
    assert (outcome(lender.notice("bad")), outcome(lender.notice("good"))) == (("waiting", ""), ("sent", ""))


def test_an_absent_input_is_no_blank_beside_applicants_who_have_it(lender):
    lacking = denial("lacking") | {"score": None, "rules": ["debt"]}
    lacking["inputs"] = dict(list(lacking["inputs"].items())[1:])
    lender.decide(denial("first"), lacking, denial("last"))
    assert outcome(lender.notice("lacking")) == ("held", "bad_input")
    assert outcome(lender.notice("last")) == ("sent", "")


def test_a_batch_is_read_in_as_many_queries_as_one_application(lender, monkeypatch):
    def reads(*references):
        lender.store(*map(denial, references))
        with CaptureQueriesContext(connection) as queries:
            process_due(lambda: lender.now)
        return sum(query["sql"].startswith("SELECT") for query in queries)

    lender.decide(denial())
    assert reads("one") == reads("a", "b", "c", "d")


def test_a_new_decision_is_emailed_ahead_of_a_backlog(lender, monkeypatch, mailoutbox):
    monkeypatch.setattr(email_queue, "EMAILS_PER_BATCH", 1)
    lender.store(*(denial(f"bulk-{number}") for number in range(ROWS_AHEAD_OF_BULK + 1)))
    process_due(lambda: lender.now)
    lender.now += timedelta(seconds=1)
    lender.store(denial("urgent"))
    process_due(lambda: lender.now)
    email_queue.send_due(lambda: lender.now)
    assert (outcome(lender.notice("urgent")), len(mailoutbox)) == (("sent", ""), 1)


def test_an_email_that_cannot_be_made_delays_no_other(lender, monkeypatch, mailoutbox):
    to_html = layout.to_html

    def fail_on_one(letter):
        if "Casey Crash" in letter.recipient:
            raise RuntimeError
        return to_html(letter)

    monkeypatch.setattr(layout, "to_html", fail_on_one)
    lender.decide(denial("first"), denial("bad", applicant={"name": "Casey Crash"}), denial("last"))
    assert [outcome(lender.notice(name)) for name in ("first", "bad", "last")] == [
        ("sent", ""),
        ("to_email", "retrying"),
        ("sent", ""),
    ]
    assert len(mailoutbox) == 2
