"""The main menu. Only one of its long groups is open at a time, so that it fits a laptop's screen."""

from dataclasses import dataclass
from typing import get_args

from notices.core.rights import Right, may
from notices.workbench.routing import Group, Menu, Visit, link, screens


@dataclass(frozen=True)
class Entry:
    menu: Menu
    url: str
    is_current: bool


@dataclass
class Section:
    group: Group
    entries: list[Entry]
    is_open: bool = False

    @property
    def folds(self) -> bool:
        return self.group != "Work" and len(self.entries) > 1


def sections(request: Visit) -> list[Section]:
    entries = [
        Entry(s.menu, link(request, s.name), s.name in (request.screen.name, request.screen.under))
        for s in screens().values()
        if s.menu and s.opens_to(request.user, request.creditor)
    ]
    entries.sort(key=lambda entry: (entry.menu.order, entry.menu.label))
    found = [Section(group, [e for e in entries if e.menu.group == group]) for group in get_args(Group)]
    current = [s.group for s in found if s.folds and any(entry.is_current for entry in s.entries)]
    opened = current[0] if current else "Audit" if only_audits(request) else "Set-up"
    for section in found:
        section.is_open = section.group == opened
    return [section for section in found if section.entries]


def only_audits(request: Visit) -> bool:
    exports, proposes = (may(request.user, r, request.creditor.pk) for r in (Right.EXPORT, Right.PROPOSE))
    return exports and not proposes
