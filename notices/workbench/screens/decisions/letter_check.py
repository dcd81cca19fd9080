"""Shows, before a form stores anything, what would hold the letters."""

from hashlib import sha256

from django.db import transaction

from notices.core.errors import Hold
from notices.core.holds import HoldCause, Remedy, causes
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import ApplicationWork, Override
from notices.decisions.reasons import ReasonFinder
from notices.decisions.rulebook import Rulebook
from notices.letters import required
from notices.letters.models.status import EDITABLE
from notices.letters.notice_facts import postal_address
from notices.letters.preparation import draw, prepare
from notices.workbench import fixes
from notices.workbench.routing import Visit

# Those that what was typed can cause. The rest await the set-up or a person, whatever the form says.
FAULTS = {
    *causes(Remedy.DECISION),
    *fixes.ENDED_BY_AMENDMENT,
    *fixes.ENDED_BY_CONTACT,
} - {HoldCause.OVERRIDE_PENDING, HoldCause.ANSWER_PENDING}


class LetterCheck:
    def __init__(self, request: Visit) -> None:
        self.request = request
        self.holds: list[str] = []

    @property
    def fingerprint(self) -> str:
        """The value of the "anyway" button, which so accepts only the holds that were shown."""
        return sha256("\n".join(self.holds).encode()).hexdigest()

    def passes(self, application_id: int, *, party: str = "", draft: Override | None = None) -> bool:
        """Call this after the action and inside its transaction, which is rolled back unless it passes.

        `party` narrows it to one person's letters. `draft` is taken as approved.
        """
        with transaction.atomic():
            self.holds = self._holds(application_id, party, draft)
            transaction.set_rollback(True)  # the worker opens the notices
        if self.holds and self.request.POST.get("anyway") != self.fingerprint:
            transaction.set_rollback(True)
            return False
        return True

    def _holds(self, application_id: int, party: str, draft: Override | None) -> list[str]:
        now, history = self.request.now, ApplicationHistory.of(application_id)
        case = required.Case(history, Rulebook(self.request.creditor, now), ApplicationWork.Priority.NOW)
        required.reconcile(cases=[case], now=now)
        unsent = [n for n in case.notices if n.status.state in EDITABLE and party in ("", n.applicant.party)]
        finder = ReasonFinder([notice.decision for notice in unsent], now, draft=draft)
        holds = []
        for notice in unsent:
            prepared = prepare(notice=notice, history=history, rulebook=case.rulebook, finder=finder)
            draw(prepared, notice=notice, history=history, rulebook=case.rulebook)
            found = [prepared.hold]
            try:  # preparing stops at its first hold, which must not hide a mistyped address
                postal_address(history.contact(notice.applicant.party).details, case.rulebook.profile())
            except Hold as hold:
                found.append(hold)
            whose = f"{notice.applicant}'s letter: " if len(history.recipients) > 1 else ""
            holds += [f"{whose}{hold}" for hold in found if hold and hold.cause in FAULTS]
        return list(dict.fromkeys(holds))
