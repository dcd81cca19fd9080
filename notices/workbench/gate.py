"""What a request passes before its page runs: creditor, rights, clock, masking, and showing a refusal."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase, HttpResponseNotAllowed, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from notices.core import masking
from notices.core.errors import Refused
from notices.core.models.encryption import Purged
from notices.core.rights import Right, may
from notices.lenders.roles import creditors
from notices.workbench import submissions, unmasking
from notices.workbench.pages import page
from notices.workbench.purged import purged_page
from notices.workbench.routing import Screen, Visit

READING = ("GET", "HEAD")


def guarded(screen: Screen) -> Callable[..., HttpResponseBase]:
    def view(request: Visit, creditor: str = "", **parts: Any) -> HttpResponseBase:
        request.screen, request.now = screen, timezone.now()
        if screen.rights:
            # Another lender's pages are "not found", so that their existence is not given away.
            request.creditor = get_object_or_404(creditors(request.user), code=creditor)
            request.today = request.creditor.date_at(request.now)
        with timezone.override(request.creditor.time_zone if screen.rights else None):
            try:
                with masking.applied(unmasking.must_ask(request) and not unmasking.has_asked(request)):
                    return _admit(request, screen) or _run(request, screen, parts)
            except masking.Masked:
                return page(request, "admin/masked.html", title="Personal data is masked")
            except PermissionDenied as error:
                return _say(request, "You cannot do this", "lock", error, status=403)
            except Purged as error:
                return purged_page(request, error)
            except Refused as error:
                back = request.headers.get("Referer", "")
                if request.method in READING or not url_has_allowed_host_and_scheme(back, request.get_host()):
                    return _say(request, "This was not done", "block", error, status=409)
                messages.error(request, str(error))
                return HttpResponseRedirect(back)

    return view


def _run(request: Visit, screen: Screen, parts: dict[str, Any]) -> HttpResponseBase:
    if request.method in READING or screen.only_reads:
        return screen.view(request, **parts)
    return submissions.once(request, lambda: screen.view(request, **parts))


def _admit(request: Visit, screen: Screen) -> HttpResponseBase | None:
    if not screen.rights:
        return None
    _require_any(request, screen.rights)
    if request.method in READING:
        return None
    if request.method != "POST" or not screen.post_rights:
        return HttpResponseNotAllowed([*READING, "POST"] if screen.post_rights else READING)
    _require_any(request, screen.post_rights)
    return None


def _require_any(request: Visit, rights: tuple[Right, ...]) -> None:
    if not any(may(request.user, right, request.creditor.pk) for right in rights):
        raise PermissionDenied(f"Your role does not let you {' or '.join(rights)}.")


def _say(request: Visit, title: str, symbol: str, error: Exception, *, status: int) -> HttpResponseBase:
    return page(request, "admin/refusal.html", title=title, symbol=symbol, text=str(error), status=status)
