"""Turns a lender's own words for outcomes, products, bureaus and reasons into ours."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Literal

from notices import law
from notices.decisions.ingest.columns import COLUMNS, IGNORED, NAMES, SHIFTED
from notices.decisions.outcomes import ADVERSE, Outcome
from notices.decisions.rulebook import Rulebook
from notices.decisions.schema import plain_word
from notices.lenders.models import Creditor
from notices.wording.models.codes import code_key
from scoring import tables

Kind = Literal["outcome", "product", "bureau", "reason", "key_factor", "language", "yes_or_no"]
Words = Mapping[str, Mapping[str, str]]

MAX_UNKNOWN = 200  # a column of free text has no end of them
MAY_BE_IGNORED = ("outcome", "reason", "key_factor")
CITED = ("reasons", "rules", "score_reasons")

_KINDS: dict[str, str] = {name: name for name in ("outcome", "product", "bureau", "language")}
_KINDS |= dict.fromkeys([*CITED, "missing_items", "offer_conditions"], "reason")
_KINDS |= {"key_factors": "key_factor"}
_SINGLE = {
    name: _KINDS.get(column.field, "yes_or_no")
    for name, column in COLUMNS.items()
    if column.kind == "flag" or (column.field in _KINDS and column.kind != "list")
}
_LISTS = {name: column for name, column in COLUMNS.items() if column.kind == "list"}
_OUTCOMES = frozenset(Outcome.values)
_WITHOUT_A_NOTICE = _OUTCOMES - ADVERSE - {Outcome.INCOMPLETE}


@lru_cache(maxsize=4096)
def word_key(word: str) -> str:
    """Words match whatever their case and spacing, and 8 matches 08 and 8.0."""
    scope, colon, rest = " ".join(unicodedata.normalize("NFKC", word).split()).rpartition(": ")
    return scope.casefold() + colon + code_key(without_point(rest))


def without_point(code: str) -> str:
    """pandas and databases write 8.0 for a code that they took for a number."""
    return re.sub(r"^(\d+)\.0+$", r"\1", code)


def split(text: str) -> list[str]:
    if array := re.fullmatch(r"\{([\w,.@-]*)\}", text):  # as Postgres writes a list of codes
        text = array[1].replace(",", ";")
    return [item.strip() for item in re.split(r"[;|\n]", text) if item.strip()]


def codes(kind: str, creditor: Creditor) -> dict[str, str]:
    """What a word of this kind can stand for, with each one's name. Key factors depend on their bureau."""
    match kind:
        case "outcome":
            return dict(Outcome.choices)
        case "product":
            return dict(creditor.products.values_list("code", "name"))
        case "bureau":
            return {bureau.code: bureau.code for bureau in creditor.bureaus.all()}
        case "reason":
            return dict(creditor.reasons.offered().order_by("name").values_list("code", "name"))
        case "language":
            return dict(law.LANGUAGES)
    return {"yes": "Yes", "no": "No"} if kind == "yes_or_no" else {}


def problems(words: Words, creditor: Creditor) -> Iterator[str]:
    for kind, meanings in words.items():
        known = {*codes(kind, creditor), *[IGNORED] * (kind in MAY_BE_IGNORED)}
        for word, ours in meanings.items():
            if kind == "key_factor" and ": " not in word:
                yield f"Put the bureau before the key factor “{word}”, as in “equifax: {word}”."
            elif kind != "key_factor" and ours not in known:
                yield f"“{word}” stands for “{ours}”, which is no {kind.replace('_', ' ')}."
        for word, count in Counter(map(word_key, meanings)).items():
            if count > 1:
                yield f"The word “{word}” is listed twice."


