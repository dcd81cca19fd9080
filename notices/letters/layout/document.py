"""A report as either PDF engine draws it: an opening page, and then chapters of text, charts and tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Literal

from scoring.report import Section

DEFAULT_COLOUR = "#0f766e"
MAX_PORTRAIT_COLUMNS = 9
MAX_FINDINGS_WITH_BRIEF = 3  # more would push the brief off the first page
FIGURE = re.compile(r"[-+]?(0|[1-9]\d{0,2}(,\d{3})*)(\.\d+)?%?")
NO_FIGURE = {"", "n/a", "—"}
# A model may be labelled "1.10" and a group "5", and these must stay as they were written.
NAME_COLUMNS = {"Product", "Model", "Reason", "Group", "Control group"}


@dataclass(frozen=True)
class Headline:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Finding:
    """Something that needs attention: to `act` on where a deadline was missed, or else to `review`."""

    level: Literal["act", "review"]
    text: str
    chapter: str  # its title


@dataclass(frozen=True)
class Chapter:
    title: str  # empty in a document that has only sections
    lead: str
    sections: list[Section]


@dataclass(frozen=True)
class Document:
    """With `findings`, even none, the first page is given to them and to the `headlines`."""

    title: str
    chapters: list[Chapter]
    author: str = ""
    subtitle: str = ""
    footer: str = ""
    facts: list[tuple[str, str]] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    headlines: list[Headline] = field(default_factory=list)
    findings: list[Finding] | None = None
    colour: str = DEFAULT_COLOUR

    @property
    def opens_with_brief(self) -> bool:
        """Whether the list of chapters fits under the findings. Otherwise it begins the second page."""
        return len(self.findings or ()) <= MAX_FINDINGS_WITH_BRIEF

    @property
    def is_wide(self) -> bool:
        sections = (section for chapter in self.chapters for section in chapter.sections)
        return any(section.rows and len(section.columns) > MAX_PORTRAIT_COLUMNS for section in sections)


def figure_columns(section: Section) -> list[bool]:
    """Whether each column holds figures, which are set flush right, and are numbers in a spreadsheet."""
    return [
        place > 0
        and heading not in NAME_COLUMNS
        and any(row[place] for row in section.rows)
        and all(row[place] in NO_FIGURE or FIGURE.fullmatch(row[place]) for row in section.rows)
        for place, heading in enumerate(section.columns)
    ]


def has_total(section: Section) -> bool:
    return section.rows[-1][0] == "All" if section.rows else False


def with_each_text(value: Any, change: Callable[[str], str]) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{f.name: with_each_text(getattr(value, f.name), change) for f in fields(value)}
        )
    if isinstance(value, list | tuple):
        return [with_each_text(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
