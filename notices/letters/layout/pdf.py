"""Draws a Letter as a tagged PDF with WeasyPrint, reusing fonts, stylesheets and logos between letters."""

import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from notices.core.errors import Hold
from notices.letters.layout import fonts
from notices.letters.layout.branding import fit_logo, palette
from notices.letters.layout.envelope import WINDOWS
from notices.letters.layout.markup import fill
from notices.letters.letter import Letter, Letterhead

if TYPE_CHECKING:
    from weasyprint import CSS, Document
    from weasyprint.text.fonts import FontConfiguration
    from weasyprint.urls import URLFetcher

POINTS_PER_PIXEL = 0.75
ROUNDING = 0.1  # points

# Pango's font map serves one thread at a time. Layout is Python and holds the GIL, so little is lost.
_drawing = threading.Lock()


def to_pdf(letter: Letter) -> bytes:
    """The letter as PDF/UA-1. Raises Hold if any of it would be invisible or miss its place."""
    window = WINDOWS[letter.paper]
    with _drawing:
        document = _lay_out(letter, contact_on_top=not letter.large_print)
        if _bottom(document, "letterhead") > window.clear_top:
            document = _lay_out(letter, contact_on_top=False)
        if _bottom(document, "letterhead") > window.clear_top:
            raise Hold(
                "letterhead_too_long",
                "The creditor's name is too long to fit above the envelope's window. Shorten it.",
            )
        if _bottom(document, "recipient") > window.address_bottom:
            raise Hold(
                "address_too_long",
                f"The name and address need more than the {window.address_lines} lines that show in the "
                f"window of a {window.envelope} envelope. Shorten the address.",
            )
        return document.write_pdf(pdf_variant="pdf/ua-1")


def warm_up() -> None:
    """Load WeasyPrint and the fonts, so that a worker's first letter is as quick as the rest."""
    to_pdf(
        Letter(
            language="en",
            letterhead=Letterhead(name="Reasonbook", address=(), phone=""),
            recipient=("Reasonbook",),
            references=(),
            title="Reasonbook",
            subject="",
            salutation="",
            sections=(),
            closing=(),
            page_label="{page}",
        )
    )


def _lay_out(letter: Letter, *, contact_on_top: bool) -> "Document":
    from weasyprint import HTML

    head = letter.letterhead
    html = fill("letters/letter.html", letter=letter, logo=fit_logo(head.logo), contact_on_top=contact_on_top)
    files = fonts.font_files()
    fonts.require_glyphs(html, files)
    return HTML(string=html, url_fetcher=_fetcher()).render(
        font_config=_font_configuration(files, os.getpid()),
        stylesheets=[_stylesheet(letter.paper, letter.large_print, head.colour)],
        cache=_image_cache(head.logo),
    )


def _bottom(document: "Document", element_id: str) -> float:
    """How far down the first page an element ends, in points."""
    if element_id not in document.pages[0].anchors:
        return float("inf")
    *_, bottom = document.pages[0].anchors[element_id]
    return bottom * POINTS_PER_PIXEL - ROUNDING


@lru_cache(maxsize=1)
def _font_configuration(files: tuple[Path, ...], process_id: int) -> "FontConfiguration":
    """One for each process, since Pango's helper threads do not survive a fork."""
    return fonts.configure(files)


@lru_cache(maxsize=64)
def _stylesheet(paper: str, large_print: bool, colour: str) -> "CSS":
    from weasyprint import CSS

    css = fill(
        "letters/letter.css", paper=paper, large=large_print, window=WINDOWS[paper], colours=palette(colour)
    )
    return CSS(string=css, url_fetcher=_fetcher())


@lru_cache(maxsize=64)
def _image_cache(logo: str) -> dict[str, object]:
    """Where WeasyPrint keeps this logo once it has decoded it."""
    return {}


@lru_cache(maxsize=1)
def _fetcher() -> "URLFetcher":
    from weasyprint.urls import URLFetcher

    return URLFetcher(allowed_protocols=["data"], fail_on_errors=True)
