import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import scoring
from scoring import Lever
from scoring.validation import validate
from scoring.validation.correlation import related_groups

WEIGHTS = pd.Series({"debt": 2.0, "balance": 0.5, "late": 1.0, "noise": 0.0})
LEVERS = {"debt": Lever("down", 0)}


@pytest.fixture(scope="module")
def population():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=WEIGHTS.index)
    return rows.assign(balance=rows.debt + rows.balance / 4)


@pytest.fixture(scope="module")
def explainer(population):
    fitted = LogisticRegression().fit(population, population.debt > 0)
    fitted.coef_, fitted.intercept_ = WEIGHTS.to_numpy()[None], np.zeros(1)
    model = scoring.load(fitted, sample=population, bad=True)
    return scoring.Explainer(model, population, cutoff=0.5, reference="all")


@pytest.fixture(scope="module")
def report(explainer, population):
    return validate(explainer, population, levers=LEVERS, cap=1)


def section(report, words):
    (found,) = (section for section in report.sections if words in section.title)
    return found


def table(report, words):
    return {row[0]: row[1:] for row in section(report, words).rows}


def first_reasons(population, reference):
    return ((population[population @ WEIGHTS > 0] - reference.mean()) * WEIGHTS).idxmax(axis=1)


def test_citations_match_points_above_the_average_worked_by_hand(report, population):
    shares = first_reasons(population, population).value_counts(normalize=True)
    expected = {name: [f"{shares.get(name, 0):.1%}"] * 2 for name in WEIGHTS.index}
    assert table(report, "How often") == expected


def test_changes_between_references_match_those_worked_by_hand(report, population):
    approved = population[population @ WEIGHTS <= 0]
    changed = (first_reasons(population, population) != first_reasons(population, approved)).mean()
    rows = table(report, "depend on the reference")
    assert rows["All applicants (in use)"] == ["0.0%"] * 3
    assert rows["All passing applicants"][0] == f"{changed:.1%}" != "0.0%"


def test_cited_reasons_help_more_than_others_and_local_fits_beat_chance(report):
    gain = {label: float(cells[0]) for label, cells in table(report, "that matter").items()}
    assert gain["The cited reasons"] > gain["The next-ranked reasons"] > 0
    assert gain["LIME-style fit on all applicants"] > 2 * gain["Reasons picked at random"]


def test_correlated_fields_are_suggested_as_a_group_until_they_share_a_reason(report, explainer, population):
    assert list(table(report, "Related")) == ["debt, balance"]
    assert table(validate(explainer, population, groups={"Debt": ["debt", "balance"]}), "Related") == {}


def test_a_chain_of_related_fields_is_not_one_group():
    # Neighbours correlate at 0.9, so fields up to three apart reach 0.7 and no others do.
    places = np.arange(84)
    groups = related_groups(0.9 ** np.abs(places[:, None] - places), list(map(str, places)))
    assert groups == [list(range(start, start + 4)) for start in range(0, 84, 4)]


def test_reasons_cited_together_match_those_worked_by_hand(explainer, population):
    above = (population[population @ WEIGHTS > 0] > population.mean()).assign(noise=False)
    both, either = (above.debt & above.balance).mean(), (above.debt | above.balance).mean()
    rows = table(validate(explainer, population), "cited together")
    shown = [float(cell.removesuffix("%")) / 100 for cell in rows["balance and debt"]]
    # A factor under 1% of an applicant's total is not cited.
    assert shown == pytest.approx([both, both / either], abs=0.03)


def test_the_share_with_a_way_to_pass_is_those_who_pass_at_the_bound(report, population):
    declined = population[population @ WEIGHTS > 0]
    able = (declined.assign(debt=declined.debt.clip(upper=0)) @ WEIGHTS <= 0).sum()
    assert f"found for {able} of {len(declined)} declined" in section(report, "way to pass").summary


def test_a_report_is_repeatable_and_can_be_stored_as_json(report, explainer, population):
    again = validate(explainer, population, levers=LEVERS, cap=1)
    assert json.loads(json.dumps(asdict(again))) == asdict(report)
    assert all(len(row) == len(section.columns) for section in report.sections for row in section.rows)


def test_wrong_contributions_fail_the_report(explainer, population):
    class Misled(scoring.Explainer):
        def explain(self, applicants):
            true = super().explain(applicants)
            wrong = true.contributions.assign(noise=2 * true.contributions.debt)
            return replace(true, _contributions=wrong.to_numpy())

    report = validate(Misled(explainer.model, population, cutoff=0.5, reference="all"), population, cap=1)
    assert [section(report, words).passed for words in ("add up", "shap", "that matter")] == [False] * 3


def test_a_reference_that_leaves_applicants_without_a_reason_fails_the_report(explainer, population):
    poor = scoring.Explainer(explainer.model, cutoff=0.5, reference=population.head(1) * 0 + 1)
    assert section(validate(poor, population), "How often").passed is False


def test_a_population_with_nobody_declined_still_gets_its_arithmetic_checked(explainer, population):
    report = validate(explainer, population[population @ WEIGHTS < 0], levers=LEVERS)
    assert [section.passed for section in report.sections] == [True] * 3 + [None] * 6


def test_boosted_trees_with_blanks_and_categories_pass_every_check(data_folder):
    rows = pd.read_csv(data_folder / "hmeq.csv", dtype={"REASON": "category", "JOB": "category"})
    bad = rows.pop("BAD")
    fitted = HistGradientBoostingClassifier(max_iter=30, max_depth=4, random_state=0).fit(rows, bad)
    explainer = scoring.Explainer(scoring.load(fitted, sample=rows, bad=1), rows, cutoff=0.25)
    report = validate(explainer, rows, levers={"DEBTINC": Lever("down", 10), "CLAGE": Lever("up", 400, 6)})
    assert [section.passed for section in report.sections] == [True] * 4 + [None, None, True, None, True]
    assert list(table(report, "Related")) == ["MORTDUE, VALUE"]
