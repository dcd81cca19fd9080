import gc
import os
from pathlib import Path

import pytest

from notices.decisions.rulebook_cache import forget_rulebooks
from tests.helpers.clock import Clock
from tests.helpers.lender import Lender
from tests.helpers.pango import skip_without_pango
from tests.helpers.visitor import Visitor

pytest_plugins = ["tests.helpers.database", "tests.helpers.generator"]

# Their files take longest. They start first, so that no worker is left to run one alone at the end.
SLOW_FOLDERS = {"browser", "drafting", "journeys", "safety", "stateful", "upgrade"}


def pytest_configure():
    gc.set_threshold(50_000, 20, 100)  # a full collection walks every library that any test imported


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db"):
            item.add_marker(pytest.mark.database)
    yield
    # pytest-django has sorted by use of the database, which would split a file and repeat its set-up.
    items.sort(key=lambda item: (item.path.parent.name not in SLOW_FOLDERS, item.path))


@pytest.fixture(scope="session")
def data_folder():
    """Public data sets that the project does not ship. docs/contributing.md lists them."""
    folder = os.environ.get("REASONBOOK_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("REASONBOOK_TEST_DATA does not name a folder of public data")
    return Path(folder)


@pytest.fixture(autouse=True)
def _no_rulebook_from_another_test():
    forget_rulebooks()


@pytest.fixture
def lender(db):
    """A live lender with wording, a bureau and the model `v1`."""
    return Lender.live()


@pytest.fixture
def clock(settings):
    settings.SESSION_COOKIE_AGE = 100 * 365 * 24 * 3600  # or moving time on would sign everybody out
    with Clock().running() as clock:
        yield clock


@pytest.fixture
def visit(lender, clock):
    """`visit(user)` is that person's browser, without one. The pages' clock is the lender's."""
    clock.follow(lender)
    return lambda user=None: Visitor(user or lender.officer, lender.creditor)


@pytest.fixture
def new(db, clock):
    """A creditor with staff and nothing approved."""
    new = Lender("new")
    new.page = Visitor(new.officer, new.creditor)
    clock.follow(new)
    return new


@pytest.fixture(params=["weasyprint", "typst"])
def each_engine(request, monkeypatch):
    if request.param == "weasyprint":
        skip_without_pango()
    monkeypatch.setenv("REASONBOOK_PDF_ENGINE", request.param)
    return request.param


@pytest.fixture
def no_child_process(monkeypatch):
    """Read sound model files in this process. A child takes seconds to import each file's library."""
    from scoring.readers import isolated

    monkeypatch.setattr(isolated, "read", isolated._freeze)
