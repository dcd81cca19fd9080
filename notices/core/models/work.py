"""The database is the queue of record: a row is work while it has a `due_at`."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from functools import cache
from operator import itemgetter
from typing import Self
from uuid import UUID, uuid4

from django.db import models, transaction

from notices.core.queries import compiled

LEASE = timedelta(minutes=2)


class Leased(models.Model):
    due_at = models.DateTimeField(null=True)
    lease = models.UUIDField(null=True)
    tries = models.PositiveSmallIntegerField(default=0)

    class Meta:
        abstract = True

    @classmethod
    def claim(cls, rows: "models.QuerySet[Self]", *, now: datetime, limit: int) -> tuple[UUID, list[int]]:
        """Take the first due rows for this worker alone; return the lease and their keys.

        A claim only moves `due_at` forward, so the rows of a worker that dies fall due again by themselves.
        """
        lease = uuid4()
        due = rows.filter(due_at__lte=now)
        if not due.exists():  # an idle worker must not take SQLite's write lock
            return lease, []
        with transaction.atomic():
            free = due.select_for_update(skip_locked=True, of=["self"])
            # A row that was tried before may be what killed the last worker, so the others go first.
            keys = [key for key, _ in sorted(free.values_list("pk", "tries")[:limit], key=itemgetter(1))]
            cls._default_manager.filter(pk__in=keys).update(lease=lease, due_at=now + LEASE)
        return lease, keys

    @classmethod
    def begin(cls, *keys: int, lease: UUID, now: datetime) -> bool:
        """Count a try and renew the lease. False means that no row is this worker's any more."""
        mine = cls._default_manager.filter(pk__in=keys, lease=lease)
        return bool(mine.update(due_at=now + LEASE, tries=models.F("tries") + 1))

    @classmethod
    def begin_next(cls, rows: "models.QuerySet[Self]", *, now: datetime) -> tuple[Self, UUID] | None:
        """Claim and begin the row that has been due longest; return it with its lease."""
        if not _any_queued(cls)():
            return None
        lease, keys = cls.claim(rows.order_by("due_at"), now=now, limit=1)
        if keys and cls.begin(keys[0], lease=lease, now=now):
            return rows.get(pk=keys[0]), lease
        return None

    @classmethod
    def release(cls, keys: Collection[int], *, lease: UUID, now: datetime, **changes: object) -> None:
        """Give back rows that this worker did not get to."""
        if keys:
            cls._default_manager.filter(pk__in=keys, lease=lease).update(lease=None, due_at=now, **changes)

    @classmethod
    def still_held(cls, keys: Iterable[int], *, lease: UUID) -> dict[int, int]:
        """Lock, always in one order, those of the rows that are this worker's; return their tries by key."""
        mine = cls._default_manager.select_for_update().filter(pk__in=keys, lease=lease)
        return dict(mine.order_by("pk").values_list("pk", "tries"))


@cache
def _any_queued(model: type[Leased]) -> compiled[Leased]:
    """A cheaper look than `claim`, since most queues are empty at most turns of a worker."""
    return compiled(lambda: model._default_manager.filter(due_at__isnull=False).order_by().only("due_at")[:1])


class JobRun(Leased):
    """When a periodic job is next due."""

    name = models.CharField(max_length=100, unique=True)

    def __str__(self) -> str:
        return self.name
