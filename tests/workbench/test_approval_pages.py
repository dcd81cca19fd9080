from unittest.mock import Mock

from notices.core import approvals
from notices.core.models import Proposal
from notices.lenders.models import Role
from notices.wording import library
from notices.wording.models import BureauTable, Wording
from tests.helpers.lender import FACTORS, denial
from tests.helpers.visitor import text


def draft(lender, statement="Amount of monthly debt", **more):
    reason = lender.reason("debt")
    return library.draft_wording(
        reason=reason, statement=statement, by=lender.officer, now=lender.now, **more
    )


def act(visitor, proposal, action, **more):
    shown = text(
        visitor.post("proposal", proposal.pk, action=action, fingerprint=proposal.fingerprint, **more)
    )
    return Proposal.objects.get(pk=proposal.pk).state, shown


def test_the_approver_sees_the_difference_and_how_many_notices_it_touches(lender, visit):
    lender.decide(denial(applicant={"email_consent": False}))
    proposal = draft(lender)
    approver = visit(lender.approver)
    assert [(w.label, w.number) for w in approver.get("home").context["to_do"]] == [
        ("Awaiting my approval", 1)
    ]
    assert proposal.title in text(approver.get("approvals"))
    response = approver.get("proposal", proposal.pk)
    assert "<ins> monthly</ins>" in response.content.decode()
    assert "Would touch 1 unsent notice" in text(response)
    state, shown = act(approver, proposal, "approve")
    assert (state, "Beside version 1" in shown) == ("approved", True)


def test_an_author_cannot_approve_even_with_the_role(lender, visit):
    lender.officer = lender.user(Role.APPROVER, "both")
    proposal = draft(lender)
    assert "Awaiting my approval 0" in text(visit().get("home"))
    state, shown = act(visit(), proposal, "approve", comment="Fine by me")
    assert (state, "a second person must approve" in shown) == ("submitted", True)
    assert not proposal.comments.exists()


def test_an_approval_is_of_the_words_that_were_seen(lender, visit):
    seen = draft(lender)
    draft(lender, "Amount of total debt")
    state, shown = act(visit(lender.approver), seen, "approve")
    assert (state, "changed after you opened it" in shown) == ("submitted", True)


def test_a_draft_is_submitted_rejected_with_a_reason_and_withdrawn(lender, visit):
    proposal = draft(lender, submit=False)
    assert act(visit(), proposal, "submit")[0] == "submitted"
    assert act(visit(lender.approver), proposal, "reject")[0] == "submitted"
    state, shown = act(visit(lender.approver), proposal, "reject", comment="Say which debts.")
    assert (state, "Say which debts." in shown) == ("rejected", True)
    assert act(visit(), proposal, "withdraw")[0] == "withdrawn"


def test_a_table_shows_its_changed_rows_apart_from_the_rest(lender, visit):
    factors = {**FACTORS, "10": {**FACTORS["10"], "reason": "income"}, "99": {"text": "A new factor"}}
    del factors["14"]
    proposal = approvals.propose(
        draft=BureauTable.objects.get().revised(factors=factors), by=lender.officer, now=lender.now
    )
    changed, _, same = text(visit().get("proposal", proposal.pk)).partition("What stays the same")
    for words in ["Reason: debt income", "99 Added", "14 Removed"]:
        assert words in changed
    assert "Too many inquiries" in same
    assert "Too many inquiries" not in changed


def test_every_kind_of_proposal_has_a_page(lender, visit):
    for proposal in {row.version_type: row for row in Proposal.objects.all()}.values():
        shown = text(visit().get("proposal", proposal.pk))
        assert ("What is proposed" in shown) != ("What this puts live" in shown)


def test_many_phrases_are_reviewed_a_page_at_a_time_except_what_changed_meanwhile(lender, visit, monkeypatch):
    monkeypatch.setattr("notices.workbench.screens.approvals.inbox.REVIEWED_AT_ONCE", 3)
    acting = {"statement": "Reworded", "by": lender.officer, "now": lender.now}
    for code in ("debt", "income", "bankruptcy", "inquiries"):
        library.draft_wording(reason=lender.reason(code), **acting)
    approver = visit(lender.approver)
    shown = list(approver.get("review_wording").context["found"])
    library.draft_wording(reason=lender.reason("debt"), **acting | {"statement": "Reworded again"})
    monkeypatch.setattr(approvals.took_effect, "send", rechecks := Mock(wraps=approvals.took_effect.send))

    response = approver.post("review_wording", proposal=[f"{row.pk}:{row.fingerprint}" for row in shown])

    assert "1 not approved" in text(response)
    assert Wording.objects.filter(statement__startswith="Reworded").count() == 2
    assert len(response.context["found"]) == 2
    assert rechecks.call_count == 1
