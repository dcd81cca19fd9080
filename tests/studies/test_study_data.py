from datetime import date
from io import StringIO
from pathlib import Path

import pytest
from django.core.exceptions import PermissionDenied
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.test import Client

import notices
from notices.api.keys import create_key
from notices.core.models import Event
from notices.studies.models import BureauFile, Demographics, LoanHistory
from tests.helpers.lender import Lender
from tests.helpers.visitor import text

MONTH = {"reference": "A", "month": "2025-04", "days_past_due": 30}
ELSEWHERE = {**MONTH, "consented_on": "2026-01-31", "opened_on": "2025-03-20"}
GROUP = {"reference": "A", "attribute": "Race", "group": "Group one"}


@pytest.fixture(autouse=True)
def _an_application(book):
    book.lender.store(book.past("A"))


def statuses(entries):
    return [entry.status for entry in entries]


def test_a_month_sent_again_is_a_repeat_and_a_changed_one_a_correction(book):
    rows = (
        MONTH,
        {**MONTH, "month": "2025-04-30"},
        {**MONTH, "days_past_due": 0},
        {**MONTH, "month": "2025-05"},
    )
    assert [book.add("performance", row)[0].status for row in rows] == [
        "stored",
        "repeat",
        "corrected",
        "stored",
    ]
    assert LoanHistory.objects.get().data.months == {
        date(2025, 4, 1): (0, False),
        date(2025, 5, 1): (30, False),
    }
    assert Event.objects.filter(name="study_data.received").count() == 4


@pytest.mark.parametrize(
    ("kind", "row", "field"),
    [
        ("performance", {**MONTH, "reference": "B"}, "reference"),
        ("performance", {**MONTH, "month": "2025-02"}, "month"),
        ("performance", {**MONTH, "month": "2026-04"}, "month"),
        ("performance", {**MONTH, "days_past_due": -1}, "days_past_due"),
        ("performance", {**MONTH, "disbursed_on": "2025-03-09"}, "disbursed_on"),
        ("bureau-loans", {**MONTH, "opened_on": "2025-03-20"}, "consented_on"),
        ("bureau-loans", {**ELSEWHERE, "consented_on": "2025-09-10"}, "consented_on"),
        ("bureau-loans", {**ELSEWHERE, "consented_on": "2026-03-11"}, "consented_on"),
        ("demographics", {**GROUP, "probability": 60}, "probability"),
    ],
)
def test_a_bad_row_is_refused_by_field_and_leaves_nothing(book, kind, row, field):
    [entry] = book.add(kind, row)
    assert (entry.status, [fault.field for fault in entry.faults]) == ("refused", [field])
    assert not any(table.objects.exists() for table in (LoanHistory, BureauFile, Demographics))


def test_new_probabilities_replace_the_old_but_never_what_was_reported(book):
    def estimate(**shares):
        return statuses(
            book.add("demographics", *({**GROUP, "group": g, "probability": p} for g, p in shares.items()))
        )

    assert estimate(a=0.2, b=0.8) == ["stored", "stored"]
    assert estimate(a=0.2, b=0.8) == ["repeat", "repeat"]
    assert estimate(a=0.9, c=0.1, d=0.5) == ["corrected", "corrected", "refused"]
    assert Demographics.objects.get().data == {"race": {"a": 0.9, "c": 0.1}}
    assert statuses(book.add("demographics", GROUP)) == ["corrected"]
    assert estimate(a=1) == ["refused"]
    stored = Demographics.objects.get()
    assert stored.data == {"race": {"Group one": None}}
    assert b"Group one" not in bytes(stored.sealed)
    assert not Event.objects.filter(data__contains="Group one").exists()


def test_model_risk_may_not_add_demographic_data(book):
    with pytest.raises(PermissionDenied):
        book.add("demographics", GROUP, by=book.lender.user("model_risk"))


def test_nothing_that_finds_reasons_or_writes_letters_imports_studies():
    apps = (
        "core",
        "lenders",
        "wording",
        "credit_models",
        "decisions",
        "letters",
        "delivery",
        "pipeline",
        "portal",
    )
    files = [path for app in apps for path in (Path(notices.__file__).parent / app).rglob("*.py")]
    assert len(files) > 100
    assert not [path for path in files if "notices.studies" in path.read_text()]


