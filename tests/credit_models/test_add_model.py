from itertools import product

import pandas as pd
import pytest
from django.core.management import CommandError

from notices.core import approvals
from notices.core.errors import Refused
from notices.credit_models.models import ModelMapping
from notices.credit_models.models.explainers import sample_of
from tests.helpers.fitted_models import catboost, catboost_file
from tests.helpers.lender import denial, outcome, statements
from tests.helpers.pages import parse
from tests.helpers.scorecard import CARD, CUTOFF, MAPPING, SAMPLE
from tests.helpers.visitor import text

PMML = """<PMML version="4.4" xmlns="http://www.dmg.org/PMML-4_4"><Header/>
<DataDictionary>
  <DataField name="debt" optype="continuous" dataType="double"/>
  <DataField name="income" optype="continuous" dataType="double"/>
</DataDictionary>
<Scorecard functionName="regression" useReasonCodes="true" initialScore="600">
  <MiningSchema><MiningField name="debt"/><MiningField name="income"/></MiningSchema>
  <Characteristics>
    <Characteristic name="debt" reasonCode="D1" baselineScore="20">
      <Attribute partialScore="-5" reasonCode="D2">
        <SimplePredicate field="debt" operator="greaterThan" value="25"/></Attribute>
      <Attribute partialScore="20"><True/></Attribute>
    </Characteristic>
    <Characteristic name="income" reasonCode="I1" baselineScore="50">
      <Attribute partialScore="0"><SimplePredicate field="income" operator="lessThan" value="50"/></Attribute>
      <Attribute partialScore="10"><True/></Attribute>
    </Characteristic>
  </Characteristics>
</Scorecard></PMML>"""


@pytest.fixture
def add_model(lender, run, tmp_path):
    def add_model(*more, card=CARD, sample=SAMPLE, mapping=None):
        (tmp_path / "card").write_text(card)
        (tmp_path / "sample.csv").write_text(sample)
        if mapping:
            (tmp_path / "reasons.csv").write_text(mapping)
            more = (*more, "--reasons", tmp_path / "reasons.csv", "--by", lender.officer.username)
        options = "--label", "card", "--sample", tmp_path / "sample.csv", "--cutoff", CUTOFF
        return run("add_model", tmp_path / "card", *options, *more)

    return add_model


def card(lender):
    return lender.creditor.model_versions.filter(label="card").first()


def approve(lender, by=None):
    proposal = approvals.open_proposal(ModelMapping, card(lender))
    return approvals.approve(proposal=proposal, by=by or lender.approver, now=lender.now)


def test_registering_reports_what_was_checked_and_what_comes_next(add_model, lender):
    printed = add_model("--outcome-column", "BAD")
    for fact in ("Passes at or above 610", "3 of 5 applicants pass", "2 went bad", "no original to compare"):
        assert fact in printed
    assert printed.endswith(f"/admin/sample/models/{card(lender).pk}/mapping/\n")
    assert list(sample_of(card(lender))) == ["debt", "missed_payments", "income"]


def test_a_mapping_from_a_file_explains_nothing_until_a_second_person_approves(add_model, lender):
    add_model(mapping=MAPPING)
    inputs = {"debt": 30, "missed_payments": 3, "income": 20}
    notice = lender.decide(denial(model="card", score=570, inputs=inputs))
    assert outcome(notice) == ("held", "model_not_live")
    with pytest.raises(Refused, match="second person"):
        approve(lender, lender.officer)
    approve(lender)
    lender.work()
    assert statements(lender.notice()) == ["Amount of debt", "Payment history", "Amount of income"]


def test_a_catboost_file_with_categories_goes_from_registration_to_a_letter(add_model, lender):
    rows = pd.DataFrame(
        product(range(0, 40, 2), ["never", "once", "NA"]), columns=["debt", "missed_payments"]
    )
    fitted = catboost(cat_features=["missed_payments"], iterations=10, depth=2)
    fitted.fit(rows, (rows.debt > 30) | (rows.missed_payments == "NA"))
    files = {"card": catboost_file(fitted, "json").decode(), "sample": rows.to_csv(index=False)}
    add_model("--bad", "1", "--cutoff", "0.5", mapping=MAPPING.removesuffix("income,income\n"), **files)
    approve(lender)

    score, inputs = fitted.predict_proba([4, "NA"])[1], {"debt": 4, "missed_payments": "NA"}
    notice = lender.decide(denial(model="card", score=score, inputs=inputs))

    assert statements(notice) == ["Payment history"]


