"""Lets each kind of proposal add a panel of its own to the page on which it is approved."""

from collections import defaultdict
from collections.abc import Callable

from notices.core.models import Proposal, Version
from notices.workbench.routing import Visit

Panel = Callable[[Visit, Proposal], str]

PANELS: dict[type[Version], list[Panel]] = defaultdict(list)


def panel(kind: type[Version]) -> Callable[[Panel], Panel]:
    def register(draw: Panel) -> Panel:
        PANELS[kind].append(draw)
        return draw

    return register
