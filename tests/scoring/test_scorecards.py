"""Points tables and PMML scorecards."""

import json
import math

import pandas as pd
import pytest

import scoring
from tests.scoring.models import card, pmml


@pytest.mark.parametrize(
    ("label", "inside", "outside"),
    [
        ("[10, 20)", [10, 19.9], [9.9, 20]),
        ("(10,20]", [10.1, 20], [10, 20.1]),
        ("(-inf, 5.00)", [-1e9], [5]),
        ("[5.0,inf)", [5], [4.9]),
        ("10 - 20", [10, 20], [9, 21]),
        ("-5 to -1", [-5, -1], [0]),
        ("10 < x <= 20", [20], [10]),
        (">= 10 and < 20", [10], [20]),
        ("≤ 3", [3], [3.1]),
        ("> 3", [3.1], [3]),
        ("3+", [3], [2.9]),
        ("[0,1)%,%missing", [0, None], [1]),
        ("own | rent", ["own", "rent"], ["Own", None]),
        ("['own' 'Other']", ["own", "Other"], ["rent"]),
    ],
)
def test_a_bin_holds_what_its_label_says(label, inside, outside):
    model = card(f'field,bin,points\nx,"{label}",1\nx,else,0')

    assert model.score(pd.DataFrame({"x": inside + outside})).tolist() == [1] * len(inside) + [0] * len(
        outside
    )


def test_a_value_in_no_bin_is_refused_and_never_given_a_neighbours_points():
    model = card("field,bin,points\nage,18 to 29,1\nage,30 to 99,2")

    for age in (29.5, None, 17):
        with pytest.raises(scoring.InputError, match="no rule"):
            model.score({"age": age})


def test_a_median_between_two_bins_gives_no_direction():
    model = card("field,bin,points\nage,18 to 29,1\nage,30 to 99,2")

    (factors,) = scoring.Explainer(model, cutoff=2, reference=[[29], [30]]).explain([[20]]).ranked()

    assert factors[0].situation == "any"


def test_names_that_look_like_ranges_can_be_declared_categories():
    model = card("field;bin;points;type\nband;18-25;1,5;category\nband;unknown;2;category")

    assert model.score([{"band": "18-25"}]).tolist() == [1.5]


def test_a_table_can_count_risk_upward():
    model = card("field,bin,points\nlate,0,0\nlate,1+,30", higher_is_better=False)

    explanation = scoring.Explainer(model, [[0], [1]], cutoff=10).explain([[2]])

    assert (explanation.score[0], explanation.passed[0], explanation.reasons()) == (30, False, [["late"]])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("x,0 to 10,1\nx,10 to 20,2", "Lines 2 and 3: these bins of x overlap"),
        ("x,own,1\nx,own|rent,2", "Line 3: x has the bin own twice"),
        ("x,< 5,1\nx,5 to 1O,2", "Line 3: x has ranges"),
        ("x,9 to 5,1", "Line 2: x has ranges"),
        ("x,< 5,many", "Line 2: .* is not a number"),
        ("x,,1", "Line 2: the bin is empty"),
        ("base,,600", "no bins"),
    ],
)
def test_a_faulty_table_is_refused_by_line(rows, cause):
    with pytest.raises(scoring.ModelError, match=cause):
        card("field,bin,points\n" + rows)


def test_every_published_pmml_case_gives_its_score_and_reasons(data_folder):
    cases = [json.loads(line) for line in (data_folder / "pmml/expected.jsonl").read_text().splitlines()]

    assert len(cases) == 45
    for expected in cases:
        model = scoring.load(data_folder / "pmml" / expected["model"])
        population = [other["input"] for other in cases if other["model"] == expected["model"]]
        explanation = scoring.Explainer(model, population, cutoff=0, reference="all").explain(
            expected["input"]
        )
        codes = [code for code in expected["reason_codes"] if code]
        assert explanation.score.tolist() == [expected["score"]], expected
        assert explanation.reasons(cap=len(expected["reason_codes"])) == [codes], expected
        assert explanation.baseline + explanation.contributions.iloc[0].sum() == pytest.approx(
            explanation.margin[0]
        )


def steps(field, code, baseline, low, low_code=""):
    return f"""<Characteristic reasonCode="{code}" baselineScore="{baseline}">
      <Attribute partialScore="{low}" {low_code}>
      <SimplePredicate field="{field}" operator="lessThan" value="5"/></Attribute>
      <Attribute partialScore="50"><True/></Attribute></Characteristic>"""


