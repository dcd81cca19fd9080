import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import scoring
from scoring.bases import look_alikes
from scoring.screen import check_direction, screen

NAMES = {
    "sex": "SEX CODE_GENDER isFemale applicant_sex Geschlecht gendercode",
    "marital_status": "MARRIAGE MaritalStatus NAME_FAMILY_STATUS is_married maritalstatus",
    "sex marital_status": "famges personal_status_sex",
    "national_origin": "gastarb foreign_worker derived_ethnicity country_of_birth preferred_language",
    "age": "AGE alter dob DAYS_BIRTH DateOfBirth borrowerAge2 CUSTAGE age_in_years customer_age_at_loan",
    "race": "race applicant_race-1 tract_minority_population_percent",
    "religion": "Religion",
    "public_assistance": "receives_public_assistance SNAP tanf_income",
    "childbearing": "CNT_CHILDREN on_maternity_leave",
    "telephone_listing": "telephone telef",
    "proxy": "zip ZipCode census_tract",
    "": "CLAGE account_age mortgage average AgeOfOldestTrade vehicle_age credit_age_months wage percentage "
    "usage page_views trace_id grace_period essex origination_fee single_family vehicle_color snapshot_date "
    "alternative_income management_years MORTDUE coverage_ratio phone_verified bureau_file_age stage",
}
AGES = pd.DataFrame({"age": np.arange(18.0, 91)})


def bases(name, categories=()):
    return " ".join(basis.code for basis, _ in look_alikes(name, categories))


@pytest.mark.parametrize("expected", NAMES)
def test_fields_are_recognised_as_lenders_spell_them(expected):
    names = NAMES[expected].split()
    assert {name: bases(name) for name in names} == dict.fromkeys(names, expected)


@pytest.mark.parametrize(
    ("categories", "expected"),
    [
        (["Male", "Female"], "sex"),
        (["M", "F"], "sex"),
        (["male : single", "male : married/widowed"], "sex marital_status"),
        (["White", "Black or African American"], "race"),
        (["Salary", "Public assistance"], "public_assistance"),
        (["white", "black", "red"], ""),
        (["single family", "condo"], ""),
        ([*"ABCDEFGM"], ""),
    ],
)
def test_a_blandly_named_field_is_recognised_by_its_values(categories, expected):
    assert bases("var_17", categories) == expected


def findings_of(estimator, rows, bad):
    return screen(scoring.load(estimator.fit(rows, np.asarray(bad, dtype=int)), sample=rows, bad=1), rows)


@pytest.mark.parametrize(
    ("bad", "expected"),
    [
        (AGES.age < 40, ["age"]),
        (AGES.age < 62, ["age"]),
        (AGES.age.between(50, 61), ["age"]),
        (AGES.age.between(50, 62), ["age", "age_62_rule"]),
        (AGES.age >= 80, ["age", "age_62_rule"]),
        (AGES.age != 45, ["age", "age_62_rule"]),
    ],
)
@pytest.mark.parametrize("rows", [AGES, pd.DataFrame({"DAYS_BIRTH": -np.ceil(AGES.age * 365.25)})])
def test_the_elderly_must_do_as_well_as_the_most_favoured_younger_age(rows, bad, expected):
    assert [finding.basis for finding in findings_of(DecisionTreeClassifier(), rows, bad)] == expected


@pytest.mark.parametrize(("worst", "fails"), [("<25", False), ("25-61", False), ("62+", True)])
def test_age_bands_are_held_to_the_same_rule(worst, fails):
    rows = pd.DataFrame({"age_band": ["<25", "25-61", "62+"]})
    findings = findings_of(
        make_pipeline(OneHotEncoder(), DecisionTreeClassifier()), rows, rows.age_band == worst
    )
    assert (findings[-1].basis == "age_62_rule") is fails


def test_an_age_that_cannot_be_tested_says_so():
    rows = pd.DataFrame({"birth_year": 2026 - AGES.age})
    (finding,) = findings_of(DecisionTreeClassifier(), rows, AGES.age > 70)
    assert "check the 62-and-over rule yourself" in finding.message


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hmeq.csv", set()),
        ("UCI_Credit_Card.csv.gz", {"SEX", "MARRIAGE", "AGE"}),
        ("SouthGermanCredit.asc", {"personal_status_sex", "age", "foreign_worker", "telephone"}),
    ],
)
def test_public_data_raises_its_known_fields_and_no_others(data_folder, name, expected):
    rows = pd.read_csv(data_folder / name, sep=" " if name.endswith(".asc") else ",", nrows=500)
    findings = findings_of(DecisionTreeClassifier(max_depth=2), rows.select_dtypes("number"), rows.index % 2)
    assert {finding.field for finding in findings} == expected


def test_a_misdeclared_bad_class_is_refused():
    rows, bad = pd.DataFrame({"debt": [1.0, 2, 3, 4, 5]}), [0, 1, 0, 1, None]
    fitted = LogisticRegression().fit(rows, [0, 0, 1, 1, 1])
    check_direction(scoring.load(fitted, sample=rows, bad=1), rows, bad)
    with pytest.raises(scoring.ModelError, match=r"backwards.* 75%"):
        check_direction(scoring.load(fitted, sample=rows, bad=0), rows, bad)
