"""What was added by mistake can be corrected or removed, and a new name shows on every staff screen."""

import pytest

from notices.audit.verification import verify
from notices.configuration import unused_reasons
from notices.configuration.sections import Address, in_effect
from notices.core import approvals
from notices.core.errors import Refused
from notices.core.files import File
from notices.core.models import Proposal
from notices.lenders import creditors
from notices.lenders.models import ProductPolicy
from notices.wording import code_tables, library
from notices.wording.models import BureauTable, Reason, RuleTable
from tests.helpers.lender import denial, outcome, unscored
from tests.helpers.visitor import text

NEW = {"name": "Time at adress", "category": "debts", "comes_from": "anywhere"}


@pytest.fixture
def officer(lender):
    return {"by": lender.officer, "now": lender.now}


def approve_all(lender):
    submitted = Proposal.objects.filter(state="submitted")
    assert not approvals.approve_all(proposals=submitted, by=lender.approver, now=lender.now)


def test_a_new_reasons_code_is_corrected_until_its_wording_is_approved(lender, visit):
    visit().post("new_reason", **NEW)
    reason = Reason.objects.get(code="time_at_adress")
    assert "already a reason" in text(visit().post("correct_reason", reason.pk, code="debt"))
    visit().post("correct_reason", reason.pk, code="time_at_address")
    reason.refresh_from_db()
    assert (reason.code, reason.scored) == ("time_at_address", False)
    lender.word("time_at_address", "Length of residence")
    assert "cannot change" in text(visit().post("correct_reason", reason.pk, code="other"))


def test_a_printed_reason_is_removed_after_a_second_person_retires_it_and_its_letter_stays(lender, visit):
    lender.word("rent", "Late rent")
    sent, reason = lender.decide(unscored(reasons=["rent"])), lender.reason("rent")
    assert "wording in use" in text(visit().post("remove_reason", reason.pk))
    visit().post("remove_reason", reason.pk, retire="all")
    approve_all(lender)
    assert "Removed reasons: 1" in text(visit().post("remove_reason", reason.pk))
    assert "already removed" in text(visit().post("remove_reason", reason.pk))

    for page in (
        visit().get("rule_table"),
        visit().get("enter_decision"),
        visit().get("override", sent.decision_id),
    ):
        assert (page.status_code, "Rent" in text(page)) == (200, False)
    assert "Rent" in text(visit().get("decision", sent.decision_id))
    assert not [address for address in in_effect(lender.creditor, lender.now) if "rent" in address.key]
    later = lender.decide(unscored("A-2", reasons=["rent"]))
    assert (outcome(sent)[0], outcome(later)) == ("sent", ("held", "missing_wording"))
    assert "was removed" in later.status.message
    with pytest.raises(Refused, match="Restore"):
        lender.word("rent", "Late rent")
    assert "Restore that one" in text(visit().post("new_reason", **NEW, code="rent"))

    visit().post("restore_reason", reason.pk)
    lender.word("rent", "Late rent")
    lender.work()
    assert outcome(later)[0] == "sent"
    assert not list(verify())


def test_a_reason_that_a_mapping_or_a_proposed_table_names_stays(lender, visit, officer):
    assert "Model: v1” names it" in text(visit().get("remove_reason", lender.reason("debt").pk))
    reason = lender.reason("collateral")
    approvals.propose(
        draft=RuleTable(creditor=lender.creditor, codes={"R1": {"reason": "collateral"}}), **officer
    )
    with pytest.raises(Refused, match="Rule table"):
        unused_reasons.remove_reason(reason=reason, **officer)
    with pytest.raises(Refused, match="Rule table"):
        unused_reasons.correct_reason(reason=reason, code="pledge", scored=True, sensitive=False, **officer)


def test_removing_a_reason_withdraws_its_drafts(lender, officer):
    reason = lender.reason("collateral")
    draft = library.draft_wording(reason=reason, statement="Value of the collateral", **officer)
    unused_reasons.remove_reason(reason=reason, **officer)
    with pytest.raises(Refused, match="Withdrawn"):
        approvals.approve(proposal=draft, by=lender.approver, now=lender.now)


def test_two_reasons_cannot_be_given_one_name_and_an_older_pair_is_never_guessed_between(lender, visit):
    twin = NEW | {"name": " missed  PAYMENTS", "code": "other"}
    assert "missed_payments already has the name" in text(visit().post("new_reason", **twin))
    for code in ("first", "second"):
        Reason.objects.create(creditor=lender.creditor, code=code, name="Late rent", category="debts")
    assert "rename them: Late rent (first) , Late rent (second)" in text(visit().get("library"))
    file = File("rules.csv", b"code,reason\nR1,Late rent\n")
    with pytest.raises(Refused, match="Several reasons are named"):
        code_tables.read_entries(file, code_tables.RULE_COLUMNS, lender.creditor)


def test_new_names_reach_the_lists_and_the_audit_trail(lender, visit, officer):
    lender.decide(denial())
    library.rename_reason(reason=lender.reason("debt"), name="Amount owed", category="debts", **officer)
    lender.set_policy(printed_name="Signature loan")
    lender.set_profile(legal_name="Merged Bank")
    trail = text(visit().get("who_approved"))
    for title in ("Wording: Amount owed (English", "policy: Signature loan", "profile: Merged Bank"):
        assert title in trail
    for page in ("who_approved", "products", "decisions", "notices", "home"):
        shown = text(visit().get(page, **{"state": "sent"} if page == "notices" else {}))
        assert not [old for old in ("Personal loan", "Sample Bank", "Debt (") if old in shown], page


def test_an_approved_product_that_was_never_used_is_removed_once_it_is_not_live(lender, visit, officer):
    policy = ProductPolicy(printed_name="Personal loan", live_date=lender.now.date())
    proposal = creditors.add_product(creditor=lender.creditor, code="laon", policy=policy, **officer)
    approve_all(lender)
    product = lender.creditor.products.get(code="laon")
    assert product.name == "Personal loan (laon)"
    assert "approved to go live" in text(visit().post("remove_product", product.pk))
    lender.approve(ProductPolicy.current(product, lender.now).revised(live_date=None))
    assert "laon" not in text(visit().post("remove_product", product.pk))
    assert Address("products", ("laon",)) not in in_effect(lender.creditor, lender.now)
    assert outcome(lender.decide(denial()))[0] == "sent"  # it names no product, and there is one again
    assert visit().get("proposal", proposal.pk).status_code == 200
    creditors.add_product(
        creditor=lender.creditor, code="laon", policy=ProductPolicy(printed_name="Card"), **officer
    )
    assert not list(verify())


def test_a_bureau_is_removed_until_it_is_approved(lender, visit, officer):
    table = BureauTable(name="Typo Bureau", address="P.O. Box 2", phone="1-800-555-0198")
    code_tables.add_bureau(creditor=lender.creditor, code="typo", table=table, **officer)
    assert "Typo" not in text(visit().post("remove_bureau", table.bureau.pk))
    assert "typo" not in text(visit().get("approvals", show="closed"))
    assert "stays on record" in text(visit().post("remove_bureau", lender.creditor.bureaus.get().pk))
