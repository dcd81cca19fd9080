import io
import zipfile
from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from notices.api.keys import create_key
from notices.audit.models import LegalHold
from notices.audit.purges import purge
from notices.core.models import Proposal
from tests.helpers.lender import denial
from tests.helpers.visitor import Visitor, text


@pytest.fixture
def ask(lender):
    def ask(path, scope="audit", **body):
        _, secret = create_key(
            creditor=lender.creditor, name="Test", scopes=[scope], by="test", now=lender.now
        )
        client = Client(headers={"Authorization": f"Bearer {secret}"})
        return client.post(f"/api/v1/audit/{path}/", body, content_type="application/json")

    return ask


@pytest.fixture
def auditor(lender, clock):
    clock.follow(lender)
    return Visitor(lender.user("auditor"), lender.creditor)


def test_the_api_pages_by_cursor_in_a_fixed_number_of_queries(lender, ask):
    lender.decide(*(denial(f"R-{number}") for number in range(3)))
    first = ask("search", limit=2, person="Avery Sample", criteria={"overridden": False}).json()
    last = ask("search", limit=2, cursor=first["next"]).json()
    assert [row["reference"] for row in first["results"] + last["results"]] == ["R-2", "R-1", "R-0"]
    assert last["next"] is None
    assert last["results"][0]["notices"][0]["channel"] == "email"
    counts = []
    for limit in (1, 3):
        with CaptureQueriesContext(connection) as queries:
            ask("search", limit=limit)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_the_api_exports_reports_and_refuses(lender, ask):
    lender.decide(denial())
    assert b"notices sent,1" in ask("export").getvalue()
    assert ask("export", format="xlsx").getvalue().startswith(b"PK")
    assert (
        "manifest.sig"
        in zipfile.ZipFile(io.BytesIO(ask("evidence", sample=1, seed="x").getvalue())).namelist()
    )
    assert ask("timeliness").json()["total"]["on_time"] == 1
    first = ask("approvals", limit=10).json()
    rest = ask("approvals", cursor=first["next"]).json()
    listed = [row["proposal"] for row in first["results"] + rest["results"]]
    assert listed == list(Proposal.objects.order_by("-pk").values_list("pk", flat=True))
    assert ask("search", criteria={"colour": "red"}).status_code == 400
    assert ask("evidence", criteria={"reference": "none"}).status_code == 409
    assert ask("search", scope="decisions").status_code == 403


def test_an_auditor_finds_a_person_and_takes_evidence_and_all_of_it_is_logged(lender, auditor):
    lender.decide(denial(), denial("B-2", applicant={"name": "Blake Sample"}))
    found = auditor.post("find", text="avery sample")
    assert "A-1" in text(found)
    assert "B-2" not in text(found)
    assert "With differences 0" in text(auditor.get("replay_matches"))
    assert "Sent on time 2" in text(auditor.get("timeliness"))
    assert "nobody approved anything that they wrote" in text(auditor.get("who_approved"))
    assert b"signature" in auditor.post("ledger_proof").content
    assert b"decisions: denied,2" in auditor.post("population_csv").getvalue()
    assert auditor.post("evidence").getvalue().startswith(b"PK")
    log = text(auditor.get("access_log", actor="sample-auditor"))
    for entry in ["Searched for a person", "Exported a table", "Exported an evidence pack B-2"]:
        assert entry in log
    assert "2200" in text(auditor.get("access_log", until="9999-12-31"))
    assert "valid date" in text(auditor.get("search", since="soon"))
    assert auditor.post("place_legal_hold", matter="x").status_code == 403
    assert Visitor(lender.approver, lender.creditor).post("evidence").status_code == 403


def test_holds_and_periods_are_set_in_the_workbench_and_pages_outlive_a_purge(lender, auditor):
    lender.decide(denial())
    officer, approver = (Visitor(user, lender.creditor) for user in (lender.officer, lender.approver))
    assert "No application has" in text(officer.post("place_legal_hold", matter="Suit", application="none"))
    assert "In force" in text(officer.post("place_legal_hold", matter="Sample v. Bank", application="A-1"))
    assert "under a legal hold" in text(auditor.get("retention", reference="A-1"))
    assert "Lifted" in text(approver.post("lift_legal_hold", LegalHold.objects.get().pk))
    assert "25" in text(officer.post("retention_periods", consumer_months=12, business_months=12))
    officer.post("retention_periods", consumer_months=60, business_months=12)
    assert "not yet approved" in text(auditor.get("retention"))

    lender.now += timedelta(days=3000)
    list(purge(creditor=lender.creditor, dry_run=False, by="test", now=lender.now))
    for name in ["search", "replay_matches", "retention"]:
        page = text(auditor.get(name, reference="A-1"))
        assert "Purged" in page
        assert "Sample v. Bank" not in page


def test_the_search_page_names_the_product_and_the_api_gives_its_code(lender, auditor, ask):
    lender.store(denial())
    assert "A-1 Personal loan · IL" in text(auditor.get("search"))
    assert ask("search").json()["results"][0]["product"] == "loan"


def test_a_period_long_past_is_paged_newest_first_and_exported(lender, auditor, ask):
    old = {"mode": "history", "completed_date": "2025-03-02", "decided_date": "2025-03-09"}
    lender.store(*(denial(f"R-{number}", **old) for number in range(52)), denial("new"))
    month, expected = {"since": "2025-03-01", "until": "2025-03-31"}, [f"R-{n}" for n in range(51, -1, -1)]
    first = ask("search", criteria=month, limit=50).json()
    rest = ask("search", criteria=month, cursor=first["next"]).json()
    assert [row["reference"] for row in first["results"] + rest["results"]] == expected
    top = auditor.get("search", **month).context
    below = auditor.get("search", **month, after=top["cursor"].after).context
    assert [row["decision"].reference for row in top["rows"] + below["rows"]] == expected
    assert b"decisions: denied,52" in ask("export", criteria=month).getvalue()
    assert ask("timeliness", criteria=month).json()["total"]["owed"] == 0


def test_who_approved_what_is_filtered_by_reason_or_words_and_shows_the_sentences(lender, visit):
    def found(**query):
        return [row.title for row in visit().get("who_approved", **query).context["rows"]]

    assert found(reason="debt") == [
        "Wording: Debt (Spanish, any value)",
        "Wording: Debt (English, any value)",
    ]
    assert found(reason="debt", text="WEIGH this") == ["Wording: Debt (English, any value)"]
    assert found(text="personal loan") == ["Product policy: Personal loan"]
    page = text(visit().get("who_approved", text="amount of debt"))
    assert "“Amount of debt” Lenders weigh this. Check your records." in page
