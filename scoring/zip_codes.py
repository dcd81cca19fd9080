"""Reads a ZIP code as lenders write it."""

import re

ZIP = re.compile(r"[0-9]{5}([- ]?[0-9]{4})?")


def zip_code(text: str) -> str:
    """The ZIP code as it should print, with any zeros that a spreadsheet dropped, or else nothing."""
    if ZIP.fullmatch(text):
        return text
    parts = re.fullmatch(r"([0-9]{3,5}?)(?:\s*[-\u2010-\u2015]?\s*([0-9]{4}))?", text)
    return "-".join(filter(None, [parts[1].zfill(5), parts[2]])) if parts else ""
