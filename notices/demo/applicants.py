"""Turns real loans into the demo's decisions. The people, addresses and bureau data are invented."""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from notices.decisions.addresses import is_zip_of
from notices.demo.credit_models import INPUTS, Trained
from notices.demo.lender import INQUIRIES, REVIEWED_PRODUCT, UNDERWRITERS
from scoring.tables import write_csv

Row = dict[str, Any]

DAYS = 30  # as many as the home page charts
GIVEN_NAMES = ("Alex", "Bailey", "Casey", "Devon", "Emery", "Finley", "Harper", "Jordan", "Morgan", "Quinn")
SURNAMES = ["Sample", "Example", "Placeholder", "Specimen", "Fictional", "Testcase", "Demo", "Mockup"]
STREETS = ("Example Street", "Sample Avenue", "Fictional Way", "Placeholder Lane")


def decisions(
    *, loans: pd.DataFrame, models: tuple[Trained, Trained], count: int, today: date, seed: int = 0
) -> list[Row]:
    """One row for each decision, oldest first, under the column names of a decisions file."""
    chance = random.Random(seed)
    chosen = loans.sample(count, replace=count > len(loans), random_state=seed).reset_index(drop=True)
    risks = [model.risk(chosen) for model in models]
    rows = []
    for number, loan in enumerate(chosen.to_dict("records")):
        model, risk = models[number % 2], float(risks[number % 2][number])
        decided = today - timedelta(days=(count - 1 - number) * DAYS // count)
        rows.append(
            {
                "reference": f"DEMO-{number + 1:04}",
                "product": ("personal", "consolidation")[number % 2],
                "outcome": "denied" if risk > model.cutoff else "approved",
                "received_date": decided - timedelta(days=chance.randint(3, 5)),
                "completed_date": decided - timedelta(days=chance.randint(0, 3)),
                "decided_date": decided,
                "decider": "auto",
                "requested_amount": loan["funded_amnt"],
                **_person(number, str(loan["addr_state"]), decided, chance),
                **_report(loan, risk, decided, chance),
                "model": model.label,
                "score": round(risk, 6),
                **{name: None if pd.isna(loan[name]) else loan[name] for name in INPUTS},
            }
        )
    return rows


def write(rows: list[Row], path: Path) -> None:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(write_csv([columns, *([row.get(name) for name in columns] for row in rows)]))


def _person(number: int, state: str, decided: date, chance: random.Random) -> Row:
    given, surname = chance.choice(GIVEN_NAMES), chance.choice(SURNAMES)
    consents = chance.random() < 0.85
    return {
        "name": f"{given} {surname}",
        "email": f"{given}.{surname}{number + 1}@example.com".lower(),
        "address": f"{chance.randint(1, 999)} {chance.choice(STREETS)}",
        "city": "Exampleton",
        "state": state,
        "postal_code": _zip_code(state, chance.randint(1000, 99999)),
        "language": "es" if chance.random() < 0.1 else "en",
        "email_consent": "yes" if consents else "no",
        "consent_date": decided - timedelta(days=5) if consents else None,
        "consent_evidence": "Online application, E-SIGN screen" if consents else None,
    }


def _zip_code(state: str, draw: int) -> str:
    codes = _some_zip_codes(state)
    return codes[draw % len(codes)]


@cache
def _some_zip_codes(state: str) -> list[str]:
    return [code for number in range(1001, 100_000, 97) if is_zip_of(state, code := f"{number:05}")]


def _report(loan: dict[Any, Any], risk: float, decided: date, chance: random.Random) -> Row:
    holds = {
        "02": loan["delinq_2yrs"] > 0,
        "01": loan["revol_util"] > 40,
        "03": loan["open_il_12m"] > 1,
        "04": loan["total_bal_il"] > 20_000,
        "05": True,
        INQUIRIES: loan["inq_last_6mths"] > 1,
    }
    return {
        "bureau": "example",
        "bureau_score": max(520, round(760 - 1300 * risk) + chance.randint(-15, 15)),
        "bureau_score_low": 300,
        "bureau_score_high": 850,
        "bureau_score_date": decided - timedelta(days=3),
        "bureau_key_factors": ";".join(code for code, true in holds.items() if true),
    }


def add_cases(rows: list[Row]) -> None:
    """Bend some rows into the other kinds of decision, and a few into holds that are worth seeing."""
    # Both are chosen first, so that a row which becomes a denial is not bent a second time.
    denied = iter([row for row in rows[::-2] + rows[-2::-2] if row["outcome"] == "denied"])
    approved = iter([row for row in rows[::-1] if row["outcome"] == "approved"])
    no_model = dict.fromkeys(["model", "score", *INPUTS])

    def bend(source: Iterator[Row], **changes: Any) -> Row:
        row = next(source, {"decided_date": date.min, "requested_amount": 0})  # a tiny demo runs out of rows
        row.update(changes)
        return row

    # The only car loan is the newest denial, or Home would warn that car loans have stopped arriving.
    conditional = bend(denied, outcome="counteroffer", offered_rate=14.5, offered_months=60)
    conditional |= {"product": "car", "dealer_name": "Exampleton Motors", "offer_conditions": "co_signer"}
    conditional["offered_amount"] = conditional["requested_amount"]

    bend(denied, address=None)
    bend(denied, score=0.5)
    bend(denied, model="boosted-2")
    bend(denied, **{name: None for name in rows[0] if name.startswith("bureau")})
    overdue = bend(approved, outcome="denied", rules="R17", **no_model)
    overdue["received_date"] = overdue["completed_date"] = overdue["decided_date"] - timedelta(days=33)

    bend(approved, outcome="denied", rules="R01")
    bend(
        approved,
        outcome="denied",
        reasons="excessive_obligations;unverified_employment",
        decider="underwriter-7",
    )
    bend(denied, rules="R02")
    bend(denied, large_print="yes", email_consent="no")
    offer = bend(denied, outcome="counteroffer", offered_rate=17.9, offered_months=36)
    offer["offered_amount"] = offer["requested_amount"] // 2
    incomplete = bend(approved, outcome="incomplete", completed_date=None, **no_model)
    incomplete["missing_items"] = "missing_income_proof;missing_address_proof"
    for row in (offer, conditional, incomplete):
        row["respond_by_date"] = row["decided_date"] + timedelta(days=30)
    bend(approved, outcome="pending", **no_model)
    bend(approved, outcome="withdrawn", withdrawal_statement="By telephone", **no_model)
    bend(approved, product="card", worse_terms="yes")
    bend(approved, product="secured")
    for decider in (*UNDERWRITERS, UNDERWRITERS[0]):
        underwritten = {"product": REVIEWED_PRODUCT, "reasons": "excessive_obligations", "decider": decider}
        bend(approved, outcome="denied", **underwritten, **no_model)
    if joint := next(denied, None):
        add_co_applicant(joint)


def add_co_applicant(joint: Row) -> None:
    number = 100_000 + int(joint["reference"].rpartition("-")[2])
    partner = _person(number, joint["state"], joint["decided_date"], random.Random(number))
    partner |= {name: value for name, value in joint.items() if name.startswith("bureau")} | {
        "bureau_score": 701
    }
    joint.update({f"co_applicant_{name}": value for name, value in partner.items()})
