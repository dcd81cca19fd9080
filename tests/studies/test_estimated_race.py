"""BISG from stored names and addresses. Every name here is made up."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.test import Client

from notices.api.keys import create_key
from notices.audit.purges import purge
from notices.core.models import Event
from notices.studies.models import KeptInput, Study
from scoring.fairness import bisg
from scoring.studies.settings import AlternativeSearchSettings, FairLendingSettings
from tests.helpers.lender import DECLINED, PASSING, Lender
from tests.helpers.visitor import text

pytest.importorskip("nameparser", reason="needs the extra bisg")

BISG = FairLendingSettings(bisg=True, smallest_group=5, control_groups={"estimated race": "White"})


@pytest.fixture
def neighbours(book):
    """Of those with a White surname, 80% are approved, at 9%. With an Asian one, 40% are, at 12%."""
    surnames = [
        (["Yoder", "Kowalski", "Schmidt", "Olson", "Mueller"], 4, 9),
        (["Xiong", "Nguyen", "Zhang", "Huang", "Choi"], 2, 12),
    ]
    book.lender.store(
        *(
            book.past(
                f"{place}-{number}",
                "approved" if number % 5 < approved else "denied",
                inputs=PASSING if number % 5 < approved else DECLINED,
                offered_rate=apr if number % 5 < approved else None,
                applicants=[{"name": f"Sample {own[number // 5]}", "postal_code": "53703-1234"}],
            )
            for place, (own, approved, apr) in enumerate(surnames)
            for number in range(25)
        )
    )


def figure(section, group, column):
    row = next(row for row in section["rows"] if row[0].startswith(group))
    return row[section["columns"].index(column)]


def test_an_officer_compares_approvals_and_rates_with_no_demographic_data(book, lender, visit, neighbours):
    people = [{"name": "Sample Xiong", "postal_code": "53703"}]
    lender.store(
        book.past("FIRM", business_name="Sample Paving", applicants=people),
        book.past("ABROAD", applicants=[{"name": "Sample Zzyzx", "postal_code": "10115", "country": "DE"}]),
    )
    settings = {"smallest_group": 5, "review_ratio": 0.8, "confidence": 0.95, "proxy_auc": 0.65}
    visit().post("new_study", "fair-lending", bisg="on", control_groups="estimated race=White", **settings)
    lender.work()
    study = Study.objects.get()
    sections = book.sections(study)
    assert [row[:2] for row in sections["Whom BISG covers"]["rows"]] == [
        [bisg.BOTH, "50"],
        [bisg.BUSINESS, "1"],
        [bisg.NEITHER, "1"],
    ]
    assert float(figure(sections["Approvals by estimated race"], "Asian", "Ratio")) == pytest.approx(
        0.5, abs=0.04
    )
    assert float(figure(sections["Offered rates by estimated race"], "Asian", "Gap")) == pytest.approx(
        3, abs=0.3
    )
    assert "Estimate race with BISG Yes" in text(visit().get("study", study.pk))
    assert visit(lender.user("model_risk")).get("study", study.pk).status_code == 403


def test_no_applicants_estimate_is_stored_and_a_purge_leaves_nothing_to_make_one(book, lender, neighbours):
    def rows():
        return {model._meta.label: list(model.objects.values_list()) for model in apps.get_models()}

    lender.work()
    before, study = rows(), book.run(BISG)
    changed = {label for label, own in rows().items() if own != before[label]}
    own = {model._meta.label for model in (Study, KeptInput, type(study.result), type(study.key), Event)}
    assert changed - own <= {"core.Checkpoint", "core.JobRun"}
    assert set(study.inputs.values_list("table", flat=True)) == {"applications"}
    kept = set(book.table(study, "applications")[0])
    assert kept == {"reference", "approved", "reasons", "overridden", "late", "offered_rate"}

    list(purge(creditor=lender.creditor, dry_run=False, by="test", now=lender.now + timedelta(days=3000)))
    assert not KeptInput.objects.exists()
    assert "BISG found no person" in book.run(BISG).failure


def test_an_accepted_counteroffer_keeps_its_rate_and_a_denial_has_none(book, lender):
    lender.store(
        book.past("TAKEN", "counteroffer", offered_rate=15, offered_amount=500),
        {"reference": "TAKEN", "outcome": "accepted", "mode": "history", "decided_date": "2025-03-12"},
        book.past("DENIED", "denied", offered_rate=20),
    )
    book.add("demographics", {"reference": "TAKEN", "attribute": "race", "group": "One"})
    table = book.table(book.run(FairLendingSettings()), "applications")
    assert [(row["reference"], row["offered_rate"]) for row in table] == [("TAKEN", 15), ("DENIED", None)]


def test_uploaded_probabilities_are_corrected(book, neighbours):
    """The rates at probabilities of 0.9 and 0.1 are 80% and 40%, so those at 1 and 0 are 85% and 35%."""
    book.add(
        "demographics",
        *(
            {"reference": f"{place}-{number}", "attribute": "race", "group": group, "probability": chance}
            for place, chances in enumerate([(0.9, 0.1), (0.1, 0.9)])
            for number in range(25)
            for group, chance in zip("AB", chances, strict=True)
        ),
    )
    sections = book.sections(book.run(FairLendingSettings(smallest_group=5)))
    rates = [float(row[2].rstrip("%")) for row in sections["Approvals by race"]["rows"]]
    assert rates == pytest.approx([85, 35], abs=2)
    assert "What is assumed about race" in sections


def test_a_search_for_a_less_discriminatory_model_can_use_bisg(book, lender, neighbours):
    champion = lender.creditor.model_versions.get()
    lender.register("v2")
    shared = BISG.model_dump(include={"bisg", "smallest_group", "control_groups"})
    study = book.run(AlternativeSearchSettings(challengers=["v2"], **shared), model_version=champion)
    sections = book.sections(study)
    ratio = figure(sections["Approval ratios by estimated race"], "Asian", "Ratio")
    assert float(ratio) == pytest.approx(0.5, abs=0.04)
    assert {"Whom BISG covers", "What is assumed about estimated race"} <= set(sections)


def test_only_a_key_for_fair_lending_orders_a_study_and_reads_it(lender, clock, neighbours):
    def client(scope, creditor=lender.creditor):
        _, secret = create_key(creditor=creditor, name="Test", scopes=[scope], by="test", now=lender.now)
        return Client(headers={"Authorization": f"Bearer {secret}"})

    clock.follow(lender)
    api, url = client("fair_lending"), "/api/v1/fair-lending-studies/"
    order = {"product": "loan", "settings": BISG.model_dump()}
    assert "no model “v9”" in api.post(url, {"model": "v9"}, "application/json").json()["detail"]
    assert client("studies").post(url, order, "application/json").status_code == 403
    ordered = api.post(url, order, "application/json")
    assert (ordered.status_code, ordered.json()["state"]) == (202, "waiting")
    assert api.post(url, order, "application/json").json()["id"] == ordered.json()["id"]
    lender.work()

    url += f"{ordered.json()['id']}/"
    sections = {section["title"]: section for section in api.get(url).json()["sections"]}
    assert sections["Approvals by estimated race"]["passed"] is False
    assert Event.objects.filter(name="data.viewed", actor__startswith="key:").count() == 1
    assert client("studies").get(url).status_code == 403
    assert client("fair_lending", Lender("other").creditor).get(url).status_code == 404
