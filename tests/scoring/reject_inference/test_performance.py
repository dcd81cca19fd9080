import csv
import gzip
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest

from scoring import InputError
from scoring.reject_inference import BadDefinition, Loans


def loans_of(*histories):
    """Each history is its first month in 2025 and a character a month: 30-day steps late, or C for closed."""
    rows = [
        (number, f"2025-{first + age:02}", 0 if state == "C" else 30 * int(state), state == "C")
        for number, (first, states) in enumerate(histories)
        for age, state in enumerate(states)
    ]
    return Loans.from_performance(
        pd.DataFrame(rows, columns=["reference", "month", "days_past_due", "closed"])
    )


def test_only_loans_with_a_whole_window_are_labelled():
    cases = {
        (1, "000000"): 0,
        (1, "012000"): 1,
        (1, "000120"): 0,  # late only after the window
        (1, "0C"): 0,  # repaid early
        (1, "012"): 1,  # written off, so its records stop
        (1, "00"): np.nan,  # lost from view
        (4, "012"): np.nan,  # late, but as immature as its good contemporaries
        (5, "0C"): np.nan,
    }
    np.testing.assert_array_equal(loans_of(*cases).labels(BadDefinition(60, 3)), list(cases.values()))


def test_the_suggested_definition_is_where_loans_stop_curing_and_bads_level_off():
    loans = loans_of(*[(1, "0100000000")] * 60, *[(1, "0000123456")] * 25)
    assert loans.suggest_days_past_due() == 60
    assert loans.suggest_months_on_book(60) == 6


def test_good_loans_whose_records_stop_do_not_drive_the_bad_rate_up():
    loans = loans_of(*[(1, "000")] * 8, (1, "012"), (1, "000000"))
    assert loans.vintage_curves(60, months=5)["2025-01"].tolist() == pytest.approx([0, 0, 0.1, 0.1, 0.1, 0.1])
    with pytest.raises(InputError, match="8 open loans stop before 5 months"):
        loans.labels(BadDefinition(60, 5))


def test_a_month_given_twice_is_refused():
    twice = pd.DataFrame({"reference": "A", "month": ["2025-01-01", "2025-01-31"], "days_past_due": 0})
    with pytest.raises(InputError, match="Row 2 of the performance table: month repeats"):
        Loans.from_performance(twice)


@pytest.fixture(scope="module")
def accounts(data_folder):
    statuses = defaultdict(dict)
    with gzip.open(data_folder / "credit_record.csv.gz", "rt") as file:
        for account, month, status in list(csv.reader(file))[1:]:
            statuses[account][int(month)] = status
    return statuses


@pytest.fixture(scope="module")
def loans(data_folder):
    records = pd.read_csv(data_folder / "credit_record.csv.gz")
    performance = {
        "reference": records["ID"],
        "month": np.datetime64("2020-01") + records["MONTHS_BALANCE"].to_numpy(),
        "days_past_due": records["STATUS"].map(
            {"C": 0, "X": 0} | {str(step): 30 * step for step in range(6)}
        ),
        "closed": records["STATUS"] == "C",
    }
    return Loans.from_performance(pd.DataFrame(performance))


def test_roll_rates_match_a_count_of_real_accounts(accounts, loans):
    moves = Counter(
        (status.replace("X", "0"), months[month + 1].replace("X", "0"))
        for months in accounts.values()
        for month, status in months.items()
        if month + 1 in months
    )
    counts = np.array([[moves[before, after] for after in "012345C"] for before in "012345"])
    rates = loans.roll_rates()
    assert rates.pop("loan_months").tolist() == counts.sum(axis=1).tolist()
    np.testing.assert_allclose(rates, counts / counts.sum(axis=1, keepdims=True))


def test_vintage_curves_match_a_count_of_real_accounts(accounts, loans):
    known, bad = np.zeros((2, 25, 61))
    for months in accounts.values():
        opened, last, late, repaid = min(months), max(months), False, "C" in months.values()
        for age in range(min(24, -opened) + 1):
            if not late and (repaid or opened + age <= last):
                late = months.get(opened + age, "X") in "2345"
                known[age, opened + 60] += 1
                bad[age, opened + 60] += late
    curves = loans.vintage_curves(60)
    assert curves.columns[[0, -1]].tolist() == ["2015-01", "2020-01"]
    assert bad.sum() > 100
    np.testing.assert_allclose(
        curves, 1 - np.cumprod(1 - bad / np.where(known, known, np.nan), axis=0), atol=1e-12
    )
