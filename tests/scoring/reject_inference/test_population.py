from datetime import date

import numpy as np
import pandas as pd
import pytest

from scoring import InputError
from scoring.reject_inference import RejectInferenceSettings, assemble
from scoring.reject_inference.modelling import modelling_base

APPLICATIONS = pd.DataFrame(
    {
        "reference": ["A", "B", "C", "D", "E", "F"],
        "applied_on": date(2025, 1, 10),
        "outcome": ["disbursed", "rejected", "rejected", "rejected", "rejected", "other"],
        "reasons": [None, ["income"], "income; inquiries", ["income", "bankruptcy"], "bankruptcy;age", None],
        "utilization": 0.5,
    }
)
PERFORMANCE = pd.DataFrame({"reference": ["A"], "month": "2025-04", "days_past_due": 0})
SETTINGS = RejectInferenceSettings(
    bureau_features=("utilization",),
    demographic_reasons=("age",),
    comparable_loans=("Personal",),
    days_past_due=60,
    months_on_book=3,
)


def population(applications=APPLICATIONS, today=date(2025, 12, 1), **tables):
    return assemble(applications, PERFORMANCE, settings=SETTINGS, today=today, **tables)


def elsewhere(**changes):
    loan = {"reference": "B", "consented_on": "2025-09-01", "opened_on": "2025-04-10", "kind": "personal"}
    return loan | {"month": "2025-07", "days_past_due": 60} | changes


def test_only_policy_rejects_are_modelled():
    own = population()
    assert own.applicants["segment"].tolist()[1:5] == ["policy", "policy", "derogatory", "demographic"]
    assert modelling_base(own)["group"].to_dict() == {0: "disbursed", 1: "non_proxy", 2: "non_proxy"}


def test_rejects_as_recent_as_immature_loans_are_left_out():
    recent = APPLICATIONS.assign(applied_on=["2025-01-10"] * 2 + ["2025-02-01"] * 4)
    assert modelling_base(population(recent)).index.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("changes", "group"),
    [
        ({}, "proxy"),
        ({"opened_on": "2025-04-11"}, "non_proxy"),
        ({"opened_on": "2025-01-09", "month": "2025-04"}, "non_proxy"),
        ({"kind": "mortgage"}, "non_proxy"),
        ({"month": "2025-06"}, "non_proxy"),
        ({"consented_on": "2025-06-02"}, "proxy"),
        ({"consented_on": "2025-06-01"}, "non_proxy"),
    ],
)
def test_a_proxy_needs_a_mature_comparable_loan_within_the_window_and_retention_limit(changes, group):
    assert population(bureau_loans=pd.DataFrame([elsewhere(**changes)])).applicants["group"][1] == group


def test_a_proxy_is_judged_on_its_first_comparable_loan():
    loans = pd.DataFrame([elsewhere(), elsewhere(opened_on="2025-02-01", month="2025-05", days_past_due=0)])
    assert population(bureau_loans=loans).applicants["bad"][1] == 0


def test_no_bureau_value_dated_after_the_application_becomes_a_feature():
    reports = pd.DataFrame(
        {
            "reference": ["A", "A", "A", "B", "C"],
            "as_of": ["2025-01-10", "2025-01-11", "2024-12-01", "2025-09-01", "2025-01-01"],
            "consented_on": ["2025-09-01"] * 4 + ["2025-01-01"],
            "utilization": [0.1, 0.9, 0.3, 0.9, 0.9],
        }
    )
    own = population(bureau_reports=reports)
    np.testing.assert_array_equal(own.inputs["utilization"][:3], [0.1, np.nan, np.nan])
    assert own.applicants["bureau"].tolist()[:3] == [True, True, False]
    assert own.set_aside["Rows of bureau reports past the retention limit"] == 1


def test_sizing_counts_each_month():
    month = population(bureau_loans=pd.DataFrame([elsewhere()])).monthly().loc["2025-01"]
    counts = ["applications", "disbursed", "policy", "bureau_disbursed", "bureau_rejects"]
    assert month[counts].tolist() == [6, 1, 2, 0, 1]
    assert month[["overall_bad_rate", "disbursed_bad_rate", "proxy_bad_rate"]].tolist() == [0.5, 0, 1]


@pytest.mark.parametrize(
    ("applications", "message"),
    [
        (APPLICATIONS.drop(columns="outcome"), "needs a column named outcome"),
        (APPLICATIONS.drop(columns="utilization"), "needs a column named utilization"),
        (APPLICATIONS.assign(outcome="approved"), "Row 1 .* outcome must be one of"),
        (APPLICATIONS.assign(reference="A"), "Row 2 .* reference repeats"),
        (APPLICATIONS.assign(reference=None), "Row 1 .* reference is blank"),
        (APPLICATIONS.assign(applied_on="03/04/2025"), "applied_on must be a date"),
        (APPLICATIONS.assign(applied_on="2025-05-01"), "month is before the loan was opened"),
        (APPLICATIONS[1:], "No row of the performance table"),
        (APPLICATIONS[:0], "No row of the performance table"),
    ],
)
def test_unusable_tables_are_refused_with_the_place(applications, message):
    with pytest.raises(InputError, match=message):
        population(applications)


def test_a_barring_reason_is_known_in_any_letter_case():
    shouted = APPLICATIONS.assign(
        reasons=[None, "INCOME", "Bankruptcy", "AGE", "Collection or judgment", None]
    )
    segments = population(shouted).applicants["segment"].tolist()
    assert segments[1:5] == ["policy", "derogatory", "demographic", "derogatory"]
