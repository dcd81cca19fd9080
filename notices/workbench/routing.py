"""The register of the workbench's pages: where each is, who may open it and who may post to it."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from importlib import import_module
from typing import Any, Literal, TypeVar

from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from notices.core.models import User
from notices.core.rights import Right, may
from notices.lenders.models import Creditor

Group = Literal["Work", "Library", "Set-up", "Insights", "Audit"]
Rights = Right | tuple[Right, ...]  # of several, any one is enough
View = TypeVar("View", bound=Callable[..., HttpResponseBase])


class Visit(HttpRequest):
    """A request that has passed the gate. A page outside any creditor has no `creditor` or `today`."""

    user: User
    screen: "Screen"
    now: datetime
    creditor: Creditor
    today: date  # in the creditor's time zone


@dataclass(frozen=True)
class Menu:
    group: Group
    label: str
    icon: str  # the name of a Material Symbol
    order: int = 50


@dataclass(frozen=True)
class Screen:
    name: str
    path: str
    view: Callable[..., HttpResponseBase]
    rights: tuple[Right, ...] = ()  # none: the page belongs to no creditor
    post_rights: tuple[Right, ...] = ()
    menu: Menu | None = None
    under: str = ""  # the screen whose menu entry this page belongs to

    @property
    def route(self) -> str:
        return f"<slug:creditor>/{self.path}" if self.rights else self.path

    @property
    def only_reads(self) -> bool:
        """A search or an export is posted only to keep names out of its address, and may be repeated."""
        return bool(self.rights) and set(self.post_rights) <= {Right.VIEW, Right.VIEW_DECISIONS, Right.EXPORT}

    def opens_to(self, user: User, creditor: Creditor) -> bool:
        return not self.rights or any(may(user, right, creditor.pk) for right in self.rights)


_screens: dict[str, Screen] = {}


def screen(
    path: str, right: Rights, *, post: Rights = (), menu: Menu | None = None, under: str = "", name: str = ""
) -> Callable[[View], View]:
    """Register a creditor's page. Without `post` it takes no POST."""
    return _register(name, path, rights=_several(right), post_rights=_several(post), menu=menu, under=under)


def site_screen(path: str, *, name: str = "") -> Callable[[View], View]:
    """Register a page outside any creditor, open to whoever is signed in.

    Its path is one segment and a creditor's pages have two or more, so no creditor's code can hide it.
    """
    return _register(name, path)


@cache
def screens() -> dict[str, Screen]:
    package = import_module("notices.workbench.screens")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)
    return _screens


def link(request: Visit, name: str, *args: Any, **query: Any) -> str:
    """The address of a page of the request's creditor. Keywords that are not empty become its query."""
    if screens()[name].rights:
        args = (request.creditor.code, *args)
    query = {key: value for key, value in query.items() if value not in (None, "")}
    return reverse(f"admin:{name}", args=args, query=query)


def opens(request: Visit, name: str) -> bool:
    """Whether this person may open the page, and so should be offered a link to it."""
    return screens()[name].opens_to(request.user, request.creditor)


def _register(name: str, path: str, **details: Any) -> Callable[[View], View]:
    def register(view: View) -> View:
        page = Screen(name or view.__name__, path, view, **details)
        for other in _screens.values():
            if page.name == other.name or page.route == other.route:
                raise ValueError(f"The page {page.name} has the name or path of {other.view.__module__}'s.")
        _screens[page.name] = page
        return view

    return register


def _several(rights: Rights) -> tuple[Right, ...]:
    return rights if isinstance(rights, tuple) else (rights,)
