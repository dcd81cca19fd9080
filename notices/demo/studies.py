"""Gives the demo's bank a past and a finished study of each kind. Only the applicants' inputs are real."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd
from dateutil.relativedelta import relativedelta
from scipy.special import expit, logit

from notices.credit_models.models.explainers import explainer_of
from notices.decisions.ingest import store as decisions
from notices.decisions.ingest.rows import Incoming
from notices.demo.credit_models import INPUTS, Trained
from notices.demo.lender import ACTOR
from notices.lenders.models import Creditor
from notices.pipeline.worker import work_until_idle
from notices.studies.ingest import store as study_data
from notices.studies.models import Intake
from notices.studies.orders import order_study
from notices.studies.quarterly.orders import order_report
from notices.studies.quarterly.quarter import Quarter
from scoring.studies.settings import DriftSettings, FairLendingSettings, RejectInferenceSettings

Row = dict[str, Any]

PAST_PER_DECISION, FEWEST, MOST = 10, 700, 3000
FIRST_DAY, LAST_DAY = 640, 30  # days ago, so that the oldest is well inside its retention period
MONTHS_FOLLOWED = 12
ON_US = ("funded_amnt", "term", "annual_inc", "emp_length")


def add_past(*, creditor: Creditor, loans: pd.DataFrame, model: Trained, count: int, now: datetime) -> None:
    """Store history decisions, with how their loans turned out here and elsewhere."""
    today, chance = creditor.date_at(now), np.random.default_rng(0)
    past = _applicants(loans, model, min(max(PAST_PER_DECISION * count, FEWEST), MOST), today, chance)
    rows = (Incoming.from_json(line, row) for line, row in enumerate(_decisions(creditor, past, model), 1))
    list(
        decisions.ingest_decisions(
            rows=rows, creditor=creditor, source="Simulated history", by=ACTOR, now=now
        )
    )

    own = [month for loan in past[past["approved"]].itertuples() for month in _months(loan, today, chance)]
    elsewhere = [
        {**month, "consented_on": today, "opened_on": loan.applied_on, "kind": "personal"}
        for loan in past[~past["approved"]].sample(frac=0.4, random_state=0).itertuples()
        for month in _months(loan, today, chance)
    ]
    _store(creditor, Intake.Kind.PERFORMANCE, own, now)
    _store(creditor, Intake.Kind.BUREAU_LOANS, elsewhere, now)
    _store(creditor, Intake.Kind.DEMOGRAPHICS, list(_groups(past, chance)), now)


def run_studies(*, creditor: Creditor, model: Trained, now: datetime) -> None:
    chance, version = np.random.default_rng(0), creditor.model_versions.get(label=model.label)
    recent = creditor.applications.exclude(reference__startswith="DEMO-PAST").values_list(
        "reference", flat=True
    )
    groups = _groups(pd.DataFrame({"reference": list(recent), "annual_inc": 1, "score": 1}), chance)
    _store(creditor, Intake.Kind.DEMOGRAPHICS, list(groups), now)
    inference = RejectInferenceSettings(
        on_us_features=ON_US,
        bureau_features=tuple(name for name in INPUTS if name not in ON_US),
        days_past_due=90,
        months_on_book=6,
    )
    for settings in (DriftSettings(), FairLendingSettings()):
        order_study(creditor=creditor, settings=settings, model_version=version, by=ACTOR, now=now)
    order_study(creditor=creditor, settings=inference, by=ACTOR, now=now)
    order_report(creditor=creditor, quarter=Quarter.of(creditor.date_at(now)).previous, by=ACTOR, now=now)
    work_until_idle(lambda: now)


def _applicants(
    loans: pd.DataFrame, model: Trained, count: int, today: date, chance: np.random.Generator
) -> pd.DataFrame:
    past = loans.sample(count, random_state=1)[list(INPUTS)].reset_index(drop=True)
    days_ago = np.linspace(FIRST_DAY, LAST_DAY, count).round()
    risk = model.risk(past)
    bankrupt, overridden = chance.random(count) < 0.03, chance.random(count) < 0.04
    # More go bad than did in life, and utilization matters more than the bank's model knows.
    true_risk = expit(1.6 * logit(risk) + 3 + (past["revol_util"] - 50) / 35)
    return past.assign(
        reference=[f"DEMO-PAST-{number + 1:04}" for number in range(count)],
        applied_on=[today - timedelta(days=days) for days in days_ago],
        score=risk.round(6),
        bankrupt=bankrupt,
        approved=~bankrupt & ((risk <= model.cutoff) != overridden),
        bad=chance.random(count) < true_risk,
    )


def _decisions(creditor: Creditor, past: pd.DataFrame, model: Trained) -> Iterator[Row]:
    explainer = explainer_of(creditor.model_versions.get(label=model.label))
    groups = {name: meaning["reason"] for name, (_, meaning) in INPUTS.items()}
    reasons = explainer.explain(past[list(INPUTS)]).reasons(4, groups)
    for row, cited in zip(past.to_dict("records"), reasons, strict=True):
        decision = {
            "reference": row["reference"],
            "product": "personal",
            "mode": "history",
            "outcome": "approved" if row["approved"] else "denied",
            "completed_date": row["applied_on"],
            "decided_date": row["applied_on"],
            "model": model.label,
            "score": row["score"],
            "inputs": {name: None if pd.isna(row[name]) else row[name] for name in INPUTS},
            "applicants": [{"name": "Simulated Applicant"}],
        }
        if row["bankrupt"]:
            decision["rules"] = ["R01"]
        elif not row["approved"]:
            decision["reasons"] = cited if row["score"] > model.cutoff else ["excessive_obligations"]
        yield decision


def _months(loan: Any, today: date, chance: np.random.Generator) -> Iterator[Row]:
    """A bad loan stops paying in its first four months. A good one may slip once."""
    slips_at = int(chance.integers(1, 5 if loan.bad else 30))
    for age in range(1, MONTHS_FOLLOWED + 1):
        month = loan.applied_on + relativedelta(months=age, day=1)
        if month < today.replace(day=1):
            missed = min(max(age - slips_at + 1, 0), 6) if loan.bad else age == slips_at
            state = {"days_past_due": 30 * missed, "closed": age == MONTHS_FOLLOWED}
            yield {"reference": loan.reference, "month": month, **state}


def _groups(applicants: pd.DataFrame, chance: np.random.Generator) -> Iterator[Row]:
    """Invented groups. B leans to low incomes and high risk, so there is a gap; D is too small to show."""
    leans = (1 - applicants["annual_inc"].rank(pct=True)) * applicants["score"].rank(pct=True)
    for reference, lean in zip(applicants["reference"], leans, strict=True):
        weights = np.array([0.55, lean, 0.2, 0.004])
        group = f"Simulated group {'ABCD'[chance.choice(4, p=weights / weights.sum())]}"
        yield {"reference": reference, "attribute": "simulated group", "group": group}


def _store(creditor: Creditor, kind: str, rows: list[Row], now: datetime) -> None:
    entries = (study_data.Entry.of(kind, line, row) for line, row in enumerate(rows, 1))
    source = "Simulated by the demo"
    list(
        study_data.ingest_study_data(
            kind=kind, entries=entries, creditor=creditor, source=source, by=ACTOR, now=now
        )
    )
