"""References, scales, inputs, ranking and situations."""

import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import scoring
from scoring.reasons import rank
from tests.helpers.fitted_models import BAD, NUMBERS, ROWS, card, case, frozen


@pytest.fixture(scope="module")
def log_odds():
    """A model whose log-odds of bad is its one field, x."""
    fitted = LogisticRegression().fit(pd.DataFrame({"x": [0, 1]}), [0, 1])
    fitted.coef_, fitted.intercept_ = np.ones((1, 1)), np.zeros(1)
    return scoring.load(fitted, bad=1)


def on_scale(model, cutoff, **scale):
    return scoring.Explainer(model, cutoff=cutoff, reference=[[0]], scale=scoring.Scale(**scale))


def test_an_explanation_keeps_the_values_of_a_mapping_that_is_changed_afterwards(log_odds):
    applicant = {"id": "A-1", "X": 2}
    explanation = on_scale(log_odds, 0.5).explain(applicant)
    applicant["X"] = 5

    assert explanation.inputs.to_dict("records") == [{"x": 2}]
    assert explanation.to_dicts() == explanation.contributions.to_dict("records") == [{"x": 2.0}]


def test_each_applicant_keeps_their_contributions_when_the_table_is_changed_afterwards(log_odds):
    applicants = pd.DataFrame({"x": [2, 1]}, index=["first", "second"])
    explanation = on_scale(log_odds, 0.5).explain(applicants)
    applicants.index = ["second", "first"]

    for table in (explanation.contributions, explanation.inputs):
        assert table.x.to_dict() == {"first": 2, "second": 1}


@pytest.mark.parametrize("cell", [np.datetime64("2026-03-04", "ns"), np.timedelta64(5, "M"), np.cdouble(1j)])
@pytest.mark.parametrize("table", [list, lambda records: pd.DataFrame(records, dtype=object)])
def test_a_date_or_a_duration_is_not_scored_as_a_number(log_odds, table, cell):
    with pytest.raises(scoring.InputError, match="x must be a number") as refusal:
        log_odds.score(table([{"x": "1"}, {"x": cell}]))
    assert refusal.value.row == 1


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, scoring.reasons; scoring.Scale, scoring.ModelError; sys.exit('numpy' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("reference", "passing", "size"),
    [("near-cutoff", 5000, 500), ("near-cutoff", 900, 200), ("near-cutoff", 30, 30), ("approved", 900, 900)],
)
def test_a_reference_holds_the_passing_applicants_nearest_the_cutoff(log_odds, reference, passing, size):
    population = pd.DataFrame(
        {"x": np.random.default_rng(0).permutation(np.arange(-passing, 50) + 0.5) / 1000}
    )

    explainer = scoring.Explainer(log_odds, population, cutoff=0.5, reference=reference)

    assert sorted(explainer.reference.x) == ((np.arange(-size, 0) + 0.5) / 1000).tolist()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cutoff": 1e-9}, "Nobody in the population passes"),
        ({"cutoff": 620}, "score is a probability"),
        ({"cutoff": math.nan}, "finite"),
        ({"cutoff": 0.5, "reference": "mean"}, "must be near-cutoff, all, approved"),
        ({"cutoff": 0.5, "reference": pd.DataFrame({"x": []})}, "at least one applicant"),
    ],
)
def test_settings_that_cannot_work_are_refused(log_odds, settings, cause):
    with pytest.raises(scoring.ModelError, match=cause):
        scoring.Explainer(log_odds, [[0]], **settings)


@pytest.mark.parametrize(
    ("scale", "cutoff", "scores"),
    [
        ({}, 0.3, [0.2, 0.5]),
        ({"kind": "probability_good"}, 0.7, [0.8, 0.5]),
        ({"kind": "points", "offset": 600, "factor": 20 / math.log(2)}, 620, [640, 600]),
        ({"kind": "points", "offset": 600, "factor": -20 / math.log(2)}, 580, [560, 600]),
    ],
)
def test_the_safer_applicant_passes_on_every_scale(log_odds, scale, cutoff, scores):
    explanation = on_scale(log_odds, cutoff, **scale).explain([[math.log(1 / 4)], [0]])

    assert explanation.score == pytest.approx(scores)
    assert explanation.passed.tolist() == [True, False]


