from datetime import date

import pytest
from django.core.exceptions import PermissionDenied

from notices.audit.evidence import records, summary
from notices.audit.review_report import reviews_by_underwriter
from notices.audit.verification import verify
from notices.core import approvals
from notices.core.errors import Refused
from notices.decisions.ingest.rows import Incoming
from notices.decisions.ingest.store import ingest_decisions
from notices.decisions.models import SecondReview
from notices.decisions.outcomes import ADVERSE
from notices.decisions.reasons.overrides import propose_override
from notices.decisions.requests import record_request
from notices.decisions.schema import Code
from notices.delivery.attention import Attention
from notices.lenders.deciders import link_decider
from notices.lenders.models import Role
from notices.letters import notice_actions
from notices.letters.kinds import Kind
from notices.letters.models import NoticeStatus
from notices.letters.second_review import pending_review, record_review
from tests.helpers.lender import REPORT, denial, outcome, person, unscored
from tests.helpers.visitor import Visitor, text, typed

CHECKLIST = ["The reasons match the file.", "No other product fits."]
WAITING, DISAGREED, SENT = ("held", "second_review"), ("held", "review_disagreed"), ("sent", "")


@pytest.fixture
def bank(lender):
    lender.set_policy(second_review_percent=100, second_review_checklist="\r\n\r\n".join(CHECKLIST))
    return lender


def review(lender, notice, **changes):
    pending = pending_review(notice.decision, now=lender.now)
    usual = {"agrees": True, "ticked": CHECKLIST, "note": "", "seen": pending and pending.fingerprint}
    record_review(decision=notice.decision, now=lender.now, **{"by": lender.approver, **usual, **changes})


def disagree(lender, notice):
    review(lender, notice, agrees=False, ticked=CHECKLIST[1:], note="A second income was missed.")
    lender.work()


def link(lender, name, user=None, by="test"):
    link_decider(creditor=lender.creditor, name=name, user=user, by=by, now=lender.now)


def overturn(reference="A-1"):
    return {
        "reference": reference,
        "outcome": "overturned",
        "decided_date": "2026-03-10",
        "supersedes": "denied",
    }


def test_no_notice_leaves_until_a_second_review_agrees(bank, mailoutbox):
    bank.decide(denial(applicants=[person(), person(party="co_applicant", name="Blake Example")]))
    assert notice_actions.confirm(statuses=NoticeStatus.objects.all(), by=bank.officer, now=bank.now) == 0
    assert [outcome(notice) for notice in bank.notices()] == [WAITING, WAITING]
    first = bank.notices()[0]
    with pytest.raises(Refused, match="tick every item"):
        review(bank, first, ticked=CHECKLIST[:1])
    with pytest.raises(Refused, match="Say why"):
        review(bank, first, agrees=False, note=" ")
    with pytest.raises(PermissionDenied):
        review(bank, first, by=bank.user(Role.AUDITOR))
    assert not mailoutbox
    review(bank, first)
    with pytest.raises(Refused, match="no longer awaits"):  # a colleague, before the worker has run
        review(bank, first, by=bank.officer, agrees=False, note="No.")
    bank.work()
    assert [outcome(notice) for notice in bank.notices()] == [SENT, SENT]
    assert not list(verify())


def test_nobody_reviews_a_decision_that_they_made_or_entered(bank):
    notice = bank.decide(denial(decider="UW  7"))
    with pytest.raises(Refused, match="who the decider “uw 7” is"):
        review(bank, notice)
    link(bank, "uw 7", bank.approver)
    link(bank, "committee")
    rows = [Incoming.from_json(1, denial(supersedes="denied", decider="Committee"))]
    list(ingest_decisions(rows=rows, creditor=bank.creditor, source="", by=bank.officer, now=bank.now))
    bank.work()
    amended = bank.notices()[-1]
    with pytest.raises(Refused, match="You made"):
        review(bank, amended)
    with pytest.raises(Refused, match="You entered"):
        review(bank, amended, by=bank.officer)
    link(bank, bank.approver.email)
    with pytest.raises(Refused, match="You made"):
        review(bank, bank.decide(denial("A-2", decider=bank.approver.email.upper())))
    review(bank, amended, by=bank.user(Role.OFFICER, "third"))
    bank.work()
    assert outcome(amended) == SENT


