"""Runs the registered jobs. Celery's task and the embedded worker both come here."""

import gc
import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from django.db import close_old_connections
from django.utils import timezone

from notices.core import background, disk, ledger
from notices.core.background import Clock, Lane
from notices.core.keyring import STALE, key_is_stale
from notices.credit_models.models import ModelMapping
from notices.credit_models.models.explainers import explainer_of
from notices.decisions.models import ApplicationWork
from notices.letters import layout

if TYPE_CHECKING:
    from rich.progress import Progress

logger = logging.getLogger(__name__)


def work_once(
    clock: Clock = timezone.now, *, lanes: Collection[Lane] = tuple(Lane), carry_on: bool = False
) -> int:
    """Give each job a turn; return how many things were handled. `carry_on` logs failures and goes on."""
    handled = 0
    guard = _logging_failure if carry_on else nullcontext
    with guard("Looking for work"):
        if carry_on and not disk.watch.has_room():
            return 0
        if key_is_stale():
            raise SystemExit(STALE)
        for job in background.due(clock(), lanes):
            if background.stopping.is_set():
                break
            with guard(f"The job {job.name}"):
                handled += job.run(clock)
    return handled


@contextmanager
def _logging_failure(what: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("%s failed, and will be tried again", what)
        disk.watch.look_again()
        close_old_connections()


def work_until_idle(clock: Clock = timezone.now, *, on_turn: Callable[[], object] = lambda: None) -> None:
    while work_once(clock):
        on_turn()
    ledger.seal(now=clock())


def progress_reporter(progress: "Progress") -> Callable[[], None]:
    """An `on_turn` that shows how many of the applications that are due now have been dealt with."""
    if progress.disable:
        return lambda: None
    due = ApplicationWork.objects.exclude(due_at=None)
    total = due.count()
    task = progress.add_task("Preparing and sending notices", total=total)
    return lambda: progress.update(task, completed=total - due.count())


def warm_up() -> None:
    """Compile the tree kernel and load the fonts now, so that no lease is spent on them."""
    layout.warm_up()
    live = ModelMapping.in_effect(timezone.now()).filter(retired=False).select_related("model_version")
    for model_mapping in live.order_by("-pk")[:4]:
        try:
            explainer_of(model_mapping.model_version).warm_up()
        except Exception:
            logger.exception("Model version %s could not be loaded", model_mapping.model_version_id)
    # What is loaded by now stays for good, so no later sweep need walk it.
    gc.collect()
    gc.freeze()
