"""A draft reaches its approver without a visit to each page, and a rejection reaches its author."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from notices.core import approvals
from notices.core.models import Proposal
from notices.lenders.models import ProductPolicy
from notices.wording import library
from tests.helpers.pages import linked_counts, parse
from tests.helpers.visitor import text

SHEET = b"""reason,language,situation,statement
debt,en,high,Amount of debt: too high
income,en,low,Income: too low
income,en,high,Internal policy
"""


def states():
    return sorted(Proposal.objects.filter(state__in=Proposal.OPEN).values_list("state", flat=True))


def test_imported_phrases_that_pass_the_checks_reach_the_approver_together(lender, visit):
    imported = text(visit().post("phrase_sheet", file=SimpleUploadedFile("counsel.csv", SHEET)))
    assert "Income (English, high)" in imported
    assert states() == ["draft", "submitted", "submitted"]
    assert "Review 2 phrases together" in text(visit(lender.approver).get("approvals"))


def test_drafts_are_submitted_together_except_one_that_changed_meanwhile(lender, visit):
    officer = visit()
    officer.post("phrase_sheet", file=SimpleUploadedFile("counsel.csv", SHEET), drafts="")
    assert states() == ["draft"] * 3
    ticked = parse(officer.get("submit_drafts")).xpath("//input[@name='proposal'][@checked]/@value")
    assert len(ticked) == 2
    changed = {"situation": "low", "statement": "Income: not enough", "submit": False}
    library.draft_wording(reason=lender.reason("income"), by=lender.officer, now=lender.now, **changed)
    officer.post("submit_drafts", proposal=ticked)
    assert [str(row) for row in Proposal.objects.filter(state="submitted")] == [
        "Wording: Debt (English, high)"
    ]


@pytest.mark.parametrize("page", ["phrase", "product"])
def test_an_author_is_told_of_a_rejection_and_reads_why_beside_the_form(lender, visit, page):
    author, approver = ({"by": user, "now": lender.now} for user in (lender.officer, lender.approver))
    if page == "phrase":
        proposal = library.draft_wording(reason=lender.reason("debt"), statement="Debt level", **author)
    else:
        draft = ProductPolicy.current(lender.product, lender.now).revised(mailing_days=9)
        proposal = approvals.propose(draft=draft, **author)
    assert "awaits approval." in text(visit().get(page, proposal.subject_id))
    approvals.reject(proposal=proposal, note="Counsel prefers the old one.", **approver)

    def told(user):
        return [count for _, url, count in linked_counts(visit(user).get("home")) if "sent_back" in url]

    assert (sum(told(lender.officer)), sum(told(lender.approver))) == (1, 0)
    assert proposal.title in text(visit().get("approvals", show="sent_back"))
    assert "Counsel prefers the old one." in text(visit().get(page, proposal.subject_id))


def test_officers_are_emailed_each_time_that_a_change_is_sent_back(lender, settings, mailoutbox):
    settings.REASONBOOK_ALERTS = True
    for statement in ("Debt level", "Level of debt"):
        proposal = library.draft_wording(
            reason=lender.reason("debt"), statement=statement, by=lender.officer, now=lender.now
        )
        approvals.reject(proposal=proposal, note="No.", by=lender.approver, now=lender.now)
        mailoutbox.clear()
        lender.work(minutes=15)
        assert "Changes that an approver sent back: 1" in mailoutbox[0].body


def test_the_editor_says_that_a_saved_draft_is_not_submitted(lender, visit):
    draft = {"statement": "Debt level", "submit": False, "by": lender.officer, "now": lender.now}
    proposal = library.draft_wording(reason=lender.reason("debt"), **draft)
    assert "This draft has not been submitted." in text(visit().get("phrase", proposal.subject_id))
