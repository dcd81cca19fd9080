"""Two models on public data, mapped as a careful lender would map them, for the letter benchmark."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

DECLINED_SHARE = 0.25
MONTHS = ["last month", *(f"{n} months ago" for n in range(2, 7))]


@dataclass
class Case:
    """A model, with what the benchmark knows of its inputs apart from the mapping."""

    name: str
    estimators: dict[str, Any]  # by label
    cutoffs: dict[str, float]
    topics: dict[str, str]  # inputs that a reader would take for the same thing share one
    years: dict[str, float] = field(default_factory=dict)  # a time, and how many of its units make a year
    money: tuple[str, ...] = ()
    percents: tuple[str, ...] = ()
    product: str = ""
    requested: str = ""
    recent_inquiries: str = ""
    sample: pd.DataFrame = field(default_factory=pd.DataFrame)
    mapping: dict[str, dict[str, str]] = field(default_factory=dict)


def _entry(reason: str, label: str, source: str, **more: str) -> dict[str, str]:
    return {"reason": reason, "label": label, "source": source, **more}


def _fitted(name: str, estimator: Any, inputs: pd.DataFrame, is_bad: pd.Series) -> dict[str, Any]:
    risk = pd.Series(estimator.fit(inputs, is_bad).predict_proba(inputs)[:, 1])
    cutoff = round(float(risk.quantile(1 - DECLINED_SHARE)), 3)
    return {"name": name, "estimators": {name: estimator}, "cutoffs": {name: cutoff}, "sample": inputs}


def _trees() -> HistGradientBoostingClassifier:
    """With no monotone constraints, so that an input helps one applicant and hurts the next."""
    return HistGradientBoostingClassifier(max_iter=60, max_depth=4, random_state=0)


def home_equity(folder: Path) -> Case:
    loans = pd.read_csv(folder / "hmeq.csv")
    stated, reported = "application", "report"
    mapping = {
        "LOAN": _entry("loan_amount", "Amount", stated, about="application", unit="money", change="down"),
        "MORTDUE": _entry("mortgage_balance", "Balance", stated, unit="money"),
        "VALUE": _entry("property_value", "Value of the home", stated, about="application", unit="money"),
        "REASON": {"reason": "loan_purpose", "about": "application"},
        "JOB": {"reason": "occupation"},  # nobody would know its codes, such as ProfExe
        "YOJ": _entry("employment_length", "Time in your job", stated, unit="years"),
        "DEROG": _entry("derogatory_records", "Number of items", reported),
        "DELINQ": _entry("past_due_accounts", "Accounts past due", reported),
        "CLAGE": _entry("credit_history_length", "Oldest account", reported, unit="months"),
        "NINQ": _entry("recent_inquiries", "Recent requests for credit", reported),
        "CLNO": _entry("number_of_accounts", "Accounts", reported),
        "DEBTINC": _entry("debt_to_income", "Share of income", stated, unit="percent", change="down"),
    }
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    steps = make_column_transformer((encoder, ["REASON", "JOB"]), remainder="passthrough")
    return Case(
        **_fitted("hmeq", make_pipeline(steps, _trees()), loans[list(mapping)], loans["BAD"]),
        mapping=mapping,
        topics={name: name for name in mapping},
        years={"YOJ": 1, "CLAGE": 12},
        money=("MORTDUE", "VALUE"),
        percents=("DEBTINC",),
        product="Home equity loan",
        requested="LOAN",
        recent_inquiries="NINQ",
    )


def credit_cards(folder: Path) -> Case:
    """157 inputs: the limit, and six monthly series, each month by month and summed up over five windows."""
    cards = pd.read_csv(folder / "UCI_Credit_Card.csv.gz").sample(8000, random_state=0).reset_index(drop=True)
    late = cards[["PAY_0", *(f"PAY_{n}" for n in range(2, 7))]].clip(lower=0).to_numpy()
    bills = cards[[f"BILL_AMT{n}" for n in range(1, 7)]].clip(lower=0).to_numpy()
    paid = cards[[f"PAY_AMT{n}" for n in range(1, 7)]].to_numpy()
    limit = cards[["LIMIT_BAL"]].to_numpy()
    owed: dict[str, str] = {"unit": "money", "change": "down"}
    # Each series' topic, reason, label, values and further mapping. Only what a statement shows has a label.
    series = {
        "late": ("late", "late_payments", "Months behind", late, {}),
        "missed": ("late", "late_payments", "", (late >= 2) * 1, {}),
        "bill": ("owed", "revolving_balance", "Balance", bills, owed),
        "use": (
            "owed",
            "revolving_balance",
            "Share of the limit in use",
            100 * bills / limit,
            {"unit": "percent"},
        ),
        "paid": ("paid", "payments_made", "Payment", paid, {"unit": "money"}),
        "share": (
            "paid",
            "payments_made",
            "",
            (100 * paid / bills.clip(min=1)).clip(max=100),
            {"unit": "percent"},
        ),
    }
    inputs = {"limit": cards["LIMIT_BAL"].astype(float)}
    mapping, topics = {"limit": _entry("credit_limits", "Limit", "records", unit="money")}, {"limit": "limit"}
    for key, (topic, reason, label, values, more) in series.items():
        months = pd.DataFrame(values, dtype=float)
        columns = {
            f"{key}_{6 - back}": (when, months[back]) for back, when in reversed(list(enumerate(MONTHS)))
        }
        for count in range(2, 7):
            for how, word in {"min": "lowest", "max": "highest", "mean": "", "median": ""}.items():
                when = word and f"{word} in the last {count} months"
                columns[f"{key}_{how}_{count}"] = when, months.iloc[:, :count].agg(how, axis=1)
        for name, (when, column) in columns.items():
            inputs[name], topics[name] = column.round(0 if more else 2), topic
            shown = {"label": f"{label}, {when}", "source": "records"} if label and when else {}
            mapping[name] = {"reason": reason, **shown, **more}
    return Case(
        **_fitted("cards", _trees(), pd.DataFrame(inputs), cards["default_payment_next_month"]),
        mapping=mapping,
        topics=topics,
        product="Card account",
        percents=tuple(name for name, entry in mapping.items() if entry.get("unit") == "percent"),
    )
