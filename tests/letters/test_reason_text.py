"""What a letter says under each reason: the value, the advice and the target."""

import pandas as pd
import pytest

from notices.audit.replay import replay
from notices.core.errors import Refused
from notices.credit_models.models import ModelMapping
from notices.credit_models.models.mapping import Label
from notices.credit_models.registry import register_model
from notices.decisions.models import Decision
from notices.decisions.models.reasons import Cited, Source
from notices.decisions.reasons.model_stage import ModelStage
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import CreditorProfile
from notices.letters import layout
from notices.letters.reason_text import ReasonFormatter
from notices.letters.sample_reasons import sample_reasons
from notices.wording.models import Wording
from tests.helpers.lender import CUTOFF, denial, frozen_model, person, score, statements

# v1 fails above log-odds of -0.847, and these give -3 - 0.6 + 2.4 + 0.5 = -0.7.
NEAR = {"income": 60, "debt": 12, "missed_payments": 1}
DEBT = {"unit": "money", "label": "Card debt", "label_es": "Deuda de tarjetas", "source": "report"}


def decide(lender, inputs, reference="A-1", **changes):
    return lender.decide(denial(reference, inputs=inputs, score=score(inputs), **changes))


def remap(lender, **fields):
    return lender.approve_mapping(lender.creditor.model_versions.get(), **fields)


def reasons(notice):
    return notice.status.letter.content.facts.reasons


def text(notice):
    return " ".join(layout.to_text(notice.status.letter.content.letter).split())


def without_confirming(lender, *ids):
    """Approve the profile as it was before an upgrade brought these texts."""
    profile = CreditorProfile.current(lender.creditor, lender.now)
    keys = [key for key in profile.confirmed_texts if key.partition(":")[0] not in ids]
    with pytest.MonkeyPatch.context() as upgraded:
        upgraded.setattr(CreditorProfile, "problems", lambda *_: ())
        lender.approve(profile.revised(confirmed_texts=keys))


def assert_replays(lender):
    results = list(replay(creditor=lender.creditor, decisions=Decision.objects.all()))
    assert results
    assert not [difference for result in results for difference in result.differences]


@pytest.mark.parametrize(("direction", "action"), [("down", "Pay down your debt."), ("up", "")])
def test_an_action_prints_only_if_its_direction_helps(lender, direction, action):
    lender.word("debt", "Amount of debt", action="Pay down your debt.", direction=direction)
    assert reasons(decide(lender, NEAR))[0].action == action


def test_where_more_would_help_the_neutral_action_stands_in_and_is_recorded(lender):
    lender.word("income", "No income", situation="value:0", action="Earn less.", direction="down")
    notice = decide(lender, NEAR | {"income": 0})
    assert ("No income", "Check your records.") in [(r.statement, r.action) for r in reasons(notice)]
    printed = [row.wording.phrase for row in notice.status.letter.printed.all()]
    assert [p.situation for p in printed if p.reason.code == "income"] == ["value:0", "any"]
    assert_replays(lender)


@pytest.mark.parametrize(("debt", "statement"), [(17, "Amount of debt"), (19, "Debt: too high")])
def test_high_is_for_values_beyond_nine_in_ten_approved_applicants_but_its_advice_is_for_all(
    lender, debt, statement
):
    # Everyone in this sample passes, and its ninth decile of debt is 18.
    sample = pd.DataFrame({"income": 400, "debt": range(21), "missed_payments": 0})
    version = register_model(
        creditor=lender.creditor,
        label="wide",
        model=frozen_model("v1"),
        sample=sample,
        cutoff=CUTOFF,
        by=lender.officer,
        now=lender.now,
    )
    lender.approve_mapping(version)
    lender.word("debt", "Debt: too high", situation="high", action="Pay down your debt.", direction="down")
    notice = decide(lender, NEAR | {"debt": debt}, model="wide")
    assert (statement, "Pay down your debt.") in [(r.statement, r.action) for r in reasons(notice)]
    assert_replays(lender)


def test_an_action_with_a_direction_is_left_out_where_no_model_can_vouch_for_it(lender):
    lender.word("inquiries", "Number of inquiries", action="Reduce your inquiries.", direction="down")
    assert reasons(decide(lender, NEAR, rules=["inquiries"]))[0].action == ""


def test_any_value_advice_to_move_an_amount_must_say_which_way(lender):
    with pytest.raises(Refused, match="Say which way"):
        lender.word("debt", "Amount of debt", action="If you carry a balance, paying it down may help.")


@pytest.fixture
def first_edition(lender, monkeypatch):
    """Both debt and income carry an action as release 889ff3f approved it, with no direction."""
    action = (
        "Check the balances and limits on your credit report. If you carry debt, paying it down may help."
    )
    monkeypatch.setattr(Wording, "problems", lambda *_: ())
    lender.word("debt", "Amount of debt", action=action)
    lender.word("income", "Amount of income", action=action)
    return action


