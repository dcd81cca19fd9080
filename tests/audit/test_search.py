import csv
import hashlib
import re
from datetime import date, timedelta

import pytest
from django.db import connection, transaction
from openpyxl import load_workbook

from notices.audit.approved import approvals_as_of
from notices.audit.search import Criteria, person_digest
from notices.audit.timeliness import timeliness
from notices.audit.verification import work_state
from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import DataKey, Event
from notices.decisions.models import Decision
from notices.decisions.reasons import propose_override
from notices.decisions.schema import Code
from notices.letters import notice_actions
from notices.letters.models import NoticeStatus
from notices.wording.models import Wording
from tests.helpers.lender import Lender, denial, unscored


@pytest.fixture
def book(lender):
    """One of each, on 2026-03-10, beside another creditor's decision about the same person."""
    blake = {"name": "Blake Sample", "email": "blake@example.com", "state": "OR"}
    Lender("other").store(denial("theirs", model=""))
    lender.decide(
        denial("prompt"),
        unscored("late", rules=["bankruptcy"], completed_date="2026-01-20", decider="=cmd", applicant=blake),
        denial("overdue", model="v9", completed_date="2026-01-05", decided_date="2026-02-20"),
        unscored("withdrawn", outcome="withdrawn", withdrawal_statement="By phone", decided_date=None),
        unscored("undecided", outcome="pending", completed_date="2026-01-02", decided_date=None),
        unscored("by hand", applicant={"email_consent": False}),
    )
    proposal = propose_override(
        decision=lender.notice("by hand").decision,
        reasons=[Code(code="income", about="primary")],
        justification="Seen in the file",
        by=lender.officer,
        now=lender.now,
    )
    approvals.approve(proposal=proposal, by=lender.approver, now=lender.now)
    lender.work()


def references(selection):
    return set(selection.decisions.values_list("application__reference", flat=True))


def test_each_criterion_finds_exactly_its_decisions(book, choose):
    debt = Wording.objects.get(statement="Amount of debt")
    for criteria, expected in [
        ({"since": "2026-03-02", "until": "2026-03-08"}, {"withdrawn"}),
        ({"until": "2026-02-20", "product": "loan"}, {"overdue", "undecided"}),
        ({"state": "OR"}, {"late"}),
        ({"outcome": "withdrawn"}, {"withdrawn"}),
        ({"reason": "income"}, {"prompt", "by hand"}),
        ({"model": "V1"}, {"prompt"}),
        ({"wording": str(debt.pk)}, {"prompt"}),
        ({"decider": "=CMD"}, {"late"}),
        ({"channel": "email"}, {"prompt", "late"}),
        ({"notice_state": "held"}, {"overdue"}),
        ({"late": "true"}, {"late", "overdue", "undecided"}),
        ({"late": "false"}, {"prompt", "withdrawn", "by hand"}),
        ({"overridden": "true"}, {"by hand"}),
        ({"reference": "theirs"}, set()),
        ({"who": person_digest(" blake  SAMPLE")}, {"late"}),
        ({"who": person_digest("avery@example.com"), "outcome": "denied"}, {"prompt", "overdue", "by hand"}),
    ]:
        assert references(choose(**criteria)) == expected, criteria
    assert Event.objects.filter(name="applicants.viewed").count() == 2


def test_a_mistaken_criterion_is_refused_and_never_widens_the_answer(choose):
    for criteria in [
        {"prodcut": "loan"},
        {"product": "none"},
        {"since": "soon"},
        {"late": "y"},
        {"reference": ""},
    ]:
        with pytest.raises(Refused, match=next(iter(criteria))):
            choose(**criteria)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="It reads a plan of Postgres's")
def test_a_period_is_one_range_of_an_index(lender):
    month = Criteria({"since": "2025-03-01", "until": "2025-03-31"}, creditor=lender.creditor, now=lender.now)
    assert month.is_valid()
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")  # which would suit so small a table
    plan = month.filter_queryset(Decision.objects.all()).explain()
    assert re.search(r"Index Cond: .*decided_date >= .*decided_date <= ", plan)


def test_a_sample_can_be_drawn_again_from_references_alone(lender, choose):
    everyone = [f"R-{number}" for number in range(30)]
    lender.store(*(denial(reference, mode="history") for reference in everyone))
    by_hand = sorted(everyone, key=lambda name: hashlib.sha256(f"exam\n{name}\ndenied".encode()).hexdigest())
    assert references(choose(sample=5, seed="exam")) == set(by_hand[:5])
    assert references(choose(sample=5, seed="other")) != set(by_hand[:5])


