"""No kind of work makes a notice wait, and a worker fits its machine."""

from datetime import timedelta
from threading import Event

import joblib
import pytest

from notices.core import background
from notices.core.background import Lane
from notices.decisions.models import ApplicationWork
from notices.letters import layout
from notices.letters.models import IssuedLetter, NoticeStatus
from notices.pipeline import capacity
from notices.pipeline.process import claim, process_due
from notices.pipeline.worker import work_once
from tests.helpers.lender import denial, outcome, unscored


def test_the_lanes_of_notices_hold_no_other_slow_work():
    claiming = {job.name: job.lane for job in background.registered() if not job.every}
    assert Lane.PERIODIC not in claiming.values()
    assert [name for name, lane in claiming.items() if lane == Lane.PREPARE] == ["pipeline.prepare_notices"]
    assert {name.split(".")[0] for name, lane in claiming.items() if lane == Lane.EMAIL} == {"delivery"}


@pytest.fixture
def each_letter(lender, monkeypatch):
    """A file's denials wait. Drawing a letter takes three seconds, and calls the next in this list."""
    lender.store(*(denial(f"B-{number}") for number in range(12)))
    actions, draw = [], layout.to_pdf

    def draw_slowly(letter):
        lender.now += timedelta(seconds=3)
        if actions:
            actions.pop(0)()
        return draw(letter)

    monkeypatch.setattr(layout, "to_pdf", draw_slowly)
    return actions


def test_a_batch_ends_when_its_time_is_up_and_the_rest_is_due_at_once(lender, each_letter, mailoutbox):
    process_due(lambda: lender.now)
    assert IssuedLetter.objects.count() == 4
    assert ApplicationWork.objects.filter(due_at__lte=lender.now, lease=None, tries=0).count() == 8
    lender.work()
    assert len(mailoutbox) == 12


def test_an_urgent_decision_interrupts_a_files_batch(lender, each_letter):
    each_letter.append(lambda: lender.store(denial("URGENT")))
    process_due(lambda: lender.now)
    assert IssuedLetter.objects.count() == 1
    process_due(lambda: lender.now)
    assert outcome(lender.notice("URGENT")) == ("to_email", "")


def test_an_urgent_letter_is_stored_before_any_of_a_files_is_drawn(lender, each_letter):
    lender.store(denial("URGENT"))
    seen = []
    each_letter.extend([lambda: None, lambda: seen.append(outcome(lender.notice("URGENT")))])
    process_due(lambda: lender.now)
    assert seen == [("to_email", "")]


def test_a_worker_that_is_told_to_stop_ends_its_batch(lender, each_letter, monkeypatch):
    monkeypatch.setattr(background, "stopping", Event())
    each_letter.append(background.stopping.set)
    process_due(lambda: lender.now)
    assert ApplicationWork.objects.filter(due_at__lte=lender.now).count() == 11


def test_a_small_file_is_shared_between_processes(lender):
    lender.store(*(denial(f"B-{number}") for number in range(30)))
    (_, first), (_, second) = claim(now=lender.now), claim(now=lender.now)
    assert min(len(first), len(second)) > 10


@pytest.mark.parametrize(
    ("cores", "container", "budget", "expected"),
    [
        (2, "max", 8000, (2, 2)),
        (64, "max", 64_000, (8, 4)),
        (8, "max", 1900, (3, 3)),
        (8, "max", 100, (1, 1)),
        (8, str(2 * 2**30), 0, (1, 1)),
    ],
)
def test_processes_follow_the_cores_within_the_memory(
    settings, monkeypatch, tmp_path, cores, container, budget, expected
):
    (limit := tmp_path / "memory.max").write_text(f"{container}\n")
    monkeypatch.setattr(capacity, "CONTAINER_LIMITS", [limit])
    monkeypatch.setattr(joblib, "cpu_count", lambda: cores)
    settings.REASONBOOK_MEMORY_MB = budget
    assert (capacity.preparing_processes(), capacity.web_processes()) == expected


def test_the_urgent_lane_sends_a_single_decisions_notice_and_stays_free_of_a_files(lender):
    lender.store(*(unscored(f"F-{number}", rules=["debt"]) for number in range(11)))
    lender.store(unscored("SINGLE", rules=["debt"]))
    while work_once(lambda: lender.now, lanes=[Lane.PREPARE, Lane.URGENT_EMAIL]):
        pass
    states = dict(NoticeStatus.objects.values_list("application__reference", "state"))
    assert (states.pop("SINGLE"), set(states.values())) == ("sent", {"to_email"})