def actions(notice):
    return {reason.statement: reason.action for reason in reasons(notice)}


def test_a_first_edition_action_is_dropped_only_where_rescoring_goes_against_it(lender, first_edition):
    printed = actions(decide(lender, NEAR | {"income": 30}))
    assert (printed["Amount of debt"], printed["Amount of income"]) == (first_edition, "")
    assert_replays(lender)


def test_a_first_edition_action_that_went_out_unchecked_still_replays(lender, first_edition, monkeypatch):
    lender.word("income", "Low income", situation="low", action=first_edition)
    lender.word("income", "Amount of income", action="Check your records.")
    with monkeypatch.context() as released:
        released.setattr(ModelStage, "with_advice", lambda self, cited, **_: cited)
        assert actions(decide(lender, NEAR | {"income": 30}))["Low income"] == first_edition
    assert actions(decide(lender, NEAR | {"income": 30}, "A-2"))["Low income"] == "Check your records."
    assert_replays(lender)


def test_a_value_with_no_other_word_of_direction_says_which_way_would_score_better(lender):
    remap(lender, debt=DEBT)
    lender.word("debt", "Amount of debt")
    assert "$12, from your credit report. Lower would score better." in text(decide(lender, NEAR))
    lender.word("debt", "Amount of debt", action="Pay down your debt.", direction="down")
    assert "score better" not in text(decide(lender, NEAR, "A-2"))
    lender.word("debt", "Amount of debt", action="Use your card.", direction="up")
    assert "score better" not in text(decide(lender, NEAR, "A-3"))


@pytest.mark.parametrize(
    ("name", "amount", "unit", "shown"),
    [("debt", 174.4, "months", "14 years, 6 months"), ("income", 0.5, "years", "6 months")],
)
def test_a_time_is_shown_as_people_say_it(lender, name, amount, unit, shown):
    remap(lender, **{name: {"unit": unit, "label": "Time", "source": "application"}})
    assert f"Time: {shown}, from" in text(decide(lender, NEAR | {name: amount}))


def test_a_phrase_for_an_exact_value_must_be_true_of_every_input_of_its_reason(lender):
    lender.word("income", "No income", situation="value:0")
    remap(lender, missed_payments={"reason": "income"})
    assert "No income" in statements(decide(lender, {"income": 0, "debt": 20, "missed_payments": 0}))
    assert "No income" not in statements(decide(lender, NEAR | {"income": 0}, "A-2"))


def test_a_reason_shows_the_recipients_own_value_and_never_another_persons(lender):
    remap(lender, debt=DEBT)
    partner = person(party="co_applicant", name="Blake Sample", email="blake@example.com")
    decide(lender, NEAR, applicants=[person(), partner])
    own, other = sorted(lender.notices(), key=lambda notice: notice.applicant.party != "primary")
    assert "Card debt: $12, from your credit report." in text(own)
    assert "$12" not in text(other) + other.status.letter.content.model_dump_json()


def test_a_value_is_shown_in_the_letters_language(lender):
    remap(lender, debt=DEBT)
    notice = decide(lender, NEAR, applicant={"language": "es"})
    assert "Deuda de tarjetas: $12, según su informe de crédito." in text(notice)


def test_no_value_is_shown_unless_the_product_allows_it_and_its_texts_are_confirmed(lender):
    remap(lender, debt=DEBT)
    lender.set_policy(show_values=False)
    assert "$12" not in text(decide(lender, NEAR))
    lender.set_policy(show_values=True)
    without_confirming(lender, "fact_from_report")
    assert "$12" not in text(decide(lender, NEAR, "A-2"))


def test_a_value_from_a_credit_report_must_be_some_persons(lender):
    with pytest.raises(Refused, match="whose credit report"):
        remap(lender, debt=DEBT | {"about": "application"})


def test_an_amount_ten_times_the_request_is_not_called_low(lender):
    lender.word("income", "Income too low", situation="low")
    assert "Income too low" in statements(decide(lender, NEAR | {"income": 30}, requested_amount=4))
    remap(lender, income={"unit": "money"})
    assert "Income too low" not in statements(
        decide(lender, NEAR | {"income": 30}, "A-2", requested_amount=3)
    )
    assert_replays(lender)


@pytest.mark.parametrize(
    ("months", "fact", "is_short"), [(35.9, "35 months", True), (36, "36 months", False)]
)
def test_three_years_is_not_called_short(lender, months, fact, is_short):
    remap(lender, income={"unit": "months", "label": "Time in your job", "source": "application"})
    lender.word("income", "Time in the job: too short", situation="low")
    notice = decide(lender, NEAR | {"income": months})
    assert f"Time in your job: {fact}, from your application." in text(notice)
    assert ("Time in the job: too short" in statements(notice)) == is_short


