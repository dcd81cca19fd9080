"""What an application's notices say right now, for a caller who cannot wait for the worker.

The steps are the worker's own, short of drawing the PDF. The worker still prepares and sends each letter.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from notices.core import ledger, restore_guard
from notices.core.holds import HoldCause
from notices.core.inserts import read_ahead
from notices.core.rights import Right, require
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import ApplicationWork
from notices.decisions.reasons import ReasonFinder
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import ProductPolicy
from notices.letters import required
from notices.letters.letter import Letter
from notices.letters.models import Notice, NoticeStatus, Pause, ShownReasons, State
from notices.letters.models.notice import LetterContent
from notices.letters.models.shown import PrintedReasons
from notices.letters.models.status import EDITABLE, pauses_in_force
from notices.letters.preparation import Prepared, prepare
from notices.letters.required import Case
from notices.letters.shown_reasons import printed_reasons, record_shown

PAUSED = "paused"
UNREVIEWED = "This product's notices are reviewed, and a shadow notice never is. Read it in the workbench."
WITHOUT_LETTER = (State.WAITING, State.SCHEDULED, State.HELD, State.CANCELLED)


@dataclass
class CurrentNotice:
    """Its state is the stored one, or the one that the worker is about to give it."""

    notice: Notice
    state: str
    cause: str = ""
    message: str = ""
    content: LetterContent | None = None
    words: PrintedReasons = PrintedReasons()  # noqa: RUF009 (it is frozen)

    @property
    def document(self) -> Letter | None:
        """A pricing or credit score notice is given whole, since it is due before closing."""
        return self.content.letter if self.content and self.notice.rules.form else None


def current_notices(
    *,
    histories: Collection[ApplicationHistory],
    wanted: Callable[[Notice], bool] = lambda notice: True,
    rulebook: Rulebook,
    by: ledger.Actor,
    is_test: bool = False,
) -> list[CurrentNotice]:
    """Open the notices that are owed, and record the words that are given.

    The caller holds the applications' locks, and read their histories then. A test has no real applicant
    who could be shown its words, so no pause or review withholds them.
    """
    if not histories:
        return []
    creditor, now = rulebook.creditor, rulebook.now
    require(by, Right.VIEW_DECISIONS, creditor.pk)
    are_new = all(history.is_new for history in histories)
    people = sum(len(history.applicants) for history in histories)
    is_restored, in_force = read_ahead(
        restore_guard.pause_check(),
        pauses_in_force.statement(),
        keys={Notice: people, ShownReasons: people} if are_new else None,
    )
    pauses = [pause for pause in in_force if pause.creditor_id == creditor.pk]
    cases = [Case(history, rulebook, ApplicationWork.Priority.NOW) for history in histories]
    due = {case.key for case in cases} if are_new else _due(histories)
    if changed := [case for case in cases if case.key in due]:
        required.reconcile(cases=changed, now=now)
    if settled := [case for case in cases if case.key not in due]:
        required.read_notices(settled)

    notices = [(case, notice) for case in cases for notice in case.notices if wanted(notice)]
    unprepared = [n for case, n in notices if case.key in due and n.status.state in EDITABLE]
    finder = ReasonFinder([notice.decision for notice in unprepared], now, are_new=are_new)
    found = []
    for case, notice in notices:
        status = notice.status
        if notice in unprepared:
            current, prepared = _ahead_of_the_worker(notice, case, finder)
            is_paused = any(_would_cover(pause, notice, prepared) for pause in pauses)
        else:
            current = _as_stored(notice)
            is_paused = any(NoticeStatus.objects.filter(p.covers, pk=status.pk).exists() for p in pauses)
        if current.content and not (is_test or status.has_left or status.state == State.SENT):
            if is_paused or is_restored:
                current = CurrentNotice(notice, current.state, PAUSED, "Sending is paused.")
            elif status.is_shadow and _asks_for_review(rulebook.policy(notice.application.product)):
                current = CurrentNotice(notice, current.state, HoldCause.REVIEW, UNREVIEWED)
        found.append(current)
    given = {each.notice: each.words for each in found if each.words.reasons}
    record_shown(given, are_new=are_new, by=by, now=now)
    for each in found:
        if each.document:
            ledger.log("notice.downloaded", each.notice, by=by, now=now)
    return found


def _asks_for_review(policy: ProductPolicy) -> bool:
    """Of any notice, since a shadow notice may have the very words of a live one that was sampled."""
    return policy.review != policy.Review.NONE or bool(policy.second_review_percent)


def _due(histories: Collection[ApplicationHistory]) -> set[int]:
    keys = [history.application.pk for history in histories if history.application.key.wrapped]
    return set(ApplicationWork.objects.filter(pk__in=keys, due_at__isnull=False).values_list("pk", flat=True))


def _ahead_of_the_worker(notice: Notice, case: Case, finder: ReasonFinder) -> tuple[CurrentNotice, Prepared]:
    status, rulebook = notice.status, case.rulebook
    if required.offer_is_open(notice, case.notices, rulebook.creditor.date_at(rulebook.now)):
        return CurrentNotice(notice, State.SCHEDULED), Prepared()
    prepared = prepare(notice=notice, history=case.history, rulebook=rulebook, finder=finder)
    if hold := prepared.hold:
        return CurrentNotice(notice, State.HELD, hold.cause, str(hold)), prepared
    assert prepared.content
    if prepared.repeats:
        prepared.reasons = status.reason_set
    if status.is_shadow or status.state in WITHOUT_LETTER:
        current = CurrentNotice(notice, State.SHADOW if status.is_shadow else State.WAITING)
    else:
        current = CurrentNotice(notice, status.state, status.cause, status.message)
    current.content, current.words = prepared.content, printed_reasons(prepared.content, prepared.reasons)
    return current, prepared


def _as_stored(notice: Notice) -> CurrentNotice:
    status = notice.status
    current = CurrentNotice(notice, status.state, status.cause, status.message)
    if status.state not in WITHOUT_LETTER and notice.application.key.wrapped and (letter := status.letter):
        current.content, current.words = letter.content, printed_reasons(letter.content, letter.reason_set)
    return current


def _would_cover(pause: Pause, notice: Notice, prepared: Prepared) -> bool:
    """`Pause.covers`, for a letter that is not stored yet."""
    mapping = prepared.reasons.model_mapping if prepared.reasons else None
    return (
        pause.product_id in (None, notice.application.product_id)
        and pause.model_version_id in (None, mapping.model_version_id if mapping else None)
        and pause.phrase_id in (None, *(wording.phrase_id for wording in prepared.wordings))
    )
