"""BISG, and the correction for estimated groups. Every name here is made up."""

import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import ttest_ind

import scoring
from scoring import fairness
from scoring.fairness import FairLendingSettings, bisg, estimate_race, group_means, group_rates, score_gaps
from tests.helpers.simulated_groups import APPROVED, COLUMNS, GROUPS, census, market

pytest.importorskip("nameparser", reason="needs the extra bisg")


def estimate(names, postal_codes="60620", **more):
    table = pd.DataFrame({"name": names, "postal_code": postal_codes, **more})
    return estimate_race(table.assign(reference=table.index))


def of_surname(*surnames):
    people = census()[0].loc[list(surnames)]
    return people.div(people.sum(axis=1), axis=0).mean().to_numpy()


@pytest.fixture(scope="module")
def people():
    return market(4000)


@pytest.fixture(scope="module")
def members(people):
    return estimate_race(people.applicants).probabilities


def test_probabilities_agree_with_surgeos(people, members):
    model = pytest.importorskip("surgeo").SurgeoModel()
    names = dict(zip(COLUMNS, ["white", "black", "hispanic", "api", "native", "multiple"], strict=True))
    surnames, zips = people.applicants["name"].str.removeprefix("Sample "), people.applicants["postal_code"]

    def differences():
        theirs = model.get_probabilities(surnames, zips)
        # It cuts the ending off a name such as Yaniv, and gives nothing for a surname that is not listed.
        same = (theirs["name"] == surnames.str.upper()) & theirs["white"].notna()
        assert same.mean() > 0.85
        return np.abs(theirs[list(names.values())].to_numpy() - members.to_numpy())[same].max(axis=1)

    assert np.median(differences()) < 0.02  # its own areas are from 2010
    areas = census()[1].rename(columns=names)
    model._PROB_GEO_GIVEN_RACE = (areas / areas.sum())[model._PROB_GEO_GIVEN_RACE.columns]
    assert differences().max() < 0.002  # it rounds its surname table


SURNAMES = {
    "Sample Washington Jr.": ["WASHINGTON"],
    "Dr. Sample Q. Washington, III, MD": ["WASHINGTON"],
    "Sample Washington 3rd": ["WASHINGTON"],
    "WASHINGTON, SAMPLE Q": ["WASHINGTON"],
    "Washington Jr,Sample": ["WASHINGTON"],
    "Sample and Example Washington": ["WASHINGTON"],
    "washington": ["WASHINGTON"],
    "Sample Kowalski-Nguyen": ["KOWALSKI", "NGUYEN"],
    "Sample Kowalski \u2013 Nguyen": ["KOWALSKI", "NGUYEN"],
    "Sample Zzyzx-Nguyen": ["NGUYEN"],
    "Sample Peña Quiñones": ["QUINONES"],
    "Peña Quiñones, Sample": ["PENA", "QUINONES"],
    "SAMPLE QUINONES P": ["QUINONES"],
    "Sample Ortega y Mendoza": ["ORTEGA", "MENDOZA"],
    "Sample de la Cruz": ["DELACRUZ"],
    "Sample van der Kowalski": ["KOWALSKI"],
    "Sample St. John": ["STJOHN"],
    "Sample O\u2019Brien": ["OBRIEN"],
    "Sample Nguyễn": ["NGUYEN"],
    "Sample Đặng": ["DANG"],
    "Sample Sørensen": ["SORENSEN"],
    "Sample Do": ["DO"],
    "Sample MA": ["MA"],
    "Sample Null": ["NULL"],
    "Sample Yaniv": ["YANIV"],
    "Sample Bank": ["BANK"],
    "Sample Co": ["CO"],
}


@pytest.mark.parametrize(("name", "surnames"), SURNAMES.items())
def test_the_surname_is_found_however_the_name_is_written(name, surnames):
    assert estimate([name], None).probabilities.iloc[0].to_numpy() == pytest.approx(of_surname(*surnames))


