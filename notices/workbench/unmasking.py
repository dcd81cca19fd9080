"""Who must ask before they see personal data, and which pages they have asked for."""

from datetime import timedelta

from notices.core import ledger
from notices.core.rights import Right, may
from notices.workbench.routing import Visit

SHOWN_FOR = timedelta(minutes=15)
SESSION_KEY = "unmasked"


def must_ask(request: Visit) -> bool:
    """Someone who may not see decisions at all is kept from them by their rights, and has nothing to ask."""
    if not request.screen.rights:
        return False
    user, creditor = request.user, request.creditor.pk
    return may(user, Right.VIEW_DECISIONS, creditor) and not may(user, Right.VIEW_UNMASKED, creditor)


def has_asked(request: Visit) -> bool:
    return request.get_full_path() in _asked_for(request)


def ask(request: Visit, *, address: str, page: str) -> None:
    """Log the asking. The page itself then logs whose data it showed, each time that it is opened."""
    where = {"creditor_id": request.creditor.pk, "page": page, "path": address.partition("?")[0]}
    ledger.log("unmasked.viewed", request.creditor, by=request.user, now=request.now, **where)
    request.session[SESSION_KEY] = _asked_for(request) | {address: (request.now + SHOWN_FOR).timestamp()}


def _asked_for(request: Visit) -> dict[str, float]:
    asked = request.session.get(SESSION_KEY, {})
    return {address: until for address, until in asked.items() if until > request.now.timestamp()}
