import pytest

from notices.audit.access_log import access_events
from notices.lenders.models import Role
from notices.wording.models import Phrase
from tests.helpers.lender import denial
from tests.helpers.pages import parse
from tests.helpers.visitor import text

BLAKE = {"name": "Blake Other", "email": "blake@example.com"}


@pytest.fixture
def bank(lender):
    lender.store(denial("A-1"), denial("A-2"), denial("B-2", applicant=BLAKE, decision_id="1"))
    return lender


def test_a_single_exact_hit_opens_it_and_no_address_holds_the_name(bank, visit):
    bank.store(denial("B-2", applicant=BLAKE, decision_id="2", supersedes="1", decider="Casey"))
    officer, newest = visit(), bank.creditor.decisions.get(label="2")
    for typed in ["blake  OTHER", "Blake@example.com", " b-2"]:
        assert officer.post("find", text=typed).redirect_chain == [(officer.url("decision", newest.pk), 302)]
    phrase = Phrase.objects.get(reason__code="bankruptcy", language="es")
    assert officer.post("find", text="QUIEBRA").request["PATH_INFO"] == officer.url("phrase", phrase.pk)
    assert officer.post("find", text="debt").resolver_match.url_name == "reason"


def test_several_hits_are_listed_at_an_address_that_only_the_searcher_can_use(bank, visit):
    found = visit().post("find", text="Avery Sample")
    assert [row.application.reference for row in found.context["rows"]] == ["A-2", "A-1"]
    [(address, _)] = found.redirect_chain
    assert "avery" not in (address + found.text).lower()
    assert "Search again" in text(visit(bank.approver).client.get(address))
    assert "Amount of debt Debt · English" in text(visit().post("find", text="amount OF"))


def test_only_a_search_that_may_be_for_a_person_is_logged(bank, visit):
    for typed in ["Avery Sample", "Nobody Known", "amount of"]:
        visit().post("find", text=typed)
    assert [event.name for event in access_events(bank.creditor)] == ["applicants.viewed"] * 2
    assert [len(access_events(bank.creditor, name)) for name in ("A-1", "A-2", "B-2")] == [1, 1, 0]
    assert "Nobody" not in "".join(event.data for event in access_events(bank.creditor))


def test_an_administrator_finds_wording_but_no_applicant(bank, visit):
    administrator = visit(bank.user(Role.ADMINISTRATOR))
    for typed in ["B-2", "Blake Other"]:
        assert "Nothing matches" in text(administrator.post("find", text=typed))
    assert "Amount of income" in text(administrator.post("find", text="amount of"))
    assert not access_events(bank.creditor)


def test_a_refused_row_is_found_and_bad_input_is_explained(bank, visit):
    bank.submit(denial("R-1", outcome="maybe"))
    officer = visit()
    assert "A row with this reference was refused" in text(officer.post("find", text="r-1"))
    for typed, answer in [(" ", "Type a reference"), ("x" * 201, "at most 200"), ("a\0b", "Null characters")]:
        assert answer in text(officer.post("find", text=typed))


def test_the_one_box_is_on_a_refusal_too(bank, visit):
    officer = visit()
    for name in ("home", "decisions", "library", "search", "people"):
        [box] = parse(officer.get(name)).xpath("//input[@type='search']")
        assert box.getparent().get("action") == officer.url("find")
