"""What a piece of work costs, and the table that sets it beside its baseline."""

import os
import resource
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.helpers.services import Site, program

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Cost:
    """In seconds. Processor time is distorted little by whatever else the machine is doing."""

    own: float = 0
    database: float = 0
    clock: float = 0

    @property
    def processor(self) -> float:
        return self.own + self.database

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.own + other.own, self.database + other.database, self.clock + other.clock)


def _database_seconds(site: Site | None) -> float:
    if site is None:
        return 0
    server = psutil.Process(int((site.postgres.folder / "postmaster.pid").read_text().split()[0]))
    while True:
        with suppress(FileNotFoundError, ProcessLookupError):  # a backend ended, and the server has its time
            return sum(server.cpu_times()[:4]) + sum(map(seconds_running, server.children()))


def seconds_running(process: psutil.Process) -> float:
    """Linux's scheduler counts nanoseconds, where `cpu_times` has ticks of 10 ms."""
    threads = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def _own_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.thread_time() + usage.ru_utime + usage.ru_stime


@contextmanager
def metered(site: Site | None) -> Iterator[Cost]:
    """Count this thread, the children that end meanwhile and Postgres, but not the mail server."""
    cost, database = Cost(), _database_seconds(site)
    own, began = _own_seconds(), time.monotonic()
    yield cost
    cost.clock = time.monotonic() - began
    cost.own = _own_seconds() - own
    cost.database = _database_seconds(site) - database


def run(site: Site | None, *commands: list[str], **environment: str) -> Cost:
    """Run the commands side by side, to their end."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **environment}
    with metered(site) as cost:
        children = [subprocess.Popen(each, env=environment, stdout=subprocess.DEVNULL) for each in commands]
        for child in children:
            child.wait()
    if any(child.returncode for child in children):
        raise SystemExit(f"This failed: {' '.join(commands[0])}")
    return cost


def reasonbook(*arguments: object) -> list[str]:
    return [program("reasonbook"), *map(str, arguments)]


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    texts = (f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def at_least(ratio: float, target: float) -> str:
    return f"{ratio:.2f}" + ("" if ratio >= target else f" MISSES {target:g}")


def at_most(ratio: float, target: float) -> str:
    return f"{ratio:.2f}" + ("" if ratio <= target else f" MISSES {target:g}")
