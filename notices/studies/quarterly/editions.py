"""Hands out a finished report, with its fair-lending part or without. Every route comes here."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from pydantic import TypeAdapter

from notices.core import ledger
from notices.core.errors import Refused
from notices.core.rights import Right, require
from notices.letters.layout.document import FIGURE, Chapter, Document, Finding, figure_columns
from notices.studies.models import QuarterlyReport, QuarterlyResult
from notices.studies.quarterly.parts import Contents, Part, long_date
from notices.studies.quarterly.quarter import Quarter
from scoring.report import Section
from scoring.tables.writer import Share, write_workbook

MAX_SHEET_NAME = 31  # Excel's limit


@dataclass
class Edition:
    result: QuarterlyResult
    has_fair_lending: bool

    @property
    def name(self) -> str:
        """For its files, so that nobody passes the wrong edition on unawares."""
        report = self.result.report
        return f"{report.creditor.code}-{report.quarter}{'-with-fair-lending' * self.has_fair_lending}"

    @cached_property
    def contents(self) -> Contents:
        whole = TypeAdapter(Contents).validate_json(self.result.key.decrypt(self.result.sealed_contents))
        return whole if self.has_fair_lending else replace(whole, fair_lending=None)

    def pdf(self) -> bytes:
        result = self.result
        return result.key.decrypt(
            result.sealed_fair_lending_pdf if self.has_fair_lending else result.sealed_pdf
        )

    def workbook(self) -> bytes:
        write_workbook(_sheets(self.contents), file := io.BytesIO())
        return file.getvalue()


def open_report(
    *, report: QuarterlyReport, with_fair_lending: bool, by: ledger.Actor, now: datetime
) -> Edition:
    """A look at the fair-lending part is logged, as a look at a fair-lending study is."""
    require(by, Right.VIEW_DECISIONS, report.creditor_id)
    if with_fair_lending:
        require(by, Right.FAIR_LENDING, report.creditor_id)
    if report.state == report.State.FAILED:
        raise Refused(f"The report could not be made. {report.failure}")
    if report.state == report.State.WAITING:
        raise Refused("The report is still being made.")
    if with_fair_lending:
        ledger.log("quarterly_report.viewed", report, by=by, now=now, part="fair lending")
    return Edition(report.result, with_fair_lending)


def parts_of(contents: Contents) -> list[Part]:
    """In the order of reading, which ends with how it was counted."""
    *subjects, basis = contents.parts
    return [*subjects, *filter(None, [contents.fair_lending]), basis]


def findings_of(contents: Contents) -> list[Finding]:
    found = [finding for part in parts_of(contents) for finding in part.findings]
    return sorted(found, key=lambda finding: finding.level != "act")


def period_of(contents: Contents) -> str:
    quarter = Quarter.parse(contents.quarter)
    days = f"{quarter.first_day:%B} 1 to {long_date(quarter.last_day)}"
    return f"Credit decisions and notices, {days}. Figures as of {long_date(contents.made_on)}."


def cautions_of(contents: Contents) -> list[str]:
    cautions = []
    if contents.is_simulated:
        cautions.append(
            "This is the demo. Its lender is fictional, and its decisions and groups are simulated."
        )
    if contents.made_on <= Quarter.parse(contents.quarter).last_day:
        cautions.append("The quarter was not over when this report was made, so its figures are incomplete.")
    return cautions


def document(contents: Contents, *, colour: str) -> Document:
    title = f"{Quarter.parse(contents.quarter).name} report"
    edition = "Confidential: includes fair lending" if contents.fair_lending else "Fair lending is left out"
    return Document(
        title=title,
        author=contents.creditor,
        subtitle=period_of(contents),
        footer=f"{contents.creditor} · {contents.quarter} · {edition}",
        cautions=cautions_of(contents),
        headlines=contents.headlines,
        findings=findings_of(contents),
        chapters=[Chapter(part.title, part.lead, part.sections) for part in parts_of(contents)],
        colour=colour,
    )


def tables_of(contents: Contents) -> list[Section]:
    """Every table in full. One of a part's `details` takes the place of its excerpt."""
    by_part = ({own.title: own for own in (*part.sections, *part.details)} for part in parts_of(contents))
    return [section for sections in by_part for section in sections.values() if section.rows]


def _sheets(contents: Contents) -> dict[str, Sequence[Sequence[object]]]:
    index: list[Sequence[object]] = [
        ["Sheet", "Table", "Note"],
        [
            None,
            f"{contents.creditor}, {contents.quarter}",
            " ".join([period_of(contents), *cautions_of(contents)]),
        ],
    ]
    attention = [[own.level.capitalize(), own.chapter, own.text] for own in findings_of(contents)]
    sheets: dict[str, Sequence[Sequence[object]]] = {
        "Contents": index,
        "What needs attention": [["Level", "Part", "Finding"], *attention],
    }
    for number, section in enumerate(tables_of(contents), 1):
        words = " ".join(re.findall(r"[\w.-]+", section.title))  # Excel refuses several signs in a name
        name, figures = f"{number} {words}"[:MAX_SHEET_NAME].strip(), figure_columns(section)
        index.append([name, section.title, section.summary])
        rows = [list(map(_cell, row, figures)) for row in section.rows]
        sheets[name] = [section.columns, *rows]
    return sheets


def _cell(text: str, is_figure: bool) -> object:
    if not (is_figure and FIGURE.fullmatch(text)):
        return text
    digits = text.replace(",", "")
    if text.endswith("%"):
        return Share(f"{digits[:-1]}e-2")
    return float(digits) if "." in digits else int(digits)
