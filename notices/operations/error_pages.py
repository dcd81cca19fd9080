"""Django's last answers to an exception, unless its cause is a full disk or a database that is away."""

import sys

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from notices.core import disk
from notices.operations.middleware import refusal

KEPT = "What was already saved is safe."


def server_error(request: HttpRequest) -> HttpResponse:
    return _unavailable(request, sys.exception()) or defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django takes a session that cannot be saved for one that was deleted."""
    return _unavailable(request, exception) or defaults.bad_request(request, exception)


def _unavailable(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    if disk.is_full(error):
        text = f"The server's disk is full. {KEPT} Try again when its operator has freed some space."
    elif isinstance(error, OperationalError):
        text = f"The database is not answering. {KEPT} Try again in a minute."
    else:
        return None
    response = refusal(request, "This cannot be done now", text, 503)
    response["Retry-After"] = "60"
    return response
