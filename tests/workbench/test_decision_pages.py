from datetime import timedelta

from django.core import mail

from notices.core.models import Event, Proposal
from notices.decisions.history import ApplicationHistory
from notices.delivery.channels import links
from notices.lenders.models import Role
from tests.helpers.lender import denial, outcome, pdf_text, person, statements, unscored
from tests.helpers.visitor import text

CONTACT = {name: value for name, value in person().items() if name not in ("reports", "email_consent")}
CONTACT["language"] = "en"


def test_a_decisions_page_tells_its_whole_story_and_the_look_is_logged(lender, visit):
    notice = lender.decide(denial(applicant={"id_last4": "9731"}))
    auditor = visit(lender.user(Role.AUDITOR))
    shown = text(auditor.post("unmask", page=auditor.url("decision", notice.decision_id)))
    for words in ["Avery Sample", "debt 21 +2.200", "income 30 +0.300", "Amount of debt", "Notice sent"]:
        assert words in shown
    assert "Report from Sample Credit Bureau" in shown
    assert "Balances are high beside limits (10)" in shown
    assert "Evidence pack" in shown
    assert "9731" not in shown
    assert "Reissue" not in shown
    assert "Amount of debt" in pdf_text(auditor.get("notice_pdf", notice.pk).content)
    looks = Event.objects.filter(actor="user:sample-auditor", application_id=notice.application_id)
    assert sorted(looks.values_list("name", flat=True)) == ["data.exported", "data.viewed"]


def test_a_hold_offers_its_own_way_out(lender, visit):
    no_address = lender.decide(denial("A-1", applicant={"address": ""}))
    mismatch = lender.decide(denial("A-2", score=0.99))

    def ways_out(notice):
        [(_, ways)] = visit().get("decision", notice.decision_id).context["notices"]
        return [way.label for way in ways]

    assert ways_out(no_address) == ["Correct the name or address"]
    assert ways_out(mismatch) == ["Amend the decision", "Enter the reasons by hand"]


def test_contact_details_change_without_touching_consent_and_bad_ones_are_refused(lender, visit):
    [receipt] = lender.store(denial())
    application = receipt.decision.application
    where = ("contact", receipt.decision.pk, application.applicants.get().pk)
    for change, refusal in [
        ({"address": ""}, "Give the whole postal address"),
        ({"email_consent": "true"}, "Say what shows"),
        ({"city": "x" * 81}, "at most 80"),
        ({"email_consent": "false", "consent_date": "2026-03-11"}, "in the future"),
    ]:
        assert refusal in text(visit().post(*where, **CONTACT | change))
    assert "Contact history" in text(visit().post(*where, **CONTACT | {"city": "Peoria"}))
    details = ApplicationHistory.of(application.pk).contact("primary").details
    assert (details.city, details.address, details.email_consent) == ("Peoria", "12 Fictional Way", True)
    visit().post(*where, **CONTACT | {"email_consent": "false"})
    lender.work()
    assert outcome(lender.notice())[0] == "to_print"


def test_reasons_by_hand_need_a_second_person_and_stand_beside_the_computed_ones(lender, visit):
    lender.set_policy(delivery="paper")
    notice = lender.decide(denial())
    entry = {"reason_1": "bankruptcy", "about_1": "primary", "justification": "The file shows a filing."}
    twice = visit().post("override", notice.decision_id, **entry, reason_2="bankruptcy", about_2="primary")
    assert "Give each reason once" in text(twice)
    assert "The file shows a filing" in text(visit().post("override", notice.decision_id, **entry))
    proposal = Proposal.objects.latest("pk")
    assert visit(lender.user(Role.ADMINISTRATOR)).get("proposal", proposal.pk).status_code == 404
    visit(lender.approver).post("proposal", proposal.pk, action="approve", fingerprint=proposal.fingerprint)
    lender.work()
    assert statements(lender.notice()) == ["Bankruptcy"]
    shown = text(visit().get("decision", notice.decision_id))
    assert "Cited Bankruptcy" in shown
    assert "Computed Debt" in shown


def test_a_held_notice_can_be_retried_cancelled_or_recorded_as_sent_elsewhere(lender, visit):
    first, second = lender.decide(unscored("A-1")), lender.decide(unscored("A-2"))
    assert "being brought up to date" in text(visit().post("try_again", first.pk))
    assert "Entered twice" in text(visit().post("cancel_notice", first.pk, note="Entered twice"))
    assert "already gone" in text(visit().post("cancel_notice", first.pk, note="Again"))
    assert "future" in text(visit().post("sent_elsewhere", second.pk, sent_date="2026-03-11", proof="Post"))
    visit().post("sent_elsewhere", second.pk, sent_date="2026-03-09", proof="By hand, at the branch")
    lender.work()
    assert (outcome(first)[0], outcome(second)[0], mail.outbox) == ("cancelled", "sent", [])


def test_an_officer_unlocks_a_page_that_wrong_answers_locked(lender, visit):
    lender.set_policy(delivery="link")
    notice = lender.decide(unscored(rules=["debt"]))
    link = links.first_link(notice.status.letter)
    assert "Unlock" not in text(visit().get("decision", notice.decision_id))
    for hours in range(links.MAX_WRONG_ANSWERS, 0, -1):
        links.open_link(link=link, answer="00000", now=lender.now - timedelta(hours=hours))
    assert "Unlock" in text(visit().get("decision", notice.decision_id))
    assert "Called her back" in text(visit().post("unlock_notice", notice.pk, note="Called her back"))
    assert "not locked" in text(visit().post("unlock_notice", notice.pk, note="Again"))
    assert links.open_link(link=link, answer="62701", now=lender.now)
