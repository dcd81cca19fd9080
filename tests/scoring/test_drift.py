import json
from dataclasses import asdict
from math import log

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import scoring
from scoring.drift import psi, study


def applicants(each_month=2000, seed=0):
    random, count = np.random.default_rng(seed), 5 * each_month
    return pd.DataFrame(
        {
            "applied_on": np.repeat([f"2026-0{month}-15" for month in range(1, 6)], each_month),
            "debt": random.normal(size=count),
            "income": random.normal(size=count),
            "channel": random.choice(["web", "branch"], count),
            "reasons": random.choice(["debt", "debt;income", ""], count),
        }
    )


@pytest.fixture(scope="module")
def explainer():
    inputs = applicants(seed=1)[["debt", "income"]]
    bad = inputs["debt"] - inputs["income"] + np.random.default_rng(2).logistic(size=len(inputs)) > 1
    model = scoring.load(LogisticRegression().fit(inputs, bad), sample=inputs, bad=True)
    return scoring.Explainer(model, inputs, cutoff=0.3)


def verdicts(report):
    json.dumps(asdict(report), allow_nan=False)
    return {section.title: section.passed for section in report.sections if section.passed is not None}


def test_psi_worked_by_hand():
    assert psi([50, 50, 0], [160, 40, 0]).psi == pytest.approx(0.3 * log(0.8 / 0.5) - 0.3 * log(0.2 / 0.5))
    assert psi([10, 30], [100, 300]).psi == 0
    assert 1 < psi([100, 0], [50, 50]).psi < np.inf


def test_a_steady_population_raises_no_alert(explainer):
    titles = ["Reference", "Scores", "Inputs", "Mix of reasons"]
    assert verdicts(study(applicants(), explainer=explainer)) == dict.fromkeys(titles, True)


def test_small_months_raise_no_alert_by_chance():
    reports = [study(applicants(each_month=60, seed=seed)) for seed in range(15)]
    assert all(verdicts(report)["Inputs"] for report in reports)
    assert (
        max(value for report in reports for own in report.sections[0].chart.series for value in own.values)
        > 0.25
    )


def test_the_reference_goes_stale_even_when_scores_hold_still(explainer):
    table = applicants()
    table.loc[8000:, ["debt", "income"]] += 1
    report = study(table, explainer=explainer)
    assert verdicts(report) == {"Reference": False, "Scores": True, "Inputs": False, "Mix of reasons": True}
    assert "Alert in 2026-05" in report.sections[0].summary


@pytest.mark.parametrize(
    ("column", "value", "title"),
    [
        ("income", np.nan, "Inputs"),
        ("channel", "broker", "Inputs"),
        ("reasons", "inquiries", "Mix of reasons"),
    ],
)
def test_new_blanks_categories_and_reasons_raise_an_alert(column, value, title):
    table = applicants()
    table.loc[9300:, column] = value
    assert [name for name, passed in verdicts(study(table)).items() if not passed] == [title]


def test_a_rare_flag_that_becomes_common_raises_an_alert():
    table = applicants()[["applied_on"]]
    table["arrears"] = (table.index % 50 == 0) | (table.index >= 9400)
    assert verdicts(study(table)) == {"Inputs": False}


def test_nothing_is_judged_until_a_month_after_the_baseline_has_enough_applicants():
    assert verdicts(study(applicants()[:6010])) == {}


def test_an_empty_table_is_refused():
    with pytest.raises(scoring.InputError, match="no applications"):
        study(applicants()[:0])


def test_a_small_lenders_months_are_pooled_to_judge_the_reference(explainer):
    table = applicants(each_month=350)
    table[["debt", "income"]] += 1
    assert verdicts(study(table, explainer=explainer))["Reference"] is False
