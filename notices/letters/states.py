"""The one way in which a notice changes state."""

from datetime import datetime

from django.dispatch import Signal

from notices.core import ledger
from notices.letters.models import NoticeStatus, State

notice_moved = Signal()  # status, now; sent inside the transaction that moved it


def move(
    status: NoticeStatus,
    state: State,
    *,
    cause: str = "",
    message: str = "",
    by: ledger.Actor = ledger.SYSTEM,
    now: datetime,
) -> None:
    """Save the status in its new state. The caller holds the docket's lock and read the status under it."""
    is_news = (status.state, status.cause) != (state, cause)
    if status.state != state:
        status.due_at, status.lease, status.tries = now if state == State.TO_EMAIL else None, None, 0
    status.state, status.cause, status.message = state, cause, message
    status.save()
    if is_news:
        ledger.log(f"notice.{state}", status.notice, by=by, now=now, **({"cause": cause} if cause else {}))
        notice_moved.send(NoticeStatus, status=status, now=now)
