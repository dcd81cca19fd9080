"""The decisions that a quarter's report counts."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from django.db.models import Exists

from notices.audit.search import Decisions, Selection, select
from notices.audit.timeliness import Timeliness, timeliness
from notices.core import ledger
from notices.decisions.models import Decision
from notices.decisions.outcomes import ADVERSE, Mode, Outcome
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import Creditor
from notices.studies.quarterly.quarter import Quarter


@dataclass
class Population:
    creditor: Creditor
    quarter: Quarter
    now: datetime

    @cached_property
    def today(self) -> date:
        return self.creditor.date_at(self.now)

    @cached_property
    def rulebook(self) -> Rulebook:
        return Rulebook(self.creditor, self.now)

    @cached_property
    def previous(self) -> "Population":
        return Population(self.creditor, self.quarter.previous, self.now)

    @cached_property
    def selection(self) -> Selection:
        period = {"since": str(self.quarter.first_day), "until": str(self.quarter.last_day)}
        return select(creditor=self.creditor, criteria=period, by=ledger.SYSTEM, now=self.now)

    @property
    def stored(self) -> Decisions:
        """What the population export holds for the quarter's dates."""
        return self.selection.decisions

    @property
    def real(self) -> Decisions:
        return self.stored.exclude(mode=Mode.SHADOW)

    @property
    def amended(self) -> Decisions:
        return self.real.filter(_is_amended())

    @property
    def counted(self) -> Decisions:
        """Each decision once, as last amended."""
        return self.real.filter(~_is_amended()).exclude(outcome=Outcome.PENDING)

    @property
    def adverse(self) -> Decisions:
        return self.counted.filter(outcome__in=sorted(ADVERSE))

    @cached_property
    def count(self) -> int:
        return self.counted.count()

    @cached_property
    def adverse_count(self) -> int:
        return self.adverse.count()

    @cached_property
    def timeliness(self) -> Timeliness:
        return timeliness(
            creditor=self.creditor, decisions=self.stored, notices=self.selection.notices, today=self.today
        )


def _is_amended() -> Exists:
    """An overturn is a decision of its own, and leaves the denial that was made and notified in the count."""
    return Exists(Decision.objects.successors().exclude(outcome=Outcome.OVERTURNED))
