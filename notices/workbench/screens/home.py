"""The home page: what needs attention today."""

from django.http import HttpResponse

from notices.core.rights import Right
from notices.workbench.pages import page
from notices.workbench.routing import Menu, Visit, screen


@screen("home/", Right.VIEW, menu=Menu("Work", "Home", "home", 0))
def home(request: Visit) -> HttpResponse:
    return page(request, "admin/page.html", title="Home")
