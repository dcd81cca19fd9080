"""One JSON object a line, holding no personal data and no link's token."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest

from notices.core import disk

# These put no one's data in a message. Any other library's arguments are kept only if they are numbers.
DISCREET = ("notices.", "gunicorn.", "celery.worker.consumer", "celery.apps.")
# Django words these from the request itself. The route and the logger's name say enough.
QUOTING_REQUESTS = ("django.request", "django.security", "django.server")
SECRETS = re.compile(
    r"(?<=/letter/)\S+|(?<=/invitation/)\S+|(?<=\w[/?])\?\S+|[^\s/]+@[^\s/]+|(?<=Invalid request)(?s:.*)"
)


class PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": SECRETS.sub("[removed]", _message(record)),
        }
        if isinstance(request := getattr(record, "request", None), HttpRequest):
            line |= {
                "method": request.method,
                "route": request.resolver_match and request.resolver_match.route,
            }
            line |= {"request_id": request.request_id} if hasattr(request, "request_id") else {}
        line |= {name: getattr(record, name) for name in ("status_code", "ms") if hasattr(record, name)}
        if record.exc_info and record.exc_info[0]:
            # An exception's message often quotes the value that caused it, so only its type and place stay.
            frames = traceback.extract_tb(record.exc_info[2])
            line["exception"] = record.exc_info[0].__name__
            line |= _cause(record.exc_info[1])
            line["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps(line)


def _cause(error: BaseException | None) -> dict[str, str]:
    codes = list(disk.error_codes(error))
    return ({"code": codes[-1]} if codes else {}) | ({"cause": disk.FULL} if disk.is_full(error) else {})


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith(QUOTING_REQUESTS):
        return "Request failed" if record.levelno >= logging.ERROR else "Request refused"
    if not isinstance(record.msg, str):
        return type(record.msg).__name__
    is_numeric = isinstance(record.args, tuple) and all(isinstance(arg, int | float) for arg in record.args)
    return record.getMessage() if is_numeric or record.name.startswith(DISCREET) else record.msg
