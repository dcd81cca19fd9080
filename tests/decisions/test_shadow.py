"""A shadow decision can accompany any live one, and changes nothing else."""

from datetime import date

import pytest

from notices.decisions.models import Contact
from notices.decisions.reconciliation import reconcile
from tests.helpers.lender import DECLINED, denial, outcome, person, score

WORSE = DECLINED | {"missed_payments": 5}


def shadow(**changes):
    return denial(
        **{"mode": "shadow", "model": "v2", "inputs": WORSE, "score": score(WORSE, "v2"), **changes}
    )


@pytest.fixture(autouse=True)
def challenger(lender):
    lender.approve_mapping(lender.register("v2"))


def states(lender):
    return sorted((notice.decision.model_label, notice.status.state) for notice in lender.notices())


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("ids", [{}, {"decision_id": "7"}])
def test_both_are_stored_in_either_order_and_each_is_repeated_and_amended_by_itself(lender, step, ids):
    lender.decide(*[denial(**ids), shadow(**ids)][::step])
    assert states(lender) == [("v1", "sent"), ("v2", "shadow")]
    assert [receipt.status for receipt in lender.store(denial(**ids), shadow(**ids))] == ["repeat"] * 2

    change = {"supersedes": ids.get("decision_id", "denied"), "rules": ["bankruptcy"]}
    for receipt in lender.store(shadow(**change), denial(**change)):
        amended = lender.creditor.decisions.get(label=receipt.decision.supersedes)
        assert amended.mode == receipt.decision.mode
    assert [receipt.status for receipt in lender.store(shadow(**change), denial(**change))] == ["repeat"] * 2


def test_it_changes_no_address_and_no_deadline(lender, mailoutbox):
    lender.store(shadow(outcome="counteroffer", offered_amount=100), denial())
    lender.decide(shadow(applicant={"email": "other@example.com"}))
    [live] = [notice for notice in lender.notices() if notice.decision.mode == "live"]
    assert live.status.deadline == date(2026, 4, 1)
    assert [mail.to for mail in mailoutbox] == [["avery@example.com"]]


def test_it_changes_no_contact_of_an_application_that_has_only_history(lender):
    lender.store(denial(mode="history"))
    lender.store(shadow(applicant={"email": "other@example.com"}))
    assert [contact.details.email for contact in Contact.objects.all()] == ["avery@example.com"]


def test_a_live_approval_leaves_the_shadow_denials_letter(lender):
    lender.decide(shadow(), denial(outcome="approved"))
    assert states(lender) == [("v2", "shadow")]


def test_a_refused_shadow_approval_holds_no_notice(lender):
    lender.submit(denial(), shadow(outcome="approved", decided_date="soon"))
    lender.work()
    assert outcome(lender.notice())[0] == "sent"


def test_a_shadow_denial_does_not_hide_that_the_live_one_never_came(lender):
    lender.store(denial(outcome="pending"), shadow())
    terms = {"creditor": lender.creditor, "by": "test", "now": lender.now}
    result = reconcile(source=b"reference,outcome\nA-1,denied\n", name="list.csv", **terms)
    assert [gap.reference for gap in result.gaps] == ["A-1"]


def live_notices(lender, reference="A-1"):
    return [notice for notice in lender.notices(reference) if notice.decision.mode == "live"]


def test_one_that_came_first_lends_the_real_letter_no_name_address_or_person(lender, mailoutbox):
    others = [person(name="Trial Name", language="es"), person(party="co_applicant", name="Blake Example")]
    lender.decide(shadow(applicants=others), denial(applicant={"email": "", "email_consent": None}))
    [live] = live_notices(lender)
    assert (live.status.state, live.status.letter.content.letter.language) == ("to_print", "en")
    assert (live.status.letter.contact.details.name, mailoutbox) == (person()["name"], [])
    assert lender.store(shadow(applicants=others))[0].status == "repeat"


def test_a_real_row_without_an_address_is_held_unless_it_adopts_the_shadow_decision(lender):
    lender.decide(shadow(), denial(applicants=[{"report_used": False}]))
    assert outcome(live_notices(lender)[0]) == ("held", "no_address")
    adopts = denial("A-2", applicants=[{"report_used": False}], supersedes="denied")
    lender.decide(shadow(reference="A-2"), adopts)
    assert outcome(live_notices(lender, "A-2")[0])[0] == "sent"


def test_someone_whom_only_a_shadow_row_named_can_still_join(lender):
    joint = [person(), person(party="co_applicant", name="Blake Example")]
    lender.decide(shadow(applicants=joint), denial(outcome="pending"), denial(applicants=joint))
    assert [notice.applicant.party for notice in live_notices(lender)] == ["primary", "co_applicant"]