def test_an_administrator_cannot_unlink_their_own_name(lender):
    administrator = lender.user(Role.ADMINISTRATOR)
    link(lender, "uw7", administrator, by=administrator)
    with pytest.raises(Refused, match="another administrator"):
        link(lender, "UW7", by=administrator)
    with pytest.raises(PermissionDenied):
        link(lender, "UW7", by=lender.officer)


def test_a_disagreement_outlasts_the_policy_and_its_amendment_is_reviewed(bank):
    notice = bank.decide(denial())
    disagree(bank, notice)
    bank.set_policy(second_review_percent=None)
    bank.work()
    assert outcome(notice) == DISAGREED
    with pytest.raises(Refused, match="no longer awaits"):
        review(bank, notice, by=bank.officer)
    amended = bank.decide(unscored(supersedes="denied", reasons=["debt"]))
    assert (outcome(notice)[0], outcome(amended)) == ("cancelled", WAITING)
    review(bank, amended)
    bank.work()
    assert outcome(amended) == SENT


@pytest.mark.parametrize("news", [overturn(), unscored(supersedes="denied", reasons=["debt"])])
def test_a_decision_that_was_just_replaced_cannot_be_reviewed(bank, news):
    notice = bank.decide(denial())
    seen = pending_review(notice.decision, now=bank.now).fingerprint
    bank.store(news)
    with pytest.raises(Refused, match="no longer awaits"):
        review(bank, notice, seen=seen)


def test_new_reasons_need_a_new_review(bank):
    notice = bank.decide(denial(applicant={"email": ""}))
    seen = pending_review(notice.decision, now=bank.now).fingerprint
    review(bank, notice)
    bank.work()
    assert outcome(notice)[0] == "to_print"
    by_hand = {"reasons": [Code(code="bankruptcy", about="primary")], "justification": "The file shows it."}
    proposal = propose_override(decision=notice.decision, **by_hand, by=bank.officer, now=bank.now)
    approvals.approve(proposal=proposal, by=bank.approver, now=bank.now)
    bank.work()
    assert outcome(notice) == WAITING
    with pytest.raises(Refused, match="changed after you opened"):
        review(bank, notice, seen=seen)
    with pytest.raises(Refused, match="reasons by hand"):
        review(bank, notice, by=bank.officer)


def test_a_new_policy_leaves_alone_a_letter_that_has_left(lender):
    lender.set_policy(delivery="link")
    left, unprinted = lender.decide(denial()), lender.decide(denial("A-2", applicant={"email": ""}))
    with pytest.raises(Refused, match="needs a checklist"):
        lender.set_policy(second_review_percent=100)
    lender.set_policy(second_review_percent=100, second_review_checklist="It is right.")
    lender.work()
    assert (outcome(left), outcome(unprinted)) == (("link_sent", ""), WAITING)


def test_officers_are_alerted_five_days_before_the_last_day_for_mailing(bank):
    notice = bank.decide(denial())
    assert notice.status.mail_by == date(2026, 3, 27)  # complete on March 2, plus 30 days, less 5 for mail

    def alerted(day):
        concerns = Attention(bank.creditor, bank.now.replace(day=day)).concerns()
        return {concern.key for concern in concerns if concern.is_alerted and concern.rows.exists()}

    assert alerted(22) - alerted(21) == {"reviews_due_soon"}
    disagree(bank, notice)
    assert "disagreed" in alerted(10)


def test_the_report_joins_an_underwriters_names_and_parts_the_months(bank):
    link(bank, "uw7", bank.officer)
    link(bank, "C. Sample", bank.officer)
    review(bank, bank.decide(denial("A-1", decider="UW7")))
    disagree(bank, bank.decide(denial("A-2", decider="c. sample")))
    review(
        bank,
        bank.decide(
            denial(
                "A-3",
                completed_date="2026-02-20",
                decided_date="2026-02-27",
                applicant={"reports": [REPORT | {"score_date": "2026-02-20"}]},
            )
        ),
    )
    assert outcome(bank.decide(overturn("A-2")))[0] == "cancelled"
    lines = reviews_by_underwriter(creditor=bank.creditor, year=2026)
    assert [(n.month.month, n.underwriter, n.agreed, n.disagreed, n.overturned) for n in lines] == [
        (3, str(bank.officer), 1, 1, 1),
        (2, "Not named", 1, 0, 0),
    ]


