from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils import timezone

from notices.core import commands, ledger
from notices.core.models import Installation
from notices.operations.backups import back_up


class Command(commands.Command):
    help = "Writes the whole database to one file, while it is in use. The master key is not in the file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        now, installation = timezone.now(), Installation.objects.get()
        ledger.seal(now=now)
        with self.progress() as progress:
            task = progress.add_task("Copying rows", total=None)
            manifest = back_up(to=options["file"], now=now, advance=lambda rows: progress.advance(task, rows))
        ledger.log("backup.made", installation, by=self.actor, now=now, rows=manifest.rows)
        needs = "the master key or the recovery key" if installation.recovery_box else "the master key"
        self.stdout.write(f"{options['file']} holds {manifest.rows:,} rows. Reading them takes {needs}.")
