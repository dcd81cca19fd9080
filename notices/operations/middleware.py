"""What every request and response passes: the log, the limit on its size, the content security policy."""

import logging
import time

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.template.defaultfilters import filesizeformat
from django.template.loader import render_to_string

from notices.api.errors import error_response
from notices.core.keyring import STALE, key_is_stale
from notices.operations.probes import Handler

logger = logging.getLogger("notices.requests")

MAX_ANONYMOUS_BYTES = 64 * 2**10


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        start = time.monotonic()
        response = get_response(request)
        took = round((time.monotonic() - start) * 1000)
        logger.info("Request", extra={"request": request, "status_code": response.status_code, "ms": took})
        return response

    return middleware


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        # A browser's own PDF viewer runs under the file's policy, and some then show nothing.
        if response.get("Content-Type") != "application/pdf":
            response.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        return response

    return middleware


def admit_bodies(get_response: Handler) -> Handler:
    """Django reads no further than the declared length, so a body is judged before any of it is read."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.method in ("GET", "HEAD", "OPTIONS"):
            return get_response(request)
        if key_is_stale():
            return refusal(request, "The server must be restarted", STALE, 503)
        length, most = request.headers.get("Content-Length", ""), _most_bytes(request)
        if most and length.isdecimal() and int(length) > most:
            text = f"This may hold at most {filesizeformat(most)}."
            if not request.user.is_authenticated and request.path.startswith("/admin/"):
                text = "You were signed out. Sign in and send it again."
            return refusal(request, "This is too large", text, 413)
        return get_response(request)

    return middleware


def _most_bytes(request: HttpRequest) -> int | None:
    if request.path.startswith("/api/"):
        return None  # its parser reads nothing without a key, and then stops at its own limit
    if request.path.startswith("/mail-events/"):
        return settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    # The workbench keeps the form of someone whose sign-in has just ended, so it has to read it.
    is_known = request.user.is_authenticated or getattr(request, "was_signed_in", False)
    if not (request.path.startswith("/admin/") and is_known):
        return MAX_ANONYMOUS_BYTES
    has_files = request.content_type == "multipart/form-data"
    return settings.FILE_UPLOAD_MAX_MEMORY_SIZE if has_files else settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def refusal(request: HttpRequest, title: str, text: str, status: int) -> HttpResponse:
    if request.path.startswith("/api/"):
        return error_response(request, status, text)
    return HttpResponse(render_to_string("refused.html", {"title": title, "text": text}), status=status)