def test_the_report_spells_a_name_as_first_reviewed_and_counts_an_approval_as_an_overturn(bank):
    link(bank, "uw7", None)
    later = bank.decide(denial("A-1", decider="UW7"))
    disagree(bank, bank.decide(denial("A-2", decider="uw7")))
    disagree(bank, bank.decide(denial("A-3", decider="Uw7", decided_date="2026-03-06")))
    review(bank, later)
    bank.store(*(denial(name, outcome="approved", supersedes="denied") for name in ("A-1", "A-2")))
    bank.store(denial("A-3", supersedes="denied"))
    [line] = reviews_by_underwriter(creditor=bank.creditor, year=2026, quarter=1)
    assert (line.underwriter, line.agreed, line.disagreed, line.overturned) == ("uw7", 1, 2, 1)
    assert not reviews_by_underwriter(creditor=bank.creditor, year=2026, quarter=2)


def test_the_report_can_leave_out_decisions_that_are_not_adverse_since_none_has_reasons():
    assert {outcome for kind in Kind if kind.rules.has_reasons for outcome in kind.rules.outcomes} <= ADVERSE


def test_a_review_on_its_page_reaches_the_decision_the_report_and_the_evidence(bank, clock):
    clock.follow(bank)
    pk = bank.decide(denial(decider="uw7", applicants=[person(), person(party="co_applicant")])).decision_id
    approver, officer = Visitor(bank.approver, bank.creditor), Visitor(bank.officer, bank.creditor)
    queue = text(approver.get("second_reviews"))
    assert ("To review 1" in queue, queue.count("Personal loan"), "People: uw7" in queue) == (True, 1, True)
    Visitor(bank.user(Role.ADMINISTRATOR), bank.creditor).post("deciders", name="uw7", user="none")
    form = typed(approver.get("second_review", pk)) | {"result": "disagreed", "ticked": CHECKLIST[:1]}
    late = typed(officer.get("second_review", pk)) | {"result": "agreed", "ticked": CHECKLIST}
    refused = approver.post("second_review", pk, **form)
    assert "Say why" in text(refused)
    approver.post("second_review", pk, **typed(refused) | {"note": "A <b>card</b> would fit."})
    assert "yours was not recorded" in text(officer.post("second_review", pk, **late))
    bank.work()
    assert SecondReview.objects.get().checklist == [[CHECKLIST[0], True], [CHECKLIST[1], False]]
    shown = text(officer.get("decision", pk))
    assert ("A <b>card</b> would fit." in shown, "Overturn it" in shown) == (True, True)
    assert "A-1" in text(officer.get("second_reviews", show="disagreed"))
    assert "March 2026" in text(officer.get("second_review_report"))
    assert "2026-03,uw7,1,0,1,100.0,0" in officer.get("second_review_export", format="csv").text
    file = records.gather(bank.creditor.applications.get(), now=bank.now)
    assert "Note: A &lt;b&gt;card" in summary.application_page(file).decode()


def test_reasons_that_are_asked_for_can_be_reviewed_after_credit_was_taken_elsewhere(bank):
    notice = bank.decide(denial(dealer_name="Exampleton Motors"))
    taken = {"outcome": "credit_elsewhere", "decided_date": "2026-03-10", "acceptance_statement": "Signed"}
    bank.store({"reference": "A-1", **taken})
    asked = {"kind": "reasons", "received_date": date(2026, 3, 10), "by": bank.officer, "now": bank.now}
    record_request(decision=notice.decision, applicant=notice.applicant, text="Why?", **asked)
    bank.work()
    statement = bank.notices()[-1]
    assert (statement.kind, outcome(statement)) == ("statement_of_reasons", WAITING)
    review(bank, statement)
    bank.work()
    assert outcome(statement) == SENT
