import itertools
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import scoring
from scoring import Lever, Scale

FAMILIES = {
    "logistic": lambda: LogisticRegression(max_iter=500),
    "boosted": lambda: HistGradientBoostingClassifier(max_iter=30, max_depth=4, random_state=0),
    "forest": lambda: RandomForestClassifier(15, max_depth=6, random_state=0),
}
POPULATION = pd.DataFrame({"debt": np.arange(0.0, 100), "history": np.arange(100.0) % 10})


def by_hand(*, cutoff=0.5, scale=None, **options):
    """Log-odds of bad = debt / 10 - history - 1, so a cutoff of 0.5 passes debt <= 10 * (history + 1)."""
    fitted = make_pipeline(SimpleImputer(), LogisticRegression()).fit(POPULATION, POPULATION.index % 2)
    fitted[-1].coef_, fitted[-1].intercept_ = np.array([[0.1, -1.0]]), np.array([-1.0])
    model = scoring.load(fitted, sample=POPULATION, bad=1, **options)
    return scoring.Explainer(model, POPULATION, cutoff=cutoff, reference="all", scale=scale)


def advice_for(explainer, levers, **applicant):
    return explainer.advise(pd.DataFrame([applicant]), levers)[0]


def test_advice_is_the_fewest_steps_that_pass():
    assert advice_for(by_hand(), {"debt": Lever("down", 0, 5)}, debt=63, history=3) == {"debt": 38}


def test_only_the_field_that_is_needed_is_changed():
    levers = {"debt": Lever("down", 0, 1), "history": Lever("up", 9, 1)}
    assert advice_for(by_hand(), levers, debt=40.5, history=3) == {"debt": 39.5}


def test_without_a_step_the_target_is_a_round_number():
    assert advice_for(by_hand(), {"debt": Lever("down")}, debt=63.27, history=3.05) == {"debt": 40}


def test_a_bound_between_round_numbers_can_be_the_target():
    assert advice_for(by_hand(), {"debt": Lever("down", 40.25)}, debt=63, history=3.05) == {"debt": 40.25}


@pytest.mark.parametrize("lever", [Lever("down", 41), Lever("down", 39, 5), Lever("down", 70), Lever("up")])
def test_no_advice_oversteps_a_bound_a_step_or_a_direction(lever):
    assert advice_for(by_hand(), {"debt": lever}, debt=63, history=3) is None


def test_there_is_no_advice_when_passing_needs_a_locked_field():
    explainer, applicant = by_hand(cutoff=0.1), pd.DataFrame({"debt": [50.0], "history": [0.0]})
    assert explainer.advise(applicant, {"debt": Lever("down")}) == [None]
    assert explainer.advise(applicant, {}) == [None]
    assert applicant.to_dict("records") == [{"debt": 50, "history": 0}]


def test_someone_who_passes_needs_no_change():
    assert advice_for(by_hand(), {"debt": Lever("down")}, debt=5, history=3) == {}


def test_a_blank_or_a_special_code_is_never_moved_nor_advised():
    explainer = by_hand(special_codes={"debt": [38, 99]})
    levers = {"debt": Lever("down", 0, 5)}
    assert advice_for(explainer, levers, debt=None, history=0) is None
    assert advice_for(explainer, levers, debt=99, history=3) is None
    assert advice_for(explainer, levers, debt=63, history=3) == {"debt": 33}


@pytest.mark.parametrize(("cutoff_passes", "debt"), [(True, 42), (False, 37)])
def test_advice_follows_the_lenders_rounding(cutoff_passes, debt):
    # Points are 600 - (debt - 40) / 5: 42 gives 599.6, which rounds to the cutoff, and 37 gives 600.6.
    scale = Scale("points", offset=600, factor=2, decimals=0, cutoff_passes=cutoff_passes)
    explainer = by_hand(cutoff=600, scale=scale)
    assert advice_for(explainer, {"debt": Lever("down", 0, 1)}, debt=63, history=3) == {"debt": debt}


def test_a_narrow_window_in_a_tree_is_found_among_a_million_steps():
    rows = pd.DataFrame({"debt": [0, 412_340, 412_346, 412_352, 1_000_000.0]})
    tree = DecisionTreeClassifier(random_state=0).fit(rows, [1, 1, 0, 1, 1])
    explainer = scoring.Explainer(scoring.load(tree, sample=rows, bad=1), rows, cutoff=0.5)
    assert advice_for(explainer, {"debt": Lever("down", 0, 1)}, debt=1_000_000) == {"debt": 412_349}


