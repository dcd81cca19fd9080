import csv
import io
from collections import Counter
from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command
from django.test import Client
from openpyxl import load_workbook
from pypdf import PdfReader

from notices.api.keys import create_key
from notices.audit.access_log import access_events
from notices.audit.verification import verify
from notices.core import approvals
from notices.core.errors import Refused
from notices.decisions.reasons.overrides import propose_override
from notices.decisions.requests import answer_request, record_request
from notices.decisions.schema import Code
from notices.lenders.deciders import link_decider
from notices.lenders.models import Product, ProductPolicy, Role
from notices.letters import notice_actions
from notices.letters.models import NoticeStatus
from notices.letters.second_review import pending_review, record_review
from notices.studies.models import QuarterlyReport
from notices.studies.quarterly import study_parts
from notices.studies.quarterly.editions import findings_of, open_report
from notices.studies.quarterly.orders import order_report, order_scheduled
from notices.studies.quarterly.parts import share
from notices.studies.quarterly.quarter import Quarter
from tests.helpers.later_decisions import OFFER, OVERTURNED, confirm_all
from tests.helpers.lender import DECLINED, PASSING, denial, pdf_text, score
from tests.helpers.visitor import text

FIRST = Quarter(2026, 1)
GROUPS = ("Group Alder", "Group Birch", "Group Cedar")


def made(lender, quarter=FIRST):
    report = order_report(creditor=lender.creditor, quarter=quarter, by=lender.officer, now=lender.now)
    lender.work()
    return QuarterlyReport.objects.get(pk=report.pk)


def edition(lender, quarter=FIRST):
    return open_report(
        report=made(lender, quarter), with_fair_lending=True, by=lender.officer, now=lender.now
    )


def tables(workbook):
    """By title, each table's rows below its headings."""
    book = load_workbook(io.BytesIO(workbook))
    listed = [(sheet, title) for sheet, title, _ in list(book["Contents"].values)[1:] if sheet]
    return {title: list(book[sheet].values)[1:] for sheet, title in listed}


def every_cell(workbook):
    return " ".join(str(row) for sheet in load_workbook(io.BytesIO(workbook)) for row in sheet.values)


def findings(own):
    return [(finding.level, finding.text) for finding in findings_of(own.contents)]


def key(lender, *scopes, is_test=False):
    _, secret = create_key(
        creditor=lender.creditor, name="Test", scopes=scopes, is_test=is_test, by="test", now=lender.now
    )
    return Client(headers={"Authorization": f"Bearer {secret}"})


