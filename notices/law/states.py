"""The states, and what some of them add to a notice. Each addition is the creditor's to switch on."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path

_TABLE = tomllib.loads(Path(__file__).with_name("states.toml").read_text(encoding="utf-8"))

STATES: dict[str, str] = _TABLE["names"]


@dataclass(frozen=True)
class StateAddition:
    key: str
    state: str
    title: str
    summary: str
    citation: str
    effective_date: date  # it covers decisions made from this day
    days: int | None = None  # from the decision to the notice
    business_days: int | None = None
    needs_report: bool = False  # only when a consumer report was used
    retention_months: int | None = None
    needs_automation: bool = False  # only when a model, a score or rules shaped the decision
    covers_business: bool = False

    def applies(
        self, *, state: str, decided_date: date, consumer: bool, report_used: bool, automated: bool
    ) -> bool:
        return (
            state == self.state
            and decided_date >= self.effective_date
            and (consumer or self.covers_business)
            and (report_used or not self.needs_report)
            and (automated or not self.needs_automation)
        )

    def deadline(self, decided_date: date) -> date | None:
        """Holidays count as business days, which can only make the deadline earlier."""
        if self.business_days is None:
            return decided_date + timedelta(days=self.days) if self.days else None
        day, left = decided_date, self.business_days
        while left:
            day += timedelta(days=1)
            left -= day.weekday() < 5
        return day


@cache
def state_additions() -> Mapping[str, StateAddition]:
    return {key: StateAddition(key=key, **entry) for key, entry in _TABLE["additions"].items()}
