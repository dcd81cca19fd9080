"""What a screen's view calls: draw a page, ask for confirmation, report what was done, log a look."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.db import models
from django.forms import BaseForm
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header

from notices.core import ledger, masking, restore_guard
from notices.core.errors import Refused
from notices.core.installation import is_demo
from notices.core.models.encryption import Purged
from notices.lenders.roles import creditors
from notices.workbench import menu, unmasking
from notices.workbench.routing import Visit, link, screens


def page(request: Visit, template: str, *, title: str, status: int = 200, **context: Any) -> HttpResponse:
    frame: dict[str, Any] = {"demo": is_demo(), "creditors": creditors(request.user)}
    frame["copy_warning"] = restore_guard.is_paused() and restore_guard.PAUSED
    if request.screen.rights:
        parent = screens().get(request.screen.under)
        frame |= {"creditor": request.creditor, "menu": menu.sections(request), "parent": parent}
        frame["must_ask"] = must_ask = unmasking.must_ask(request)
        frame["has_asked"] = must_ask and unmasking.has_asked(request)
    return render(request, template, {**frame, "title": title, **context}, status=status)


def confirm(
    request: Visit, *, title: str, button: str, back: str, template: str = "admin/confirm.html", **more: Any
) -> HttpResponse:
    """A page of one question or form. `more` may hold lead, facts, form, hidden, letter and danger."""
    return page(request, template, title=title, button=button, back=back, **more)


def done(request: Visit, message: str, name: str, *args: Any, **query: Any) -> HttpResponse:
    """Go to a page and say there what was done. The message rides in a cookie, so it names no applicant."""
    messages.success(request, message)
    return redirect(link(request, name, *args, **query))


@contextmanager
def refusals(form: BaseForm) -> Iterator[None]:
    """Show a business action's refusal as the form's error, and carry on after the block."""
    try:
        yield
    except Purged:
        raise
    except Refused as error:
        form.add_error(None, str(error))


def posted(request: Visit) -> Mapping[str, Any] | None:
    """A form's data. Unlike `request.POST or None`, it binds a form that was sent with no fields."""
    return request.POST if request.method == "POST" else None


def log_view(request: Visit, subject: models.Model, **details: Any) -> None:
    """Record that this person saw personal data, unless it was masked. `details` must hold none."""
    if not masking.is_on():
        asked = {"asked": True} if unmasking.has_asked(request) else {}
        _log_access("viewed", request, subject, details | asked)


def log_export(request: Visit, subject: models.Model, **details: Any) -> None:
    """Record that this person took personal data away. `details` must hold none."""
    _log_access("exported", request, subject, details)


def download(content: bytes, filename: str, content_type: str, *, inline: bool = False) -> HttpResponse:
    disposition = content_disposition_header(not inline, filename)
    return HttpResponse(content, content_type=content_type, headers={"Content-Disposition": disposition})


def _log_access(verb: str, request: Visit, subject: models.Model, details: dict[str, Any]) -> None:
    where: dict[str, Any] = {"creditor_id": request.creditor.pk, "page": request.screen.name}
    ledger.log(f"data.{verb}", subject, by=request.user, now=request.now, **where, **details)
