"""The registry of background jobs. Each app lists its own in a `jobs` module; each runs in one lane."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cache
from threading import Event
from uuid import uuid4

import celery  # it loads its parts on first use, and threads that import it at once can find it empty
from django.conf import settings
from django.db import transaction
from django.utils.module_loading import autodiscover_modules

from notices.core.models import JobRun
from notices.core.models.work import LEASE

logger = logging.getLogger(__name__)

Clock = Callable[[], datetime]
Work = Callable[[Clock], int]  # does one batch and returns how many things it handled


MAX_BATCH_TIME = timedelta(seconds=10)

stopping = Event()  # set once this process has been told to stop


class BatchTimer:
    """A batch asks between its rows whether its time is up, and then leaves the rest for another."""

    def __init__(self, clock: Clock) -> None:
        self.clock, self.began = clock, clock()

    def is_up(self) -> bool:
        return stopping.is_set() or self.clock() > self.began + MAX_BATCH_TIME


class Lane(StrEnum):
    """Each lane has processes or threads of its own, so a job never waits for one in another lane."""

    PREPARE = "prepare"
    EMAIL = "email"
    URGENT_EMAIL = "urgent-email"  # a slow server may keep every other connection busy with a file's emails
    MAIL = "mail"
    WEBHOOK = "webhook"
    PERIODIC = "periodic"
    TASK = "task"
    STUDY = "study"  # apart from other tasks, since one may take an hour


# When each lane last had no use for another thread, being idle or answered at once, by `time.monotonic`.
kept_up_at: dict[Lane, float] = {}


@dataclass(frozen=True)
class Job:
    name: str
    work: Work
    lane: Lane
    every: timedelta | None

    def run(self, clock: Clock) -> int:
        if self.every is None:
            return self.work(clock)
        now, lease = clock(), uuid4()
        if not JobRun.objects.filter(name=self.name, due_at__lte=now).update(lease=lease, due_at=now + LEASE):
            return 0
        handled = self.work(clock)
        JobRun.objects.filter(name=self.name, lease=lease).update(lease=None, due_at=now + self.every)
        return handled


_jobs: dict[str, Job] = {}


def job(*, lane: Lane = Lane.PERIODIC, every: timedelta | None = None) -> Callable[[Work], Work]:
    """Register a job: one that claims its own rows, or one that a single worker runs `every` so often."""

    def register(work: Work) -> Work:
        name = f"{work.__module__.split('.')[-2]}.{work.__name__}"
        _jobs[name] = Job(name, work, lane, every)
        return work

    return register


@cache
def registered() -> list[Job]:
    autodiscover_modules("jobs")
    return sorted(_jobs.values(), key=lambda job: (list(Lane).index(job.lane), job.every is None))


def due(now: datetime, lanes: Collection[Lane]) -> list[Job]:
    """The lanes' jobs that claim their own rows, and each periodic one whose time has come."""
    jobs = [job for job in registered() if job.lane in lanes]
    periodic = [job.name for job in jobs if job.every]
    if not periodic:
        return jobs
    due_at = dict(JobRun.objects.filter(name__in=periodic).values_list("name", "due_at"))
    new = [JobRun(name=name, due_at=now) for name in periodic if name not in due_at]
    JobRun.objects.bulk_create(new, ignore_conflicts=True)
    return [job for job in jobs if (due_at.get(job.name) or now) <= now]


def nudge() -> None:
    """Wake a Celery worker once the transaction commits. A lost nudge only waits for the next sweep."""
    if settings.REDIS_URL:
        transaction.on_commit(_send_nudge)


def _send_nudge() -> None:
    try:
        _celery().send_task("reasonbook.work", retry=False, ignore_result=True, expires=60)
    except Exception:
        logger.warning("Redis is not answering. The work is stored and waits for the next sweep.")


@cache  # making one takes longer than storing a decision
def _celery() -> "celery.Celery":
    return celery.Celery(set_as_current=False, config_source="django.conf:settings", namespace="CELERY")
