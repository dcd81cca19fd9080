"""How many unsent notices a change of wording would touch. An issued letter that has gone never changes."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef

from notices.core.errors import Hold
from notices.letters.models import NoticeStatus, PrintedWording
from notices.letters.models.status import IN_HAND
from notices.phrasing.models import Reason
from notices.phrasing.rulebook import Rulebook


@dataclass(frozen=True)
class Touched:
    rewritten: int = 0
    released: int = 0  # held for want of this wording
    # The notices print the any-value wording, and only those in the new situation will change.
    is_upper_bound: bool = False


def touched_by(*, reason: Reason, language: str, situation: str, now: datetime) -> Touched:
    unsent = NoticeStatus.objects.filter(creditor=reason.creditor_id, state__in=IN_HAND)
    try:
        printed = Rulebook(reason.creditor, now).wording(reason.code, language, situation).phrase
    except Hold as hold:
        waiting = unsent.filter(cause=hold.cause, message=str(hold))
        return Touched(released=waiting.count(), is_upper_bound=situation != "any")
    printings = PrintedWording.objects.filter(wording__phrase=printed, letter=OuterRef("letter"))
    return Touched(
        rewritten=unsent.filter(Exists(printings)).count(), is_upper_bound=printed.situation != situation
    )
