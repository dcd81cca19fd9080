"""The fonts that a PDF may use: the bundled ones and the operator's, never the machine's."""

import os
import unicodedata
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.letters.layout.markup import TEMPLATES, fill

if TYPE_CHECKING:
    from weasyprint import Document
    from weasyprint.text.fonts import FontConfiguration

BUNDLED = tuple(sorted((TEMPLATES / "letters" / "fonts").glob("*.ttf")))
SUFFIXES = {".ttf", ".otf", ".ttc"}


def font_files() -> tuple[Path, ...]:
    """Listed afresh for each letter, so that adding a font releases held notices without a restart."""
    folder = os.environ.get("REASONBOOK_FONTS")
    added = Path(folder).absolute().iterdir() if folder and Path(folder).is_dir() else ()
    return (*BUNDLED, *sorted(path for path in added if path.suffix.lower() in SUFFIXES))


def width_in_ems(text: str) -> float:
    """In the letters' regular type. A character from another font is taken to be as wide as it is tall."""
    widths = _widths()
    return sum(widths.get(character, 1) for character in text)


@cache
def _widths() -> dict[str, float]:
    from fontTools.ttLib import TTFont

    widths: dict[str, float] = {}
    for name in ("ReasonbookSansDevanagari-Regular.ttf", "ReasonbookSans-Regular.ttf"):
        with TTFont(TEMPLATES / "letters" / "fonts" / name, lazy=True) as font:
            em, metrics = font["head"].unitsPerEm, font["hmtx"]
            widths |= {chr(code): metrics[glyph][0] / em for code, glyph in font.getBestCmap().items()}
    return widths


def require_glyphs(text: str, files: tuple[Path, ...]) -> None:
    if missing := set(text).difference("\n", *map(_characters, files)):
        raise missing_glyph(missing)


def printable(text: str, files: tuple[Path, ...]) -> str:
    """With a question mark for each character that no font has, which a report can bear."""
    missing = set(text).difference("\n", *map(_characters, files))
    return text.translate(dict.fromkeys(map(ord, missing), "?"))


def require_drawn(document: "Document") -> None:
    """Pango passes over a font that it cannot draw with, whatever characters the font lists."""
    if missing := {chr(code) for font in document.fonts.values() for code in font.missing}:
        raise missing_glyph(missing)


def missing_glyph(characters: set[str]) -> Hold:
    """Letters are named by script alone, since they may spell a person's name."""
    from fontTools.unicodedata import script, script_name

    names = set()
    for character in characters:
        name = script_name(script(character)).replace("_", " ")
        names.add(f"symbol U+{ord(character):04X}" if name in {"Common", "Inherited", "Unknown"} else name)
    return Hold(
        HoldCause.MISSING_GLYPH,
        f"No font can print some characters in this letter ({', '.join(sorted(names))}). "
        "Add a font that has them to the folder named by REASONBOOK_FONTS, or correct the text.",
    )


@lru_cache(maxsize=256)
def _characters(file: Path) -> frozenset[str]:
    from fontTools.ttLib import TTFont, TTLibError

    try:
        with TTFont(file, fontNumber=0, lazy=True) as font:
            has_outlines = any(table in font for table in ("glyf", "CFF ", "CFF2"))
            characters = map(chr, (has_outlines and font.getBestCmap()) or ())
    except (OSError, TTLibError) as error:
        message = f"The font {file.name} cannot be read. Replace it or remove it from {file.parent}."
        raise Hold(HoldCause.UNREADABLE_FONT, message) from error
    # Fonts map some control codes to a blank.
    return frozenset(character for character in characters if unicodedata.category(character) != "Cc")


def configure(files: tuple[Path, ...]) -> "FontConfiguration":
    """A font configuration that knows the folders of these files and no others.

    With @font-face, Pango would still fall back on the machine's fonts. WeasyPrint takes no Fontconfig
    file as an argument, so the environment names ours for as long as it takes to load.
    """
    from weasyprint.text.fonts import FontConfiguration

    with TemporaryDirectory() as scratch:
        settings = Path(scratch) / "fonts.conf"
        folders = dict.fromkeys(file.parent for file in files)
        settings.write_text(fill("letters/fonts.conf", folders=folders, cache=Path(scratch)), "utf-8")
        before = os.environ.get("FONTCONFIG_FILE")
        os.environ["FONTCONFIG_FILE"] = str(settings)
        try:
            return FontConfiguration()
        finally:
            if before is None:
                del os.environ["FONTCONFIG_FILE"]
            else:
                os.environ["FONTCONFIG_FILE"] = before