def test_the_figures_equal_a_separate_count_of_the_population_export(lender, book, clock, tmp_path):
    clock.follow(lender)
    card = Product.objects.create(creditor=lender.creditor, code="card", name="Card")
    lender.approve(
        ProductPolicy(product=card, printed_name="Card", live_date=date(2026, 1, 1), delivery="email")
    )
    loan, day = {"product": "loan"}, date(2026, 2, 3)
    lender.decide(
        *(denial(name, **loan) for name in ("A-1", "AMENDED", "REISSUED", "BY-HAND")),
        denial("CARD", product="card", model="V1"),
        denial("OFFER", **OFFER, **loan),
        denial("LATE", completed_date="2026-02-01", **loan),
        denial("HELD", model="unknown", completed_date="2026-02-01", **loan),
        denial("PAPER", applicant={"email_consent": False}, **loan),
        denial("APPROVED", outcome="approved", **loan),
        denial("SHADOW", mode="shadow", **loan),
    )
    by_hand = propose_override(
        decision=lender.notice("BY-HAND").decision,
        reasons=[Code(code="inquiries", about="primary")],
        justification="The file shows it.",
        by=lender.officer,
        now=lender.now,
    )
    approvals.approve(proposal=by_hand, by=lender.approver, now=lender.now)
    reissued = NoticeStatus.objects.filter(application__reference__in=["REISSUED", "BY-HAND"])
    notice_actions.reissue(statuses=reissued, by=lender.officer, now=lender.now)
    amended = {"decision_id": "2", "supersedes": lender.notice("AMENDED").decision.label}
    lender.store(
        denial("AMENDED", rules=["bankruptcy"], **amended, **loan),
        OVERTURNED | loan,
        denial("CARD", product="card", mode="shadow", decision_id="trial", outcome="approved"),
        {"reference": "PENDING", "outcome": "pending", "completed_date": "2026-03-05", **loan},
        book.past("PAST-1", "denied", day, reasons=["income", "debt"], **loan),
        book.past("PAST-2", "approved", date(2026, 1, 1), **loan),
        book.past("LAST-YEAR", "denied", date(2025, 12, 31), reasons=["debt"], **loan),
    )
    lender.work()
    confirm_all(lender)
    trial = key(lender, "decisions", is_test=True).post(
        "/api/v1/decisions/", denial("TRY", **loan), "application/json"
    )
    assert trial.status_code == 201

    call_command("report", "--quarter", "2026Q1", tmp_path)
    call_command("population", tmp_path / "all.csv", since="2026-01-01", until="2026-03-31")
    found = tables((tmp_path / "sample-2026Q1-with-fair-lending.xlsx").read_bytes())
    exported = csv.DictReader(io.StringIO((tmp_path / "all.csv").read_text("utf-8-sig")))
    rows = [row for row in exported if row["record"] == "row"]
    assert "TRY" not in {row["reference"] for row in rows}

    stored = list({row["id"]: row for row in rows}.values())
    real = [row for row in stored if row["mode"] != "shadow"]
    replaced = {(row["reference"], row["supersedes"]) for row in real if row["outcome"] != "overturned"}
    standing = [row for row in real if (row["reference"], row["decision_id"]) not in replaced]
    decisions = [row for row in standing if row["outcome"] != "pending"]
    counts = [len(stored), len(stored) - len(real), len(real) - len(standing), 1, len(decisions)]
    assert [number for _, number in found["From the export to this report"]] == counts == [17, 2, 1, 1, 13]
    outcomes = Counter(row["outcome"].capitalize() for row in decisions) + Counter(All=len(decisions))
    assert {name: number for name, number, *_ in found["Decisions by outcome"]} == outcomes
    assert found["Decisions by outcome"][-1][-1] == 1  # the quarter before

    products = {"loan": "Personal loan", "card": "Card"}
    adverse = [row for row in decisions if row["outcome"] in ("denied", "counteroffer")]
    assert {(name, all_, bad, history) for name, all_, bad, _, history in found["Decisions by product"]} == {
        (
            name,
            sum(row["product"] == code for row in decisions),
            sum(row["product"] == code for row in adverse),
            sum(row["product"] == code and row["mode"] == "history" for row in decisions),
        )
        for code, name in products.items()
    }
    cited = Counter(
        (products[row["product"]], row["model"].lower(), reason.replace("_", " ").capitalize())
        for row in adverse
        for reason in filter(None, row["reasons"].split("; "))
    )
    assert {row[:3]: row[3] for row in found["Reasons by product and model"]} == cited
    assert {"Bankruptcy", "Inquiries"} < {reason for *_, reason in cited}
    assert found["Overrides by kind"][-1][1:3] == (
        sum(r["overridden"] == "yes" for r in adverse),
        len(adverse),
    )

    notices = [r for r in rows if r["notice"] and r["mode"] != "shadow" and r["notice_state"] != "cancelled"]
    dated = Counter((bool(row["sent_date"]), row["late"] == "yes") for row in notices if row["deadline"])
    timings = [dated[True, False], dated[True, True], dated[False, True], dated[False, False]]
    assert all(timings)
    assert found["Notices against their deadlines"][-1][2:] == (
        len(notices),
        *timings,
        len(notices) - sum(timings),
    )
    assert found["Holds by cause"][-1][2] == sum(row["notice_state"] == "held" for row in notices) == 1
    withdrawn = sum(row["kind"] == "reversal" for row in notices)
    sent = Counter((r["reference"], r["party"], r["kind"]) for r in notices if r["notice_state"] == "sent")
    assert [number for _, number in found["Corrections by kind"][:4]] == [
        1,
        1,
        withdrawn,
        sent.total() - len(sent),
    ]
    assert (withdrawn, sent.total() - len(sent)) == (1, 3)

    first_page = PdfReader(tmp_path / "sample-2026Q1-with-fair-lending.pdf").pages[0].extract_text()
    for words in (
        "What needs attention",
        "1 notice is past the deadline",
        "1 notice was sent after",
        "not over",
    ):
        assert words in first_page


