import sys
from getpass import getpass
from typing import Any

from django.conf import settings

from notices.core import commands, keys, recovery
from notices.core.errors import Refused
from notices.core.installation import existing


class Command(commands.Command):
    help = "Gets a lost master key back. It asks for the recovery key, or reads it from a pipe."
    needs_installation = False

    def handle(self, *args: Any, **options: Any) -> None:
        if existing() is None:
            raise Refused("This database is empty. Run `reasonbook restore` first.")
        if keys.key_file().exists():
            raise Refused(f"There is a key in {keys.key_file()}. If it is the wrong one, move it away first.")
        master = recovery.recover(getpass("Recovery key: ") if sys.stdin.isatty() else sys.stdin.readline())
        settings.REASONBOOK_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        keys.write_key(master, keys.key_file())
        self.stdout.write(f"The master key is in {keys.key_file()}.")
        if settings.REASONBOOK_MASTER_KEY:
            self.stdout.write("REASONBOOK_MASTER_KEY outranks that file. Unset it, or set it to this key.")
