import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from scoring.reject_inference import DualPolicy, discrimination, gains, swaps
from scoring.studies.scorecard import Features


@pytest.fixture
def scored():
    random = np.random.default_rng(0)
    risk = random.random(1500).round(2)
    bad = (random.random(1500) < risk).astype(int)
    return pd.DataFrame(
        {"risk": risk, "bad": bad, "weight": random.integers(1, 5, 1500), "inferred": risk > 0.7}
    )


def repeated(table):
    return table.loc[table.index.repeat(table["weight"])].assign(weight=1).reset_index(drop=True)


def test_weighted_measures_match_scikit_learn_and_scipy(scored):
    rows = repeated(scored)
    area = roc_auc_score(scored["bad"], scored["risk"], sample_weight=scored["weight"])
    ks = ks_2samp(rows["risk"][rows["bad"] == 1], rows["risk"][rows["bad"] == 0]).statistic
    measured = discrimination(scored["bad"], scored["risk"], scored["weight"])
    assert measured == pytest.approx({"auc": area, "gini": 2 * area - 1, "ks": ks})


def test_a_weight_of_three_counts_as_three_rows_in_every_result(scored):
    def results(table):
        card = Features(table[["risk"]], table["weight"].to_numpy()).fit(table)
        return (
            gains(table, table["risk"]),
            swaps(table, table["risk"], table["risk"].between(0.1, 0.6)),
            card.table(),
        )

    for weighted, counted in zip(results(scored), results(repeated(scored)), strict=True):
        pd.testing.assert_frame_equal(weighted, counted, atol=1e-5)


def test_gains_share_tied_applicants_between_tenths():
    table = pd.DataFrame({"bad": [1, 0, 0], "weight": [1, 1, 8], "inferred": [True, True, False]})
    result = gains(table, [0.9, 0.9, 0.1])
    assert result["caught"].tolist()[:3] == pytest.approx([0.5, 1, 1])
    assert result["inferred"].tolist()[:3] == pytest.approx([1, 1, 0])


def test_swaps_worked_by_hand():
    table = pd.DataFrame(
        {"bad": [0, 0, 1, 1], "weight": [30, 30, 10, 30], "inferred": [False, True, False, True]}
    )
    result = swaps(table, [0.1, 0.2, 0.9, 0.5], approved=[True, False, True, False])
    columns = ["approval_rate", "bad_rate", "swap_in", "swap_out", "swap_in_bad_rate", "swap_in_inferred"]
    assert result.loc["equal approval rate", columns].tolist() == pytest.approx([0.4, 0, 10, 10, 0, 1])
    assert result.loc["equal bad rate", columns].tolist() == pytest.approx([0.8, 0.25, 50, 10, 0.4, 1])


def test_the_dual_policy_needs_both_scores_unless_there_is_no_bureau_score():
    policy = DualPolicy(bureau_cutoff=0.2, on_us_cutoff=0.3)
    assert policy.approves([0.2, 0.25, 0.1, np.nan, np.nan], [0.3, 0.1, 0.4, 0.3, 0.4]).tolist() == [
        1,
        0,
        0,
        1,
        0,
    ]


def test_the_dual_policy_meets_the_approval_rate_asked_for():
    bureau, on_us, weight = np.random.default_rng(0).random((3, 2000))
    bureau[:400] = np.nan
    approved = DualPolicy.at_approval_rate(bureau, on_us, weight, 0.4).approves(bureau, on_us)
    assert np.average(approved, weights=weight) == pytest.approx(0.4, abs=0.002)
