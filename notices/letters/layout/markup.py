"""Fills the Jinja2 templates. Whatever a Letter's fields hold comes out as text."""

import re
import textwrap
import unicodedata
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from notices.letters.layout.branding import fit_logo, palette
from notices.letters.letter import Letter

TEMPLATES = Path(__file__).resolve().parents[3] / "templates"
TEXT_COLUMNS = 72

# A direction override in a name would reverse the rest of its sentence, and the emoji selector that
# comes with a pasted ® or ™ has no glyph.
DISPLAY_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069\ufe0e\ufe0f]")
BREAKING_SPACE = re.compile(r"[^\S\u00a0\u202f]+")


def to_html(letter: Letter) -> str:
    """The body of the email: one document with inline styles, which loads nothing."""
    head = letter.letterhead
    return fill("email/letter.html", letter=letter, colours=palette(head.colour), logo=fit_logo(head.logo))


def to_text(letter: Letter) -> str:
    """The plain-text part of the email."""
    return fill("email/letter.txt", letter=letter)


def fill(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)


# Most texts are the same from letter to letter. `typed` keeps text apart from equal Markup.
@lru_cache(maxsize=1024, typed=True)
def one_line(text: str) -> str:
    return BREAKING_SPACE.sub(" ", DISPLAY_CONTROLS.sub("", unicodedata.normalize("NFC", text))).strip()


def lines(text: str) -> list[str]:
    return [line for line in map(one_line, text.splitlines()) if line]


@lru_cache(maxsize=512, typed=True)
def _with_breaks(text: str) -> Markup:
    return Markup("<br>").join(lines(text))


@lru_cache(maxsize=512)
def _wrapped(text: str, lead: str = "") -> Markup:
    """Wrap plain text under a hanging `lead`, leaving addresses and other long words whole."""
    wrapper = textwrap.TextWrapper(TEXT_COLUMNS - len(lead), break_long_words=False, break_on_hyphens=False)
    rows = (row for line in lines(text) for row in wrapper.wrap(line))
    return Markup(lead + f"\n{' ' * len(lead)}".join(rows))


def _labelled(label: str) -> str:
    """A label that runs into its text ends with a colon, unless it has punctuation of its own."""
    return label if not label or label.endswith((":", "?", ".")) else f"{label}:"


def _css_content(page_label: str) -> Markup:
    """A page label as a CSS value: counters for the numbers, and every other character escaped."""
    parts = re.split(r"\{(pages?)\}", one_line(page_label))
    parts[::2] = ['"' + "".join(f"\\{ord(letter):06x}" for letter in text) + '"' for text in parts[::2]]
    parts[1::2] = [f"counter({name})" for name in parts[1::2]]
    return Markup(" ".join(parts))


def _printed(value: object) -> object:
    """Put a field on one line. What a filter or macro has already laid out is Markup."""
    return one_line(value) if type(value) is str else value


_environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    autoescape=select_autoescape(disabled_extensions=["txt"], default=True),
    undefined=StrictUndefined,
    finalize=_printed,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.filters |= {
    "labelled": _labelled,
    "with_breaks": _with_breaks,
    "wrapped": _wrapped,
    "css_content": _css_content,
}
_environment.tests["web_address"] = re.compile(r"https?://\S+", re.IGNORECASE).fullmatch
