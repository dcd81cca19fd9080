"""Trains the demo's two models on the Lending Club table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

# Each input's meaning, and the way in which it may move the risk in the boosted model.
INPUTS: dict[str, tuple[int, dict[str, Any]]] = {
    "funded_amnt": (
        1,
        {
            "reason": "loan_amount",
            "about": "application",
            "unit": "money",
            "change": "down",
            "bound": "1000",
            "step": "500",
        },
    ),
    "term": (1, {"reason": "loan_term", "about": "application"}),
    "annual_inc": (-1, {"reason": "income", "unit": "money"}),
    "emp_length": (-1, {"reason": "employment_length"}),
    "delinq_2yrs": (1, {"reason": "late_payments"}),
    "inq_last_6mths": (1, {"reason": "recent_inquiries"}),
    "inq_last_12m": (1, {"reason": "recent_inquiries"}),
    "inq_fi": (1, {"reason": "recent_inquiries"}),
    "revol_util": (
        1,
        {"reason": "revolving_utilization", "unit": "percent", "change": "down", "bound": "10", "step": "5"},
    ),
    "all_util": (
        1,
        {"reason": "overall_utilization", "unit": "percent", "change": "down", "bound": "10", "step": "5"},
    ),
    "open_il_12m": (1, {"reason": "new_installment_accounts"}),
    "open_il_24m": (1, {"reason": "new_installment_accounts"}),
}
DECLINED_SHARE = 0.35


@dataclass(frozen=True)
class Trained:
    label: str
    estimator: Any
    cutoff: float

    def risk(self, loans: pd.DataFrame) -> pd.Series:
        return pd.Series(self.estimator.predict_proba(loans[list(INPUTS)])[:, 1], index=loans.index)


def read_loans() -> pd.DataFrame:
    loans = pd.read_csv(Path(__file__).parent / "data" / "lending_club.csv.gz")
    years = {"emp_lt_1": 0, "emp_ge_10": 10, **{f"emp_{n}": n for n in range(1, 10)}}
    return loans.assign(
        term=loans["term"].str.removeprefix("term_").astype(int),
        emp_length=loans["emp_length"].map(years),  # "unknown" becomes a blank
        bad=(loans["Class"] == "bad").astype(int),
    )


def train(loans: pd.DataFrame) -> tuple[Trained, Trained]:
    numbers = [name for name in INPUTS if name != "term"]
    preparation = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(), ["term"]),
    )
    logistic = make_pipeline(preparation, LogisticRegression())
    boosted = HistGradientBoostingClassifier(
        monotonic_cst={name: direction for name, (direction, _) in INPUTS.items()},
        max_depth=3,
        learning_rate=0.05,
        random_state=0,
    )
    return _fit("logistic-1", logistic, loans), _fit("boosted-1", boosted, loans)


def _fit(label: str, estimator: Any, loans: pd.DataFrame) -> Trained:
    inputs = loans[list(INPUTS)]
    risk = pd.Series(estimator.fit(inputs, loans["bad"]).predict_proba(inputs)[:, 1])
    return Trained(label, estimator, cutoff=round(float(risk.quantile(1 - DECLINED_SHARE)), 3))