@pytest.mark.parametrize("cutoff_passes", [True, False])
def test_a_score_is_rounded_before_it_meets_the_cutoff(log_odds, cutoff_passes):
    explainer = on_scale(
        log_odds, 601, kind="points", offset=600, factor=1, decimals=0, cutoff_passes=cutoff_passes
    )

    explanation = explainer.explain([[-0.4], [-0.5], [-1.5]])

    assert explanation.score.tolist() == [600, 601, 602]
    assert explanation.passed.tolist() == [False, cutoff_passes, True]


def test_points_that_sum_to_the_cutoff_on_paper_equal_it():
    model = card("field,bin,points\na,>=0,0.1\nb,>=0,0.7")

    assert scoring.Explainer(model, cutoff=0.8, reference=[[0, 0]]).explain([[0, 0]]).passed.all()


def test_a_reported_score_is_reproduced_only_within_its_rounding(log_odds):
    rounded = on_scale(log_odds, 600, kind="points", offset=600, factor=30, decimals=0)

    assert rounded.reproduces([612, 612.4, 613, math.nan], 612).tolist() == [True, True, False, False]
    assert on_scale(log_odds, 0.5).reproduces([0.25005, 0.251], 0.25).tolist() == [True, False]


def test_an_explainer_is_restored_only_with_its_own_model(log_odds):
    original = on_scale(log_odds, 600, kind="points", offset=600, factor=30, decimals=1, cutoff_passes=False)

    restored = scoring.Explainer.from_bytes(original.to_bytes(), model=log_odds)

    assert (restored.cutoff, restored.scale) == (600, original.scale)
    with pytest.raises(scoring.ModelError, match="different model"):
        scoring.Explainer.from_bytes(original.to_bytes(), model=frozen("logistic"))


def test_inputs_are_matched_by_name_however_a_file_spells_them():
    exported = ROWS[:40].astype(object).where(ROWS.notna(), "").map(str).iloc[:, ::-1].assign(note="extra")
    exported.columns = [name.upper().replace(" ", "_") for name in exported]

    np.testing.assert_allclose(frozen("logistic").score(exported), case("logistic").score(ROWS[:40]))


def test_a_category_is_the_same_as_a_number_or_as_text():
    model = card("field,bin,points\npurpose,3,10\npurpose,007,20\npurpose,else,0")

    assert model.score(pd.DataFrame({"purpose": [3, 3.0, "3", "3.0", "007", 7]})).tolist() == [10] * 4 + [
        20,
        0,
    ]


@pytest.mark.parametrize(
    ("field", "value"),
    [("income", "secret"), ("income", math.inf), ("income", [1]), ("housing", "secret"), ("housing", {})],
)
def test_an_unusable_value_is_refused_by_field_and_row_and_never_quoted(field, value):
    usable = ROWS.iloc[0].to_dict()

    with pytest.raises(scoring.InputError) as refusal:
        frozen("logistic, binned and strict").score([usable, usable | {field: value}])

    assert (refusal.value.field, refusal.value.row) == (field, 1)
    assert "secret" not in str(refusal.value)


def test_an_absent_field_is_an_error_and_not_a_blank():
    usable = ROWS.iloc[0].to_dict()

    for applicants in (
        ROWS.drop(columns="income"),
        [usable, {k: v for k, v in usable.items() if k != "income"}],
    ):
        with pytest.raises(scoring.InputError, match="income, which is absent"):
            frozen("logistic").score(applicants)


