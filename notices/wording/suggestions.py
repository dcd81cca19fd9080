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
    "account": "acc acct trade trd tradeline tl",
    "active": "act actv",
    "amount": "amt amnt",
    "average": "avg mean median",
    "balance": "bal",
    "bankruptcy": "bk bkcy bankrupt",
    "card": "bc bankcard cc",
    "change": "changed chg",
    "chargeoff": "chgoff",
    "collection": "coll",
    "credit": "cr cred",
    "current": "cur curr",
    "delinquent": "delinq delinquency dlq dlnq delq dq",
    "derogatory": "derog",
    "employment": "emp",
    "finance": "fi",
    "history": "hist",
    "income": "inc",
    "inquiry": "inq enq enquiry",
    "installment": "il inst instl install instalment",
    "last": "l",
    "late": "delayed delay",
    "length": "len",
    "limit": "lim",
    "month": "m mo mos mth mnth",
    "mortgage": "mort mtg",
    "never": "nvr",
    "number": "n num nbr count cnt",
    "oldest": "old earliest",
    "payment": "pmt pmnt pymnt",
    "public": "pub",
    "ratio": "pct percent percentage",
    "record": "rec",
    "revolving": "revol revl rev rv",
    "satisfactory": "sat",
    "since": "sin",
    "total": "tot",
    "unverified": "unverifiable",
    "utilization": "util utilisation",
    "value": "val",
    "verified": "verify verification",
    "year": "y yr",
}
_WORD_FOR = {spelling: word for word, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# Bureaus' idioms, each with the words that it means. They are matched in order, before digits are dropped.
_IDIOMS = {
    r"(30|60|90|120|150|180) (g |plus )?d?pd": "dpd",  # "pd" alone is a probability of default
    r"(not|or) worse": "",
    r"(ex|excl|excluding|non) (med|medical|\d+ days?)": "",
    r"(hi|high) cred(it)?( lim(it)?)?": "limit",  # it includes loans, so it is not a card's "credit limit"
    r"^pay amt(?= \d|.* (avg|mean|median|min|max|sum))": "card payment amount",  # a card's, month by month
    r"^missed(?= (\d|avg|mean|median|min|max|sum))": "missed payment",
    r"^bill(?= (\d|avg|mean|median|min|max|sum))": "bill amount",
    r"open to buy": "available",
    r"monthly debts?$": "debt payment",
    r"homeownership": "home ownership",
    r"real estate": "mortgage",
    r"bank cards?": "card",
    r"trade lines?": "account",
}

_RULE_WORDS = frozenset({"ko", "knockout", "rule", "decline"})
_PERIODS = frozenset({"day", "month", "year", "time", "d"})
_SUMS = _set_of("amount balance limit")
_DATED = _set_of("last past since age oldest newest term duration length")
# These count, date or bound a factor and leave it the same, so a keyword need not hold them.
_INCIDENTAL = _RULE_WORDS | _set_of(
    """number total sum average max min last past recent rcnt most within ever plus monthly
    annual high hi low too exceeded flag of to in on at or and the for
    is has applicant borrower customer person range band bin bucket log woe"""
)
# A keyword must hold these. They change what is measured, whose it is or which way is worse, or they mark a
# prohibited basis.
_DECISIVE = _PERIODS | _set_of(
    """since never no not verified unverified missing available ratio rate growth change score balance amount
    utilization limit delinquent late new opened inquiry income length payment satisfactory
    oldest newest closed mortgage ex excl excluding except non without id date
    joint co coapplicant coborrower cosigner sec secondary guarantor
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
    if "number" in words and words & _SUMS:
        return None  # "num_cards_with_balance" counts accounts, and a reason about balances would be untrue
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
        re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name))
    ).lower()
    for idiom, meaning in _IDIOMS.items():
        spaced = re.sub(rf"\b{idiom}\b", meaning, spaced)
    singular = (
        re.sub(r"(?<=\w\w)(?<!s)s$", "", re.sub("ies$", "y", word))
        for word in spaced.split()
        if word.isalpha()
    )
    words = frozenset(_WORD_FOR.get(word, word) for word in singular)
    negations = words & {"unable", "cannot", "not", "fail", "failed"}
    if negations and "verified" in words:
        return words - negations - {"verified"} | {"unverified"}
    return words
