"""Gives each lane processes or threads of its own.

Preparing notices needs a core, so it gets a process on each. Lanes that mostly wait for the network are
threads in one process. Tasks and studies get a process each, so that they can take memory and give it back.
"""

import gc
import sys
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event

from django.conf import settings
from django.db import close_old_connections, connections

from notices.core.background import Lane, kept_up_at, stopping
from notices.core.errors import Refused
from notices.core.installation import CANNOT_LOAD
from notices.pipeline import worker
from notices.pipeline.supervisor import Fork, on_stop_signal, supervise

MAIL_THREADS = 2
WEBHOOK_THREADS = 4
PERIODIC_THREADS = 3  # a mailbox or a monitor that hangs must not keep the ledger from being sealed
POLL_SECONDS = 1.0
NOTICE_POLL_SECONDS = 0.2
SPARE_CONNECTION_SECONDS = 15  # a file's emails come in bursts, and connecting to the database is costly
RENEW_TASK_PROCESS_SECONDS = 300  # of idleness, after a task


def run(lanes: Collection[Lane], *, processes: int) -> None:
    """Work in the `lanes` until told to stop, preparing notices in that many `processes`."""
    work: dict[str, Callable[[], None]] = {}
    if Lane.PREPARE in lanes:
        work |= {f"prepare {number + 1}": _prepare for number in range(processes)}
    if threads := {lane: count for lane, count in _threads().items() if lane in lanes}:
        work["network"] = partial(_work_in_threads, threads)
    work |= {lane: partial(_do_tasks, lane) for lane in (Lane.TASK, Lane.STUDY) if lane in lanes}
    on_stop_signal(stopping.set)
    starters = {name: partial(_fork, each) for name, each in work.items()}
    supervise(starters, stop=stopping, is_fatal=lambda _, status: status == CANNOT_LOAD)
    if not stopping.is_set():
        raise SystemExit(CANNOT_LOAD)


def clear_backlog(*, processes: int, on_turn: Callable[[], object]) -> None:
    """Prepare and send what is due, with as many processes and threads as `run` has, and then return."""
    preparing = [_fork(partial(_prepare, until_idle=True)) for _ in range(processes)]
    threads = _threads()
    del threads[Lane.PERIODIC]
    no_more_coming = Event()
    try:
        with _running(threads, no_more_coming) as running:
            while (done := wait(running, NOTICE_POLL_SECONDS, FIRST_EXCEPTION)).not_done:
                for thread in done.done:
                    thread.result()
                if all(process.poll() is not None for process in preparing):
                    no_more_coming.set()
                on_turn()
    finally:
        for process in preparing:
            process.terminate()
            process.wait()


def _threads() -> dict[Lane, int]:
    allowed = settings.REASONBOOK_MAIL_CONNECTIONS
    return {
        **({Lane.EMAIL: allowed - 1, Lane.URGENT_EMAIL: 1} if allowed > 1 else {Lane.EMAIL: 1}),
        Lane.MAIL: MAIL_THREADS,
        Lane.WEBHOOK: WEBHOOK_THREADS,
        Lane.PERIODIC: PERIODIC_THREADS,
    }


def _fork(work: Callable[[], None]) -> Fork:
    def work_or_give_up() -> None:
        try:
            with suppress(KeyboardInterrupt):
                work()
        except (Refused, SystemExit) as error:  # such as a stale key, which another fork would have too
            print(error, file=sys.stderr)
            raise SystemExit(CANNOT_LOAD) from error

    gc.freeze()  # or each child's collector would sweep, and so copy, all that Django has loaded
    return Fork(work_or_give_up)


def _turn(lane: Lane) -> int:
    close_old_connections()
    return worker.work_once(lanes=[lane], carry_on=True)


def _prepare(*, until_idle: bool = False) -> None:
    worker.warm_up()
    while not stopping.is_set():
        if not _turn(Lane.PREPARE) and (until_idle or stopping.wait(NOTICE_POLL_SECONDS)):
            return


def _do_tasks(lane: Lane) -> None:
    """Python keeps the memory that a task took, so the process ends when idle and a new one is started."""

    def interrupt() -> None:
        if not stopping.is_set():
            stopping.set()
            raise KeyboardInterrupt  # a task may take an hour, so it is put back unfinished

    on_stop_signal(interrupt)
    ends_at = float("inf")
    while not stopping.is_set() and time.monotonic() < ends_at:
        if _turn(lane):
            ends_at = time.monotonic() + RENEW_TASK_PROCESS_SECONDS
        else:
            time.sleep(POLL_SECONDS)


def _work_in_threads(threads: dict[Lane, int]) -> None:
    with _running(threads, no_more_coming=Event()) as running:
        for thread in wait(running, return_when=FIRST_EXCEPTION).done:
            thread.result()


@contextmanager
def _running(threads: dict[Lane, int], no_more_coming: Event) -> Iterator[list[Future[None]]]:
    lanes = [_ThreadedLane(lane, no_more_coming) for lane in threads]
    with ThreadPoolExecutor(sum(threads.values())) as pool:
        try:
            yield [
                pool.submit(each.help if number else each.work)
                for each in lanes
                for number in range(threads[each.lane])
            ]
        except BaseException:
            stopping.set()
            raise


class _ThreadedLane:
    """One thread looks for work. The spares join in only while it has not kept up for a moment."""

    def __init__(self, lane: Lane, no_more_coming: Event) -> None:
        self.lane, self.no_more_coming, self.has_ended = lane, no_more_coming, Event()
        self.poll_seconds = NOTICE_POLL_SECONDS if lane in (Lane.EMAIL, Lane.URGENT_EMAIL) else POLL_SECONDS
        self.helped_at = 0.0
        self._note_idle()

    def work(self) -> None:
        try:
            while not stopping.is_set():
                is_last_look = self.no_more_coming.is_set()
                if not _turn(self.lane):
                    self._note_idle()
                    if is_last_look:
                        return
                    stopping.wait(self.poll_seconds)
        finally:
            self.has_ended.set()
            connections.close_all()

    def help(self) -> None:
        while not (self.has_ended.wait(self.poll_seconds) or stopping.is_set()):
            while self._is_behind() and not stopping.is_set():
                self.helped_at = time.monotonic()
                if not _turn(self.lane):
                    self._note_idle()
            if time.monotonic() > self.helped_at + SPARE_CONNECTION_SECONDS:
                connections.close_all()
        connections.close_all()

    def _is_behind(self) -> bool:
        return time.monotonic() > kept_up_at[self.lane] + 1.5 * self.poll_seconds

    def _note_idle(self) -> None:
        kept_up_at[self.lane] = time.monotonic()
