"""Suggests the reason for a model's input or a rule's code from its name. An officer confirms each one.

A wrong suggestion that slips through would put a false reason on notices, so doubt gives no suggestion.
"""

import re
from collections.abc import Mapping
from functools import lru_cache

from notices.wording import starter


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_SPELLINGS = {
    "account": "acc acct trade tradeline tl",
    "amount": "amt amnt",
    "balance": "bal",
    "bankruptcy": "bk bankrupt",
    "card": "bc bankcard cc",
    "collection": "coll",
    "credit": "cred",
    "current": "cur curr",
    "delinquent": "delinq delinquency dlq delq dq",
    "derogatory": "derog",
    "employment": "emp",
    "finance": "fi",
    "history": "hist",
    "income": "inc",
    "inquiry": "inq enquiry",
    "installment": "il instalment",
    "length": "len",
    "limit": "lim",
    "month": "mo mth",
    "mortgage": "mort mtg",
    "never": "nvr",
    "oldest": "old",
    "payment": "pmt pymnt",
    "public": "pub",
    "ratio": "pct percent percentage",
    "record": "rec",
    "revolving": "revol rev rv",
    "satisfactory": "sat",
    "since": "sin",
    "total": "tot",
    "unverified": "unverifiable",
    "utilization": "util utilisation",
    "value": "val",
    "verified": "verify verification",
    "year": "yr",
}
_WORD_FOR = {spelling: word for word, spellings in _SPELLINGS.items() for spelling in spellings.split()}

_RULE_WORDS = frozenset({"ko", "knockout", "rule", "decline"})
_PERIODS = frozenset({"day", "month", "year", "time", "d", "m"})
_DATED = _set_of("last past since age term duration length")
# These count, date or bound a factor and leave it the same, so a keyword need not hold them.
_INCIDENTAL = _RULE_WORDS | _set_of(
    """num number count cnt n total sum avg average max min last past recent rcnt most within monthly
    annual high hi low too exceeded flag of to in on at or and the for"""
)
# These change what is measured or which way is worse, or mark a prohibited basis: a keyword must hold them.
_DECISIVE = _PERIODS | _set_of(
    """since never no not verified unverified missing available ratio rate growth change score balance amount
    utilization limit delinquent late new opened inquiry income length payment satisfactory
    age sex gender race marital spouse religion assistance"""
)


def suggest_reason(field_name: str, reasons: Mapping[str, str]) -> str | None:
    """The code in `reasons` (code to name) that `field_name` most likely means, or None if in doubt."""
    known = {reason.code: reason for reason in starter.reasons() if reason.code in reasons}
    whole = field_name.strip().lower()
    for code in reasons:
        if whole == code.lower() or (code in known and whole in known[code].field_names):
            return code

    words = _words(field_name)
    numbered = re.search(r"\d", field_name)
    if numbered and "open" in words:
        # Bureaus write "open_acc_12m" for the accounts opened within twelve months.
        words = words - {"open"} | {"opened"}
    # A period is only a window or a unit in "inq_last_6mths", but is what "months_on_account" measures.
    incidental = _INCIDENTAL | _PERIODS if numbered or words & _DATED else _INCIDENTAL
    fits = {}
    for code, name in reasons.items():
        keywords = (code, name, *(known[code].keywords if code in known else ()))
        fits[code] = max(_fit(words, _words(keyword), incidental) for keyword in keywords)
    best = max(fits.values(), default=0)
    leaders = [code for code, fit in fits.items() if fit == best > 0]
    if len(leaders) > 1 and all(code in known for code in leaders):
        # "Bankruptcy" is a fact when a rule cites it, and a count that may be zero when a model scores it.
        leaders = [code for code in leaders if known[code].scored == words.isdisjoint(_RULE_WORDS)]
    return leaders[0] if len(leaders) == 1 else None


def _fit(name: frozenset[str], keyword: frozenset[str], incidental: frozenset[str]) -> int:
    """The keyword's length if the name holds all of it and it explains most of the name, or else zero."""
    unexplained = name - keyword - incidental
    if keyword <= name and unexplained.isdisjoint(_DECISIVE) and len(unexplained) < len(keyword - incidental):
        return len(keyword)
    return 0


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    """The words of `revol_util`, `RevolUtil` or `Revolving utilization`, spelled out and singular."""
    spaced = " ".join(
        re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name))
    )
    singular = (
        re.sub(r"(?<=\w\w)(?<!s)s$", "", re.sub("ies$", "y", word)) for word in spaced.lower().split()
    )
    words = frozenset(_WORD_FOR.get(word, word) for word in singular)
    negations = words & {"unable", "cannot", "not", "fail", "failed"}
    if negations and "verified" in words:
        return words - negations - {"verified"} | {"unverified"}
    return words
