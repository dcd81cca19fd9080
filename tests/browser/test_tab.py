import pytest
from django.db import connections

from notices.core.models import User
from tests.helpers.accessibility import serious_violations
from tests.helpers.loopback import serving


@pytest.fixture
def used(transactional_db):
    """Connections that must be closed by the time that a fixture named after this one has ended."""
    used = []
    yield used
    assert [connection.connection for connection in used] == [None] * len(used)


def test_the_tab_leaves_no_connection_to_keep_the_database_from_being_dropped(used, tab):
    assert not User.objects.exists()
    used.append(connections["default"])


def test_a_fault_is_found_in_a_page_whose_like_has_passed(tab):
    def faults(link="Next", style=""):
        menu = '<nav aria-label="Main"><a href="/">Home</a></nav>'
        body = f'{menu}<main><a href="/" style="{style}">{link}</a></main>'
        tab.page.set_content(f'<html lang="en"><title>Page</title>{body}')
        return [fault.split(": ")[1] for fault in serious_violations(tab.page)]

    assert faults() == faults(link="Back") == []
    assert faults(link="") == ["link-name"]
    assert faults(style="color: #eee") == ["color-contrast"]


def test_a_request_to_another_address_is_a_fault_and_never_arrives(tab):
    with serving() as other, tab.page.expect_event("requestfailed"):
        tab.page.set_content(f'<img src="{other.url}/logo.png">')
    assert f"Asked another host for {other.url}/logo.png" in tab.faults
    assert other.calls == []
    tab.page.goto("about:blank")  # by now the console has reported the failure too
    tab.faults.clear()
