"""Which notices a proposed change would touch, found by preparing each with the change and without it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from datetime import datetime

from notices.core import masking
from notices.core.models import Version
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Application, Override
from notices.decisions.reasons import ReasonFinder
from notices.decisions.rulebook import Rulebook
from notices.delivery.routing import route
from notices.lenders.models import Creditor
from notices.letters.models import Notice, NoticeStatus, State
from notices.letters.preparation import prepare
from notices.letters.required import notices_of

MAX_CHECKED = 200  # so that the page opens in a second or two


@dataclass(frozen=True)
class Impact:
    changed: int = 0  # it would say something else, go another way, or be held for another cause
    released: int = 0
    held: int = 0
    checked: int = 0
    unchecked: int = 0

    @property
    def total(self) -> int:
        return self.changed + self.released + self.held


@dataclass(frozen=True)
class _Result:
    hold: str = ""
    letter: object = None
    route: str = ""


@masking.lifted()
def impact_of(*, draft: Version, now: datetime) -> Impact:
    """What approving the draft would do to today's notices."""
    approved = copy(draft)
    approved.pk, approved.effective_at = 0, now  # no stored version has this key
    # Reasons by hand pass through amendments, so they may reach a later decision's notices.
    application_id = draft.application_id if isinstance(draft, Override) else None
    creditor = Creditor.objects.get(pk=draft.creditor_id)
    return impact_from(creditor=creditor, now=now, application_id=application_id)(approved)


def impact_from(
    *, creditor: Creditor, now: datetime, application_id: int | None = None
) -> Callable[[Version | None], Impact]:
    """Prepare today's notices, nearest deadlines first.

    The function that this returns prepares them again, with a draft or under what has been written since.
    """
    owed = NoticeStatus.objects.filter(creditor=creditor).owed().exclude(state=State.SCHEDULED)
    reached = owed.filter(application=application_id) if application_id else owed.not_left()
    keys = dict(reached.order_by("deadline", "pk").values_list("pk", "application")[:MAX_CHECKED])
    histories = {
        d.application.pk: d for d in ApplicationHistory.read(Application.objects.filter(pk__in=keys.values()))
    }
    notices = [n for found in notices_of(histories.values()).values() for n in found if n.pk in keys]

    before, unchecked = _results(notices, histories, Rulebook(creditor, now)), reached.count() - len(keys)

    def impact(draft: Version | None) -> Impact:
        after = _results(notices, histories, Rulebook(creditor, now, draft=draft))
        touched = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
        released = sum(bool(old.hold and not new.hold) for old, new in touched)
        held = sum(bool(new.hold and not old.hold) for old, new in touched)
        return Impact(len(touched) - released - held, released, held, len(keys), unchecked)

    return impact


def _results(
    notices: list[Notice], histories: dict[int, ApplicationHistory], rulebook: Rulebook
) -> list[_Result]:
    by_hand = rulebook.draft if isinstance(rulebook.draft, Override) else None
    finder = ReasonFinder([notice.decision for notice in notices], rulebook.now, draft=by_hand)
    results = []
    for notice in notices:
        history = histories[notice.application_id]
        prepared = prepare(notice=notice, history=history, rulebook=rulebook, finder=finder)
        if prepared.hold or not prepared.content:
            results.append(_Result(hold=str(prepared.hold)))
        else:
            results.append(_Result(letter=prepared.content.letter, route=route(notice, history, prepared)))
    return results
