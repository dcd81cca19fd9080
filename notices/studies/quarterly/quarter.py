"""A calendar quarter, written 2026Q4."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from dateutil.relativedelta import relativedelta

from notices.core.errors import Refused

WRITTEN = r"^(20[0-9]{2})-?[Qq]([1-4])$"


@dataclass(frozen=True, order=True)
class Quarter:
    year: int
    number: int

    def __str__(self) -> str:
        return f"{self.year}Q{self.number}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := re.fullmatch(WRITTEN, text.strip())):
            raise Refused("Write the quarter as its year and number, such as 2026Q4.")
        return cls(int(match[1]), int(match[2]))

    @classmethod
    def of(cls, day: date) -> Self:
        return cls(day.year, (day.month + 2) // 3)

    @property
    def name(self) -> str:
        return f"{('First', 'Second', 'Third', 'Fourth')[self.number - 1]} quarter {self.year}"

    @property
    def first_day(self) -> date:
        return date(self.year, 3 * self.number - 2, 1)

    @property
    def last_day(self) -> date:
        return self.first_day + relativedelta(months=3, days=-1)

    @property
    def previous(self) -> Self:
        return self.of(self.first_day - timedelta(days=1))