def test_a_pmml_scorecards_own_codes_and_baselines_survive_grouping():
    file = pmml(
        steps("b", "R9", 30, 10) + steps("a", "R1", 20, 0, 'reasonCode="R2"') + steps("c", "R3", 60, 59.9),
        fields=dict.fromkeys("abc", ("double", "", "")),
        card="",
    )
    explanation = scoring.Explainer(scoring.load(file), cutoff=100, reference=[[9, 9, 9]]).explain(
        [[0, 0, 0]]
    )

    assert explanation.reasons() == [["R9", "R2", "R3"]]
    first = explanation.ranked(groups={"b": "Balances", "R2": "Age of file"})[0]
    assert [(f.name, f.code, f.field) for f in first[:2]] == [
        ("Balances", "R9", "b"),
        ("Age of file", "R2", "a"),
    ]
    assert (first[0].contribution, first[0].situation) == (20, "low")


ITS_VALUE = """<Characteristic><Attribute partialScore="-1"><SimplePredicate field="x" operator="isMissing"/>
  </Attribute><Attribute><True/><ComplexPartialScore><FieldRef field="x"/></ComplexPartialScore></Attribute>
  </Characteristic>"""
UP_TO_TEN = '<Interval closure="closedOpen" leftMargin="0" rightMargin="10"/>'


@pytest.mark.parametrize(
    ("declared", "treatment", "value", "score"),
    [
        ("", 'missingValueReplacement="7"', math.nan, 7),
        ("", 'missingValueTreatment="returnInvalid"', math.nan, None),
        ('<Value value="-9" property="missing"/><Value value="NA" property="missing"/>', "", -9, -1),
        (UP_TO_TEN, "", 0, 0),
        (UP_TO_TEN, "", 10, None),
        (UP_TO_TEN, 'invalidValueTreatment="asIs"', 10, 10),
        (UP_TO_TEN, 'invalidValueTreatment="asMissing" missingValueReplacement="4"', 10, 4),
        ("", 'outliers="asExtremeValues" lowValue="1" highValue="5"', 8, 5),
        ("", 'outliers="asMissingValues" lowValue="1" highValue="5"', 8, -1),
    ],
)
def test_pmml_treats_missing_and_invalid_values_as_it_declares(declared, treatment, value, score):
    model = scoring.load(pmml(ITS_VALUE, fields={"x": ("double", declared, treatment)}))

    if score is None:
        with pytest.raises(scoring.InputError):
            model.score({"x": value})
    else:
        assert model.score({"x": value}).tolist() == [score]


@pytest.mark.parametrize(("operator", "score"), [("or", 1), ("surrogate", 1), ("and", 0), ("xor", 0)])
def test_a_test_of_a_blank_is_unknown_and_not_false(operator, score):
    file = pmml(
        f"""<Characteristic><Attribute partialScore="1"><CompoundPredicate booleanOperator="{operator}">
        <SimplePredicate field="x" operator="notEqual" value="3"/><True/></CompoundPredicate></Attribute>
        <Attribute partialScore="0"><True/></Attribute></Characteristic>""",
        fields={"x": ("double", "", "")},
    )

    assert scoring.load(file).score({"x": None}).tolist() == [score]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"Scorecard", b"TreeModel", "holds no Scorecard"),
        (b'<FieldRef field="x"/>', b'<FieldRef field="ratio"/>', "Derived fields are not supported"),
        (
            b'<FieldRef field="x"/>',
            b'<Apply function="tan"><FieldRef field="x"/></Apply>',
            "tan is not supported",
        ),
        (b'useReasonCodes="false"', b"", "lacks one"),
        (b"<MiningSchema>", b'<Targets><Target rescaleFactor="2"/></Targets><MiningSchema>', "rescale"),
        (b"<PMML", b'<!DOCTYPE PMML [<!ENTITY a "b">]><PMML', "document type or entities"),
        (b"<True/>", b"<a>" * 100 + b"</a>" * 100, "nested more than 40"),
        (b"</PMML>", b"", "cut short"),
    ],
)
def test_pmml_that_cannot_be_honoured_is_refused(old, new, cause):
    with pytest.raises(scoring.ModelError, match=cause):
        scoring.load(pmml(ITS_VALUE, fields={"x": ("double", "", "")}).replace(old, new))
