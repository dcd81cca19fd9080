from playwright.sync_api import expect

from notices.lenders import roles
from notices.lenders.models import Role
from tests.helpers.lender import denial

BROWSER_BARS = 110  # the tabs and the address bar take this much of a screen's height
OVERFLOW = "nav => nav.scrollHeight - nav.clientHeight"


def test_each_roles_menu_fits_a_laptop_whichever_group_is_open(lender, tab):
    everyone = lender.user(Role.OFFICER, "everyone")
    for role in Role:
        roles.grant(user=everyone, creditor=lender.creditor, role=role, by="test", now=lender.now)
    page, menu = tab.page, tab.page.get_by_role("navigation", name="Main")
    for user in [*(lender.user(role, role) for role in Role), everyone]:
        tab.sign_in(user)
        page.goto(f"{tab.address}/admin/sample/home/")
        for width, height in [(1280, 720), (1366, 768)]:
            page.set_viewport_size({"width": width, "height": height - BROWSER_BARS})
            for group in menu.locator("details").all():
                group.evaluate("group => group.open = true")
                assert menu.evaluate(OVERFLOW) == 0, (user, width, group.inner_text())
    menu.get_by_text("Insights").click()
    expect(menu.get_by_role("link", name="Studies")).to_be_visible()

    lender.store(denial())
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("avery sample")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("A-1")
    tab.check()
