import os
from typing import Any

from django.conf import settings
from django.utils import timezone

from notices.core import commands, keys
from notices.core.errors import Refused
from notices.core.installation import check_database, existing
from notices.core.models import DataKey
from notices.operations.rotation import rotate


class Command(commands.Command):
    help = "Replaces the master key. Stop the site and the workers first. If it is interrupted, run it again."
    needs_installation = False  # an interrupted rotation, or a weak key, stops every other command

    def handle(self, *args: Any, **options: Any) -> None:
        installation = existing()
        new = self._new_key()
        if installation is None or installation.master_key_id != new.id:
            check_database()
            with self.progress() as progress:
                task = progress.add_task("Rewrapping data keys", total=DataKey.objects.count())
                rotate(
                    new=new, by=self.actor, now=timezone.now(), advance=lambda n: progress.advance(task, n)
                )
        if settings.REASONBOOK_MASTER_KEY:
            next_step = "Set REASONBOOK_MASTER_KEY to it on every machine"
        else:
            keys.next_key_file().replace(keys.key_file())
            next_step = f"Copy {keys.key_file()} to any other machine that runs Reasonbook"
        keys.master_key.cache_clear()
        self.stdout.write(
            f"The database is under the new key. {next_step}, start everything again, and take a backup.\n"
            f"Give auditors the new public key: {new.public_key}"
        )

    def _new_key(self) -> keys.MasterKey:
        """It is safely stored before the database depends on it."""
        if settings.REASONBOOK_MASTER_KEY:
            if text := os.environ.get("REASONBOOK_NEW_MASTER_KEY"):
                return keys.MasterKey(text)
            raise Refused(
                "Make a key with `openssl rand -base64 32`, store it where you keep secrets, "
                "and give it to this command as REASONBOOK_NEW_MASTER_KEY."
            )
        if not keys.next_key_file().exists():
            check_database()
            keys.write_key(keys.MasterKey.generate(), keys.next_key_file())
        return keys.MasterKey(keys.next_key_file().read_text())