def test_holds_reviews_requests_and_overrides_are_counted_without_naming_anyone(lender):
    lender.set_policy(second_review_percent=100, second_review_checklist="Fair")
    link_decider(creditor=lender.creditor, name="Quillfeather", user=None, by="test", now=lender.now)
    passing = {"inputs": PASSING, "score": score(PASSING), "reasons": ["debt"]}
    lender.decide(denial("REF-1", decider="Quillfeather"), denial("REF-2", decider="Quillfeather", **passing))
    for reference, agrees in {"REF-1": True, "REF-2": False}.items():
        decision = lender.notice(reference).decision
        seen = pending_review(decision, now=lender.now).fingerprint
        record_review(
            decision=decision,
            agrees=agrees,
            ticked=["Fair"],
            note="Why",
            seen=seen,
            by=lender.approver,
            now=lender.now,
        )
    lender.work()
    notice, officer = lender.notice("REF-1"), {"by": lender.officer, "now": lender.now}
    asked = {"decision": notice.decision, "applicant": notice.applicant, "received_date": date(2026, 3, 10)}
    first, last, _ = (record_request(kind="review", text=words, **asked, **officer) for words in "abc")
    # At 11 p.m. on the deadline in New York, and two hours later.
    for request, hour in ((first, 3), (last, 5)):
        answer_request(
            request=request, text="By phone", by=lender.officer, now=datetime(2026, 4, 10, hour, tzinfo=UTC)
        )
    lender.work(days=35)

    own = edition(lender)
    found = tables(own.workbook())
    assert found["Holds by cause"] == [
        ("Awaiting second review", 2, 0),
        ("Second reviewer disagreed", 1, 1),
        ("All", 2, 1),
    ]
    assert found["Second reviews by month"][0] == ("March", 2, 1, 1, 0)
    assert found["Requests by kind"][0] == ("A review by a person", 3, 1, 1, 1, 0)
    assert found["Overrides by kind"][:2] == [
        ("Approved despite a failing score", 0, 1, 0),
        ("Declined despite a passing score", 1, 1, 1),
    ]
    everything = pdf_text(own.pdf()) + every_cell(own.workbook())
    assert not [word for word in ("Quillfeather", "Avery", "REF-", "sample-approver") if word in everything]
    later = findings(edition(lender, Quarter(2026, 2)))
    assert ("act", "1 notice from an earlier quarter is past the deadline and unsent.") in later
    assert ("act", "1 request from an earlier quarter is past the deadline and unanswered.") in later


@pytest.fixture
def with_groups(lender, book):
    """Alder is approved nine times in ten and Birch half the time. Cedar is too small to show."""
    sizes = dict(zip(GROUPS, [(36, 4), (17, 17), (3, 4)], strict=True))
    people = [
        (g, o)
        for g, size in sizes.items()
        for o, n in zip(("approved", "denied"), size, strict=True)
        for _ in range(n)
    ]
    lender.store(*(book.past(f"P-{n}", outcome, date(2026, 2, 1)) for n, (_, outcome) in enumerate(people)))
    rows = (
        {"reference": f"P-{n}", "attribute": "race", "group": group} for n, (group, _) in enumerate(people)
    )
    book.add("demographics", *rows)
    return made(lender)


def shows_groups(response):
    assert response.status_code == 200
    read = {"pdf": pdf_text, "sheet": every_cell}.get(
        response["Content-Type"].replace(".", "/").rpartition("/")[2]
    )
    words = read(response.content) if read else response.text
    assert ("Group Birch" in words) == ("Groups differ" in words)
    return "Group Birch" in words


