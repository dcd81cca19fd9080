"""Real Chromium against a live server. A console error, another host or a serious axe violation fails."""

import shutil
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.contrib.staticfiles.handlers import StaticFilesHandler
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from django.test import Client
from django.urls import reverse
from playwright.sync_api import sync_playwright

from config.settings import MIDDLEWARE
from tests.helpers.accessibility import serious_violations
from tests.helpers.lender import Lender

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


class Tab:
    """A Playwright `page`, and the checks that every page must pass."""

    def __init__(self, page, address):
        self.page, self.address, self.faults = page, address, []
        page.set_default_timeout(20_000)
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.route(lambda url: urlsplit(url).netloc != urlsplit(address).netloc, self._refuse)

    def _refuse(self, route):
        self.faults.append(f"Asked another host for {route.request.url}")
        route.abort()

    def sign_in(self, user):
        client = Client()
        client.force_login(user)
        name = settings.SESSION_COOKIE_NAME
        self.page.context.add_cookies(
            [{"name": name, "value": client.cookies[name].value, "url": self.address}]
        )

    def open(self, name, *args):
        """Go to a page by its name and URL arguments, the creditor's code first; or by its path."""
        self.page.goto(self.address + (name if "/" in name else reverse(f"admin:{name}", args=args)))
        self.check()

    def press(self, name):
        """Click the button or link of that name, outside the menu."""
        main = self.page.get_by_role("main")
        button, link = (main.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
        button.or_(link).first.click()
        self.check()

    def check(self):
        self.page.wait_for_load_state()
        self.faults += serious_violations(self.page)
        assert not self.faults


@pytest.fixture
def tab(live_server, transactional_db, monkeypatch):
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        pytest.skip("Chromium is not on the PATH")
    # Playwright runs an event loop in this thread, which Django takes for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    # A connection kept by one of the server's threads would stop Postgres dropping the test database.
    monkeypatch.setitem(settings.DATABASES["default"], "CONN_MAX_AGE", 0)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        tab = Tab(browser.new_page(viewport={"width": 1360, "height": 900}), live_server.url)
        yield tab
        browser.close()
        # Django keeps other connections under Playwright's event loop, and cannot reach them once it ends.
        connections.close_all()
    assert not tab.faults


@pytest.fixture
def guarded(settings, live_server, monkeypatch):
    """The live server loaded its middleware once, without the guard."""
    settings.MIDDLEWARE = MIDDLEWARE
    monkeypatch.setattr(live_server.thread.httpd, "application", StaticFilesHandler(WSGIHandler()))


@pytest.fixture
def lender(transactional_db, clock):
    """A live lender that the server's thread can see. The pages' clock is the lender's."""
    lender = Lender.live()
    clock.follow(lender)
    return lender
