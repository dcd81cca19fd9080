from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.utils import timezone

from notices.audit.commands import SearchCommand
from notices.audit.hmda import export_hmda
from notices.audit.population import Row, as_csv
from notices.core.errors import Refused
from notices.core.files import written_whole


class Command(SearchCommand):
    help = "Writes each application's HMDA action taken and denial codes to a .csv file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        path, counts = options["file"], Counter[str]()
        if path.suffix.lower() != ".csv":
            raise Refused("Name a file that ends in .csv.")
        selection = self.select(self.creditor(options), options)

        def counted(rows: Iterator[Row]) -> Iterator[Row]:
            yield next(rows)
            for row in rows:
                counts.update(rows=1, to_complete=bool(row[-1]))
                yield row

        with written_whole(path, is_private=False) as draft, draft.open("wb") as file:
            file.writelines(
                as_csv(counted(export_hmda(selection=selection, by=self.actor, now=timezone.now())))
            )
        self.stdout.write(f"Wrote {counts['rows']:,} application(s) to {path}.")
        if counts["to_complete"]:
            self.stdout.write(f"{counts['to_complete']:,} must be completed: see the column to_complete.")
