import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, demographic_parity_ratio, selection_rate
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression

import scoring
from scoring.fairness import FairLendingSettings, group_rates, memberships, proxy_strength, score_gaps, study


def reported(groups):
    return pd.DataFrame(
        {"reference": np.arange(len(groups)), "attribute": "group", "group": np.asarray(groups)}
    )


def members_of(groups):
    return memberships(reported(groups), pd.Index(np.arange(len(groups)).astype(str)))["group"]


def sections(report):
    return {section.title: section for section in report.sections}


def assert_matches_fairlearn(happened, groups):
    expected = MetricFrame(
        metrics=selection_rate, y_true=happened, y_pred=happened, sensitive_features=groups
    ).by_group
    rates = group_rates(happened, members_of(groups), control=expected.idxmax(), smallest_group=1)
    assert rates["rate"].to_dict() == pytest.approx(expected.to_dict())
    assert rates["ratio"].min() == pytest.approx(
        demographic_parity_ratio(happened, happened, sensitive_features=groups)
    )


@pytest.mark.parametrize("attribute", ["applicant_race-1", "applicant_sex"])
def test_approval_rates_match_fairlearn_on_the_texas_hmda_sample(data_folder, attribute):
    table = pd.read_csv(data_folder / "hmda_2022_tx_sample.csv.gz").dropna(subset=attribute)
    assert_matches_fairlearn(table["approved"], "code " + table[attribute].astype(str))


@pytest.mark.parametrize("attribute", ["derived_race", "derived_sex"])
def test_approval_and_reason_rates_match_fairlearn_on_one_lenders_hmda_file(data_folder, attribute):
    table = pd.read_csv(data_folder / "hmda_2024_travis_cu.csv").query("action_taken <= 3")
    assert_matches_fairlearn(table["action_taken"] < 3, table[attribute])
    denied = table[table["action_taken"] == 3]
    assert_matches_fairlearn(denied["denial_reason-1"] == 1, denied[attribute])


def test_intervals_are_wilsons_and_a_ratios_is_close_to_katzs():
    happened = np.repeat([1, 0, 1, 0, 0], [700, 300, 200, 200, 40])
    rates = group_rates(happened, members_of(np.repeat(["A", "B", "C"], [1000, 400, 40])), control="A")
    assert rates.loc["B", ["low", "high"]].tolist() == pytest.approx(
        binomtest(200, 400).proportion_ci(method="wilson")
    )
    katz = 0.5 / 0.7 * np.exp(np.array([-1.96, 1.96]) * np.sqrt(1 / 200 - 1 / 400 + 1 / 700 - 1 / 1000))
    assert rates.loc["B", ["ratio_low", "ratio_high"]].tolist() == pytest.approx(katz, abs=0.005)
    assert 0 == rates["ratio_low"]["C"] < rates["ratio_high"]["C"] < 0.2


def test_probabilities_give_each_applicant_a_share_in_every_group():
    rows = [("1", "A", 0.75), ("1", "B", 0.25), ("2", "A", 0.25), ("2", "B", 0.75), ("elsewhere", "A", 1)]
    demographics = pd.DataFrame(rows, columns=["reference", "group", "probability"]).assign(attribute="race")
    members = memberships(demographics, pd.Index(["1", "2", "unknown"]))["race"]
    assert members.to_dict("list") == {"A": [0.75, 0.25, 0], "B": [0.25, 0.75, 0]}


@pytest.fixture(scope="module")
def lender():
    """Group B differs from A in `area` and in lateness alone. Group C is tiny."""
    random = np.random.default_rng(0)
    group = np.repeat(["A", "B", "C"], [2000, 1000, 7])
    inputs = pd.DataFrame(
        {"area": random.normal(size=3007) + (group == "B"), "debt": random.normal(size=3007)}
    )
    estimator = LogisticRegression().fit(inputs, inputs.sum(axis=1) + random.logistic(size=3007) > 1)
    explainer = scoring.Explainer(scoring.load(estimator, sample=inputs, bad=True), inputs, cutoff=0.4)
    explanation = explainer.explain(inputs)
    overridden = ~explanation.passed & (random.random(3007) < np.where(group == "A", 0.2, 0.02))
    approved = explanation.passed | overridden
    applications = pd.DataFrame(
        {
            "reference": range(3007),
            "approved": approved,
            "reasons": explanation.reasons(cap=1),
            "overridden": overridden,
            "late": np.where(approved, np.nan, random.random(3007) < np.where(group == "B", 0.3, 0.05)),
        }
    )
    return applications, group, inputs, explainer


@pytest.fixture(scope="module")
def report(lender):
    applications, group, inputs, explainer = lender
    given = inputs.assign(reference=range(3007)).sample(frac=1, random_state=0)
    return study(
        applications, reported(group), inputs=given, explainer=explainer, groups={"area": "Location"}
    )


def test_planted_differences_are_marked_for_review_and_nothing_is_ever_cleared(report):
    marked = {section.title for section in report.sections if section.passed is False}
    topics = ("Approvals by", "Reasons cited by", "Overrides to approve by", "Late notices by", "Proxies for")
    assert marked == {f"{topic} group" for topic in topics}
    assert not any(section.passed for section in report.sections)
    assert "never legal findings" in report.sections[0].summary
    assert sections(report)["Proxies for group"].summary.endswith("alone: area.")
    assert sections(report)["Score gaps by group"].rows[1][:2] == ["B", "Location"]


