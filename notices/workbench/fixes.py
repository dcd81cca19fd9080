"""Where an officer goes to end each kind of hold."""

from typing import NamedTuple

from notices.core.holds import HoldCause, Remedy, causes
from notices.core.rights import Right, may
from notices.workbench.routing import Visit, link, opens


class Fix(NamedTuple):
    label: str
    url: str


_SET_UP = {
    ("setup", "Finish set-up"): [HoldCause.NOT_LIVE, HoldCause.BUREAU_METHOD],
    ("profile", "Open the profile"): [
        HoldCause.NO_AGENCY,
        HoldCause.UNCONFIRMED_TEXT,
        HoldCause.LETTERHEAD_TOO_LONG,
        HoldCause.UNREADABLE_LOGO,
    ],
    ("models", "Open the models"): [HoldCause.UNKNOWN_MODEL, HoldCause.MODEL_NOT_LIVE],
    ("starter_wording", "Approve the wording"): [HoldCause.MISSING_WORDING],
    ("rule_table", "Map the code"): [HoldCause.UNKNOWN_CODE],
    ("bureaus", "Open the bureaus"): [
        HoldCause.UNKNOWN_BUREAU,
        HoldCause.UNKNOWN_FACTOR,
        HoldCause.NO_DISTRIBUTION,
    ],
    ("refused_rows", "Open the refused rows"): [HoldCause.REFUSED_ROW],
    ("approvals", "Open the approvals"): [HoldCause.OVERRIDE_PENDING],
}
SET_UP_PAGES: dict[str, tuple[str, str]] = {cause: place for place, held in _SET_UP.items() for cause in held}
# Their labels promise a change, which a person who may only read the page cannot make.
FOR_PROPOSERS = {"setup", "starter_wording", "rule_table"}

ENDED_BY_CONTACT = {HoldCause.NO_ADDRESS, HoldCause.ADDRESS_TOO_LONG, HoldCause.MISSING_GLYPH}
ENDED_ON_THE_REQUEST = {HoldCause.OUTDATED_ANSWER, HoldCause.ANSWER_PENDING}
ENDED_BY_AMENDMENT = {
    *causes(Remedy.DECISION),
    HoldCause.FUTURE_DATE,
    HoldCause.UNKNOWN_MODEL,
    HoldCause.UNKNOWN_CODE,
    HoldCause.UNKNOWN_BUREAU,
    HoldCause.UNKNOWN_FACTOR,
} - {*ENDED_BY_CONTACT, *ENDED_ON_THE_REQUEST}
ENDED_BY_OVERRIDE = {
    HoldCause.UNKNOWN_MODEL,
    HoldCause.MODEL_NOT_LIVE,
    HoldCause.SCORE_MISMATCH,
    HoldCause.OTHER_CUTOFF,
    HoldCause.BAD_INPUT,
    HoldCause.NO_REASONS,
    HoldCause.WHOSE_REASON,
    HoldCause.UNKNOWN_CODE,
    HoldCause.BUREAU_METHOD,
    HoldCause.CONTRADICTION,
    HoldCause.OVERRIDE_IN_DOUBT,
}


def shared_fix(request: Visit, cause: str, **only: int) -> Fix | None:
    """The page that frees every notice held for `cause` at once, if there is one."""
    if cause in SET_UP_PAGES and opens(request, SET_UP_PAGES[cause][0]):
        name, label = SET_UP_PAGES[cause]
        if name not in FOR_PROPOSERS or may(request.user, Right.PROPOSE, request.creditor.pk):
            return Fix(label, link(request, name))
    if cause in causes(Remedy.CONFIRMATION) and opens(request, "confirm_notices"):
        return Fix("Read and confirm", link(request, "confirm_notices", cause=cause, **only))
    if cause == HoldCause.SECOND_REVIEW and not only:
        return Fix("Open the queue", link(request, "second_reviews"))
    return None