def test_an_unfinished_mapping_is_kept_as_a_draft_and_says_what_it_lacks(add_model, lender):
    files = {"card": CARD.replace("income", "pay"), "sample": SAMPLE.replace("income", "pay")}
    with pytest.raises(CommandError, match=r"(?s)is registered.*Map the input pay"):
        add_model(
            **files,
            mapping="Input,Reason,Change,Step\nDEBT,Debt,Down,0.5\nmissed payments,missed_payments,,\n",
        )
    proposal = approvals.open_proposal(ModelMapping, card(lender))
    assert proposal.state == "draft"
    assert proposal.draft.mapping["debt"] == {"reason": "debt", "change": "down", "step": "0.5"}


def test_every_obsolete_input_is_named_and_a_second_run_finishes_the_draft(add_model, lender):
    faulty = "field,reason,unit\nold_a,debt,\ndebt,income,money\nold_b,debt,\nincome,income,euros\n"
    with pytest.raises(CommandError, match=r"(?s)no inputs old_a, old_b.*income / unit"):
        add_model(mapping=faulty)
    draft = approvals.open_proposal(ModelMapping, card(lender))
    assert (draft.state, draft.draft.mapping["debt"]) == ("draft", {"reason": "income", "unit": "money"})

    for _ in range(2):
        assert "Already registered card" in add_model(mapping=MAPPING)
    assert card(lender).report_orders.count() == 1
    approve(lender)
    assert "already approved" in add_model(mapping=MAPPING)
    assert approvals.open_proposal(ModelMapping, card(lender)) is None
    with pytest.raises(CommandError, match="needs a new label"):
        add_model("--cutoff", "611")


def wide(names):
    """A points table in which each input costs 10 points from 1 up, and its sample."""
    bins = "".join(f'{name},"[-inf, 1)",0\n{name},"[1, inf)",-10\n' for name in names)
    rows = [names, ["0"] * len(names), ["1"] * len(names)]
    return {"card": f"field,bin,points\nbase,,620\n{bins}", "sample": "\n".join(map(",".join, rows))}


def test_the_mapping_page_of_155_inputs_opens_with_one_menu_for_each_that_needs_a_reason(
    add_model, lender, visit
):
    def controls():
        page = parse(visit().get("model_mapping", card(lender).pk))
        shown = "[starts-with(@name, 'form-')][not(@type='hidden')][not(ancestor::details[not(@open)])]"
        return len(page.xpath(f"(//select | //input | //textarea){shown}"))

    names = [f"{series}_{n}" for series in ("AT", "BC", "RE", "IN", "MT") for n in range(31)]
    add_model(**wide(names))
    assert controls() == 155
    with pytest.raises(CommandError, match="Map the input"):
        add_model(**wide(names), mapping="field,reason\nAT_*,debt\nBC_*,debt\nRE_*,debt\nIN_*,income\n")
    assert controls() == 31


def test_a_model_of_150_inputs_goes_to_version_2_with_only_its_new_inputs_mapped(add_model, lender, visit):
    first = [f"{series}_{n}" for series in ("late", "owed", "pay") for n in range(50)]
    patterns = "field,reason,unit\nlate_*,missed_payments,\nowed_*,debt,money\npay_*,income,money\n"
    add_model(**wide(first), mapping=patterns)
    approve(lender)

    second = [*first[2:], "asked_1", "asked_2"]
    new = "field,reason\nasked_1,inquiries\nasked_2,inquiries\n"
    printed = add_model("--label", "card-2", **wide(second), mapping=new)

    assert "148 of its 150 inputs start from the mapping of card." in printed
    assert "late_0, late_1" in printed
    proposal = approvals.open_proposal(ModelMapping, lender.creditor.model_versions.get(label="card-2"))
    page = text(visit(lender.approver).get("proposal", proposal.pk))
    difference = page.partition("What differs from the version before")[2].partition("Who would get")[0]
    for words in ("148 of 150 inputs are mapped as before", "asked_2 Added", "late_1 Removed"):
        assert words in difference
    assert "owed_7" not in difference
    approved = approvals.approve(proposal=proposal, by=lender.approver, now=lender.now)
    assert approved.mapping["owed_7"] == {"reason": "debt", "unit": "money"}
    inputs = dict.fromkeys(second, 0) | dict.fromkeys(["owed_7", "owed_8", "asked_1"], 1)
    notice = lender.decide(denial(model="card-2", score=590, inputs=inputs))
    assert statements(notice) == ["Amount of debt", "Number of recent credit inquiries"]