def test_a_small_group_has_no_figure_in_any_table_or_chart(report):
    json.dumps(asdict(report), allow_nan=False)
    rows = [row for section in report.sections for row in section.rows if "C" in row]
    assert rows
    assert all(row[-6:] == [*["n/a"] * 5, "Suppressed: under 30"] for row in rows)
    for section in report.sections:
        assert "C" not in section.columns
        assert not section.chart or "C" not in [
            *section.chart.labels,
            *(own.name for own in section.chart.series),
        ]


def test_a_study_too_small_for_any_figure_still_gives_a_report(lender):
    applications, group, inputs, explainer = lender
    given = inputs.assign(reference=range(3007))
    report = study(applications[1990:2010], reported(group), inputs=given, explainer=explainer)
    assert all(section.chart is None and section.passed is None for section in report.sections)
    assert "too few applicants" in sections(report)["Approvals by group"].summary


def test_a_shift_of_one_deviation_is_a_proxy_and_noise_is_not(lender):
    _, group, inputs, _ = lender
    noise = np.random.default_rng(1).integers(90, size=3007).astype(str)
    strength = proxy_strength(inputs.assign(branch=pd.Categorical(noise)), members_of(group), control="A")[
        "B"
    ]
    # Two unit normals one apart have an AUC of 0.76.
    assert strength[["area", "debt", "branch"]].tolist() == pytest.approx([0.76, 0.5, 0.5], abs=0.04)


def test_reasons_account_for_the_whole_score_gap(lender):
    _, group, inputs, explainer = lender
    margin = explainer.model.margin(inputs)
    gaps = score_gaps(explainer.explain(inputs).contributions, members_of(group), control="A").set_index(
        "reason"
    )
    assert gaps["gap"]["Whole gap"] == pytest.approx(
        margin[group == "B"].mean() - margin[group == "A"].mean()
    )
    assert gaps["share"][["area", "debt"]].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"probability": 70}, "probability must be between 0 and 1"),
        ({"reference": 0, "probability": 0.6}, "adds up to more than 1"),
        ({"reference": 0, "group": "A"}, "group repeats"),
        ({"reference": ["x", "y"]}, "No row of the demographics table matches"),
        ({"group": ["B", "C"]}, "control group A is not among"),
    ],
)
def test_unusable_demographics_are_refused(changes, message):
    applications = pd.DataFrame({"reference": [0, 1], "approved": ["yes", "no"]})
    settings = FairLendingSettings(control_groups={"group": "A"})
    with pytest.raises(scoring.InputError, match=message):
        study(applications, reported(["A", "B"]).assign(**changes), settings=settings)


def test_the_default_control_gave_an_answer_and_is_marked_when_it_fares_worse():
    group = np.repeat(["Race Not Available", "A", "B"], [600, 400, 200])
    applications = pd.DataFrame(
        {"reference": range(1200), "approved": (group == "B") | (np.arange(1200) % 2 == 0)}
    )
    approvals = sections(study(applications, reported(group)))["Approvals by group"]
    assert "Ratios are to A." in approvals.summary
    assert [row[0] for row in approvals.rows if row[-1]] == ["B"]


def test_a_group_is_one_group_in_any_case_or_spelling():
    spellings = {"White": (80, 100), "Black": (34, 60), "black": (11, 25), "African-American ": (5, 15)}
    groups = [name for name, (_, size) in spellings.items() for _ in range(size)]
    approved = [number < yes for yes, size in spellings.values() for number in range(size)]
    demographics = reported(groups).assign(attribute=["race", "Race"] * 100)
    report = study(
        pd.DataFrame({"reference": range(200), "approved": approved}),
        demographics,
        settings=FairLendingSettings(control_groups={"RACE": "white"}),
    )
    [approvals] = [section for section in report.sections if section.title.startswith("Approvals")]
    assert [row[:3] for row in approvals.rows] == [["Black", "100", "50.0%"], ["White", "100", "80.0%"]]


def test_groups_that_differ_by_a_sign_or_a_number_stay_apart():
    names = ["<25", ">25", "25+", "25", "2-5", "-25", "M", "Male"]
    assert sorted(members_of(names).columns) == sorted(names)


def test_an_applicant_who_reported_two_races_counts_once_in_each():
    rows = [(0, "Asian"), (0, "White"), (0, "white"), (1, "White")]
    demographics = pd.DataFrame(rows, columns=["reference", "group"]).assign(attribute="race")
    members = memberships(demographics, pd.Index(["0", "1"]))["race"]
    assert members.to_dict("list") == {"Asian": [1, 0], "White": [1, 1]}


def test_declines_with_no_known_reason_stay_out_of_the_rates_of_reasons():
    reasons = ["debt"] * 40 + ["income"] * 20 + [None] * 140
    applications = pd.DataFrame({"reference": range(200), "approved": False, "reasons": reasons})
    cited = sections(study(applications, reported(["A"] * 200)))["Reasons cited by group"]
    assert [row[:4] for row in cited.rows] == [["debt", "A", "60", "66.7%"], ["income", "A", "60", "33.3%"]]
