import io
import os
from argparse import ArgumentParser
from contextlib import redirect_stdout
from typing import Any

from django.conf import settings
from django.db.models import Count
from django.utils import timezone

from notices.core import commands
from notices.core.errors import Refused
from notices.core.installation import install, installing_alone, is_demo
from notices.letters.models import NoticeStatus, State
from notices.pipeline.server import serve

ENGINE_SETTING = "REASONBOOK_PDF_ENGINE"


class Command(commands.Command):
    help = "Sets up a fictional bank, takes its decisions through to notices, and serves the site."
    needs_installation = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--no-serve", action="store_true")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--decisions", type=int, default=300, choices=range(1, 9001), metavar="COUNT")

    def handle(self, *args: Any, **options: Any) -> None:
        from notices.demo import (
            lender,
            seed_data,  # these load pandas and scikit-learn
        )

        address = f"http://127.0.0.1:{options['port']}"
        # Whatever the environment says, the demo's mail stays in its outbox and its links point here.
        settings.LOB = {}
        settings.MAIL_SERVER_SET, settings.REDIS_URL, settings.REASONBOOK_URL = False, "", address
        engine = self._choose_engine()
        with installing_alone():
            install(now=timezone.now())
            seed_data.check_is_safe()
            if not is_demo():
                with self.progress() as progress:
                    task = progress.add_task("", total=options["decisions"])
                    seed_data.seed(
                        count=options["decisions"],
                        now=timezone.now(),
                        report=lambda doing, done: progress.update(task, description=doing, advance=done),
                    )

        home, say = settings.REASONBOOK_HOME, self.stdout.write
        say("Notices of Example Community Bank, which is fictional, as are its applicants:")
        for state, count in NoticeStatus.objects.values_list("state").annotate(n=Count("pk")).order_by("-n"):
            say(f"  {count:5,}  {State(state).label}")
        say(f"\nDecisions:  {seed_data.decisions_file()}\nEmails:     {home / 'outbox'}")
        say(f"\nSign in at {address}/ as one of:")
        for username, password in lender.new_passwords().items():
            say(f"  {username:14} {password}")
        if options["no_serve"]:
            say(f"\nRun `{engine}reasonbook serve` to open the site.")
        else:
            say("\nCtrl-C stops the site.")
            unset = {"EMAIL_URL": "", "LOB_URL": "", "REDIS_URL": "", "REASONBOOK_URL": address}
            serve(host="127.0.0.1", port=options["port"], with_worker=True, environment=unset)

    def _choose_engine(self) -> str:
        """Use Typst where the default engine cannot load. Returns the setting that a later command needs."""
        from notices.letters import layout

        if os.environ.get(ENGINE_SETTING):
            return ""
        try:
            with redirect_stdout(io.StringIO()):  # WeasyPrint prints its own advice
                layout.engine()
        except Refused:
            self.stdout.write(
                "This machine lacks Pango, which WeasyPrint needs, so the demo draws its PDFs with Typst."
            )
            os.environ[ENGINE_SETTING] = "typst"
            return f"{ENGINE_SETTING}=typst "
        return ""
