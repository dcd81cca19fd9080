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


def _reported(reason: str, label: str, label_es: str, **more: str) -> dict[str, Any]:
    return {"reason": reason, "label": label, "label_es": label_es, "source": "report", **more}


def _stated(reason: str, label: str, label_es: str, **more: str) -> dict[str, Any]:
    return _reported(reason, label, label_es, **more) | {"source": "application"}


_REQUEST = {"about": "application", "unit": "money", "change": "down", "bound": "1000", "step": "500"}
_SHARE = {"unit": "percent", "change": "down", "bound": "10"}
_INQUIRIES, _IN_USE, _NEW_LOANS = "credit_inquiries", "overall_utilization", "new_installment_accounts"

# The way in which each input may move the risk, and its meaning. Inputs that measure one thing
# share a reason, so that no letter gives it twice.
INPUTS: dict[str, tuple[int, dict[str, Any]]] = {
    "funded_amnt": (1, _stated("loan_amount", "You asked for", "Usted pidió", **_REQUEST)),
    "term": (1, _stated("loan_term", "Term", "Plazo", about="application", unit="months")),
    "annual_inc": (-1, _stated("income", "Yearly income", "Ingresos al año", unit="money")),
    "emp_length": (
        -1,
        _stated("employment_length", "Full years in your job", "Años completos en su empleo", unit="years"),
    ),
    "delinq_2yrs": (1, _reported("late_payments", "Times late in the last 2 years", "Atrasos en 2 años")),
    "inq_last_6mths": (1, _reported(_INQUIRIES, "In the last 6 months", "En los últimos 6 meses")),
    "inq_last_12m": (1, _reported(_INQUIRIES, "In the last 12 months", "En los últimos 12 meses")),
    "inq_fi": (
        1,
        _reported(_INQUIRIES, "To finance companies, in all", "A financieras, en total"),
    ),
    "revol_util": (1, _reported(_IN_USE, "On cards", "En tarjetas", **_SHARE)),
    "all_util": (
        1,
        _reported(_IN_USE, "On cards and loans together", "En tarjetas y préstamos juntos", **_SHARE),
    ),
    "open_il_12m": (1, _reported(_NEW_LOANS, "Opened in the last 12 months", "Abiertos en 12 meses")),
    "open_il_24m": (1, _reported(_NEW_LOANS, "Opened in the last 24 months", "Abiertos en 24 meses")),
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
    inputs, bad = loans[list(INPUTS)], loans["bad"]
    prepared, regression = preparation.fit_transform(inputs), LogisticRegression()
    # An input whose weight has the wrong sign gets none, or a letter would blame having no late payments.
    directions = [INPUTS[name][0] for name in numbers] + [0] * loans["term"].nunique()
    while (is_wrong := regression.fit(prepared, bad).coef_[0] * directions < 0).any():
        prepared[:, is_wrong] = 0
    logistic = make_pipeline(preparation, regression)
    boosted = HistGradientBoostingClassifier(
        monotonic_cst={name: direction for name, (direction, _) in INPUTS.items()},
        max_depth=3,
        learning_rate=0.05,
        random_state=0,
    ).fit(inputs, bad)
    return _with_cutoff("logistic-1", logistic, inputs), _with_cutoff("boosted-1", boosted, inputs)


def _with_cutoff(label: str, estimator: Any, inputs: pd.DataFrame) -> Trained:
    risk = pd.Series(estimator.predict_proba(inputs)[:, 1])
    return Trained(label, estimator, cutoff=round(float(risk.quantile(1 - DECLINED_SHARE)), 3))
