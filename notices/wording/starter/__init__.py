"""The starter library: model-written wording that arrives as drafts for each lender's own approval.

Each category has a TOML file beside this module, with lines such as `en.any.statement = "..."`. The any-value
statement names the factor. So that a letter has one voice, every other situation only adds a `finding` to it:
"Length of employment: too short". The situation `none` is a value of exactly zero. It has a statement
of its own only where the factor's name would imply that there were some, as "recent inquiries" does.

A phrase takes any other part that it lacks from the any-value phrase, except that a blank has no target and
takes its action from the file's `blank_action`. Any-value advice assumes no direction. An action that moves
the value belongs to the high or low phrase, and `direction.high = "down"` says which way.

High and low wording describes the quantity that the reason names, so a count and a "time since" never share
a reason. No phrase states a unit, since lenders measure the same factor in different ones.
"""

import csv
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

CATEGORIES: dict[str, str] = {
    "payment_history": "Payment history",
    "public_records": "Collections and public records",
    "debts": "Debts and use of credit",
    "credit_experience": "Credit experience",
    "new_credit": "Recent requests for credit",
    "income": "Income and ability to pay",
    "employment_and_residence": "Employment and residence",
    "cash_flow": "Bank accounts and cash flow",
    "loan_and_collateral": "Loan terms and collateral",
    "verification": "Application and verification",
    "business": "Business credit",
    "missing_information": "Missing information",
    "offer_conditions": "Conditions of an offer",
}


@dataclass(frozen=True)
class StarterPhrase:
    language: str
    situation: str
    statement: str
    education: str
    action: str
    target: str = ""
    direction: str = ""

    @property
    def content(self) -> dict[str, str]:
        """Under the names of a Wording's fields."""
        return {name: value for name, value in vars(self).items() if name not in ("language", "situation")}


@dataclass(frozen=True)
class StarterReason:
    code: str
    name: str
    category: str
    # False if the wording asserts a fact, such as "Bankruptcy", that is untrue of some values of an input.
    scored: bool
    keywords: tuple[str, ...]
    phrases: tuple[StarterPhrase, ...]
    # Its place in the checklist of Regulation B's Form C-1, whose words are its English any-value statement.
    form_c1: int | None = None
    # Well-known column names that mean this reason only as a whole, such as "LOAN".
    field_names: tuple[str, ...] = ()
    use: str = "reason"
    comes_from: str = "anywhere"

    @property
    def fields(self) -> dict[str, Any]:
        """Under the names of a Reason's fields."""
        return {name: getattr(self, name) for name in ("name", "category", "scored", "use", "comes_from")}


@cache
def reasons() -> tuple[StarterReason, ...]:
    """Every starter reason, in the order of `CATEGORIES`."""
    return tuple(reason for category in CATEGORIES for reason in _read(category))


@cache
def phrases() -> dict[tuple[str, str, str], StarterPhrase]:
    """Every starter phrase, by its reason's code, its language and its situation."""
    return {(r.code, p.language, p.situation): p for r in reasons() for p in r.phrases}


@cache
def first_edition_directions() -> dict[str, str]:
    """The way that each of the first edition's actions moves a value. Lenders approved them without one."""
    lines = files(__name__).joinpath("first_edition_actions.csv").read_text(encoding="utf-8").splitlines()
    return {row["action"]: row["direction"] for row in csv.DictReader(lines)}


def _read(category: str) -> list[StarterReason]:
    data = tomllib.loads(files(__name__).joinpath(f"{category}.toml").read_text(encoding="utf-8"))
    return [
        StarterReason(
            code=code,
            name=entry["name"],
            category=category,
            scored=entry.get("scored", True),
            keywords=tuple(entry["keywords"]),
            phrases=_phrases(entry, data.get("blank_action", {})),
            form_c1=entry.get("form_c1"),
            field_names=tuple(entry.get("field_names", ())),
            use=data.get("use", "reason"),
            comes_from=entry.get("comes_from", "anywhere"),
        )
        for code, entry in data["reasons"].items()
    ]


def _phrases(entry: dict[str, Any], blank_action: dict[str, str]) -> tuple[StarterPhrase, ...]:
    phrases = []
    for language in ("en", "es"):
        general = entry[language]["any"]
        for situation, wording in entry[language].items():
            parts = general | {"direction": entry.get("direction", {}).get(situation, "")}
            if situation == "blank":
                parts |= {"action": blank_action[language], "target": ""}
            parts |= wording
            if finding := parts.pop("finding", ""):
                parts["statement"] += f": {finding}"
            phrases.append(StarterPhrase(language, "value:0" if situation == "none" else situation, **parts))
    return tuple(phrases)
