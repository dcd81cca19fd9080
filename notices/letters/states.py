"""The one way in which a notice changes state, and the changes that are allowed."""

from collections.abc import Set
from datetime import datetime
from typing import NamedTuple

from django.dispatch import Signal

from notices.core import ledger
from notices.core.holds import HoldCause
from notices.core.inserts import update
from notices.letters.models import NoticeStatus, State
from notices.letters.models.status import EDITABLE, IN_DELIVERY, CancelCause, DeliveryNote

notice_moved = Signal()  # status, left (the state before), now; sent inside the transaction that moved it


class Transition(NamedTuple):
    sources: Set[State]
    targets: Set[State]
    when: str


# docs/architecture.md repeats this table. A notice may also stay in its state with another cause.
TRANSITIONS = (
    Transition(EDITABLE, EDITABLE, "prepared again"),
    Transition(EDITABLE, {State.SHADOW}, "prepared in shadow"),
    Transition(EDITABLE, {State.LINK_SENT}, "link emailed, or still valid after a hold"),
    Transition({State.TO_PRINT}, {State.PRINTING}, "print run started"),
    Transition({State.TO_COLLECT}, {State.COLLECTED}, "collected"),
    Transition({State.TO_MAIL}, {State.MAILING}, "handed to a mailing service"),
    Transition(EDITABLE, {State.SENT}, "emailed in full, or sent another way"),
    Transition(IN_DELIVERY, {State.SENT}, "opened or mailed"),
    Transition({*IN_DELIVERY, State.SENT}, {State.TO_PRINT}, "not delivered"),
    Transition({State.LINK_SENT, State.PRINTING}, {State.WAITING}, "changed before anyone saw it"),
    Transition(EDITABLE, {State.CANCELLED}, "not owed"),
    Transition({State.LINK_SENT, State.PRINTING}, {State.CANCELLED}, "not owed, and nobody saw it"),
    Transition({State.CANCELLED}, {State.WAITING}, "owed again"),
    Transition({State.CANCELLED}, {State.SENT}, "its email had already gone"),
    Transition(
        {State.SENT}, {State.WAITING, State.PRINTING, State.COLLECTED, State.MAILING}, "recorded by mistake"
    ),
)
ALLOWED = {
    (source, target) for sources, targets, _ in TRANSITIONS for source in sources for target in targets
}


class InvalidTransition(Exception):
    """A fault in the caller, which must check the state under the application's lock."""


def move(
    status: NoticeStatus,
    state: State,
    *,
    cause: HoldCause | DeliveryNote | CancelCause | None = None,
    message: str = "",
    by: ledger.Actor = ledger.SYSTEM,
    now: datetime,
) -> None:
    """Save the status in its new state. The caller holds the application's lock, and read the status then."""
    _check(State(status.state), state, cause)
    code = cause.value if cause else ""
    if isinstance(cause, DeliveryNote):
        message = message or cause.label
    left, is_news = status.state, (status.state, status.cause) != (state, code)
    if status.state != state:
        status.due_at, status.lease, status.tries = now if state == State.TO_EMAIL else None, None, 0
    status.state, status.cause, status.message = state, code, message
    status.was_emailed |= state == State.LINK_SENT or (left == State.TO_EMAIL and state == State.SENT)
    update(status)
    if is_news or state == State.SENT:
        details = proof_of_sending(status) if state == State.SENT else {}
        details |= {"cause": code} if code else {}
        ledger.log(f"notice.{state}", status.notice, by=by, now=now, **details)
    if is_news:
        notice_moved.send(NoticeStatus, status=status, left=left, now=now)


def _check(source: State, target: State, cause: object) -> None:
    if source != target and (source, target) not in ALLOWED:
        raise InvalidTransition(f"A notice cannot move from {source} to {target}.")
    required = {State.HELD: HoldCause, State.CANCELLED: CancelCause}.get(target)
    if not isinstance(cause, required or DeliveryNote | None):
        raise InvalidTransition(f"A notice that is {target} cannot have the cause {cause!r}.")


def proof_of_sending(status: NoticeStatus) -> dict[str, object]:
    """A status can be changed, so the ledger holds what `verify` must find in a sent one."""
    dates = {"sent_date": status.sent_date, "deadline": status.deadline}
    written = {name: day and day.isoformat() for name, day in dates.items()}
    return {**written, "channel": status.channel, "letter": status.letter_id}


def mark_outdated(status: NoticeStatus, *, now: datetime) -> None:
    move(status, State(status.state), cause=DeliveryNote.OUTDATED, now=now)