def test_a_zip_code_is_read_in_any_form():
    found = estimate(["Sample Lee"] * 6, ["02134", "02134-1001", "021341001", 2134, 2134.0, " 2134 "])
    assert set(found.basis) == {bisg.BOTH}
    assert len(found.probabilities.drop_duplicates()) == 1


def test_what_is_known_of_an_applicant_is_used_and_a_business_is_left_out():
    rows = [
        ("Sample Lee", "20500-XYZ", False, bisg.SURNAME_ONLY),
        ("Sample Lee", "99999", False, bisg.SURNAME_ONLY),
        ("Sample Zzyzx", "60620", False, bisg.RARE_SURNAME),
        ("?", "60620", False, bisg.RARE_SURNAME),
        (None, "60620", False, bisg.ZIP_ONLY),
        ("Sample Zzyzx", "", False, bisg.NEITHER),
        ("Sample Lee", "60620", True, bisg.BUSINESS),
        *(
            (name, "60620", False, bisg.BUSINESS)
            for name in ("Lee Paving, L.L.C.", "LEE INC", "Lee & Sons", "Lee Family Trust", "Lee Corp.")
        ),
    ]
    names, zips, business, expected = zip(*rows, strict=True)
    found = estimate(names, zips, business=business)
    assert list(found.basis) == list(expected)
    assert found.probabilities.sum(axis=1).tolist() == pytest.approx([1] * 5 + [0] * 7)
    areas = census()[1]
    joint = of_surname("UNLISTEDNAME") * (areas.loc["60620"] / areas.sum()).to_numpy()
    assert found.probabilities.iloc[2].to_numpy() == pytest.approx(joint / joint.sum())


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "scoring.fairness.names", raising=False)
    monkeypatch.delattr(fairness, "names", raising=False)
    monkeypatch.setitem(sys.modules, "nameparser", None)
    with pytest.raises(scoring.InputError, match="the extra bisg"):
        estimate(["Sample Lee"])


def test_the_interval_holds_the_true_ratio_about_as_often_as_it_claims(people, members):
    """Place matters too, which makes a plain regression on the probabilities overstate the gap."""
    chance = APPROVED + 0.05 - 0.2 * people.by_area[:, 1:3].sum(axis=1, keepdims=True)
    random, zips, tables = np.random.default_rng(0), people.applicants["postal_code"].to_numpy(), []
    for _ in range(100):
        rows, groups = people.draw(5000, random)
        approved = random.random(5000) < chance[rows, groups]
        tables.append(group_rates(approved, members.iloc[rows], control="White", postal_codes=zips[rows]))
    found, rates = pd.concat(tables).loc[GROUPS[1:]], people.true_means(chance)
    true = pd.Series(rates[1:4] / rates[0], GROUPS[1:])[found.index]
    assert 0.92 <= ((found["ratio_low"] <= true) & (true <= found["ratio_high"])).mean() <= 0.985
    assert (found["ratio"] - true)["Black"].mean() == pytest.approx(0, abs=0.02)
    assert (found["uncorrected_ratio"] - true)["Black"].mean() > 0.08


def test_a_mean_among_the_approved_allows_for_who_is_approved(people, members):
    random, zips = np.random.default_rng(0), people.applicants["postal_code"].to_numpy()
    rows, groups = people.draw(100_000, random)
    offered = np.where(groups == 1, 14.0, 12.0)
    offered[random.random(100_000) > np.where(groups == 1, 0.3, 0.8)] = np.nan
    found = group_means(offered, members.iloc[rows], control="White", postal_codes=zips[rows]).loc["Black"]
    assert 1.5 < found["gap_low"] < 2 < found["gap_high"] < 2.5
    assert found["count"] == pytest.approx((offered == 14).sum(), rel=0.15)


