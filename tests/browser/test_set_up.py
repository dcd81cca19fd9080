from notices.lenders.models import CreditorProfile


def test_starter_wording_in_two_languages_is_a_short_page_with_its_button_in_view(tab, lender):
    tab.sign_in(lender.officer)
    assert CreditorProfile.current(lender.creditor, lender.now).languages == ["en", "es"]
    tab.page.set_viewport_size({"width": 390, "height": 800})
    tab.open("/admin/sample/library/starter/review/?show=payment_history")
    assert tab.page.evaluate("document.body.scrollHeight") < 9000
    assert tab.page.get_by_role("button", name="Approve the ticked wording").bounding_box()["y"] < 800
    tab.page.locator("[data-check-all]").check()
    tab.press("Approve the ticked wording")
    assert lender.creditor.reasons.get(code="late_payments").phrases.filter(versions__number=1).count() == 8


def test_the_pages_of_the_checklist_pass_the_checks_of_every_page(tab, lender):
    tab.sign_in(lender.officer)
    for name in ("setup", "profile", "new_product"):
        tab.open(name, "sample")