@pytest.mark.parametrize(
    ("more", "files", "cause"),
    [
        (["--outcome-column", "bad", "--points", "lower-is-better"], {}, "backwards"),
        (["--outcome-column", "bad", "--bad-outcome", "0"], {}, "backwards"),
        (
            ["--outcome-column", "bad"],
            {"sample": SAMPLE.replace("60,0", "60,1")},
            "Most accounts would be bad",
        ),
        (["--outcome-column", "default"], {}, "no column default"),
        (["--label", "V1"], {}, "already has"),
        (["--reasons", "reasons.csv"], {}, "--by"),
        (["--by", "nobody"], {}, "no user nobody"),
        ([], {"mapping": "field,reason\ndebt,owing\n"}, "Line 2: The library has no reason “owing”"),
        ([], {"sample": "debt,income\n1,2\n"}, "missed_payments"),
    ],
)
def test_a_refused_model_leaves_nothing_registered(add_model, lender, more, files, cause):
    with pytest.raises(CommandError, match=cause):
        add_model(*more, **files)
    assert card(lender) is None


def test_a_scorecards_own_codes_give_the_reasons_in_its_own_order(add_model, lender):
    sample, inputs = "debt,income\n1,90\n2,80\n30,20\n", "field,reason\ndebt,debt\nincome,income\n"
    with pytest.raises(CommandError, match="Map the scorecard's code D2"):
        add_model(card=PMML, sample=sample, mapping=inputs + "D1,debt\nI1,income\n")
    draft = approvals.open_proposal(ModelMapping, card(lender)).draft
    lender.approve(draft.revised(code_reasons=draft.code_reasons | {"D2": "missed_payments"}))
    for reason, situation in (("income", "low"), ("missed_payments", "high")):
        lender.word(reason, f"{reason.replace('_', ' ').capitalize()} too {situation}", situation=situation)

    notice = lender.decide(denial(model="card", score=595, inputs={"debt": 30, "income": 20}))

    # Income is 50 points below its baseline and debt 25. That the debt is high says nothing of payments.
    assert statements(notice) == ["Income too low", "Payment history"]


def with_scores(column, scores):
    return "".join(f"{line},{cell}\n" for line, cell in zip(SAMPLE.split(), [column, *scores], strict=True))


@pytest.mark.parametrize(("column", "more"), [("Score", []), ("points", ["--score-column", "points"])])
def test_the_samples_own_scores_must_be_reproduced(add_model, lender, column, more):
    with pytest.raises(CommandError, match="1 of 5 differ, by up to 10"):
        add_model(*more, sample=with_scores(column, [675, 640, 615, 570, 615]))
    printed = add_model(*more, sample=with_scores(column, [675, 640, 615, 570, 605]))
    assert "Matches the lender's own scores on 5 rows" in printed


def test_an_input_named_score_is_not_taken_for_the_models_own(add_model):
    printed = add_model(card=CARD.replace("income", "score"), sample=SAMPLE.replace("income", "score"))
    assert "3 of 5 applicants pass" in printed


def test_categories_that_are_the_same_number_stay_apart_in_a_file(add_model):
    grades = PMML.replace('"income" optype="continuous" dataType="double"', '"income" dataType="string"')
    grades = grades.replace(
        'operator="lessThan" value="50"/></Attribute>',
        'operator="equal" value="1.1"/></Attribute>'
        '<Attribute partialScore="50">'
        '<SimplePredicate field="income" operator="equal" value="1.10"/></Attribute>',
    )
    printed = add_model(card=grades, sample="debt,income,score\n30,1.1,595\n30,1.10,645\n")
    assert "1 of 2 applicants pass" in printed


CODED = SAMPLE + "".join(f"x,{row % 20},{98 if row < 4 else row % 3},{40 + row},0\n" for row in range(40))


@pytest.mark.parametrize(
    ("more", "codes"), [([], "missed_payments = 98"), (["--amounts", "missed_payments=98"], "None")]
)
def test_likely_codes_are_reported_unless_they_are_said_to_be_amounts(add_model, more, codes):
    assert f"Special codes: {codes}\n" in add_model(*more, sample=CODED)
