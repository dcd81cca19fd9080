from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import Any

from django.utils import timezone

from notices.audit.commands import SearchCommand
from notices.audit.population import as_csv, check_fits_excel, export_population
from notices.core.errors import Refused
from notices.core.files import written_whole
from scoring.tables import write_xlsx


class Command(SearchCommand):
    help = "Writes decisions and their notices to one .csv or .xlsx table, with control totals."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        path, creditor = options["file"], self.creditor(options)
        selection = self.select(creditor, options)
        is_excel = path.suffix.lower() == ".xlsx"
        if is_excel:
            check_fits_excel(selection.decisions)
        elif path.suffix.lower() != ".csv":
            raise Refused("Name a file that ends in .csv or .xlsx.")
        count = selection.decisions.count()
        with (
            self.progress() as progress,
            written_whole(path, is_private=False) as draft,
            draft.open("wb") as file,
        ):
            rows = export_population(
                selection=selection,
                by=self.actor,
                now=timezone.now(),
                advance=partial(progress.advance, progress.add_task("Writing decisions", total=count)),
            )
            if is_excel:
                write_xlsx(rows, file)
            else:
                file.writelines(as_csv(rows))
        self.stdout.write(f"Wrote {count:,} decision(s) to {path}.")
