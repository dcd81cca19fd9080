"""Keeps personal data from someone who has not asked to see it.

All of it is encrypted, so one check in `DataKey.decrypt` covers every page, including those not yet written.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_on = ContextVar("masking", default=False)


class Masked(BaseException):
    """Not an Exception, or code that survives any error would carry on and show a wrong answer."""


def is_on() -> bool:
    return _is_on.get()


@contextmanager
def applied(on: bool = True) -> Iterator[None]:
    token = _is_on.set(on)
    try:
        yield
    finally:
        _is_on.reset(token)


@contextmanager
def lifted() -> Iterator[None]:
    """For a download that is logged, and for work whose result shows nothing of any one applicant."""
    with applied(False):
        yield
