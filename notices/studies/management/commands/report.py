import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from notices.core import tasks
from notices.core.files import written_whole
from notices.lenders.commands import CreditorCommand
from notices.studies.models import QuarterlyReport
from notices.studies.quarterly.editions import cautions_of, findings_of, open_report
from notices.studies.quarterly.orders import order_report
from notices.studies.quarterly.parts import counted
from notices.studies.quarterly.quarter import Quarter
from notices.studies.quarterly.report_task import make_report


class Command(CreditorCommand):
    help = "Writes a quarter's report to a folder, as a PDF and a workbook of its tables."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument("--quarter", help="such as 2026Q4; otherwise the last one that has ended")
        parser.add_argument(
            "--without-fair-lending", action="store_true", help="for readers who may not see that part"
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        creditor, folder, now = self.creditor(options), options["folder"], timezone.now()
        last = Quarter.of(creditor.date_at(now)).previous
        quarter = last if options["quarter"] is None else Quarter.parse(options["quarter"])
        folder.mkdir(parents=True, exist_ok=True)
        report = order_report(creditor=creditor, quarter=quarter, by=self.actor, now=now)
        waiting = QuarterlyReport.objects.filter(pk=report.pk, state=QuarterlyReport.State.WAITING)
        while waiting.exists():
            if not tasks.run_next(waiting, make_report, timezone.now):
                time.sleep(1)  # a worker is making it
        edition = open_report(
            report=QuarterlyReport.objects.get(pk=report.pk),
            with_fair_lending=not options["without_fair_lending"],
            by=self.actor,
            now=timezone.now(),
        )
        for caution in cautions_of(edition.contents):
            self.stdout.write(caution)
        for suffix, content in {"pdf": edition.pdf(), "xlsx": edition.workbook()}.items():
            path = folder / f"{edition.name}.{suffix}"
            with written_whole(path, is_private=edition.has_fair_lending) as draft:
                draft.write_bytes(content)
            self.stdout.write(f"Wrote {path}.")
        self.stdout.write(
            f"{counted(len(findings_of(edition.contents)), 'item needs', 'items need')} attention."
        )