def test_exports_are_complete_carry_control_totals_and_keep_formulas_as_text(book, run, tmp_path):
    run("population", "--creditor=sample", tmp_path / "all.csv")
    run("population", "--creditor=sample", tmp_path / "all.xlsx")
    table = list(csv.DictReader((tmp_path / "all.csv").read_text("utf-8-sig").splitlines()))
    rows = {row["reference"]: row for row in table if row["record"] == "row"}
    totals = {row["total"]: int(row["value"]) for row in table if row["record"] == "total"}
    assert {name: count for name, count in totals.items() if count} == {
        "rows": 6,
        "decisions": 6,
        "decisions: denied": 4,
        "decisions: withdrawn": 1,
        "decisions: pending": 1,
        "decisions with reasons by hand": 1,
        "decisions without a notice": 2,
        "notices": 4,
        "notices sent": 2,
        "notices unsent": 2,
        "notices late or overdue": 2,
    }
    assert rows["prompt"]["reasons"] == "debt; missed_payments; income"
    assert (rows["late"]["decider"], rows["late"]["late"]) == ("'=cmd", "yes")
    sheet = load_workbook(tmp_path / "all.xlsx").active
    assert sheet.max_row == len(table) + 1
    assert [cell.data_type for row in sheet for cell in row if cell.value == "=cmd"] == ["s"]
    assert Event.objects.filter(name="decisions.exported").count() == 2


def test_timeliness_counts_from_completion_to_sending(book, lender, choose):
    report = timeliness(creditor=lender.creditor, decisions=choose().decisions, today=date(2026, 3, 10))
    total = report.total
    assert (total.owed, total.on_time, total.sent_late, total.overdue, total.not_yet_due) == (4, 1, 1, 1, 1)
    assert (total.median_days, total.most_days, report.undecided_overdue) == (8, 49, 1)
    assert [(line.product, line.kind) for line in report.lines] == [("Personal loan", "Denial")]


@pytest.mark.parametrize(
    ("criteria", "owed"),
    [({"since": "2026-03-01"}, 4), ({"until": "2026-03-02", "product": "loan"}, 2), ({"state": "OR"}, 1)],
)
def test_a_periods_notices_are_those_of_its_decisions(book, lender, choose, criteria, owed):
    lender.decide(unscored("undated", rules=["debt"], decided_date=None, completed_date="2026-03-02"))
    found = choose(**criteria)
    assert set(found.notices) == set(NoticeStatus.objects.filter(notice__decision__in=found.decisions))
    assert len(found.notices) == owed


def test_timeliness_follows_a_reissue_and_outlives_a_purge(lender, choose):
    def lines():
        found = choose(since="2026-03-01")
        both = {"decisions": found.decisions, "notices": found.notices}
        report = timeliness(creditor=lender.creditor, today=date(2026, 3, 10), **both)
        return [(line.kind, line.owed, line.most_days) for line in report.lines]

    lender.decide(denial())
    notice_actions.reissue(statuses=NoticeStatus.objects.all(), by=lender.officer, now=lender.now)
    assert lines() == [("Correction", 1, None), ("Denial", 1, 8)]
    assert not list(work_state.faults())
    for edit in [{"start_date": None}, {"decision_date": date(2020, 1, 1)}, {"corrects_another": True}]:
        with transaction.atomic():
            NoticeStatus.objects.update(**edit)
            assert "does not agree with its notice" in next(work_state.faults())
            transaction.set_rollback(True)
    DataKey.objects.update(wrapped=None)
    assert lines() == [("Correction", 1, None), ("Denial", 1, 8)]


def test_approvals_are_listed_as_of_any_date_and_a_self_approval_is_exposed(lender):
    first_day = lender.now.date()
    lender.now += timedelta(days=5)
    second = lender.set_policy(reason_cap=3)

    def policies(day, **more):
        found = approvals_as_of(creditor=lender.creditor, day=day, kind="lenders.productpolicy", **more)
        return [(row.version, row.in_effect, row.authors, row.approver) for row in found]

    people = (["sample-officer"], "sample-approver")
    assert policies(first_day - timedelta(days=1)) == []
    assert policies(first_day) == [(1, True, *people)]
    assert policies(lender.now.date()) == [(2, True, *people), (1, False, *people)]
    assert policies(lender.now.date(), only="in_effect") == [(2, True, *people)]
    assert policies(lender.now.date(), only="self_approved") == []
    second.proposal.authors.add(lender.approver)
    assert [row[0] for row in policies(lender.now.date(), only="self_approved")] == [2]
