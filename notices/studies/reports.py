"""Shows any `scoring.report.Report`, in its stored JSON form, as a page or a PDF."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.utils.safestring import SafeString
from pydantic import TypeAdapter

from notices.letters import layout
from notices.letters.layout.document import Chapter, Document
from scoring import report_html
from scoring.report import Report, Section

Stored = Mapping[str, Any]

MAX_COLUMNS = 12  # beside the first


def to_html(report: Stored) -> SafeString:
    return SafeString(report_html.of_report(TypeAdapter(Report).validate_python(report)))


def to_pdf(report: Stored, *, title: str, facts: Mapping[str, Any]) -> bytes:
    """`facts` stand under the title and say what the report is of."""
    whole = TypeAdapter(Report).validate_python(report).sections
    sections = [piece for section in whole for piece in _within_page(section)]
    stated = [(name, str(fact)) for name, fact in facts.items()]
    return layout.document_to_pdf(Document(title, [Chapter("", "", sections)], footer=title, facts=stated))


def _within_page(section: Section) -> Iterator[Section]:
    """A table with a column for each month is cut into several, each with the first column again."""
    for start in range(1, max(len(section.columns), 2), MAX_COLUMNS):
        columns, *rows = (
            [*row[:1], *row[start : start + MAX_COLUMNS]] for row in [section.columns, *section.rows]
        )
        yield replace(section if start == 1 else Section("", ""), columns=columns, rows=rows)


def with_reason_names(report: Stored, names: Mapping[str, str]) -> Stored:
    """A study stores reasons by their codes, which outlast a change of name. `names` is by code."""

    def named(section: Stored) -> Stored:
        if "Reason" not in section["columns"]:
            return section
        at, chart = section["columns"].index("Reason"), section["chart"]
        rows = [[*row[:at], names.get(row[at], row[at]), *row[at + 1 :]] for row in section["rows"]]
        if chart and chart["x_title"] == "Reason":
            chart = {**chart, "labels": [names.get(code, code) for code in chart["labels"]]}
        elif chart:
            chart = {
                **chart,
                "series": [s | {"name": names.get(s["name"], s["name"])} for s in chart["series"]],
            }
        return {**section, "rows": rows, "chart": chart}

    return {**report, "sections": list(map(named, report["sections"]))}


def warnings(report: Stored) -> int:
    return sum(section["passed"] is False for section in report["sections"])
