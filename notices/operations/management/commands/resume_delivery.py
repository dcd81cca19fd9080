from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from notices.core import commands, restore_guard
from notices.core.errors import Refused
from notices.core.files import written_whole
from notices.core.models import User
from notices.decisions.models import ApplicationWork
from notices.operations import resumption
from scoring.tables import write_csv


class Command(commands.Command):
    help = "Reconciles a restored or copied database: lists what it would send, and then ends its pause."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "worksheet", type=Path, nargs="?", default=Path("unsent.csv"), help="(default: unsent.csv)"
        )
        parser.add_argument(
            "--confirmed-by",
            metavar="USERNAME",
            help="the superuser who confirms that the original is stopped and the worksheet is filled in",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not restore_guard.is_paused():
            self.stdout.write("Delivery is not paused.")
        elif ApplicationWork.objects.filter(due_at__isnull=False).exists():
            raise Refused(
                "Some notices are not prepared. Run `reasonbook work --until-idle`. It sends nothing."
            )
        elif options["confirmed_by"]:
            self._resume(options["worksheet"], options["confirmed_by"])
        else:
            self._list(options["worksheet"])

    def _list(self, path: Path) -> None:
        if path.exists():
            raise Refused(f"{path} exists. If it is filled in, add --confirmed-by USERNAME.")
        with written_whole(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
            file.writelines(write_csv(resumption.worksheet(by=self.actor, now=timezone.now())))
        self.stdout.write(
            f"{path} lists the {resumption.unsent().count():,} notices that this database holds "
            "to be unsent. It names applicants, so delete it when you are done.\n"
            "1. Stop the original for good.\n"
            "2. Fill in sent_date for each one that your mail server's log or your mail room shows as sent.\n"
            "   If it went on paper, also set its channel to paper.\n"
            f"3. Run `reasonbook resume_delivery {path} --confirmed-by USERNAME`."
        )

    def _resume(self, path: Path, username: str) -> None:
        user = User.objects.filter(username=username, is_active=True).first()
        if user is None:
            raise Refused(f"No active user is named “{username}”.")
        sent, on_paper = resumption.read_worksheet(path)
        resumption.resume_delivery(sent=sent, on_paper=on_paper, by=user, now=timezone.now())
        self.stdout.write(f"Delivery has resumed. Notices recorded as already sent: {len(sent):,}.")
