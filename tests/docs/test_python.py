"""Each page's Python runs as printed, given the objects that its reader is taken to have."""

import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import scoring
from tests.helpers.manual import samples
from tests.helpers.simulated_lender import simulate


@cache
def a_model():
    chance = np.random.default_rng(0)
    most = {"debt": 50, "cards": 9, "balance": 9000, "months_at_job": 60}
    table = pd.DataFrame({name: chance.integers(size, size=300) for name, size in most.items()})
    risk = table.debt / 20 + table.balance / 3000 - table.months_at_job / 30 - 3
    is_bad = (risk + chance.logistic(size=300) > 0).astype(int)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit(table, is_bad)
    model = scoring.load(pipeline, sample=table, bad=1)
    explainer = scoring.Explainer(model, population=table, cutoff=0.2)
    references = [f"A-{number}" for number in table.index]
    return {
        **dict.fromkeys(["X", "sample", "population"], table),
        "pipeline": pipeline,
        "model": model,
        "explainer": explainer,
        "applicants": table[:3],
        "is_bad": is_bad,
        "groups": {"debt": "Debts", "cards": "Debts"},
        "levers": {"balance": scoring.Lever(direction="down")},
        "inputs": table.assign(reference=references),
        "applications": table.assign(
            reference=references,
            approved=explainer.passes(explainer.score(table)),
            applied_on=pd.date_range("2026-01-01", periods=300),
        ),
        "people": pd.DataFrame(
            {"reference": references, "name": ["Sample Olson", "Sample Banks"] * 150, "postal_code": "60620"}
        ),
        "demographics": pd.DataFrame(
            {"reference": references, "attribute": "race", "group": ["White", "Black"] * 150}
        ),
    }


def a_portfolio():
    names = {"on_us_0": "income", "bureau_0": "utilization"}
    return {name: table.rename(columns=names) for name, table in simulate(1500).items()}


@pytest.fixture(autouse=True)
def _folder_with_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a_model()["sample"].to_csv("sample.csv", index=False)
    book = Workbook()
    book.active.append(["reference", "outcome", "score"])
    book.active.append(["A-1", "denied", 0.4])
    book.save("decisions.xlsx")


@pytest.mark.parametrize("page", sorted({sample.page for sample in samples("python")}))
def test_the_python_runs(page):
    given = a_portfolio() if page == "docs/reject-inference.md" else a_model()
    names = {"scoring": scoring, "math": math, **given}
    for sample in samples("python", page):
        exec(compile(sample.text, page, "exec"), names)
