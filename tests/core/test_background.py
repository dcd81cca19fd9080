from datetime import timedelta

from notices.core import background
from notices.core.background import Job, Lane
from tests.helpers.lender import NOW


def test_one_worker_at_a_time_runs_a_periodic_job_and_then_it_rests(db, monkeypatch):
    def work(clock):
        assert job.run(clock) == 0  # another worker, which also found it due
        return 1

    def runs(**later):
        now = NOW + timedelta(**later)
        return sum(each.run(lambda: now) for each in background.due(now, [Lane.PERIODIC]))

    job = Job("test.hourly", work, Lane.PERIODIC, timedelta(hours=1))
    monkeypatch.setattr(background, "registered", lambda: [job])
    assert [runs(), runs(minutes=59), runs(minutes=60)] == [1, 0, 1]
