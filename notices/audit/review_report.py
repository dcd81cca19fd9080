"""Counts second reviews by underwriter, and by the month of the decision."""

from dataclasses import dataclass
from datetime import date

from django.db.models import Case, OuterRef, Subquery, When

from notices.decisions.models import Decision, SecondReview
from notices.decisions.outcomes import Mode, Outcome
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
    successors = Decision.objects.filter(
        application=OuterRef("application"), supersedes=OuterRef("decision__label")
    ).exclude(mode=Mode.SHADOW)
    reviews = SecondReview.objects.filter(decision__creditor=creditor, decision__decided_date__year=year)
    if quarter:
        reviews = reviews.filter(decision__decided_date__quarter=quarter)
    then = Case(When(result=SecondReview.Result.DISAGREED, then=Subquery(successors.values("outcome")[:1])))
    rows = reviews.annotate(then=then).order_by("pk")
    lines: dict[tuple[date, object], Line] = {}
    for day, name, result, outcome in rows.values_list(
        "decision__decided_date", "decision__decider", "result", "then"
    ):
        assert day
        month, user = day.replace(day=1), accounts.get(decider_key(name))
        line = lines.setdefault(
            (month, user or decider_key(name)), Line(month, str(user or name or NOT_NAMED))
        )
        if result == SecondReview.Result.AGREED:
            line.agreed += 1
        else:
            line.disagreed += 1
            line.overturned += outcome in (Outcome.OVERTURNED, Outcome.APPROVED)
    return sorted(lines.values(), key=lambda line: (-line.month.toordinal(), line.underwriter.casefold()))
