"""Counts second reviews by underwriter, and by the month of the decision."""

from dataclasses import dataclass
from datetime import date

from django.db.models import Count, Exists, Min, Q, QuerySet

from notices.decisions.models import Decision, SecondReview
from notices.decisions.outcomes import ADVERSE, Outcome
from notices.lenders.models import Creditor
from notices.lenders.models.decider import decider_key

NOT_NAMED = "Not named"


@dataclass
class Line:
    month: date
    underwriter: str
    agreed: int = 0
    disagreed: int = 0
    overturned: int = 0  # of those disagreed with; an amendment to an approval counts

    @property
    def reviews(self) -> int:
        return self.agreed + self.disagreed

    @property
    def percent_disagreed(self) -> float:
        return round(100 * self.disagreed / self.reviews, 1)


def reviews_by_underwriter(*, creditor: Creditor, year: int, quarter: int | None = None) -> list[Line]:
    """The newest month first. The names that are linked to one account share a line."""
    accounts = {
        decider.name: decider.user for decider in creditor.deciders.select_related("user") if decider.user
    }
    decisions = _reviewed(creditor).filter(decided_date__year=year)
    if quarter:
        decisions = decisions.filter(decided_date__quarter=quarter)
    agrees = Q(second_reviews__result=SecondReview.Result.AGREED)
    disagrees = Q(second_reviews__result=SecondReview.Result.DISAGREED)
    undone = Decision.objects.successors().filter(outcome__in=[Outcome.OVERTURNED, Outcome.APPROVED])
    days = decisions.values_list("decided_date", "decider").annotate(
        agreed=Count("pk", filter=agrees),
        disagreed=Count("pk", filter=disagrees),
        overturned=Count("pk", filter=Q(disagrees, Exists(undone))),
    )
    # A line spells its name as its first review's decision does.
    days = days.alias(first=Min("second_reviews")).order_by("first")
    lines: dict[tuple[date, object], Line] = {}
    for day, name, agreed, disagreed, overturned in days:
        assert day
        month, user = day.replace(day=1), accounts.get(decider_key(name))
        line = lines.setdefault(
            (month, user or decider_key(name)), Line(month, str(user or name or NOT_NAMED))
        )
        line.agreed += agreed
        line.disagreed += disagreed
        line.overturned += overturned
    return sorted(lines.values(), key=lambda line: (-line.month.toordinal(), line.underwriter.casefold()))


def last_reviewed_day(creditor: Creditor) -> date | None:
    """The date of the newest decision that has had a review."""
    days = _reviewed(creditor).exclude(decided_date=None).values_list("decided_date", flat=True)
    return days.order_by("-decided_date").first()


def _reviewed(creditor: Creditor) -> QuerySet[Decision]:
    """Each decision once for each of its reviews."""
    # Only an adverse decision has reasons to review. Saying so lets the database use their index.
    return creditor.decisions.filter(outcome__in=sorted(ADVERSE), second_reviews__isnull=False)
