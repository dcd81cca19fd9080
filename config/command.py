"""The `reasonbook` command, which is also `manage.py`."""

import ast
import os
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

APPS = Path(__file__).resolve().parent.parent / "notices"


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(*_overview(), sep="\n")
        return
    from django.core.management import execute_from_command_line

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    execute_from_command_line()


def _overview() -> Iterator[str]:
    """Each command's help is read from its source, since importing one would start every app."""
    yield "usage: reasonbook COMMAND [--help]\n"
    for path in sorted(APPS.glob("*/management/commands/[a-z]*.py"), key=lambda path: path.stem):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Assign(targets=[ast.Name(id="help")], value=ast.Constant(value=str(text))):
                    yield textwrap.fill(
                        text, 100, initial_indent=f"  {path.stem:18}", subsequent_indent=" " * 20
                    )
    yield "\n`reasonbook help` lists Django's own commands too."
