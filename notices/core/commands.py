"""The base of Reasonbook's commands."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.core.management import BaseCommand, CommandError
from django.db import OperationalError

from notices.core import disk
from notices.core.errors import Refused
from notices.core.installation import check_ready
from scoring.errors import InputError, ModelError
from scoring.tables import TableError

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

# The errors that are the user's to fix, and so are shown without a traceback.
USER_ERRORS = (Refused, PermissionDenied, ModelError, InputError, TableError)
NOT_PERMITTED = "42501"  # Postgres's code for a right that its user lacks


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--settings",
        "--pythonpath",
        "--no-color",
        "--force-color",
        "--version",
        "-v",
    }
    needs_installation = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_installation:
                check_ready()
            return super().execute(*args, **options)
        except Exception as error:
            if disk.is_full(error):
                advice = "What was already saved is safe. Free some space, and run this again."
                raise CommandError(f"{disk.FULL} {advice} ({error})") from error
            if isinstance(error, (*USER_ERRORS, OSError)):
                raise CommandError(error) from error
            if isinstance(error, OperationalError) or NOT_PERMITTED in disk.error_codes(error):
                raise CommandError(f"The database refused: {error}") from error
            raise

    @property
    def actor(self) -> str:
        """How the ledger names whoever ran this."""
        return f"command:{self.__module__.rpartition('.')[2]}"

    def progress(self) -> "Progress":
        """Progress bars, drawn only on a terminal."""
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = [*Progress.get_default_columns(), MofNCompleteColumn()]
        return Progress(
            *columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        )

    def track(self, items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
        with self.progress() as progress:
            yield from progress.track(items, total=total, description=description)


def add_table_options(parser: ArgumentParser) -> None:
    """The answers to what a table's own values may leave ambiguous."""
    parser.add_argument("--dates", choices=["month-first", "day-first"], help="how to read 03/04/2026")
    parser.add_argument("--decimals", choices=["point", "comma"], help="how to read 1,234")


def table_options(options: dict[str, Any]) -> dict[str, Any]:
    return {
        "day_first": options["dates"] and options["dates"] == "day-first",
        "decimal_comma": options["decimals"] and options["decimals"] == "comma",
    }
