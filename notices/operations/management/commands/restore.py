from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from notices.core import commands, keyring, keys, ledger
from notices.core.models import Installation
from notices.operations.backups import restore


class Command(commands.Command):
    help = "Fills an empty SQLite or Postgres database from a backup of either. Delivery starts paused."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.progress() as progress:
            task = progress.add_task("Restoring rows", total=None)
            manifest = restore(source=options["file"], advance=lambda rows: progress.advance(task, rows))
        made_at = f"{manifest.made_at:%Y-%m-%d %H:%M} UTC"
        # Nothing enters the ledger without the key. Resuming delivery, which needs it, is always recorded.
        if keys.master_key_exists() and not keyring.key_is_stale():
            ledger.log(
                "backup.restored", Installation.objects.get(), by=self.actor, now=timezone.now(), of=made_at
            )
        self.stdout.write(
            f"Restored {manifest.rows:,} rows as of {made_at}. Delivery is paused. Next:\n"
            f"1. Unless the master key is in {settings.REASONBOOK_HOME} or the environment, put it there "
            "or run `reasonbook recover_key`.\n"
            "2. Run `reasonbook verify`.\n"
            "3. Run `reasonbook resume_delivery`."
        )
