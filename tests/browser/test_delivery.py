"""An officer's print run, and an applicant with a phone."""

from notices.decisions.models import ApplicantRequest
from tests.helpers.lender import pdf_text
from tests.helpers.sending import OVERTURNED, declined, link_in, on_paper, states


def test_an_officer_prints_a_run_takes_a_letter_out_and_mails_the_rest(lender, tab):
    lender.decide(on_paper(), on_paper("A-2", name="Blake Sample"))
    tab.sign_in(lender.officer)
    tab.open("print_runs", "sample")
    tab.press("Start a print run")
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name="Download PDF").click()
    assert "Blake Sample" in pdf_text(download.value.path().read_bytes())
    lender.decide(OVERTURNED)
    tab.page.reload()
    tab.check()
    tab.press("Take the marked letters out")
    tab.press("Take them out")
    tab.press("Record the hand-over")
    tab.page.get_by_label("Handed to").fill("Mail room")
    tab.press("Record the hand-over")
    tab.press("Record the mailing")
    tab.press("Record the mailing")
    lender.work()
    assert states(lender) == [("denial", "cancelled"), ("reversal", "cancelled")]
    assert states(lender, "A-2") == [("denial", "sent")]


def test_an_applicant_reads_saves_and_asks_on_a_phone(lender, tab, mailoutbox, clock):
    clock.follow(lender)
    lender.set_policy(delivery="link")
    notice = lender.decide(declined())
    page = tab.page
    page.set_viewport_size({"width": 360, "height": 740})
    tab.open(link_in(mailoutbox[0]))
    page.get_by_label("Your ZIP or postal code").fill("62701")
    tab.press("Read my letter")
    assert page.get_by_text("Amount of debt").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.get_by_role("link", name="Save as PDF").click()
    assert download.value.path().read_bytes() == notice.status.letter.pdf
    page.get_by_label("A review of the decision by a person").check()
    page.get_by_label("Tell us more").fill("The loan is paid off.")
    tab.press("Send my request")
    assert "will answer by April 9, 2026" in page.get_by_role("status").inner_text()
    assert ApplicantRequest.objects.get().text == "The loan is paid off."


def test_corrections_does_not_scroll_sideways_on_a_phone(lender, tab):
    lender.creditor.reasons.filter(code="debt").update(
        name="Amount owed on revolving and installment accounts"
    )
    notice = lender.decide(declined())
    tab.page.set_viewport_size({"width": 360, "height": 740})
    tab.sign_in(lender.officer)
    tab.open(f"/admin/sample/corrections/?notice={notice.pk}")
    assert tab.page.get_by_role("heading", name="As sent").is_visible()
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 360
