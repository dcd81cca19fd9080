"""Celery's one task. A message carries no work, only the news that there may be some."""

import time
from typing import Any

from celery import shared_task
from celery.signals import beat_init, worker_init, worker_process_init

from notices.core.background import nudge
from notices.core.installation import check_ready_or_exit
from notices.pipeline import worker

SECONDS_PER_TASK = 20  # short enough for a worker to shut down promptly


@shared_task(name="reasonbook.work")
def work() -> None:
    end = time.monotonic() + SECONDS_PER_TASK
    if not worker.work_once(carry_on=True):
        return
    nudge()  # brings in another worker, or this one again if its time runs out first
    while time.monotonic() < end and worker.work_once(carry_on=True):
        pass


@beat_init.connect
@worker_init.connect
def refuse_to_start_unready(**_: Any) -> None:
    check_ready_or_exit()


@worker_process_init.connect
def warm_up(**_: Any) -> None:
    worker.warm_up()
