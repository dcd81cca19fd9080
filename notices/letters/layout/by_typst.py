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
from notices.letters.layout.envelope import WINDOWS, DoesNotFit
from notices.letters.layout.markup import TEMPLATES, lines
from notices.letters.layout.pages import Setting
from notices.letters.letter import Letter

LIBRARY = "typst"
TEMPLATE_FILES: tuple[str, ...] = ("letters/letter.typ",)
UNDRAWN = re.compile(r'the text `?"(.+)"`? could not be displayed')


def draw(letter: Letter, setting: Setting) -> bytes:
    head = letter.letterhead
    data: dict[str, Any] = {
        "letter": _tidied(
            letter.model_dump(exclude={"texts": True, "subject": True, "letterhead": {"logo"}})
        ),
        "window": asdict(WINDOWS[letter.paper]),
        "colours": asdict(palette(head.colour)),
        "logo": _logo(head.logo),
        "setting": asdict(setting),
    }
    files = fonts.font_files()
    text = " ".join(_texts(data["letter"]))
    fonts.require_glyphs(text, files)
    data["longest_word"] = max(map(len, text.replace("\n", " ").split(" ")))
    data["families"] = [name for name in _fonts(files).families() if not name.startswith("Reasonbook")]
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


def _tidied(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _tidied(inner) for name, inner in value.items()}
    if isinstance(value, tuple):
        return [_tidied(inner) for inner in value]
    return "\n".join(lines(value)) if isinstance(value, str) else value


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for inner in (value.values() if isinstance(value, dict) else value) for text in _texts(inner)
        ]
    return [value] if isinstance(value, str) else []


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
