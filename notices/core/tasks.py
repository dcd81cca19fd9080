"""Runs a Task: its lease, its tries, and what becomes of an error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from threading import Event, Thread
from typing import Generic, TypeVar
from uuid import UUID

from django.db import DatabaseError, IntegrityError, OperationalError, connections, transaction
from django.db.models import QuerySet

from notices.core import disk
from notices.core.background import Clock
from notices.core.commands import USER_ERRORS
from notices.core.errors import Refused
from notices.core.models import Task
from notices.core.models.work import LEASE

logger = logging.getLogger(__name__)

T = TypeVar("T", bound=Task)

MAX_TRIES = 3
RENEW_SECONDS = LEASE.total_seconds() / 4
GIVEN_UP = (
    "The worker stopped at this several times. It may need more memory or disk space. Its log says more."
)
UNEXPECTED = "Something went wrong. The worker's log says what."


class LeaseLost(Exception):
    """The task was discarded, or another worker has it now."""


class TaskRun(Generic[T]):
    """One worker's try at a task. It may write only inside `step` and `finish`, which check its lease."""

    def __init__(self, task: T, lease: UUID, clock: Clock) -> None:
        self.task, self.clock = task, clock
        self._mine = type(task)._default_manager.filter(pk=task.pk, lease=lease)

    @contextmanager
    def step(self) -> Iterator[None]:
        """A transaction that stores part of the work."""
        with transaction.atomic():
            self.renew_lease()
            yield

    @contextmanager
    def finish(self) -> Iterator[None]:
        """A transaction that stores the result and ends the task."""
        with transaction.atomic():
            self._update(due_at=None, lease=None)
            self.task.record_success()
            yield

    def renew_lease(self) -> None:
        self._update(due_at=self.clock() + LEASE)

    def requeue(self) -> None:
        """Put the task back behind those that are waiting. This try does not count against it."""
        self._update(due_at=self.clock(), lease=None, tries=max(self.task.tries - 1, 0))

    def _update(self, **changes: datetime | int | None) -> None:
        if not self._mine.update(**changes):
            raise LeaseLost
        for name, value in changes.items():
            setattr(self.task, name, value)

    @transaction.atomic
    def _fail(self, cause: str) -> None:
        self._update(due_at=None, lease=None)
        # Read again, because the copy in memory may hold changes that were rolled back.
        type(self.task)._default_manager.get(pk=self.task.pk).record_failure(cause, now=self.clock())

    @contextmanager
    def _keeping_lease(self) -> Iterator[None]:
        """A long computation cannot stop to renew its lease, so another thread does."""
        over = Event()

        def renew() -> None:
            while not over.wait(RENEW_SECONDS):
                try:
                    self._mine.update(due_at=self.clock() + LEASE)
                except DatabaseError:
                    logger.exception("A task's lease could not be renewed")
                finally:
                    connections.close_all()

        Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            over.set()


def run_next(queue: QuerySet[T], work: Callable[[TaskRun[T]], object], clock: Clock) -> int:
    """Do the `work` on the task that has been due longest. It ends with `finish` or `requeue`."""
    if not (begun := queue.model.begin_next(queue, now=clock())):
        return 0
    run = TaskRun(*begun, clock)
    with suppress(LeaseLost), run._keeping_lease():
        try:
            if run.task.tries > MAX_TRIES:
                raise Refused(GIVEN_UP)
            work(run)
        except (LeaseLost, OperationalError, IntegrityError):
            raise  # the database is away or another writer came first, so the task falls due again
        except Exception as error:
            if disk.is_full(error):  # no fault of the task's, so it falls due again
                raise
            if isinstance(error, USER_ERRORS):
                run._fail(str(error))
            else:
                logger.exception("%s %s failed", type(run.task).__name__, run.task.pk)
                run._fail(UNEXPECTED)
        except KeyboardInterrupt:  # the worker was told to stop
            with suppress(LeaseLost):
                run.requeue()
            raise
    return 1