def test_a_blank_is_refused_where_the_original_would_raise(log_odds):
    with pytest.raises(scoring.InputError, match="no rule for a blank in x"):
        log_odds.score({"x": None})


@pytest.mark.parametrize("name", ["logistic", "random forest", "PMML", "neural network"])
def test_no_applicants_give_no_reasons(name):
    assert scoring.Explainer(frozen(name), cutoff=0.4, reference=ROWS[:5]).explain(ROWS[:0]).ranked() == []


def names(contributions, **settings):
    return [factor.name for factor in rank(contributions, **settings)]


def test_only_what_hurt_is_cited_worst_first_with_ties_by_name():
    assert names({"helped": -9, "z": 0.1 + 0.2, "a": 0.3, "worst": 1, "noise": 1e-16}) == ["worst", "a", "z"]
    assert names({"helped": -9, "noise": 1e-16}) == []


@pytest.mark.parametrize("groups", [{"a": "debt", "b": "debt", "c": "debt"}, {"debt": ["a", "b", "c"]}])
def test_related_fields_are_summed_before_ranking(groups):
    first, second = rank({"a": 2, "b": 3, "c": -1, "income": 3.5}, groups=groups)

    assert (first.name, first.contribution, first.field, second.name) == ("debt", 4, "b", "income")


def test_neither_the_cap_nor_the_floor_drops_a_sensitive_field():
    contributions = {"a": 50, "b": 30, "c": 19, "tiny": 0.5, "age": 0.4, "sex": -1}

    assert names(contributions, cap=None) == ["a", "b", "c"]
    assert names(contributions, cap=2, keep=["age", "sex"]) == ["a", "b", "age"]


def test_a_contribution_that_is_no_number_is_refused():
    with pytest.raises(scoring.InputError, match="debt"):
        rank({"debt": math.nan})


def situations(points, values):
    """The situations under a scorecard, against a reference with quartiles 25, 50 and 75."""
    bins = ["< 10", "10 to <40", "40 to <55", "55 to <90", "90+"]
    model = card("field,bin,points\n" + "\n".join(f"x,{b},{p}" for b, p in zip(bins, points, strict=True)))
    explainer = scoring.Explainer(model, cutoff=0, reference=pd.DataFrame({"x": range(101)}))
    return [factors[0].situation for factors in explainer.explain(pd.DataFrame({"x": values})).ranked()]


def test_beyond_the_median_is_high_where_the_model_is_monotone():
    assert situations([50, 50, 50, 10, 0], [60, 95]) == ["high", "high"]


def test_it_takes_the_quartile_where_the_model_is_not_monotone():
    assert situations([0, 50, 50, 10, 0], [5, 60, 80]) == ["low", "any", "high"]


def test_a_value_is_not_high_if_the_median_would_be_no_better():
    assert situations([50, 50, 0, 50, 10], [95]) == ["any"]


@pytest.mark.parametrize("constrained", [True, False])
def test_a_monotone_constraint_is_recognised_from_the_trees(constrained):
    rows = ROWS[NUMBERS]
    fitted = HistGradientBoostingClassifier(max_iter=30, monotonic_cst=[0, int(constrained), 0]).fit(
        rows, BAD
    )
    explainer = scoring.Explainer(scoring.load(fitted, bad=1), rows, cutoff=0.4, reference="all")
    middling = rows[rows["debt ratio"].between(*rows["debt ratio"].quantile([0.55, 0.74]))]

    cited = [
        f for factors in explainer.explain(middling).ranked() for f in factors if f.field == "debt ratio"
    ]

    assert cited
    assert any(factor.situation == "high" for factor in cited) == constrained


def test_stated_special_codes_are_no_amounts():
    model = scoring.load(case("logistic").source, bad=1, special_codes={"late": [99]})

    (factors,) = scoring.Explainer(model, ROWS, cutoff=0.4).explain(ROWS[:1].assign(late=99)).ranked()

    assert (factors[0].field, factors[0].situation) == ("late", "special:99")
