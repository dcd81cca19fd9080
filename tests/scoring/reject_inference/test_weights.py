from datetime import date

import numpy as np
import pandas as pd
import pytest

from scoring import InputError
from scoring.reject_inference import (
    RejectInferenceSettings,
    Sampling,
    apply_sampling,
    assemble,
    fuzzy_augment,
    hard_cutoff,
    held_out,
    parcel,
    reweight,
    weight_summary,
    worsen,
)
from scoring.reject_inference.modelling import modelling_base


@pytest.fixture(scope="module")
def article_base():
    """The article's month: 20 disbursed (15 with reports, 2 bad) and 80 rejects (60, 30 proxies, 10 bad)."""
    number = np.arange(100)
    everyone = pd.DataFrame({"reference": number, "consented_on": "2025-08-01"})
    outcome = np.where(number < 20, "disbursed", "rejected")
    records = everyone.assign(month="2025-07", days_past_due=90 * np.isin(number, [0, 1, *range(20, 30)]))
    population = assemble(
        everyone.assign(applied_on="2025-01-10", outcome=outcome, reasons="score", income=number),
        records[:20],
        bureau_reports=pd.concat([everyone[:15], everyone[20:80]]).assign(as_of="2025-01-10"),
        bureau_loans=records[20:50].assign(opened_on="2025-01-31"),
        settings=RejectInferenceSettings(on_us_features=("income",), days_past_due=90, months_on_book=6),
        today=date(2025, 8, 1),
    )
    return modelling_base(population)


def totals(labelled):
    return weight_summary(labelled).loc["total", ["weight", "bad"]].tolist()


def test_fifteen_reports_among_twenty_loans_each_weigh_twenty_fifteenths(article_base):
    groups = article_base.groupby("group")["weight"]
    assert groups.size().to_dict() == {"disbursed": 15, "proxy": 30, "non_proxy": 30}
    assert groups.mean().tolist() == pytest.approx([20 / 15, 80 / 60, 80 / 60])
    assert article_base["weight"].sum() == pytest.approx(100)


def test_the_articles_105_records_with_32_bad_sample_to_36_with_9():
    segments = {"disbursed": (15, 2), "proxy": (30, 10), "non_proxy": (60, 20)}
    rows = [(group, row < bads) for group, (size, bads) in segments.items() for row in range(size)]
    records = pd.DataFrame(rows, columns=["group", "bad"])
    sampled = apply_sampling(records, Sampling())
    assert totals(records) == [105, 32]
    assert totals(sampled) == pytest.approx([36, 9])
    shares = weight_summary(sampled).loc[list(segments), ["bad_rate", "share", "share_of_bad"]].round(2)
    assert shares.to_numpy().tolist() == [[0.13, 0.42, 0.22], [0.33, 0.42, 0.56], [0.33, 0.17, 0.22]]


@pytest.mark.parametrize(("approach", "each"), [("A", 1), ("B", 4 / 3)])
def test_the_pipeline_counts_non_proxy_applicants_once(article_base, approach, each):
    base = article_base.assign(weight=1.0) if approach == "A" else article_base
    unknown = base["bad"].isna()
    labelled = pd.concat([base[~unknown], fuzzy_augment(base[unknown], 1 / 3)])
    assert len(labelled) == 105
    assert totals(labelled) == pytest.approx([75 * each, 22 * each])
    assert totals(apply_sampling(labelled, Sampling())) == pytest.approx([33 * each, 8 * each])


def test_fuzzy_augmentation_gives_a_bad_and_a_good_copy_and_leaves_its_input_alone():
    rejects = pd.DataFrame({"income": [10, 20]}, index=[7, 3])
    result = fuzzy_augment(rejects, pd.Series({3: 0.5, 7: 0.25}))
    assert result[["income", "bad", "weight"]].to_numpy().tolist() == [
        [10, 1, 0.25],
        [10, 0, 0.75],
        [20, 1, 0.5],
        [20, 0, 0.5],
    ]
    assert result["inferred"].all()
    assert list(rejects.columns) == ["income"]


@pytest.mark.parametrize("probability", [1.5, -0.1, [0.2, np.nan], [0.1, 0.2, 0.3]])
def test_impossible_probabilities_are_refused(probability):
    with pytest.raises(InputError, match="probability"):
        fuzzy_augment(pd.DataFrame({"income": [10, 20]}), probability)


def test_both_copies_of_an_applicant_fall_on_one_side_of_the_split():
    copies = fuzzy_augment(pd.DataFrame({"borrower": range(4000)}), 0.4)
    out = held_out(copies["borrower"], share=0.3, seed=1)
    assert (out[::2] == out[1::2]).all()
    assert out.mean() == pytest.approx(0.3, abs=0.03)
    assert (out != held_out(copies["borrower"], share=0.3, seed=2)).any()


def test_worsening_multiplies_the_odds():
    assert worsen([0, 0.2, 0.5, 1], 4).tolist() == pytest.approx([0, 0.5, 0.8, 1])


def test_a_hard_cutoff_labels_the_riskiest_until_the_expected_bad_weight():
    rejects = pd.DataFrame({"weight": [1, 1, 4, 1]})
    assert hard_cutoff(rejects, [0.9, 0.1, 0.15, 0.4])["bad"].tolist() == [1, 0, 0, 1]


def test_parcelling_uses_the_worsened_weighted_bad_rate_of_each_band():
    known = pd.DataFrame({"bad": [1, 0, 1, 0], "weight": [1, 9, 5, 5]})
    rejects = pd.DataFrame({"risk": np.repeat([0.1, 0.9], 10_000)})
    result = parcel(rejects, rejects["risk"], known=known, known_probability=[0.1, 0.1, 0.6, 0.6], odds=3)
    assert result.groupby("risk")["bad"].mean().tolist() == pytest.approx([0.25, 0.75], abs=0.015)


def test_reweighting_inverts_the_chance_of_being_known_up_to_a_cap():
    assert reweight(pd.DataFrame({"weight": [2, 1]}), [0.25, 0.0001])["weight"].tolist() == [8, 20]
