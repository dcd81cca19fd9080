"""How long notices took, from the completed application to sending, and how many missed their deadline."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from itertools import accumulate
from math import ceil
from typing import Any

from django.db.models import Case, Count, F, QuerySet, When
from django.db.models import Value as Constant

from notices.audit.search import Decisions, Notices, notices_of, undecided
from notices.core.values import Value
from notices.lenders.models import Creditor, Product
from notices.letters.kinds import Deadline, Kind
from notices.letters.models import State


class Line(Value):
    product: str
    kind: str
    owed: int
    on_time: int
    sent_late: int
    overdue: int
    not_yet_due: int
    no_deadline: int
    median_days: int | None
    p95_days: int | None
    most_days: int | None


class Timeliness(Value):
    lines: list[Line]
    total: Line
    undecided_overdue: int  # applications whose 30 days ran out before any decision


@dataclass
class _Tally:
    timings: Counter[str] = field(default_factory=Counter)
    days: Counter[int] = field(default_factory=Counter)

    def line(self, product: str, kind: str) -> Line:
        counts = ("on_time", "sent_late", "overdue", "not_yet_due", "no_deadline")
        return Line(
            product=product,
            kind=kind,
            owed=self.timings.total(),
            median_days=self._percentile(0.5),
            p95_days=self._percentile(0.95),
            most_days=self._percentile(1),
            **{name: self.timings[name] for name in counts},
        )

    def _percentile(self, share: float) -> int | None:
        """By nearest rank."""
        days, rank = sorted(self.days), ceil(share * self.days.total())
        reached = accumulate(self.days[day] for day in days)
        return next((day for day, count in zip(days, reached, strict=True) if count >= rank), None)


def required_notices(notices: Notices, today: date) -> QuerySet[Any]:
    """Those that the report counts, each with the `timing` that it is counted under."""
    timing = Case(
        When(deadline=None, then=Constant("no_deadline")),
        When(sent_date__lte=F("deadline"), then=Constant("on_time")),
        When(sent_date__isnull=False, then=Constant("sent_late")),
        When(deadline__lt=today, then=Constant("overdue")),
        default=Constant("not_yet_due"),
    )
    return notices.filter(is_shadow=False).exclude(state=State.CANCELLED).annotate(timing=timing)


def undecided_overdue(creditor: Creditor, decisions: Decisions, today: date) -> Decisions:
    return undecided(creditor, due_before=today).filter(pk__in=decisions.values("pk"))


def timeliness(
    *, creditor: Creditor, decisions: Decisions, today: date, notices: Notices | None = None
) -> Timeliness:
    """Give a Selection's `notices` with its `decisions`, since it may find them more quickly."""
    groups = (
        required_notices(notices_of(decisions) if notices is None else notices, today)
        .annotate(took=F("sent_date") - F("start_date"))
        .values_list("application_product", "notice_kind", "corrects_another", "timing", "took")
        .annotate(Count("pk"))
    )
    products = dict(Product._base_manager.filter(creditor=creditor).values_list("pk", "name"))
    tallies: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    total = _Tally()
    for product, kind, is_correction, timing, took, count in groups:
        rules = Kind(kind).rules
        # These run on clocks of their own, so days since the application would say nothing of them.
        own_clock = is_correction or rules.deadline is not Deadline.DECISION
        for tally in (tallies[products[product], "Correction" if is_correction else rules.label], total):
            tally.timings[timing] += count
            if took is not None and not own_clock:
                tally.days[took.days] += count
    return Timeliness(
        lines=[tally.line(*place) for place, tally in sorted(tallies.items())],
        total=total.line("All", "All"),
        undecided_overdue=undecided_overdue(creditor, decisions, today).count(),
    )
