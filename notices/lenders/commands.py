from argparse import ArgumentParser
from typing import Any

from notices.core.commands import Command
from notices.core.errors import Refused
from notices.lenders.models import Creditor


class CreditorCommand(Command):
    """A command that acts for one creditor."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--creditor", metavar="CODE", help="may be left out where there is only one")

    def creditor(self, options: dict[str, Any]) -> Creditor:
        creditors = {creditor.code.casefold(): creditor for creditor in Creditor.objects.all()}
        if not creditors:
            raise Refused("There is no creditor yet. Run `reasonbook serve` and set one up in the browser.")
        code = options["creditor"] or (next(iter(creditors)) if len(creditors) == 1 else "")
        if code.casefold() not in creditors:
            raise Refused(f"Name the creditor with --creditor: {', '.join(creditors)}.")
        return creditors[code.casefold()]
