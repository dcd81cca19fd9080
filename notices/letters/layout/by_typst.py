"""The PDF engine for high volume: Typst, which takes the Letter as JSON."""

import base64
import json
import re
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

import typst

from notices.letters.layout import fonts
from notices.letters.layout.branding import fit_logo, palette
from notices.letters.layout.document import Document, figure_columns, has_total
from notices.letters.layout.envelope import WINDOWS, DoesNotFit
from notices.letters.layout.markup import TEMPLATES, lines
from notices.letters.layout.pages import Setting
from notices.letters.letter import Letter
from scoring import charts
from scoring.report import Section
from scoring.report_html import COLOURS

LIBRARY = "typst"
TEMPLATE_FILES: tuple[str, ...] = ("letters/letter.typ",)
REPORT_TEMPLATE = TEMPLATES / "reports/report.typ"
TABLE_EMS = {False: 59, True: 80}  # the width of a report's page, by whether it is on its side
BOLD, CELL_MARGIN_EMS, MAX_WORD_EMS = 1.08, 1.7, 16
UNDRAWN = re.compile(r'the text `?"(.+)"`? could not be displayed')


def draw(letter: Letter, setting: Setting) -> bytes:
    head = letter.letterhead
    texts: list[str] = []
    printed = letter.model_dump(exclude={"texts": True, "subject": True, "letterhead": {"logo"}})
    data: dict[str, Any] = {
        "letter": _tidied(printed, texts),
        "window": vars(WINDOWS[letter.paper]),
        "colours": vars(palette(head.colour)),
        "logo": _logo(head.logo),
        "setting": asdict(setting),
    }
    files = fonts.font_files()
    text = " ".join(texts)
    fonts.require_glyphs(text, files)
    data["longest_word"] = max(map(len, text.replace("\n", " ").split(" ")))
    data["families"] = _added_families(files)
    try:
        pdf = _compiler(files).compile(_project(data), pdf_standards="ua-1")
    except typst.TypstError as error:
        if "too long:" in error.message:
            parts = ("letterhead", "address", "message")
            raise DoesNotFit(**{part: part in error.message for part in parts}) from None
        if undrawn := UNDRAWN.search(error.message):
            raise fonts.missing_glyph(set(undrawn[1])) from None
        raise
    assert isinstance(pdf, bytes)
    return pdf


def _project(data: dict[str, Any]) -> Any:
    """Files held in memory. Given new `sys_inputs` instead, Typst would forget every paragraph it has set.

    It parses each of these files as source, so the data is put inside a comment.
    """
    return {"main.typ": b'#include "letter.typ"', "data": f"//{json.dumps(data)}".encode()}


def draw_document(document: Document) -> bytes:
    report, files = asdict(document), fonts.font_files()
    for chapter, own in zip(report["chapters"], document.chapters, strict=True):
        chapter["sections"] = [_section(section, is_wide=document.is_wide) for section in own.sections]
    data = {
        "report": report,
        "colours": asdict(palette(document.colour)),
        "series-colours": COLOURS,
        "wide": document.is_wide,
        "opens-with-brief": document.opens_with_brief,
        "families": _added_families(files),
    }
    compiler = typst.Compiler(REPORT_TEMPLATE, font_paths=_fonts(files), ignore_system_fonts=True)
    pdf = compiler.compile(sys_inputs={"data": json.dumps(data)}, pdf_standards="ua-1")
    assert isinstance(pdf, bytes)
    return pdf


def _section(section: Section, *, is_wide: bool) -> dict[str, Any]:
    drawn: dict[str, Any] = asdict(section)
    drawn |= {"figures": figure_columns(section), "has_total": has_total(section)}
    drawn |= {"widths": _widths(section, TABLE_EMS[is_wide]), "drawing": None}
    if section.chart:
        drawn["chart"]["title"], drawn["drawing"] = section.chart.title, charts.draw(section.chart) or None
    return drawn


def _widths(section: Section, room: float) -> list[float]:
    """As a browser shares out a table: each column gets its longest word, and then more by its need.

    Typst's own `auto` columns neither fill the page nor give way to one another in that manner.
    """
    least, most = [], []
    for cells in zip(section.columns, *section.rows, strict=False):
        widest_word = max((fonts.width_in_ems(word) for cell in cells for word in cell.split()), default=0)
        least.append(min(widest_word * BOLD, MAX_WORD_EMS) + CELL_MARGIN_EMS)
        most.append(max(map(fonts.width_in_ems, cells)) * BOLD + CELL_MARGIN_EMS)
    if sum(most) <= room or sum(most) == sum(least):
        return most
    spare = max(room - sum(least), 0) / (sum(most) - sum(least))
    return [low + (high - low) * spare for low, high in zip(least, most, strict=True)]


def _added_families(files: tuple[Path, ...]) -> list[str]:
    return [name for name in _fonts(files).families() if not name.startswith("Reasonbook")]


def _tidied(value: Any, texts: list[str]) -> Any:
    """The value with each text as it is printed. Those are also added to `texts`."""
    if isinstance(value, str):
        texts.append("\n".join(lines(value)))
        return texts[-1]
    if isinstance(value, dict):
        return {name: _tidied(inner, texts) for name, inner in value.items()}
    return [_tidied(inner, texts) for inner in value] if isinstance(value, tuple) else value


@lru_cache(maxsize=64)
def _logo(png: str) -> dict[str, Any] | None:
    logo = fit_logo(png)
    if logo is None:
        return None
    size = {"width": logo.width, "height": logo.height, "is_wordmark": logo.is_wordmark}
    return {"png": list(base64.b64decode(png)), **size}


@lru_cache(maxsize=1)
def _fonts(files: tuple[Path, ...]) -> typst.Fonts:
    folders = [str(folder) for folder in dict.fromkeys(file.parent for file in files)]
    return typst.Fonts(include_system_fonts=False, include_embedded_fonts=False, font_paths=folders)


@lru_cache(maxsize=1)
def _compiler(files: tuple[Path, ...]) -> typst.Compiler:
    return typst.Compiler(root=TEMPLATES / "letters", font_paths=_fonts(files), ignore_system_fonts=True)
