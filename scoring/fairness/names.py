"""Finds the surname in a person's full name, and spells it as the Census does."""

import re
from collections.abc import Container

from anyascii import anyascii
from nameparser import parse

# Co, Corp, Bank and Trust are surnames too, so they count only after two other words or with a full stop.
_BUSINESS = re.compile(
    r"""\b(p?l\.?l\.?[cp]|inc|incorporated|corporation|company|ltd|limited|partners|partnership|d/?b/?a
          |associates|association|enterprises|holdings|properties|services|solutions|group|estate\ of)\b
      | \S\s+\S+\s+(corp|bank|trust|l\.?p)\W*$ | \b(co|corp)\.$ | &\ (co|sons?)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def is_business(name: str) -> bool:
    return bool(_BUSINESS.search(name))


def listed_surnames(name: str, listed: Container[str]) -> list[str]:
    """The whole surname if it is listed, as DELACRUZ is, and otherwise those of its parts that are."""
    # The parser would take the 3rd of "John Smith 3rd" for the surname.
    words = re.sub(r"\b\d+(st|nd|rd|th)?\b", "", anyascii(name), flags=re.IGNORECASE)
    parsed = parse(re.sub(r"\s*-+\s*", "-", words))
    whole, parts = parsed.family, parsed.family_base
    if len(_letters(whole)) < 2:
        # A single name, a second surname cut to its initial, or a surname such as MA read as a degree.
        rest = f"{parsed.given} {parsed.middle} {'' if whole else parsed.suffix}".split()
        whole = parts = next((word for word in reversed(rest) if len(_letters(word)) > 1), "")
    if _letters(whole) in listed:
        return [_letters(whole)]
    return [part for part in map(_letters, re.split(r"[\s/-]+", parts)) if part in listed]


def _letters(text: str) -> str:
    return re.sub("[^A-Z]", "", text.upper())
