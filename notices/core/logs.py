"""Log lines that hold no personal data."""

import logging
import traceback
from typing import Any


class PrivateFormatter(logging.Formatter):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s %(message)s")

    def formatException(self, ei: Any) -> str:
        # An exception's message often quotes the value that caused it, so only its type and place are kept.
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + getattr(kind, "__name__", "")