def test_a_worker_destroys_bureau_data_six_months_after_consent(book):
    book.add("bureau-loans", ELSEWHERE)
    book.lender.work(days=142)
    assert book.lender.now.date() == date(2026, 7, 30)
    assert BureauFile.objects.exists()
    book.lender.work(days=1)
    assert not BureauFile.objects.exists()
    assert Event.objects.filter(name="bureau_data.destroyed").count() == 1


def test_purge_destroys_bureau_data_at_its_limit_and_the_rest_with_the_application(book, clock):
    for kind, row in {"performance": MONTH, "bureau-loans": ELSEWHERE, "demographics": GROUP}.items():
        book.add(kind, row)

    def purge(year, *options):
        clock.set(book.lender.now.replace(year=year))
        call_command("purge", *options, stdout=(out := StringIO()))
        return out.getvalue(), [table.objects.count() for table in (BureauFile, LoanHistory, Demographics)]

    said, left = purge(2027, "--dry-run")
    assert ("would purge 1 bureau file" in said, left) == (True, [1, 1, 1])
    assert purge(2027)[1] == [0, 1, 1]
    assert purge(2035)[1] == [0, 0, 0]
    assert book.add("performance", MONTH)[0].faults[0].message == "This application was purged."


def test_the_command_reads_a_spreadsheets_csv_and_names_each_bad_cell(tmp_path):
    path = tmp_path / "months.csv"
    path.write_text(
        "Reference;Month;Days past due;Closed\nA;30/04/2025;30;no\nA;2025-05;many;\nA;2025-06;0;yes\n"
    )
    out = StringIO()
    with pytest.raises(CommandError):
        call_command("add_study_data", "performance", path, stdout=out, stderr=out)
    assert (
        'Row 3, days_past_due: "many" is not a number. Write it in digits, such as 1200.\n' in out.getvalue()
    )
    assert "2 stored, 1 refused." in out.getvalue()
    assert LoanHistory.objects.get().data.months == {
        date(2025, 4, 1): (30, False),
        date(2025, 6, 1): (0, True),
    }


def test_an_upload_keeps_only_a_bureau_reports_declared_columns(visit):
    def upload(content, **more):
        file = SimpleUploadedFile("reports.csv", content.encode())
        return text(visit().post("study_data", kind="bureau-reports", file=file, **more))

    assert "needs the column consented_on" in upload("reference,as_of,debt\nA,2025-03-01,4\n")
    said = upload(
        "reference,consented_on,as_of,Debt,Open cards,ssn\n"
        "A,2026-03-01,2025-03-01,4,2,000-00-0000\nB,2026-03-01,2025-03-01,4,2,\n",
        features="open cards",
    )
    assert "1 stored, 1 refused." in said
    assert "3 reference No application has this reference" in said
    assert BureauFile.objects.get().data.reports == {date(2025, 3, 1): {"debt": 4, "open_cards": 2}}


def test_the_api_answers_row_by_row_within_the_keys_scope_and_creditor(book):
    def send(rows, lender=book.lender, scope="studies"):
        _, secret = create_key(
            creditor=lender.creditor, name="Test", scopes=[scope], by="test", now=lender.now
        )
        client = Client(headers={"Authorization": f"Bearer {secret}"})
        return client.post("/api/v1/study-data/performance/", rows, content_type="application/json")

    assert [send(rows).status_code for rows in ([MONTH], [MONTH], MONTH, [MONTH] * 2001)] == [
        201,
        200,
        400,
        413,
    ]
    mixed = send([MONTH, {**MONTH, "days_past_due": "many"}, 7])
    assert mixed.status_code == 207
    assert [[e["field"] for e in row["errors"]] for row in mixed.json()["results"]] == [
        [],
        ["days_past_due"],
        [""],
    ]
    assert send([MONTH], scope="decisions").status_code == 403
    assert send([MONTH], lender=Lender("other")).status_code == 422


def test_a_second_reported_race_is_stored_and_another_spelling_is_a_repeat(book):
    def report(*groups, reference="A"):
        rows = ({"reference": reference, "attribute": "Race", "group": group} for group in groups)
        return statuses(book.add("demographics", *rows))

    assert report("Black", "Asian") == ["stored", "stored"]
    assert report("asian", "BLACK", reference="a") == ["repeat", "repeat"]
    assert Demographics.objects.get().data == {"race": {"asian": None, "BLACK": None}}
