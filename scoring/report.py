"""What a validation or a study hands back: sections of plain text, tables and chart descriptions.

`dataclasses.asdict(report)` is strict JSON, so a report can be stored and shown without this library.
"""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Series:
    """One line or set of bars: a value, or None for a gap, at each of its chart's labels."""

    name: str
    values: list[float | None]


@dataclass(frozen=True)
class Chart:
    """With the unit "share", 0.25 is drawn as 25%. `threshold` is a level worth a rule across the chart."""

    kind: Literal["line", "bar"]
    x_title: str
    y_title: str
    labels: list[str]
    series: list[Series]
    unit: Literal["share", "number"] = "share"
    threshold: float | None = None


@dataclass(frozen=True)
class Section:
    """`passed` is False where a person should look, and None where nothing is judged."""

    title: str
    summary: str
    passed: bool | None = None
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    chart: Chart | None = None


@dataclass(frozen=True)
class Report:
    sections: list[Section]
