from datetime import UTC, datetime

import pytest

from notices.core import approvals, ledger
from notices.core.models import Proposal
from notices.lenders.models import ProductPolicy
from tests.helpers.visitor import text, typed

JULY = datetime(2026, 7, 1, 4, tzinfo=UTC)  # midnight in New York


@pytest.fixture
def scheduled(lender):
    return lender.set_policy(mailing_days=17, effective_at=JULY)


def press(person, pk, action):
    return person.post("proposal", pk, **typed(person.get("proposal", pk)), action=action)


def approve_open(lender, visit):
    pk = Proposal.objects.get(state="submitted").pk
    shown = text(visit(lender.approver).get("proposal", pk))
    press(visit(lender.approver), pk, "approve")
    return shown


def policy_on(lender, moment):
    policy = ProductPolicy.current(lender.product, moment)
    return policy.mailing_days, policy.reason_cap


def test_each_subjects_page_shows_what_is_scheduled(lender, visit, scheduled):
    lender.set_profile(website="july.example.com", effective_at=JULY)
    phrase = lender.word("debt", "Sum owed", effective_at=JULY).phrase
    pages = {("product", lender.product.pk): "17", ("profile",): "july.", ("phrase", phrase.pk): "Sum owed"}
    for page, change in pages.items():
        notice = text(visit().get(*page)).partition("is approved and takes effect on Jul 1, 2026")[2]
        assert change in notice.partition("It is kept")[0]
    assert "Changes on Jul 1, 2026" in text(visit().get("products"))


def test_the_next_edit_keeps_it_and_its_approver_is_told_so(lender, visit, scheduled):
    page = ("product", lender.product.pk)
    visit().post(*page, **typed(visit().get(*page)) | {"reason_cap": "2"})
    assert "A scheduled change is kept" in approve_open(lender, visit)
    assert (policy_on(lender, lender.now), policy_on(lender, JULY)) == ((5, 2), (17, 2))
    assert "its change is now part of version 4" in text(visit().get("proposal", scheduled.proposal_id))
    kept = ProductPolicy.current(lender.product, JULY).proposal_id
    assert "This is the scheduled change of version 2" in text(visit().get("proposal", kept))


def test_it_can_be_opened_and_postponed(lender, visit, scheduled):
    form = typed(visit().get("product", lender.product.pk, version=scheduled.number))
    assert (form["mailing_days"], form["effective_at"]) == ("17", "2026-07-01T00:00")
    visit().post("product", lender.product.pk, **form | {"effective_at": "2026-08-01T00:00"})
    assert "This would replace it" in approve_open(lender, visit)
    assert (policy_on(lender, JULY), policy_on(lender, JULY.replace(month=8))) == ((5, 4), (17, 4))
    for proposal in Proposal.objects.filter(version_type="lenders.productpolicy"):
        assert visit().get("proposal", proposal.pk).status_code == 200


def test_it_is_in_effect_only_once_it_has_started(lender, visit, scheduled):
    assert "In effect from" not in text(visit().get("proposal", scheduled.proposal_id))
    first = ProductPolicy.current(lender.product, lender.now)
    lender.now = JULY
    assert "In effect from Jul 1, 2026" in text(visit().get("proposal", scheduled.proposal_id))
    assert "Until Jul 1, 2026" in text(visit().get("proposal", first.proposal_id))


def test_two_people_call_it_off(lender, visit, scheduled):
    assert "a second person must approve" in text(press(visit(), scheduled.proposal_id, "call_off"))
    assert "Calling off version 2 awaits approval" in text(visit().get("product", lender.product.pk))
    assert "To call off Version 2" in approve_open(lender, visit)
    assert "takes effect on" not in text(visit().get("product", lender.product.pk))
    lender.now = JULY
    assert policy_on(lender, JULY) == (5, 4)
    shown = text(visit().get("proposal", scheduled.proposal_id))
    assert "Never Replaced before Jul 1, 2026" in text(visit().get("who_approved"))
    assert ("version 3 called it off" in shown, "In effect from" in shown) == (True, False)


def test_one_that_an_earlier_release_dropped_stays_dropped_and_says_so(lender, visit):
    dropped = lender.word("debt", "Sum owed", effective_at=JULY)
    proposal = approvals.propose(
        draft=dropped.revised(statement="Total debt"), by=lender.officer, now=lender.now
    )
    # That release wrote the one version, and recorded nothing of where it came from.
    Proposal.objects.filter(pk=proposal.pk).update(state="approved", based_on=None)
    edit = proposal.draft
    edit.number, edit.proposal, edit.author, edit.approver = 3, proposal, lender.officer, lender.approver
    edit.approved_at = edit.effective_at = lender.now
    ledger.add("wording.approved", edit, by=lender.approver, now=lender.now)
    for lender.now in (edit.approved_at, JULY):
        assert "Takes effect Never" in text(visit().get("proposal", dropped.proposal_id))
        editor = text(visit().get("phrase", dropped.phrase_id))
        assert ("replaced by version 3 before it" in editor, "takes effect on" in editor) == (True, False)
        assert type(edit).current(dropped.phrase, lender.now) == edit
