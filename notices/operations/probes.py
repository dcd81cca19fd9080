"""Answers an orchestrator's and a monitor's probes.

A middleware, and the first, because probes come over plain HTTP to whatever address the container has.
"""

import hmac
from collections.abc import Callable

from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone

from notices.core import disk
from notices.core.keyring import STALE, key_is_stale

Handler = Callable[[HttpRequest], HttpResponseBase]


def health(request: HttpRequest) -> HttpResponse:
    return _say("ok")


def ready(request: HttpRequest) -> HttpResponse:
    """Redis is left out: without it work is late, and the site still takes decisions."""
    try:
        if key_is_stale():
            return _say(STALE, 503)
        return _say("ok") if disk.has_room() else _say(disk.FULL, 503)
    except Error as error:
        return _say(disk.FULL if disk.is_full(error) else "The database is not answering.", 503)


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.REASONBOOK_METRICS_TOKEN:
        return _say("Metrics are off. Set REASONBOOK_METRICS_TOKEN.", 404)
    given = request.headers.get("Authorization", "")
    if not hmac.compare_digest(given.encode(), f"Bearer {settings.REASONBOOK_METRICS_TOKEN}".encode()):
        return _say("Send the metrics token as `Authorization: Bearer TOKEN`.", 401)

    from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

    from notices.operations.metrics import Figures

    return HttpResponse(generate_latest(Figures(timezone.now())), content_type=CONTENT_TYPE_LATEST)


PROBES = {"/health": health, "/ready": ready, "/metrics": metrics}


def probes(get_response: Handler) -> Handler:
    return lambda request: PROBES.get(request.path.removesuffix("/"), get_response)(request)


def _say(text: str, status: int = 200) -> HttpResponse:
    return HttpResponse(f"{text}\n", "text/plain", status, headers={"Cache-Control": "no-store"})
