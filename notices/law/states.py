"""The states, and what some of them add to a notice. Each addition is the creditor's to switch on."""

import tomllib
from dataclasses import dataclass
from datetime import date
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
    business_days: int | None = None  # from the decision to the notice
    needs_report: bool = False  # only when a consumer report was used
    retention_months: int | None = None
    needs_automation: bool = False  # only when a model or rules shaped the decision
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


def state_additions() -> dict[str, StateAddition]:
    return {key: StateAddition(key=key, **entry) for key, entry in _TABLE["additions"].items()}
