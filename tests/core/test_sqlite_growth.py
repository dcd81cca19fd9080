"""SQLite has one write lock, so a write that slows as the history grows holds up every other."""

import pytest
from django.db import connection

from tests.helpers.lender import denial


def sqlite_steps(action):
    """Roughly how many instructions SQLite runs, which a busy machine does not change."""
    hundreds = []
    connection.connection.set_progress_handler(lambda: hundreds.append(1), 100)
    try:
        action()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return 100 * len(hundreds)


def test_storing_and_sending_cost_no_more_as_the_history_grows(lender):
    if connection.vendor != "sqlite":
        pytest.skip("counts SQLite's instructions")

    def costs(prefix):
        records = [denial(f"{prefix}-{number}") for number in range(5)]
        return sqlite_steps(lambda: lender.store(*records)), sqlite_steps(lender.work)

    lender.decide(denial())
    storing, sending = costs("EARLY")
    lender.store(*(denial(f"OLD-{number}", mode="history") for number in range(300)))
    lender.work()
    storing_later, sending_later = costs("LATE")
    assert storing_later < 1.5 * storing
    assert sending_later < 1.5 * sending
