from collections.abc import Sequence
from datetime import datetime

from notices.core import approvals
from notices.core.models import Proposal, User
from notices.decisions.models import Decision, Override
from notices.decisions.models.reasons import OverrideDetails
from notices.decisions.schema import Code


def propose_override(
    *, decision: Decision, reasons: Sequence[Code], justification: str, by: User, now: datetime
) -> Proposal:
    """Enter a decision's reasons by hand. They count once a second person approves them."""
    details = OverrideDetails(reasons=tuple(reasons), justification=justification)
    return approvals.propose(
        draft=Override(decision=decision, key=decision.key).seal(details), by=by, now=now
    )