def test_fair_lending_reaches_only_those_who_may_see_it(lender, with_groups, visit, tmp_path):
    report, wanted = with_groups, {"fair_lending": "true"}
    modeller, auditor = lender.user(Role.MODEL_RISK), lender.user(Role.AUDITOR)
    assert shows_groups(visit(auditor).get("quarterly_report", report.pk))
    assert not shows_groups(visit(modeller).get("quarterly_report", report.pk))
    for name in ("quarterly_report_pdf", "quarterly_report_tables"):
        assert shows_groups(visit(auditor).get(name, report.pk, **wanted))
        assert not shows_groups(visit().get(name, report.pk))
        assert not shows_groups(visit(modeller).get(name, report.pk))
        assert visit(modeller).get(name, report.pk, **wanted).status_code == 403
    plain, entitled = key(lender, "audit", "studies"), key(lender, "audit", "fair_lending")
    for path in (f"/api/v1/reports/{report.uuid}/{file}" for file in ("", "pdf/", "xlsx/")):
        assert shows_groups(entitled.get(path, wanted))
        assert not shows_groups(plain.get(path))
        assert plain.get(path, wanted).status_code == 403
    assert access_events(lender.creditor).filter(name="quarterly_report.viewed").count() == 6

    call_command("report", "--quarter", "2026Q1", "--without-fair-lending", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"sample-2026Q1.pdf", "sample-2026Q1.xlsx"}
    assert "Birch" not in pdf_text((tmp_path / "sample-2026Q1.pdf").read_bytes())


def test_a_small_group_has_no_figure_and_a_gap_is_on_the_first_page(lender, with_groups):
    own = open_report(report=with_groups, with_fair_lending=True, by=lender.officer, now=lender.now)
    alder, birch, cedar = tables(own.workbook())["Approvals by race"]
    assert (alder[:3], birch[:3]) == (("Group Alder", 40, 0.9), ("Group Birch", 34, 0.5))
    assert set(cedar[1:-1]) == {"n/a"}
    assert "approvals by race" in " ".join(PdfReader(io.BytesIO(own.pdf())).pages[0].extract_text().split())


def test_either_engine_draws_it_and_names_stay_text(lender, book, each_engine):
    name = '=HYPERLINK("x") #panic() <b>[a]/ 銀'
    Product.objects.filter(pk=lender.product.pk).update(name=name)
    lender.store(book.past("P-1", "denied", date(2026, 2, 1), reasons=["debt"], model="1.10"))
    own = edition(lender)
    assert name.replace("銀", "?") in pdf_text(own.pdf())
    assert tables(own.workbook())["Reasons by product and model"] == [(name, "1.10", "Debt", 1, 1, 1, 1)]
    book = load_workbook(io.BytesIO(own.workbook()))
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}


def test_a_quarter_is_compared_with_the_one_before(lender, book):
    def month(day, inputs):
        varied = ({**inputs, "debt": inputs["debt"] + n / 50} for n in range(50))
        return [book.past(f"{day}-{n}", day=day, inputs=own) for n, own in enumerate(varied)]

    lender.store(*month(date(2025, 10, 1), PASSING), book.past("N", day=date(2025, 11, 1)))
    lender.store(book.past("D", day=date(2025, 12, 1)), *month(date(2026, 1, 5), DECLINED))
    lender.now = datetime(2027, 1, 5, tzinfo=UTC)  # a period long past is searched in another way
    own = edition(lender)
    found = tables(own.workbook())
    assert found["Decisions by outcome"][0] == ("Approved", 50, 1, 52)
    assert found["Drift by model"] == [("v1", "Shifted", "Shifted", "Too few to judge", "Too few to judge")]
    assert ("review", "The model v1 shows a shift in its scores and its inputs.") in findings(own)


def test_checks_that_could_not_be_made_do_not_pass_for_no_shift(lender, book, monkeypatch):
    lender.store(book.past("A", day=date(2026, 1, 5)))
    monkeypatch.setattr(study_parts, "_check", lambda *_: ["Too few to judge"] * 3 + ["Stable"])
    assert "1 of 4 checks found no shift. The rest had too few" in str(edition(lender).contents)


def test_the_quarter_ends_at_the_creditors_midnight(lender):
    second = Quarter(2026, 2)
    lender.now = datetime(2026, 4, 1, 3, 30, tzinfo=UTC)  # 11:30 p.m. on March 31 in New York
    lender.store(denial("UNDATED", mode="history", completed_date=None, decided_date=None))
    with pytest.raises(Refused, match="has not begun"):
        made(lender, second)
    assert "The quarter was not over" in pdf_text(edition(lender).pdf())
    lender.work(hours=1)
    over, empty = edition(lender), edition(lender, second)
    assert "not over" not in pdf_text(over.pdf())
    assert (over.contents.headlines[0].value, empty.contents.headlines[0].value) == ("1", "0")
    assert findings(empty) == [
        ("review", "No decision is stored for this quarter. Check that they are being sent.")
    ]


