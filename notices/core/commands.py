"""The base of Reasonbook's commands."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.core.management import BaseCommand, CommandError

from notices.core.errors import Refused
from notices.core.installation import check_ready
from scoring.errors import InputError, ModelError
from scoring.tables import TableError

# The errors that are the user's to mend, and so are shown without a traceback.
USER_ERRORS = (Refused, PermissionDenied, ModelError, InputError, TableError)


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
        except (*USER_ERRORS, OSError) as error:
            raise CommandError(error) from error