def test_a_lever_that_cannot_work_is_refused():
    with pytest.raises(scoring.ModelError, match="no field named dept"):
        advice_for(by_hand(), {"dept": Lever("down")}, debt=63, history=3)
    for settings in [("lower",), ("up", float("nan")), ("up", 5, 0)]:
        with pytest.raises(ValueError, match="lever's"):
            Lever(*settings)


def test_a_lever_can_be_declared_without_loading_numpy():
    check = "import sys; from scoring import Lever; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def fit(family, rows, bad, cutoff):
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    original = make_pipeline(columns, FAMILIES[family]()).fit(rows, bad)
    explainer = scoring.Explainer(scoring.load(original, sample=rows.head(200), bad=1), rows, cutoff=cutoff)
    return original, explainer, rows[original.predict_proba(rows)[:, 1] > cutoff]


@pytest.mark.parametrize("family", FAMILIES)
def test_on_a_small_grid_advice_exists_exactly_where_exhaustive_search_finds_some(family):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.integers(0, 12, (1500, 4)).astype(float), columns=[*"abcd"])
    bad = (
        np.sin(rows.a * rows.b / 9) + np.cos(rows.c) + (rows.d + rows.a) / 5 + random.normal(0, 0.3, 1500)
        > 1.8
    )
    original, explainer, declined = fit(family, rows, bad.astype(int), 0.31)
    levers = {"a": Lever("down", 2, 1), "b": Lever("up", 10, 2), "c": Lever("down", 3, 1)}
    declined = declined.head(80)
    grid = pd.DataFrame(
        [
            (row, *move, d)
            for row, (a, b, c, d) in enumerate(declined.astype(int).to_numpy())
            for move in itertools.product({a, *range(2, a)}, {b, *range(b, 11, 2)}, {c, *range(3, c)})
        ],
        columns=["row", *"abcd"],
    ).set_index("row")
    passing = grid[original.predict_proba(grid)[:, 1] <= 0.31]
    advice = explainer.advise(declined, levers)
    assert {row for row, change in enumerate(advice) if change} == set(passing.index)
    assert 0 < advice.count(None) < len(advice)
    for row in set(passing.index):
        assert {**declined.iloc[row], **advice[row]} in passing.loc[[row]].to_dict("records")


PUBLIC = {
    "hmeq.csv": (
        "BAD",
        {"DEBTINC": Lever("down", 10), "LOAN": Lever("down", 1000, 500), "CLAGE": Lever("up", 400, 6)},
    ),
    "UCI_Credit_Card.csv.gz": (
        "default_payment_next_month",
        {"BILL_AMT1": Lever("down", 0), "PAY_AMT1": Lever("up", 20_000, 100), "PAY_0": Lever("down", 0, 1)},
    ),
    "SouthGermanCredit.asc": (
        "credit_risk",
        {"amount": Lever("down", 250), "duration": Lever("down", 6, 3), "savings": Lever("up", 5, 1)},
    ),
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", PUBLIC)
def test_on_public_data_all_advice_is_permitted_and_passes_in_the_original_library(data_folder, name, family):
    outcome, levers = PUBLIC[name]
    rows = pd.read_csv(data_folder / name, sep=" " if name.endswith(".asc") else ",", nrows=6000)
    bad = (rows.pop(outcome) == (0 if outcome == "credit_risk" else 1)).astype(int)
    original, explainer, declined = fit(family, rows, bad, 0.25)
    declined = declined.sample(100, random_state=0)
    advice = explainer.advise(declined, levers)
    pairs = [(was, change) for was, change in zip(declined.to_dict("records"), advice, strict=True) if change]
    assert len(pairs) >= 5
    assert (original.predict_proba(pd.DataFrame([was | change for was, change in pairs]))[:, 1] <= 0.25).all()
    for was, change in pairs:
        for field, target in change.items():
            lever = levers[field]
            assert (
                lever.bound <= target < was[field]
                if lever.direction == "down"
                else was[field] < target <= lever.bound
            )
            steps = (target - was[field]) / lever.step if lever.step else 0
            assert steps == pytest.approx(round(steps))
    backwards = dict(reversed(levers.items()))
    assert [explainer.advise(declined.iloc[[row]], backwards)[0] for row in range(8)] == advice[:8]


def test_a_scorecard_is_never_advised_into_a_range_that_it_has_no_bin_for():
    card = b'field,bin,points\ndebt,"[10, 20)",50\ndebt,"[30, 100)",10\n'
    rows = pd.DataFrame({"debt": [15.0, 60.0]})
    explainer = scoring.Explainer(scoring.load(card, name="card.csv"), rows, cutoff=50)
    assert advice_for(explainer, {"debt": Lever("down", 0, 1)}, debt=60) == {"debt": 19}
    assert advice_for(explainer, {"debt": Lever("down", 0, 35)}, debt=60) is None
