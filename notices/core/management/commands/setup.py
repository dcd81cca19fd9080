import secrets
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from notices.core import commands, keys, ledger
from notices.core.installation import install, installing_alone, is_demo
from notices.core.models import User


class Command(commands.Command):
    help = "Creates the master key, the tables and the first user. Run it again after each upgrade."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--username", default="admin", help="of the first user (default: admin)")
        parser.add_argument("--email", default="", help="of the first user")

    @installing_alone()
    def handle(self, *args: Any, **options: Any) -> None:
        now = timezone.now()
        install(now=now)
        if is_demo():
            self.stdout.write(
                "This is the demo's database, which sends no real notice. For your own lender, "
                "run this from another folder, or with another REASONBOOK_HOME or DATABASE_URL."
            )
        if User.objects.exists():
            self.stdout.write("The tables are up to date.")
            return
        password = secrets.token_urlsafe(15)
        with transaction.atomic():
            user = User.objects.create_superuser(options["username"], options["email"], password)
            ledger.log("user.added", user, by=self.actor, now=now)
        where = "REASONBOOK_MASTER_KEY" if settings.REASONBOOK_MASTER_KEY else keys.key_file()
        self.stdout.write(
            f"Reasonbook is set up. The master key is in {where}.\n"
            "Keep a copy of it elsewhere: without it, nothing that is stored can be read.\n\n"
            f"Run `reasonbook serve` and sign in as {user.username} with the password {password}"
        )
