"""What a quarterly report is made of, and how its figures are written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from notices.letters.layout.document import Finding, Headline
from scoring.report import Chart, Section

NO_FIGURE = "n/a"
Cell = str | int | None


@dataclass
class Part:
    """One subject. The PDF shows its `sections`. The workbook has their tables, and those of `details`."""

    title: str
    lead: str
    sections: list[Section] = field(default_factory=list)
    details: list[Section] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def flag(self, level: Literal["act", "review"], text: str) -> None:
        self.findings.append(Finding(level, text, self.title))

    def add_finding(self, level: Literal["act", "review"], text: str) -> None:
        """Flag something that none of its tables shows, and so must be in its lead."""
        self.lead += f" {text}"
        self.flag(level, text)


@dataclass(frozen=True)
class Contents:
    """It holds only totals: no applicant, no reference and no member of staff."""

    creditor: str
    quarter: str
    made_on: date
    is_simulated: bool
    headlines: list[Headline]
    parts: list[Part]
    fair_lending: Part | None  # None in the edition for those who may not see it


def table(
    title: str,
    summary: str,
    columns: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    chart: Chart | None = None,
) -> Section:
    return Section(title, summary, None, list(columns), [list(map(_written, row)) for row in rows], chart)


def _written(cell: Cell) -> str:
    return NO_FIGURE if cell is None else cell if isinstance(cell, str) else f"{cell:,}"


def share(part: int, whole: int) -> str:
    """Never rounded to all or to none: one late notice in 10,000 is not "100.0% on time"."""
    if not whole:
        return NO_FIGURE
    return f"{part / whole if part in (0, whole) else min(max(part / whole, 0.001), 0.999):.1%}"


def counted(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def long_date(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"
