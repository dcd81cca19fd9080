"""Asking to see the personal data that a page masks."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import resolve
from django.utils.http import url_has_allowed_host_and_scheme

from notices.core.errors import Refused
from notices.core.rights import Right
from notices.workbench import unmasking
from notices.workbench.routing import Visit, link, screen


@screen("unmask/", Right.VIEW_DECISIONS, post=Right.VIEW_DECISIONS)
def unmask(request: Visit) -> HttpResponse:
    if request.method != "POST":
        return redirect(link(request, "home"))
    address = request.POST.get("page", "")
    if not (address.startswith("/") and url_has_allowed_host_and_scheme(address, None)):
        raise Refused("Open the page whose personal data you want to see, and ask there.")
    page = resolve(address.partition("?")[0])
    if page.kwargs.get("creditor") != request.creditor.code:  # or the asking would be in the wrong log
        raise Refused("That page belongs to another creditor.")
    unmasking.ask(request, address=address, page=str(page.url_name))
    return redirect(address)
