from argparse import ArgumentParser
from typing import Any

from django.db.models import Count
from django.utils import timezone

from notices.core import commands, restore_guard
from notices.core.background import Lane
from notices.core.errors import Refused
from notices.decisions.models import ApplicationWork
from notices.delivery.mailer import can_send
from notices.letters.models import NoticeStatus, State
from notices.pipeline import capacity, lanes, worker

SMALL_BACKLOG = 50  # quicker to work through than to start processes for


class Command(commands.Command):
    help = "Prepares and sends due notices, without Celery."
    may_fork = False  # a program that calls this may hold a transaction, or locks that would hang a fork

    def run_from_argv(self, argv: list[str]) -> None:
        self.may_fork = True
        super().run_from_argv(argv)

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--until-idle", action="store_true", help="stop when nothing more is due")
        parser.add_argument("--processes", type=int, help="that prepare notices; by default one a core")
        parser.add_argument(
            "--lane",
            action="append",
            choices=[lane.value for lane in Lane],
            help="work only in this lane; it may be given more than once",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        processes = capacity.preparing_processes() if options["processes"] is None else options["processes"]
        if processes < 1:
            raise Refused("--processes must be at least 1.")
        if not options["until_idle"]:
            lanes.run([Lane(lane) for lane in options["lane"] or Lane], processes=processes)
        elif options["lane"]:
            raise Refused("--until-idle works in every lane, so leave out --lane.")
        else:
            self._work_until_idle(processes)

    def _work_until_idle(self, processes: int) -> None:
        with self.progress() as progress:
            on_turn = worker.progress_reporter(progress)
            if self.may_fork and _has_backlog():
                lanes.clear_backlog(processes=processes, on_turn=on_turn)
            worker.work_until_idle(on_turn=on_turn)
        waiting = NoticeStatus.objects.owed().values_list("state").annotate(Count("pk")).order_by("state")
        counts = dict(waiting)
        self.stdout.write("Nothing more is due.")
        for state, count in counts.items():
            self.stdout.write(f"{State(state).label}: {count:,}")
        if restore_guard.is_paused():
            self.stdout.write(restore_guard.PAUSED)
        if State.TO_EMAIL in counts and not can_send():
            self.stdout.write("No mail server is set, so no email went. Set EMAIL_URL.")


def _has_backlog() -> bool:
    queues = (ApplicationWork.objects.all(), NoticeStatus.objects.filter(state=State.TO_EMAIL))
    due = (queue.filter(due_at__isnull=False, due_at__lte=timezone.now()) for queue in queues)
    return sum(rows[: SMALL_BACKLOG + 1].count() for rows in due) > SMALL_BACKLOG
