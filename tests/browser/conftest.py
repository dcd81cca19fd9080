"""Real Chromium against a live server. A console error, another host or a serious axe violation fails."""

import asyncio
import shutil
from contextlib import contextmanager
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
from tests.helpers.accessibility import offer_axe, serious_violations
from tests.helpers.lender import Lender

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
UNUSED_FEATURES = [
    # Each new window would load the address bar's suggestions, as two pages that nobody sees.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI"),
    # A window stays on one site, so it needs no spare process and no new frame for each page.
    *("SpareRendererForSitePerProcess", "RenderDocument"),
    # This list replaces Playwright's own, which has these.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding", "AimEnabled"),
    *("HttpsUpgrades", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    "PreconnectToSearch",
]
SWITCHES = [
    f"--disable-features={','.join(UNUSED_FEATURES)}",
    *("--disable-gpu", "--disable-software-rasterizer"),  # or the processor would imitate a graphics card
    "--js-flags=--no-maglev --no-turbofan",  # no page lives long enough to repay optimising its scripts
    # No other host can be reached. Playwright's `route` could see to that too, but it turns the cache off.
    *("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost", "--no-proxy-server"),
]


class Tab:
    """A Playwright `page`, and the checks that every page must pass."""

    def __init__(self, page, address):
        self.page, self.address, self.faults = page, address, []
        page.set_default_timeout(20_000)
        page.on("console", lambda line: line.type == "error" and self.faults.append(line.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._note_other_host)

    def _note_other_host(self, request):
        if urlsplit(request.url).netloc not in ("", urlsplit(self.address).netloc):
            self.faults.append(f"Asked another host for {request.url}")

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


@contextmanager
def marked_as_running(loop):
    """Playwright marks its event loop as running in this thread, which other tests would take for async."""
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def chromium():
    """One browser for all the tests, and Playwright's event loop."""
    program = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with marked_as_running(None):
        playwright = sync_playwright().start()
        browser = playwright.chromium.launch(executable_path=program, args=SWITCHES)
        loop = asyncio.get_running_loop()
    yield browser, loop
    with marked_as_running(loop):
        browser.close()
        playwright.stop()


@pytest.fixture
def tab(chromium, live_server, transactional_db, monkeypatch):
    """A new window, with cookies, storage and a cache of its own."""
    browser, loop = chromium
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    # A connection kept by one of the server's threads would stop Postgres dropping the test database.
    monkeypatch.setitem(settings.DATABASES["default"], "CONN_MAX_AGE", 0)
    with marked_as_running(loop):
        with browser.new_context(viewport={"width": 1360, "height": 900}) as window:
            offer_axe(window)
            tab = Tab(window.new_page(), live_server.url)
            yield tab
        # Django keeps other connections under an event loop, and cannot reach them outside it.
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
