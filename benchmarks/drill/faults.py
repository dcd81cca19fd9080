"""The workers, and each thing that goes wrong around them."""

import os
import random
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress

import redis
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from benchmarks.drill.outside import Outside
from benchmarks.drill.small_disk import SmallDisk
from notices.core.models.work import Leased
from notices.decisions.models import ApplicationWork
from tests.helpers.services import Site, program

Fault = Callable[[], None]


def end_leases(*queues: type[Leased]) -> None:
    """Skip the wait for leases that a fault has left without a worker."""
    for queue in queues:
        queue._default_manager.filter(lease__isnull=False, due_at__isnull=False).update(due_at=timezone.now())


class Workers:
    def __init__(self, site: Site) -> None:
        self.log = site.folder / "celery.log"
        self.running: list[subprocess.Popen[bytes] | None] = [None] * 3  # two workers, and the scheduler

    def keep_running(self) -> None:
        """Start whichever is not running, as any service manager would."""
        worker = ["worker", "--concurrency=1", "--without-mingle", "--without-gossip"]
        beat = os.environ | {"DJANGO_SETTINGS_MODULE": "benchmarks.drill.beat_settings"}
        for which, (role, environment) in enumerate([(worker, None), (worker, None), (["beat"], beat)]):
            if (process := self.running[which]) is None or process.poll() is not None:
                with self.log.open("a") as log:
                    command = [program("celery"), "-A", "config", *role]
                    self.running[which] = subprocess.Popen(
                        command, env=environment, stdout=log, stderr=log, start_new_session=True
                    )

    def kill(self, which: int) -> None:
        """With all of its lanes."""
        if process := self.running[which]:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            self.running[which] = None

    def kill_all(self) -> None:
        for which in range(len(self.running)):
            self.kill(which)


class Faults:
    """`feed` sends some more decisions, so that an outage meets work."""

    def __init__(
        self,
        site: Site,
        disk: SmallDisk | None,
        workers: Workers,
        outside: Outside,
        *,
        feed: Callable[[], None],
        chance: random.Random,
    ) -> None:
        self.site, self.disk, self.workers, self.outside = site, disk, workers, outside
        self.feed, self.chance = feed, chance

    def one_round(self) -> list[Fault]:
        faults = [self.kill_a_worker, self.flush_redis, self.crash_postgres, self.take_mail_down]
        faults += [self.take_lob_down, *([self.fill_the_disk] if self.disk else [])]
        self.chance.shuffle(faults)
        return list(faults)

    def kill_a_worker(self) -> None:
        self._amid_work()
        self.workers.kill(self.chance.randrange(2))

    def flush_redis(self) -> None:
        self.feed()
        redis.Redis.from_url(self.site.redis_url).flushall()

    def crash_postgres(self) -> None:
        self._amid_work()
        self._restart_postgres()
        end_leases(ApplicationWork)

    def take_mail_down(self) -> None:
        self.site.mail.stop()
        self._amid_work(2)
        self.site.mail.start()

    def take_lob_down(self) -> None:
        self.outside.lob.outage = 503
        self._amid_work(2)
        self.outside.lob.outage = None

    def fill_the_disk(self) -> None:
        assert self.disk
        self.feed()
        with self.disk.full():
            if Client().get("/ready").status_code != 503:
                raise SystemExit("/ready did not notice the full disk.")
            with suppress(OperationalError):  # what is not stored is sent again
                self.feed()
            time.sleep(2)
        connection.close()
        try:
            connection.ensure_connection()
        except OperationalError:  # Postgres stops when it cannot write its log
            self._restart_postgres()
        end_leases(ApplicationWork)

    def _amid_work(self, seconds: float = 0) -> None:
        self.feed()
        time.sleep(seconds + self.chance.uniform(0, 1))

    def _restart_postgres(self) -> None:
        with suppress(subprocess.CalledProcessError):  # it has stopped already
            self.site.postgres.crash()
        connection.close()
        self.site.postgres.start()
