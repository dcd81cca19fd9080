"""References that differ only by letter case or leading zeros."""

import pytest
from django.core import mail
from django.db import connection

from notices.decisions.models import ApplicantRequest
from notices.decisions.references import applications_named, find_application, find_applications
from tests.helpers.lender import denial, outcome
from tests.helpers.visitor import Visitor

OTHER = {"name": "Blake Example", "email": "blake@example.com", "address": "9 Invented Road"}


def test_a_reference_is_found_in_any_case(lender):
    lender.store(denial("H-CO"), denial("é-ß1"))
    assert find_application(lender.creditor, " h-co ").reference == "H-CO"
    assert find_application(lender.creditor, "h-c\0") is None
    found = find_applications(lender.creditor, ["h-Co", "é-ß1", "other"])
    assert {asked: row.reference for asked, row in found.items()} == {"h-Co": "H-CO", "é-ß1": "é-ß1"}
    assert list(find_applications(lender.creditor, ["h-co", "H-CO"])) == ["H-CO"]


def test_an_exact_reference_comes_first_and_an_action_never_guesses_between_two(lender):
    lender.store(denial("H-CO"), denial("h-co", applicant=OTHER))
    assert [row.reference for row in applications_named(lender.creditor, "h-co")] == ["h-co"]
    assert applications_named(lender.creditor, "H-co").count() == 2
    assert find_application(lender.creditor, "H-co") is None
    assert find_applications(lender.creditor, ["H-co"]) == {}


def test_a_reference_in_another_case_is_found_by_an_index(lender):
    if connection.vendor == "postgresql":
        pytest.skip("Postgres reads a table this small whole")
    assert (
        "reference_in_any_spelling (creditor_id=? AND <expr>=?)"
        in applications_named(lender.creditor, "h").explain()
    )


def test_the_same_person_under_a_reference_in_another_case_gets_no_second_letter(lender):
    receipts = lender.store(denial("H-CO"), denial("h-co")) + lender.store(denial("H-co"))
    assert [receipt.status for receipt in receipts] == ["stored", "repeat", "repeat"]
    lender.work()
    assert len(mail.outbox) == 1


def test_a_row_in_another_case_that_names_nobody_is_matched_only_where_it_cannot_be_new(lender):
    lender.store(denial("H-CO"))
    [approval] = lender.submit({"reference": "h-co", "outcome": "approved", "decided_date": "2026-03-10"})
    assert "differs only by case or leading zeros from “H-CO”" in approval.faults[0].message
    lender.work()
    assert outcome(lender.notice("H-CO")) == ("held", "refused_row")
    [overturn] = lender.store({"reference": "h-co", "outcome": "overturned"})
    assert overturn.decision.application.reference == "H-CO"


def test_another_name_with_the_same_email_address_is_refused_and_not_guessed_at(lender):
    lender.store(denial("H-CO"))
    [receipt] = lender.submit(denial("h-co", applicant={"name": "Avery J. Sample"}))
    assert [fault.field for fault in receipt.faults] == ["name"]


def test_the_workbench_finds_a_reference_in_any_case(lender, clock):
    clock.follow(lender)
    lender.decide(denial("Ab-1"), denial("aB-1", applicant=OTHER), denial("Cd-2"))
    officer = Visitor(lender.officer, lender.creditor)
    found = officer.post("find", text="ab-1").context["rows"]
    assert {row.application.reference for row in found} == {"Ab-1", "aB-1"}
    asked = {"party": "primary", "kind": "reasons", "received_date": "2026-03-10", "text": "By telephone"}
    officer.post("record_request", reference="CD-2", **asked)
    assert ApplicantRequest.objects.get().application.reference == "Cd-2"


def test_a_reference_that_a_spreadsheet_stripped_of_its_zeros_gets_no_second_letter(lender):
    receipts = lender.store(denial("007001"), denial("07001")) + lender.store(denial("7001"))
    assert [receipt.status for receipt in receipts] == ["stored", "repeat", "repeat"]
    lender.work()
    assert len(mail.outbox) == 1
    assert find_applications(lender.creditor, ["7001"])["7001"].reference == "007001"


def test_another_person_under_the_same_number_is_another_application(lender):
    receipts = lender.store(denial("007001"), denial("7001", applicant=OTHER), denial("00"))
    assert [receipt.status for receipt in receipts] == ["stored"] * 3
    assert find_application(lender.creditor, "7001").reference == "7001"
    assert find_application(lender.creditor, "0").reference == "00"
    assert find_application(lender.creditor, "") is None
