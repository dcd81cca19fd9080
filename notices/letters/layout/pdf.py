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
from notices.letters.layout.markup import fill, one_line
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
    with _drawing:
        document = _fit_to_envelope(letter)
        pdf = document.write_pdf(pdf_variant="pdf/ua-1")
        fonts.require_drawn(document)
    return pdf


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


def _fit_to_envelope(letter: Letter) -> "Document":
    """Lay the letter out so that the window shows the whole address and nothing else.

    Contact details too long for the letterhead go under the signature. A large-print address too long for
    the window is set there in standard type for the post, and again in large type below.
    """
    window = WINDOWS[letter.paper]
    document = _lay_out(letter, contact_on_top=not letter.large_print, large_address=letter.large_print)
    letterhead_fits = _bottom(document, "letterhead") <= window.letterhead_bottom
    address_fits = _bottom(document, "recipient") <= window.address_bottom
    if letterhead_fits and address_fits:
        return document

    document = _lay_out(letter, contact_on_top=False, large_address=letter.large_print and address_fits)
    if _bottom(document, "letterhead") > window.letterhead_bottom:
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
    return document


def _lay_out(letter: Letter, **choices: bool) -> "Document":
    from weasyprint import HTML

    head = letter.letterhead
    html = fill("letters/letter.html", letter=letter, logo=fit_logo(head.logo), **choices)
    files = fonts.font_files()
    fonts.require_glyphs(html + one_line(letter.page_label), files)
    return HTML(string=html, url_fetcher=_fetcher()).render(
        font_config=_font_configuration(files, os.getpid()),
        stylesheets=[_stylesheet(letter.paper, letter.large_print, head.colour, letter.page_label)],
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
def _stylesheet(paper: str, large_print: bool, colour: str, page_label: str) -> "CSS":
    from weasyprint import CSS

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
def _fetcher() -> "URLFetcher":
    from weasyprint.urls import URLFetcher

    return URLFetcher(allowed_protocols=["data"], fail_on_errors=True)