class Vocabulary:
    """`words` are a profile's, in which a key factor follows its bureau, as in `equifax: new accounts`."""

    def __init__(self, rulebook: Rulebook, words: Words) -> None:
        self.rulebook = rulebook
        self.unknown: Counter[tuple[str, str]] = Counter()  # (kind, word) -> how often it was met
        self._words = {(kind, word_key(w)): ours for kind in words for w, ours in words[kind].items()}
        self._spellings: dict[tuple[str, str], str] = {}
        self._codes: dict[str, dict[str, str]] = {}

    def translated(
        self, cells: dict[str, Any], constants: Mapping[str, str], *, is_sound: bool
    ) -> dict[str, Any] | None:
        """The row in our words, or None if its outcome is skipped. Each list comes as its several cells."""
        unknown: list[tuple[str, str]] = []
        for name in [name for name, cell in cells.items() if cell is not None and name in _SINGLE]:
            cells[name] = self._single(_SINGLE[name], cells[name], unknown)
        if is_sound and cells.get("outcome") == IGNORED and ("outcome", IGNORED) not in unknown:
            return None
        outcome = str(plain_word(cells.get("outcome")))
        in_lists = [] if outcome in _WITHOUT_A_NOTICE else unknown
        for name in [name for name in cells if name in _LISTS]:
            column, bureau = _LISTS[name], None
            if column.report is not None:
                own, first = (NAMES["bureau", party, column.report] for party in (column.party, "primary"))
                bureau = cells.get(own) or constants.get(own) or cells.get(first) or constants.get(first)
            cells[name] = self._list(_KINDS.get(column.field, ""), cells[name], bureau, in_lists) or None
        for report in _nested_reports(cells):
            report["bureau"] = self._single("bureau", report["bureau"], unknown)
            if report.get("key_factors"):
                factors = [report["key_factors"]]
                report["key_factors"] = self._list("key_factor", factors, report["bureau"], in_lists)
        for kind, word in unknown if is_sound else ():
            if len(self._spellings) < MAX_UNKNOWN:
                self._spellings.setdefault((kind, word_key(word)), word[:300])
            if first_spelling := self._spellings.get((kind, word_key(word))):
                self.unknown[kind, first_spelling] += 1
        return cells

    def attribute(self, cells: dict[str, Any], party: str) -> None:
        """Give `party` each reason of which neither the row nor the rule table says whose it is."""
        rules = self.rulebook.rule_table.by_code if self.rulebook.rule_table else {}
        for items in filter(None, map(cells.get, CITED)):
            for place, item in enumerate(items):
                if isinstance(item, dict) and not item.get("about"):
                    item = item.get("code")
                if isinstance(item, str) and "@" not in item:
                    rule = rules.get(code_key(item))
                    items[place] = item if rule and rule.about else f"{item}@{party}"

    def is_code(self, text: str) -> bool:
        """Whether this is one of the creditor's own codes or words, as NA may be."""
        return word_key(text) in self._every_code

    @cached_property
    def _every_code(self) -> set[str]:
        factors = (code for table in self.rulebook.bureaus.values() for code in table.key_factors)
        own = (code for kind in ("product", "bureau", "reason") for code in self._known(kind))
        return {*map(word_key, [*self.rulebook.models, *factors, *own]), *(word for _, word in self._words)}

    def _known(self, kind: str) -> dict[str, str]:
        """The words that need no profile, by their keys: our codes, and the names that are one thing's."""
        if kind not in self._codes:
            names = codes(kind, self.rulebook.creditor)
            keys = Counter(
                map(word_key, [*names, *(n for c, n in names.items() if word_key(n) != word_key(c))])
            )
            self._codes[kind] = {word_key(n): code for code, n in names.items() if keys[word_key(n)] == 1}
            self._codes[kind] |= {word_key(code): code for code in names if keys[word_key(code)] == 1}
            self._codes[kind] |= {code.casefold(): code for code in names}
        return self._codes[kind]

    def _meaning(self, kind: str, word: str, bureau: str | None = None) -> str | None:
        """Our word for it, which may be the same one, or None if it is unknown."""
        if ours := self._words.get((kind, word_key(f"{bureau}: {word}" if bureau else word))):
            return ours
        if kind == "outcome" and plain_word(word) in _OUTCOMES:
            return word
        if kind == "language" and plain_word(word).partition("_")[0] in law.LANGUAGES:
            return word
        if kind == "yes_or_no":
            with suppress(tables.TableError):
                tables.flag(word)
                return word
        if kind == "key_factor":
            table = self.rulebook.bureaus.get(str(bureau).casefold())
            return (
                without_point(word) if table and code_key(without_point(word)) in table.key_factors else None
            )
        rules = self.rulebook.rule_table if kind == "reason" else None
        if rules and code_key(without_point(word)) in rules.by_code:
            return without_point(word)
        known = self._known(kind)
        ours = known.get(word.casefold()) or known.get(word_key(word))
        return word if ours and ours.casefold() == word.casefold() else ours

    def _single(self, kind: str, cell: Any, unknown: list[tuple[str, str]]) -> Any:
        if isinstance(cell, bool | list | dict) or cell == SHIFTED:
            return cell
        if (ours := self._meaning(kind, str(cell))) is None:
            unknown.append((kind, str(cell)))
        return ours or cell

    def _list(self, kind: str, parts: list[Any], bureau: Any, unknown: list[tuple[str, str]]) -> list[Any]:
        """One list from the cells that hold it. A code that two of them give counts once."""
        items: list[Any] = []
        for part in filter(lambda part: part is not None, parts):
            earlier = list(items)
            for item in part if isinstance(part, list) else self._items(kind, str(part), bureau):
                ours = self._item(kind, item, bureau, unknown)
                if ours is not None and ours not in (earlier if ours == item else items):
                    items.append(ours)
        return items

    def _items(self, kind: str, text: str, bureau: Any) -> Iterable[str]:
        """A comma parts codes, as in "01, 02", and stays inside a sentence."""
        if self._meaning(kind, text, bureau):
            yield text
            return
        for item in split(text):
            pieces = re.split(r"[\s,/]+" if re.fullmatch(r"[\d\s,/]+", item) else r"\s*,\s*", item)
            are_codes = all(
                re.fullmatch(r"\S*\d\S*|", piece) or self._meaning(kind, piece.partition("@")[0], bureau)
                for piece in pieces
            )
            yield from filter(None, pieces) if are_codes and not self._meaning(kind, item, bureau) else [item]

    def _item(self, kind: str, item: Any, bureau: Any, unknown: list[tuple[str, str]]) -> Any:
        if isinstance(item, dict) and isinstance(item.get("code"), str):
            ours = self._item(kind, item["code"], bureau, unknown)
            return ours and item | {"code": ours}
        if not isinstance(item, str) or not kind or item == SHIFTED:
            return item
        word, at, about = item.partition("@")
        if ours := self._meaning(kind, word, bureau):
            return None if ours == IGNORED else ours + at + about
        if tables.is_blank_field(item) and not self.is_code(item):
            return None
        if kind != "key_factor":
            unknown.append((kind, word))
        elif str(bureau).casefold() in self.rulebook.bureaus:
            unknown.append((kind, f"{str(bureau).casefold()}: {word}"))
        return item


def _nested_reports(cells: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """The reports of a record that is shaped as the API takes it."""
    people = cells.get("applicants")
    for person in people if isinstance(people, list) else ():
        reports = person.get("reports") if isinstance(person, dict) else None
        if isinstance(reports, list):
            yield from (report for report in reports if isinstance(report, dict) and report.get("bureau"))
