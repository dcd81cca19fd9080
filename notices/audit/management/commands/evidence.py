from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.utils import timezone

from notices.audit.commands import SearchCommand
from notices.audit.evidence.writer import export_evidence
from notices.core.files import written_whole


class Command(SearchCommand):
    help = "Writes an evidence pack for one application (--reference), a sample or any search."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("pack", type=Path, help="the zip file to write")
        parser.add_argument(
            "--with-reference-rows",
            action="store_true",
            help="add the models' reference rows, which are other applicants' data; this is logged",
        )
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        creditor = self.creditor(options)
        selection = self.select(creditor, options)
        count = selection.decisions.values("application").distinct().count()
        with self.progress() as progress:
            pieces = export_evidence(
                selection=selection,
                with_reference=options["with_reference_rows"],
                by=self.actor,
                now=timezone.now(),
                advance=partial(progress.advance, progress.add_task("Writing evidence", total=count)),
            )
            with written_whole(options["pack"]) as draft, draft.open("wb") as file:
                file.writelines(pieces)
        self.stdout.write(
            f"Wrote {count:,} application(s) to {options['pack']}. It holds personal data, unencrypted."
        )
