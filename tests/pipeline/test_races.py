"""Two workers at the same rows, at the same moment."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from datetime import timedelta
from threading import Barrier, BrokenBarrierError
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.models import QuerySet

from notices.core.models import CacheEntry, work
from notices.decisions.models import ApplicationWork, Decision
from notices.letters import layout
from notices.letters.models import IssuedLetter
from notices.pipeline.process import APPLICATIONS_PER_BATCH
from notices.pipeline.worker import work_once
from tests.helpers.lender import Lender, denial, outcome


def together(action):
    def run(_):
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, range(2)))


def claim_together(lender):
    """Each worker stops before it writes its claim, until the other is there too or plainly cannot be."""
    both_have_read = Barrier(2)

    def stop_before_writing(execute, sql, *arguments):
        if sql.startswith("UPDATE"):
            with suppress(BrokenBarrierError):
                both_have_read.wait(timeout=2)
        return execute(sql, *arguments)

    def claim():
        with connection.execute_wrapper(stop_before_writing):
            return ApplicationWork.claim(ApplicationWork.objects.order_by("pk"), now=lender.now, limit=10)[1]

    return sorted(map(len, together(claim)))


@pytest.fixture
def lender(transactional_db):
    return Lender.live()


def test_only_one_of_two_workers_claims_a_row(lender):
    lender.store(denial())
    assert claim_together(lender) == [0, 1]


def test_with_locking_off_both_workers_claim_it(lender, monkeypatch):
    lender.store(denial())
    monkeypatch.setattr(QuerySet, "select_for_update", lambda self, **options: self)
    monkeypatch.setattr(work, "transaction", SimpleNamespace(atomic=nullcontext))
    assert claim_together(lender) == [1, 1]


def test_two_requests_with_the_same_new_decision_store_it_once(lender):
    start = Barrier(2)

    def post():
        start.wait()
        return lender.submit(denial())[0].status

    assert sorted(together(post)) == ["repeat", "stored"]
    assert Decision.objects.count() == 1


@pytest.mark.parametrize("second", ["APP-7", "app-7", "00APP-7"])
def test_a_new_application_that_arrives_twice_at_once_in_any_spelling_gets_one_notice(lender, second):
    batches = [[denial("APP-7"), denial("APP-8")], [denial("APP-8"), denial(second)]]
    both_have_looked = Barrier(2)

    def stop_before_writing(execute, sql, *arguments):
        if 'INSERT INTO "decisions_application"' in sql:
            with suppress(BrokenBarrierError):
                both_have_looked.wait(timeout=0.3)
        return execute(sql, *arguments)

    def post():
        with connection.execute_wrapper(stop_before_writing):
            return [receipt.status for receipt in lender.submit(*batches.pop())]

    assert sorted(together(post)) == [["repeat", "repeat"], ["stored", "stored"]]
    assert Decision.objects.count() == 2
    assert not CacheEntry.objects.exists()


def test_the_rows_of_a_worker_that_died_fall_due_again(lender):
    lender.store(denial())
    ApplicationWork.claim(ApplicationWork.objects.all(), now=lender.now, limit=1)
    lender.work()
    assert not lender.notices()
    lender.work(seconds=(work.LEASE + timedelta(seconds=1)).total_seconds())
    assert outcome(lender.notice()) == ("sent", "")


def test_a_denial_overturned_while_its_letter_is_being_drawn_is_not_sent(lender, monkeypatch, mailoutbox):
    render = layout.to_pdf

    def overturn_meanwhile(letter):
        lender.store({"reference": "A-1", "outcome": "overturned"})
        return render(letter)

    monkeypatch.setattr(layout, "to_pdf", overturn_meanwhile)
    assert outcome(lender.decide(denial())) == ("cancelled", "not_owed")
    assert not IssuedLetter.objects.exists()
    assert not mailoutbox


def test_an_application_that_keeps_killing_its_worker_is_held(lender, monkeypatch):
    def die(letter):
        raise SystemExit

    monkeypatch.setattr(layout, "to_pdf", die)
    lender.store(denial())
    for _ in range(5):
        with pytest.raises(SystemExit):
            lender.work(minutes=3)
    lender.work(minutes=3)
    assert outcome(lender.notice()) == ("held", "crash")


def test_a_mass_of_decisions_naming_an_unknown_model_delays_no_new_one(lender, mailoutbox):
    mass = 5 * APPLICATIONS_PER_BATCH
    lender.store(*(denial(f"M-{number}", model="unknown") for number in range(mass)))
    lender.now += timedelta(seconds=1)
    lender.store(denial("urgent"))
    for _ in range(2):
        work_once(lambda: lender.now)
    assert len(mailoutbox) == 1
    assert ApplicationWork.objects.exclude(due_at=None).count() > mass / 2
