import random

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from notices.api.keys import create_key
from notices.audit.access_log import access_events
from notices.audit.population import export_population
from notices.audit.search import person_digest
from notices.audit.verification import verify
from notices.core import id_sets, ledger
from notices.core.models import DataKey, Event
from notices.decisions.models import Application
from notices.delivery.channels import paper
from tests.helpers.busy import addresses, busy
from tests.helpers.lender import denial
from tests.helpers.sending import declined, link_in, on_paper
from tests.helpers.visitor import Visitor, text


@pytest.fixture
def officer(lender, clock):
    clock.follow(lender)
    return Visitor(lender.officer, lender.creditor)


def looks(lender, reference):
    return list(access_events(lender.creditor, reference).order_by("pk").values_list("name", flat=True))


def test_a_packed_set_holds_exactly_its_ids():
    ids = set(random.Random(0).sample(range(10**9, 10**9 + 5000), 700))
    packed = id_sets.pack(ids)
    assert set(id_sets.unpack(packed)) == set(id_sets.among(packed, range(10**9 - 9, 10**9 + 5009))) == ids
    assert (id_sets.among(id_sets.pack([]), [1]), list(id_sets.unpack(id_sets.pack([7])))) == ([], [7])


def test_a_print_run_and_an_export_are_in_the_log_of_their_own_applicants_only(
    lender, officer, run, tmp_path
):
    lender.decide(on_paper("PAPER-1"), declined("EMAIL"), on_paper("PAPER-2"))
    at = {"by": lender.officer, "now": lender.now}
    printing = paper.start_run(creditor=lender.creditor, **at)
    paper.record_download(run=printing, form="pdf", **at)
    paper.pull_letters(run=printing, items=printing.items.filter(position=2), **at)
    paper.record_download(run=printing, form="zip", **at)
    run("export", tmp_path / "out", "--state", "sent")
    run("population", tmp_path / "one.csv", "--reference", "paper-2")

    assert looks(lender, "PAPER-1") == ["print_run.downloaded"] * 2
    assert looks(lender, "PAPER-2") == ["print_run.downloaded", "decisions.exported"]
    assert looks(lender, "email") == ["notices.exported"]
    assert "Downloaded a print run PAPER-1" in text(officer.get("access_log", reference="PAPER-1"))
    ledger.seal(now=lender.now)
    assert not list(verify())


def test_a_bulk_look_is_one_event_however_many_it_names(lender, choose):
    lender.store(*(denial(f"H-{number}", mode="history") for number in range(60)))
    selection, before = choose(), Event.objects.count()
    with CaptureQueriesContext(connection) as queries:
        export_population(selection=selection, by="test", now=lender.now)
    assert (Event.objects.count() - before, len(queries)) == (1, 2)
    assert looks(lender, "H-59") == ["decisions.exported"]


def test_the_applicants_own_page_and_a_download_by_api_are_in_their_log(lender, mailoutbox, clock):
    clock.follow(lender)
    lender.set_policy(delivery="link")
    notice = lender.decide(declined())
    Client().post(link_in(mailoutbox[0]), {"answer": "62701"}, follow=True)
    _, secret = create_key(
        creditor=lender.creditor, name="Test", scopes=["notices"], by="test", now=lender.now
    )
    Client(headers={"Authorization": f"Bearer {secret}"}).get(f"/api/v1/notices/{notice.uuid}/pdf/")
    assert looks(lender, "A-1") == ["notice.viewed", "notice.downloaded"]


def test_a_search_for_a_person_is_in_that_persons_log(lender, officer):
    lender.store(denial(), denial("B-2", applicant={"name": "Blake Sample"}))
    officer.get("search", who=person_digest("blake sample"))
    officer.post("find", text="Blake Sample")
    assert (looks(lender, "A-1"), looks(lender, "B-2")) == ([], ["applicants.viewed"] * 2 + ["data.viewed"])


def test_a_look_at_a_refused_row_is_in_the_log_of_the_application_that_it_becomes(lender, officer):
    lender.submit(denial("Late-1", outcome="maybe"))
    officer.get("refused_rows")
    officer.get("refused_rows_file")
    lender.store(denial("Late-1"), denial("Other"))
    assert (looks(lender, "Late-1"), looks(lender, "Other")) == (["data.viewed", "data.exported"], [])
    assert not Event.objects.filter(data__icontains="Late-1").exists()


def test_looks_that_the_first_release_logged_are_found_too(lender, officer):
    lender.decide(on_paper("PAPER"), declined("EMAIL"))
    at = {"by": lender.officer, "now": lender.now}
    ledger.log("print_run.downloaded", paper.start_run(creditor=lender.creditor, **at), letters=1, **at)
    ledger.log("notices.exported", lender.creditor, notices=2, **at)
    lender.work(days=1)
    lender.store(declined("LATER"))
    assert looks(lender, "PAPER") == ["print_run.downloaded", "notices.exported"]
    assert (looks(lender, "EMAIL"), looks(lender, "LATER")) == (["notices.exported"], [])
    assert "It may have included EMAIL" in text(officer.get("access_log", reference="EMAIL"))


def test_every_page_that_decrypts_an_applications_data_is_in_its_log(lender, officer, monkeypatch):
    # These compute from the data and show none of it.
    show_nothing = {"replay_matches"}
    site, opened, decrypt, unlogged = busy(lender), set(), DataKey.decrypt, []
    monkeypatch.setattr(DataKey, "decrypt", lambda key, sealed: opened.add(key.pk) or decrypt(key, sealed))
    for screen, url in addresses(site, lender.creditor):
        opened.clear()
        before = Event.objects.latest("pk").pk
        officer.client.get(url)
        for application in Application.objects.filter(key__in=opened):
            if not access_events(lender.creditor, application.reference).filter(pk__gt=before).exists():
                unlogged.append(screen.name)
    assert set(unlogged) <= show_nothing
