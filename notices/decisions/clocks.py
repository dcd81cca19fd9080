"""When each notice is due under 12 CFR 1002.9, in calendar days that no weekend extends."""

from datetime import date, timedelta
from itertools import takewhile

from notices.decisions.dossier import Dossier
from notices.decisions.models import Decision
from notices.decisions.outcomes import ON_ACCOUNT, UNDECIDED, Mode, Outcome

TO_NOTIFY = timedelta(days=30)
AFTER_COUNTEROFFER = timedelta(days=90)
TO_ASK = timedelta(days=60)
TO_ANSWER = timedelta(days=30)
TO_CORRECT = timedelta(days=10)  # 1002.16(c) says only "as soon as possible"


def notice_deadline(dossier: Dossier, decision: Decision) -> date | None:
    """The earliest deadline of the decision and of those it amends, so an amendment restarts nothing."""
    chain = takewhile(lambda earlier: earlier.outcome != Outcome.OVERTURNED, dossier.amended(decision))
    return min(filter(None, (_own_deadline(dossier, link) for link in chain)), default=None)


def decision_deadline(dossier: Dossier) -> date | None:
    """By when the creditor must decide, if the application is waiting for that."""
    standing = [decision for decision in dossier.standing if decision.mode == Mode.LIVE]
    if not standing or standing[-1].outcome != Outcome.PENDING:
        return None
    return notice_deadline(dossier, standing[-1])


def add_business_days(start: date, days: int) -> date:
    """Holidays count as business days, which can only make the deadline earlier."""
    while days:
        start += timedelta(days=1)
        days -= start.weekday() < 5
    return start


def _own_deadline(dossier: Dossier, decision: Decision) -> date | None:
    if decision.outcome in ON_ACCOUNT:  # (a)(1)(iii)
        return decision.decided_date and decision.decided_date + TO_NOTIFY

    position = next(index for index, other in enumerate(dossier.decisions) if other is decision)
    earlier = dossier.decisions[:position][::-1]
    if decision.outcome == Outcome.DENIED and earlier and not decision.supersedes:
        offer = earlier[0]
        if offer.outcome == Outcome.COUNTEROFFER and offer.decided_date:  # (a)(1)(iv)
            return offer.decided_date + AFTER_COUNTEROFFER

    steps = [decision, *takewhile(lambda step: step.outcome in UNDECIDED, earlier)]
    since_incomplete = [decision, *takewhile(lambda step: step.outcome == Outcome.PENDING, steps[1:])]
    received = min(filter(None, (step.received_date for step in steps)), default=None)
    completed = min(filter(None, (step.completed_date for step in since_incomplete)), default=None)
    if decision.outcome == Outcome.INCOMPLETE:  # (c)(1)
        start = received or completed
    elif completed:  # (a)(1)(i)
        start = completed
    elif len(since_incomplete) < len(steps):  # (a)(1)(ii): still incomplete when it was decided
        start = decision.decided_date
    else:
        start = received
    return start and start + TO_NOTIFY
