import pytest

from notices.core.models import User
from tests.helpers.signing_in import PASSWORD, code

pytestmark = pytest.mark.usefixtures("guarded")


def test_a_first_sign_in_enrols_a_phone_and_the_next_asks_for_its_code(tab, lender):
    def sign_in():
        tab.page.context.clear_cookies()
        tab.open("connections", "sample")
        tab.page.get_by_label("Username").fill("admin")
        tab.page.get_by_label("Password").fill(PASSWORD)
        tab.press("Sign in")

    User.objects.create_superuser("admin", password=PASSWORD)
    sign_in()
    secret = tab.page.locator("code").inner_text()
    tab.page.get_by_label("Authenticator code").fill(code(secret))
    tab.press("Turn it on")
    assert tab.page.get_by_role("listitem").count() == 10

    sign_in()
    tab.page.get_by_label("Code").fill(code(secret, later=30))
    tab.press("Sign in")
    tab.page.get_by_label("Name").fill("Loan system")
    tab.press("Make the key")
    assert tab.page.get_by_label("The API key for Loan system").input_value().startswith("rb_")