def uploaded(count=4000):
    """Probabilities of A and B that leave some over, with the outcome 0.8 in A and 0.5 in B."""
    random = np.random.default_rng(0)
    chances = random.dirichlet([0.6, 0.4, 0.2], count)
    groups = (random.random((count, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    approved = random.random(count) < np.array([0.8, 0.5, 0.2])[groups]
    is_more_than_rounding = chances[:, 2] > 0.03
    return chances[is_more_than_rounding], approved[is_more_than_rounding].astype(float)


def test_with_no_zip_codes_the_correction_is_a_regression_on_the_probabilities():
    chances, approved = uploaded()
    members, fit = (
        pd.DataFrame(chances[:, :2], columns=["A", "B"]),
        sm.OLS(approved, chances).fit(cov_type="HC0"),
    )
    assert group_rates(approved, members, control="A")["rate"].tolist() == pytest.approx(
        fit.params[:2], abs=0.002
    )
    expected = fit.t_test([-1, 1, 0]).conf_int()[0]
    found = group_means(approved, members, control="A").loc["B", ["gap_low", "gap_high"]]
    assert found.tolist() == pytest.approx(expected, abs=0.002)
    gaps = score_gaps(pd.DataFrame({"debt": approved}), members, control="A")
    assert gaps["gap"].tolist() == pytest.approx([fit.params[1] - fit.params[0]] * 2, abs=0.002)


def test_probabilities_that_cannot_tell_groups_apart_give_no_figure():
    members = pd.DataFrame({"A": [0.6] * 1000, "B": 0.4})
    assert group_rates(np.arange(1000) % 2, members, control="A").isna().all(axis=None)


def test_a_rare_group_that_cannot_be_measured_does_not_spoil_the_others():
    members = pd.DataFrame([[0.98, 0, 0.02]] * 500 + [[0, 0.98, 0.02]] * 500, columns=["A", "B", "Rare"])
    rates = group_rates(np.repeat([1, 0, 1, 0], [400, 100, 250, 250]), members, control="A")["rate"]
    assert rates.tolist() == pytest.approx([0.8, 0.5, np.nan], abs=0.005, nan_ok=True)


def test_a_few_probabilities_among_reported_groups_change_little():
    members = pd.DataFrame([[1, 0]] * 500 + [[0, 1]] * 500 + [[1, 1]] * 10 + [[0.5, 0.5]], columns=["A", "B"])
    approved = np.repeat([1, 0, 1, 0, 1], [400, 100, 250, 250, 11])
    rates = group_rates(approved, members, control="A")["rate"]
    assert rates.tolist() == pytest.approx([410 / 510, 260 / 510], abs=0.002)


def test_offered_rates_of_reported_groups_agree_with_welchs_test():
    offered = np.random.default_rng(0).normal(np.repeat([12, 13], 200), 2)
    applications = pd.DataFrame({"reference": range(400), "approved": True, "offered_rate": offered})
    demographics = applications[["reference"]].assign(attribute="race", group=np.repeat(["A", "B"], 200))
    found = fairness.study(applications, demographics).sections[2]
    low, high = ttest_ind(offered[200:], offered[:200], equal_var=False).confidence_interval()
    assert (found.title, found.passed) == ("Offered rates by race", False)
    assert found.rows[1][2] == f"{offered[200:].mean():.2f}%"
    assert found.rows[1][-2:] == [f"{low:+.2f} to {high:+.2f}", "Review: higher"]


def test_one_rate_for_everyone_is_no_gap(members):
    found = group_means(np.full(len(members), 12.99), members, control="White").loc["Black"]
    assert found[["mean", "gap_low", "gap_high"]].tolist() == [12.99, 0, 0]


def test_a_study_says_whom_bisg_covers_and_what_it_assumes(people):
    applications = people.applicants[["reference"]].assign(approved=np.arange(4000) % 2)[:1000]
    applicants = people.applicants[100:1100].sample(frac=1, random_state=0)
    settings = FairLendingSettings(bisg=True, control_groups={"Estimated race": "white"})
    _, coverage, assumed, approvals = fairness.study(
        applications, applicants=applicants, settings=settings
    ).sections
    assert coverage.rows[-1] == [bisg.NEITHER, "100", "10.0%"]
    assert "in one ZIP code" in assumed.summary
    assert approvals.rows[-1][-1] == "Suppressed: too uncertain"
    with pytest.raises(scoring.InputError, match="needs the applicants table"):
        fairness.study(applications, settings=settings)
