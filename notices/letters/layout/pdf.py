"""Draws a Letter or a report as a tagged PDF, with the engine that REASONBOOK_PDF_ENGINE names."""

import hashlib
import os
import threading
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import version
from typing import NamedTuple, Protocol

from notices.core.errors import Hold, Refused
from notices.core.holds import HoldCause
from notices.letters.layout import fonts, pages
from notices.letters.layout.document import Document, with_each_text
from notices.letters.layout.envelope import WINDOWS, DoesNotFit, address_block
from notices.letters.layout.markup import TEMPLATES, lines
from notices.letters.letter import Letter, Letterhead

ENGINES = {
    "weasyprint": "Install Pango and HarfBuzz: on Debian, libpango-1.0-0, libpangoft2-1.0-0 and "
    "libharfbuzz-subset0; with Homebrew, pango. Or set REASONBOOK_PDF_ENGINE=typst, which needs neither.",
    "typst": "Install Reasonbook again, which installs the package typst.",
}

# Pango's font map and Typst's compiler each serve one thread at a time.
_drawing = threading.Lock()


class DrawnWith(NamedTuple):
    engine: str  # the library and its version
    template: str  # its name, and the start of the SHA-256 of its files


class Engine(Protocol):
    LIBRARY: str
    TEMPLATE_FILES: tuple[str, ...]  # the template first, and then what it needs

    def draw(self, letter: Letter, setting: pages.Setting) -> bytes: ...

    def draw_document(self, document: Document) -> bytes: ...


def engine() -> Engine:
    name = os.environ.get("REASONBOOK_PDF_ENGINE", "").lower() or "weasyprint"
    if name not in ENGINES:
        raise Refused(f"REASONBOOK_PDF_ENGINE must be {' or '.join(ENGINES)}.")
    try:
        import_module(name)
    except (ImportError, OSError) as error:
        raise Refused(f"The PDF engine {name} cannot be loaded. {ENGINES[name]}") from error
    return import_module(f"{__package__}.by_{name}")


def drawn_with() -> DrawnWith:
    """What `to_pdf` draws with, for a letter's record."""
    chosen = engine()
    return _drawn_with(chosen.LIBRARY, chosen.TEMPLATE_FILES)


@cache  # a process also reads its templates only once
def _drawn_with(library: str, files: tuple[str, ...]) -> DrawnWith:
    digest = hashlib.sha256(b"".join((TEMPLATES / name).read_bytes() for name in files)).hexdigest()
    return DrawnWith(f"{library} {version(library)}", f"{files[0]} {digest[:16]}")


def to_pdf(letter: Letter) -> bytes:
    """The letter as PDF/UA-1. Raises Hold if any of it would be invisible or miss its place.

    Contact details too long for the letterhead go under the signature. A large-print address too long for
    the window is set there in standard type for the post, and again in large type below. If the signature
    would miss the first page, what is said under each reason follows it.
    """
    draw = engine().draw
    shorter = None if letter.large_print else pages.with_details_after_signature(letter)
    setting = pages.Setting(
        address=address_block(letter),
        footer=pages.footer(letter),
        contact_on_top=not letter.large_print,
        signed_on_first_page=shorter is not None,
    )
    with _drawing:
        while True:
            try:
                return draw(letter, setting)
            except DoesNotFit as misfit:
                if misfit.letterhead and setting.contact_on_top:
                    setting = replace(setting, contact_on_top=False)
                elif misfit.letterhead or misfit.address or shorter is None:
                    raise _hold(misfit, letter) from None
                else:
                    letter, setting = shorter, replace(setting, signed_on_first_page=False)


def document_to_pdf(document: Document) -> bytes:
    """A report as a tagged PDF, in the letters' fonts and with no access to files or the network."""
    draw, files = engine().draw_document, fonts.font_files()
    printable = with_each_text(document, lambda text: fonts.printable("\n".join(lines(text)), files))
    with _drawing:
        return draw(printable)


def _hold(misfit: DoesNotFit, letter: Letter) -> Hold:
    window = WINDOWS[letter.paper]
    if misfit.letterhead:
        return Hold(
            HoldCause.LETTERHEAD_TOO_LONG,
            "The creditor's name is too long to fit above the envelope's window. Shorten it.",
        )
    return Hold(
        HoldCause.ADDRESS_TOO_LONG,
        f"The name and address need more than the {window.address_lines} lines that a letter has "
        "room for. Shorten the address.",
    )


def warm_up() -> None:
    """Load the engine and the fonts, so that a worker's first letter is as quick as the rest."""
    to_pdf(Letter.blank(Letterhead(name="Reasonbook", address=(), phone="")))
