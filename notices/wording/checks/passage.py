"""What every check shares: the part of a phrase that it reads, and the problem that it reports."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Problem:
    """One fault in one part of a phrase. A blocking problem prevents approval; any other is advice."""

    part: str
    code: str
    message: str
    blocking: bool = True


class WordPatterns:
    """Whole-word patterns for each language, written in lower case without accents."""

    def __init__(self, *, en: list[str], es: list[str]) -> None:
        self._terms = {"en": en, "es": es}

    @cached_property
    def _patterns(self) -> dict[str, re.Pattern[str]]:
        """Compiled on first use, since most processes check no wording."""
        return {
            language: re.compile(rf"(?<!\w)(?:{'|'.join(terms)})(?!\w)")
            for language, terms in self._terms.items()
        }

    def __getitem__(self, language: str) -> re.Pattern[str]:
        return self._patterns[language]


@dataclass(frozen=True)
class Passage:
    """One part of a phrase. `situation` is only the kind, such as "special", without its code."""

    part: str
    text: str
    language: str
    situation: str

    @cached_property
    def shown(self) -> str:
        """The text as a reader sees it: single spaces, and no invisible characters from a paste."""
        composed = unicodedata.normalize("NFKC", self.text)
        return " ".join("".join(char for char in composed if unicodedata.category(char) != "Cf").split())

    @cached_property
    def folded(self) -> str:
        """`shown` as patterns read it, character for character, so that a match can be quoted as typed."""
        return "".join(_fold(char) for char in self.shown)

    def find(self, terms: WordPatterns, *, ignoring: WordPatterns | None = None) -> str | None:
        """The first words that match `terms` and are no part of a match of `ignoring`, as typed."""
        text = self.folded
        if ignoring:
            text = ignoring[self.language].sub(lambda match: "_" * len(match[0]), text)
        found = terms[self.language].search(text)
        return self.shown[found.start() : found.end()] if found else None

    def problem(self, code: str, message: str, *, blocking: bool = True) -> Problem:
        return Problem(self.part, code, message, blocking)


def _fold(char: str) -> str:
    if char == "\N{RIGHT SINGLE QUOTATION MARK}":
        return "'"
    if unicodedata.category(char) == "Pd":
        return " "
    return unicodedata.normalize("NFD", char.lower())[0]
