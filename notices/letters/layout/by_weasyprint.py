"""The default PDF engine: WeasyPrint, reusing fonts, stylesheets and logos between letters."""

import gc
import os
import zlib
from functools import lru_cache
from pathlib import Path

import pydyf
from markupsafe import Markup
from weasyprint import CSS, HTML, Document
from weasyprint.text.fonts import FontConfiguration
from weasyprint.urls import URLFetcher

from notices.letters.layout import document as reports
from notices.letters.layout import fonts
from notices.letters.layout.branding import fit_logo, palette
from notices.letters.layout.envelope import WINDOWS, DoesNotFit
from notices.letters.layout.markup import fill, one_line
from notices.letters.layout.pages import Setting
from notices.letters.letter import Letter
from scoring import report_html

LIBRARY = "weasyprint"
TEMPLATE_FILES: tuple[str, ...] = ("letters/letter.html", "letters/letter.css")
POINTS_PER_PIXEL = 0.75
ROUNDING = 0.1  # points


def draw(letter: Letter, setting: Setting) -> bytes:
    pdf = _draw(letter, setting)
    # A layout is full of cycles. Left to itself, the collector would walk each while it was still in use.
    gc.collect(0)
    return pdf


def _draw(letter: Letter, setting: Setting) -> bytes:
    window, document = WINDOWS[letter.paper], _lay_out(letter, setting)
    misfit = DoesNotFit(
        letterhead=_bottom(document, "letterhead") > window.letterhead_bottom,
        address=_bottom(document, "recipient") > window.address_bottom,
        message=setting.signed_on_first_page and "closing" not in document.pages[0].anchors,
    )
    if misfit.letterhead or misfit.address or misfit.message:
        raise misfit
    pdf = document.write_pdf(pdf_variant="pdf/ua-1", finisher=_compress)
    fonts.require_drawn(document)
    return pdf


def _compress(document: Document, pdf: pydyf.PDF) -> None:
    """At zlib's usual level. pydyf's, the highest, takes five times as long to save under 1% of a letter."""
    for stream in pdf.objects:
        if isinstance(stream, pydyf.Stream) and stream.compress:
            plain = pydyf.Stream(stream.stream).data.partition(b"\nstream\n")[2].removesuffix(b"\nendstream")
            stream.stream, stream.compress = [zlib.compress(plain)], False
            stream.extra["Filter"] = "/FlateDecode"


def draw_document(document: reports.Document) -> bytes:
    html = fill(
        "reports/report.html",
        report=document,
        colours=palette(document.colour),
        figure_columns=reports.figure_columns,
        has_total=reports.has_total,
        chart=report_html.of_chart,
        chart_style=Markup(report_html.style_sheet()),
    )
    font_config = _font_configuration(fonts.font_files(), os.getpid())
    return HTML(string=html, url_fetcher=_fetcher()).write_pdf(
        font_config=font_config, pdf_variant="pdf/ua-1"
    )


def _lay_out(letter: Letter, setting: Setting) -> Document:
    head = letter.letterhead
    html = fill(
        "letters/letter.html",
        letter=letter,
        logo=fit_logo(head.logo),
        contact_on_top=setting.contact_on_top,
        addressed=setting.address,
        footer=setting.footer,
    )
    files = fonts.font_files()
    fonts.require_glyphs(html + one_line(letter.page_label), files)
    return HTML(string=html, url_fetcher=_fetcher()).render(
        font_config=_font_configuration(files, os.getpid()),
        stylesheets=[_stylesheet(letter.paper, letter.large_print, head.colour, letter.page_label)],
        cache=_image_cache(head.logo),
    )


def _bottom(document: Document, element_id: str) -> float:
    """How far down the first page an element ends, in points."""
    if element_id not in document.pages[0].anchors:
        return float("inf")
    *_, bottom = document.pages[0].anchors[element_id]
    return bottom * POINTS_PER_PIXEL - ROUNDING


@lru_cache(maxsize=1)
def _font_configuration(files: tuple[Path, ...], process_id: int) -> FontConfiguration:
    """One for each process, since Pango's helper threads do not survive a fork."""
    return fonts.configure(files)


@lru_cache(maxsize=64)
def _stylesheet(paper: str, large_print: bool, colour: str, page_label: str) -> CSS:
    css = fill(
        "letters/letter.css",
        paper=paper,
        large=large_print,
        window=WINDOWS[paper],
        colours=palette(colour),
        page_label=page_label,
    )
    return CSS(string=css, url_fetcher=_fetcher())


@lru_cache(maxsize=64)
def _image_cache(logo: str) -> dict[str, object]:
    """Where WeasyPrint keeps this logo once it has decoded it."""
    return {}


@lru_cache(maxsize=1)
def _fetcher() -> URLFetcher:
    return URLFetcher(allowed_protocols=["data"], fail_on_errors=True)