def test_one_click_orders_it_and_a_second_click_finds_the_same_one(lender, visit):
    officer = visit()
    assert '<option value="2025Q4" selected>' in officer.get("quarterly_reports").text
    for _ in range(2):
        assert "A worker is making the report" in text(officer.post("quarterly_reports", quarter="2026Q1"))
    first = QuarterlyReport.objects.get()
    assert officer.get("quarterly_report_pdf", first.pk).status_code == 409
    assert "such as 2026Q4" in text(officer.post("quarterly_reports", quarter="2026Q5"))
    lender.work()
    before = officer.get("quarterly_report_pdf", first.pk).content

    lender.decide(denial())
    assert "1 decision was made" in text(officer.get("quarterly_report", made(lender).pk))
    assert officer.get("quarterly_report_pdf", first.pk).content == before
    assert not list(verify())
    with pytest.raises(PermissionDenied):
        order_report(
            creditor=lender.creditor, quarter=FIRST, by=lender.user(Role.ADMINISTRATOR), now=lender.now
        )


def test_a_program_orders_it_and_fetches_it_when_it_is_done(lender, clock):
    clock.follow(lender)
    api = key(lender, "audit")
    orders = [
        api.post("/api/v1/reports/", {"quarter": q}, "application/json") for q in ("2026Q1", "Q1", "2027Q1")
    ]
    assert [order.status_code for order in orders] == [202, 400, 409]
    assert orders[1].json()["errors"] == [
        {"field": "quarter", "message": "Write the quarter as its year and number, such as 2026Q4."}
    ]
    path = f"/api/v1/reports/{orders[0].json()['id']}/"
    assert (api.get(path).json()["tables"], api.get(f"{path}pdf/").status_code) == (None, 409)
    lender.decide(denial())
    assert api.get(path).json()["tables"][0]["rows"][0] == ["Denied", "1", "100.0%", "0"]
    assert [(own["quarter"], own["state"]) for own in api.get("/api/v1/reports/").json()["results"]] == [
        ("2026Q1", "done")
    ]


def test_the_schedule_makes_it_once_and_emails_only_that_it_is_there(
    lender, with_groups, settings, mailoutbox
):
    settings.REASONBOOK_REPORT_DAYS = 7
    assert not order_scheduled(now=datetime(2026, 4, 20, tzinfo=UTC))  # the quarter has only history
    lender.decide(denial())
    lender.now = datetime(2026, 4, 7, 3, tzinfo=UTC)  # still April 6 in New York
    assert not order_scheduled(now=lender.now)
    settings.REASONBOOK_ALERTS = True
    mailoutbox.clear()
    lender.work(hours=2)
    lender.work(hours=1)
    assert not order_scheduled(now=lender.now)
    scheduled = QuarterlyReport.objects.get(asked_by="system")
    assert (scheduled.quarter, scheduled.state) == ("2026Q1", "done")
    assert "New quarterly reports: 1" in mailoutbox[-1].body
    assert not [email for email in mailoutbox if email.attachments or "group" in email.body.lower()]


def test_decisions_that_no_worker_has_reached_are_not_passed_over(lender, clock, tmp_path):
    clock.follow(lender)
    lender.store(denial())
    call_command("report", "--quarter", "2026Q1", tmp_path)
    [pdf] = tmp_path.glob("*.pdf")
    assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("*-with-fair-lending.*")} == {0o600}
    assert "1 adverse decision has not been processed yet" in pdf_text(pdf.read_bytes())


def test_the_command_names_what_is_wrong_with_a_quarter(lender, tmp_path):
    with pytest.raises(CommandError, match="such as 2026Q4"):
        call_command("report", "--quarter", "Q4", tmp_path)


def test_a_share_is_never_rounded_to_all_or_to_none():
    assert [share(part, 10_000) for part in (0, 1, 9_999, 10_000)] == ["0.0%", "0.1%", "99.9%", "100.0%"]