def test_targets_are_round_within_reach_and_each_passes_alone(lender):
    lender.set_policy(quote_targets=True)
    remap(lender, debt={"change": "down", "unit": "percent"}, missed_payments={"change": "down"})
    lender.word("debt", "Amount of debt", target="Owing {target} may help.")
    lender.word("missed_payments", "Payment history", target="Missing {target} may help.")
    inputs = {"income": 60, "debt": 10.7, "missed_payments": 2}
    notice = decide(lender, inputs)
    assert {reason.action for reason in reasons(notice)} == {"Owing 5% may help.", "Missing 1 may help."}
    assert max(score(inputs | {"debt": 5}), score(inputs | {"missed_payments": 1})) < CUTOFF
    assert score(inputs | {"debt": 10}) > CUTOFF
    assert "Any one of the figures" in text(notice)

    # 10% would pass, and is 30 points away.
    far = decide(lender, NEAR | {"debt": 40}, "A-2")
    assert reasons(far)[0].action == ""
    assert_replays(lender)


def test_a_sample_applicant_gets_the_sentences_of_a_real_letter(lender):
    remap(lender, debt=DEBT)
    model_mapping = ModelMapping.current(lender.creditor.model_versions.get(), lender.now)
    sample = sample_reasons(model_mapping=model_mapping, rulebook=Rulebook(lender.creditor, lender.now))
    assert sorted(applicant.inputs["debt"] for applicant in sample) == [15, 20]
    for number, applicant in enumerate(sample):
        real = reasons(decide(lender, applicant.inputs, f"A-{number}"))
        assert tuple(reason.worded for reason in applicant.reasons) == real


def worded(lender, **cited):
    rulebook = Rulebook(lender.creditor, lender.now)
    [policy] = rulebook.policies.values()
    label = Label(en="Bankruptcies", source="report")
    entry = Cited(reason="bankruptcy", about="primary", source=Source.MODEL, label=label, **cited)
    return ReasonFormatter("primary", "en", rulebook.profile(), policy, rulebook).reason(entry)


def test_nobody_is_told_that_more_bankruptcies_or_a_change_in_a_sensitive_factor_would_score_better(lender):
    lender.word("bankruptcy", "Bankruptcies: too many", situation="high")
    assert worded(lender, value=1, helps="down").better_if == "down"
    assert not worded(lender, value=1, helps="up").better_if
    assert not worded(lender, value=1, helps="down", sensitive=True).better_if


def test_a_category_with_a_unit_is_shown_with_it(lender):
    assert worded(lender, value=60, situation="category:60", unit="months").fact == "60 months"


@pytest.mark.parametrize("category", ["2019", "01"])
def test_a_category_that_looks_like_a_number_is_shown_as_it_is_spelt(lender, category):
    assert worded(lender, value=category, situation=f"category:{category}").fact == category


def test_a_reason_shows_each_of_its_values_that_counted_against_the_applicant(lender):
    missed = {"reason": "debt", "label": "Missed payments", "source": "report"}
    remap(lender, debt=DEBT, missed_payments=missed)
    # Against the population's means of 10 and 1, debt adds 2.2, and each further missed payment 0.5.
    both = NEAR | {"debt": 21, "missed_payments": 3}
    assert "Card debt: $21. Missed payments: 3, from your credit report." in text(decide(lender, both))
    assert "Card debt: $21, from" in text(decide(lender, both | {"missed_payments": 0}, "A-2"))
    without_confirming(lender, "further_fact")
    assert "Card debt: $21, from" in text(decide(lender, both, "A-3"))
    assert_replays(lender)


def test_a_value_that_is_not_called_high_or_low_is_said_to_count_with_the_others(lender):
    assert "not bad by itself" not in text(decide(lender, NEAR))
    remap(lender, debt=DEBT)
    assert "not bad by itself" in text(decide(lender, NEAR, "A-2"))
    without_confirming(lender, "scored_together")
    assert "not bad by itself" not in text(decide(lender, NEAR, "A-3"))


def test_a_reason_whose_input_is_from_a_credit_report_is_held_if_the_decision_names_none(lender):
    no_report = {"applicant": {"reports": [], "report_used": False}}
    assert decide(lender, NEAR, **no_report).status.state == "sent"
    remap(lender, debt=DEBT)
    status = decide(lender, NEAR, "A-2", **no_report).status
    assert (status.state, status.cause) == ("held", "contradiction")
    assert "mapped to a credit report" in status.message
