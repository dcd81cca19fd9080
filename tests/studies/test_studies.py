import json
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from notices.audit.holds import place_hold
from notices.audit.purges import purge
from notices.core import tasks
from notices.core.background import Lane
from notices.core.errors import Refused
from notices.core.models import Event
from notices.credit_models.models.explainers import explainer_of, sample_of
from notices.credit_models.registry import register_model
from notices.delivery.alerts import alert_officers
from notices.pipeline.worker import work_once
from notices.studies import jobs, kept_inputs, reference_checks, stored, study_task
from notices.studies.models import KeptInput, Study, StudyResult
from notices.studies.orders import register_challenger
from scoring.studies.settings import DriftSettings, FairLendingSettings, RejectInferenceSettings
from tests.helpers.lender import CUTOFF, DECLINED, PASSING, denial, frozen_model, outcome, score, statements
from tests.helpers.visitor import text

INFERENCE = RejectInferenceSettings(on_us_features=tuple(DECLINED), days_past_due=90, months_on_book=2)


def drift_of_one(book):
    book.lender.store(book.past("A"))
    return book.order(DriftSettings(), model_version=book.lender.creditor.model_versions.get())


def test_reject_inference_segments_stored_decisions_and_its_model_explains_a_denial(book, lender):
    decisions = book.fill()
    study = book.run(INFERENCE)
    rejects = Counter("rules" in row for row in decisions if row["outcome"] == "denied")
    summary = book.sections(study)["Reject segments"]["summary"]
    assert f"{rejects[False]} policy rejects are modelled. 0 demographic and 24 derogatory" in summary

    version = register_challenger(study=study, label="challenger", by=lender.officer, now=lender.now)
    with pytest.raises(Refused, match="already registered"):
        register_challenger(study=study, label="again", by=lender.officer, now=lender.now)
    real = {(round(row["inputs"]["income"], 6), round(row["inputs"]["debt"], 6)) for row in decisions}
    pairs = sample_of(version)[["income", "debt"]].round(6).itertuples(index=False, name=None)
    assert np.mean([pair in real for pair in pairs]) < 0.15  # what shuffling 200 rows leaves by chance

    lender.approve_mapping(version)
    risk = float(explainer_of(version).score([DECLINED])[0])
    notice = lender.decide(denial(model="challenger", score=risk))
    assert (outcome(notice)[0], notice.status.message) == ("sent", "")
    assert "Amount of debt" in statements(notice)


def test_a_table_that_is_kept_in_parts_has_a_short_first_one_and_reads_back_whole(book, lender, monkeypatch):
    monkeypatch.setattr(kept_inputs, "ROWS_IN_FIRST_PART", 2)
    monkeypatch.setattr(kept_inputs, "ROWS_PER_PART", 3)
    lender.store(*(book.past(name) for name in "ABCDEF"))
    study = book.run(DriftSettings(), model_version=lender.creditor.model_versions.get())
    assert [part.rows for part in study.inputs.order_by("pk")] == [2, 3, 1]
    assert [row["reference"] for row in book.table(study, "applications")] == list("ABCDEF")


def test_a_scorecard_that_declines_nobody_is_not_registered(book, lender):
    book.fill()
    blank = {"consented_on": "2026-02-28", "as_of": "2024-12-31", "values": {"same": 1}}
    book.add("bureau-reports", *({"reference": f"P-{n}", **blank} for n in range(240)))
    study = book.run(INFERENCE.model_copy(update={"on_us_features": (), "bureau_features": ("same",)}))
    with pytest.raises(Refused, match="would decline nobody"):
        register_challenger(study=study, label="flat", by=lender.officer, now=lender.now)


def test_bureau_data_in_a_studys_inputs_goes_at_its_limit_and_the_rest_at_a_purge(book, lender):
    book.fill()
    reports = [
        {
            "reference": f"P-{n}",
            "consented_on": "2026-02-28",
            "as_of": "2024-12-31",
            "values": {"Cards": n % 4},
        }
        for n in range(240)
    ]
    book.add("bureau-reports", *reports)
    study = book.run(INFERENCE.model_copy(update={"bureau_features": ("cards",)}))
    assert "Bureau and on-us scorecards" in book.sections(study)
    assert [row["cards"] for row in book.table(study, "bureau_reports")[:3]] == [0, 1, 2]

    def kept():
        return set(study.inputs.values_list("table", flat=True))

    assert kept() == {"applications", "performance", "bureau_reports", "bureau_loans"}
    lender.work(days=143)
    assert kept() == {"applications", "performance"}
    list(purge(creditor=lender.creditor, dry_run=False, by="test", now=lender.now + timedelta(days=3000)))
    assert kept() == set()
    assert "Sizing" in book.sections(Study.objects.get(pk=study.pk))


def test_a_study_sees_each_application_as_it_now_stands(book, lender, monkeypatch):
    monkeypatch.setattr(stored, "APPLICATIONS_PER_BATCH", 3)
    lender.decide(denial("LIVE"))
    lender.decide(denial("LATE", completed_date="2026-01-20"))
    lender.store(
        book.past("KNOCKED", "denied", inputs=PASSING, rules=["Bankruptcy", "Z9"]),
        book.past("REFUSED", "denied", inputs=PASSING, reasons=["income"]),
        book.past("TURNED", "denied", inputs=DECLINED, reasons=["debt"]),
        {"reference": "TURNED", "outcome": "overturned", "mode": "history", "decided_date": "2025-04-01"},
        book.past("CLOSED", inputs=PASSING),
        book.past("CLOSED", "account_closed", date(2025, 9, 1), inputs=DECLINED),
        book.past("GONE", "withdrawn"),
        book.past("OLD", day=date(2024, 12, 31)),
    )
    book.add("demographics", {"reference": "LIVE", "attribute": "sex", "group": "Female"})
    version = lender.creditor.model_versions.get()
    study = book.run(FairLendingSettings(), model_version=version, first_day=date(2025, 1, 1))
    assert ["Declined with a code that the rule table does not map", "1"] in book.sections(study)[
        "Gaps in the stored decisions"
    ]["rows"]
    assert [list(row.values())[:5] for row in book.table(study, "applications")] == [
        # reference, approved, reasons, overridden, late
        ["LIVE", 0, "debt;missed_payments;income", 0, 0],
        ["LATE", 0, "debt;missed_payments;income", 0, 1],
        ["KNOCKED", 0, "bankruptcy;unmapped_code", None, None],
        ["REFUSED", 0, "income", 1, None],
        ["TURNED", 1, None, 1, None],
        ["CLOSED", 1, None, 0, None],
        ["GONE", None, None, None, None],
    ]
    assert {"reference": "CLOSED", **PASSING} in book.table(study, "inputs")


def test_fair_lending_gives_each_groups_rate_and_suppresses_a_small_one(book, lender):
    groups = {"Large": (40, 50), "Other": (20, 40), "Few": (3, 4)}  # approved, of
    rows = [(f"{name}-{n}", name, n < yes) for name, (yes, size) in groups.items() for n in range(size)]
    lender.store(*(book.past(reference, "approved" if yes else "denied") for reference, _, yes in rows))
    book.add("demographics", *({"reference": r, "attribute": "race", "group": g} for r, g, _ in rows))
    study = book.run(FairLendingSettings())
    table = {row[0]: row[1:] for row in book.sections(study)["Approvals by race"]["rows"]}
    assert (table["Large"][1], table["Other"][1]) == ("80.0%", "50.0%")
    assert table["Few"][:2] == ["n/a", "n/a"]
    assert b"Large" not in bytes(study.result.sealed_report)


def test_a_study_without_its_data_fails_with_the_cause(book):
    book.lender.store(book.past("A"))
    assert "has loan performance" in book.run(INFERENCE).failure
    book.add("performance", {"reference": "A", "month": "2025-04", "days_past_due": 0})
    assert (
        "No stored decision has incme" in book.run(RejectInferenceSettings(on_us_features=["incme"])).failure
    )
    assert "has demographic data" in book.run(FairLendingSettings()).failure
    assert not KeptInput.objects.exists()


def test_a_dead_workers_study_is_finished_by_the_next(book, lender, monkeypatch):
    study = drift_of_one(book)

    def die(*_):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(study_task, "_store_result", die)
        with pytest.raises(SystemExit):
            lender.work()
    lender.work(minutes=1)
    assert not StudyResult.objects.exists()
    lender.work(minutes=2)
    assert StudyResult.objects.get().study == study
    assert len(book.table(study, "applications")) == 1


def test_a_study_that_keeps_killing_workers_is_given_up(book):
    drift_of_one(book)
    Study.objects.update(tries=tasks.MAX_TRIES)
    book.lender.work()
    assert "more memory" in Study.objects.get().failure


def between_batches(monkeypatch, action):
    """Call `action` after each batch that a study reads."""
    monkeypatch.setattr(stored, "APPLICATIONS_PER_BATCH", 1)
    monkeypatch.setattr(
        study_task,
        "Reader",
        lambda study, now, after_batch: stored.Reader(study, now, lambda: (action(), after_batch())),
    )


def test_a_long_study_keeps_its_lease_and_lets_notices_go(book, lender, monkeypatch):
    lender.store(*(book.past(f"B-{n}") for n in range(3)))
    drift_of_one(book)
    stolen = []

    def time_passes():
        lender.now += timedelta(seconds=100)
        stolen.extend(Study.claim(Study.objects.all(), now=lender.now, limit=1)[1])
        lender.store(denial("URGENT"))
        work_once(lambda: lender.now, lanes=[Lane.PREPARE, Lane.EMAIL])

    between_batches(monkeypatch, time_passes)
    assert jobs.run_studies(lambda: lender.now) == 1
    assert (stolen, Study.objects.get().state) == ([], "done")
    assert outcome(lender.notice("URGENT"))[0] == "sent"


def test_a_worker_that_lost_its_study_writes_nothing(book, monkeypatch):
    drift_of_one(book)
    between_batches(monkeypatch, lambda: Study.objects.update(lease=None))
    jobs.run_studies(lambda: book.lender.now)
    assert (Study.objects.get().state, KeptInput.objects.count(), StudyResult.objects.count()) == (
        "waiting",
        0,
        0,
    )


def test_no_inputs_are_kept_of_an_application_purged_during_the_study(book, lender, monkeypatch):
    drift_of_one(book)
    later = lender.now + timedelta(days=3000)
    between_batches(
        monkeypatch, lambda: list(purge(creditor=lender.creditor, dry_run=False, by="test", now=later))
    )
    jobs.run_studies(lambda: lender.now)
    assert (Study.objects.get().state, KeptInput.objects.count()) == ("done", 0)


def test_the_weekly_check_alerts_officers_once_applicants_leave_the_reference(
    book, lender, settings, mailoutbox
):
    chance = np.random.default_rng(0)

    def applicants(count, income):
        columns = {"income": (income, income + 40), "debt": (8, 16), "missed_payments": (0, 1)}
        return pd.DataFrame({name: chance.uniform(*span, count) for name, span in columns.items()})

    def decide(count, income, day):
        rows = enumerate(applicants(count, income).to_dict("records"))
        lender.store(
            *(book.past(f"{day}-{n}", day=day, inputs=row, model="v3", score=score(row)) for n, row in rows)
        )

    terms = {"model": frozen_model("v1"), "sample": applicants(1000, 30), "cutoff": CUTOFF}
    lender.approve_mapping(
        register_model(creditor=lender.creditor, label="v3", by="test", now=lender.now, **terms)
    )
    decide(500, 30, date(2026, 2, 15))
    lender.work()
    first = Study.objects.get()
    assert book.sections(first)["Reference"]["passed"] is True

    lender.now += timedelta(days=1)
    decide(250, 75, date(2026, 3, 10))
    lender.work(days=1)
    assert Study.objects.count() == 1
    lender.work(days=6)
    assert reference_checks.alerts(lender.creditor, lender.now).get() != first
    assert not first.inputs.exists()
    settings.REASONBOOK_ALERTS = True
    assert [alert_officers(now=lender.now) for _ in range(2)] == [1, 0]
    assert "reference no longer resembles applicants near the cutoff: 1" in mailoutbox[0].body
    assert json.loads(Event.objects.filter(name="study.ordered").last().data) == {"kind": "drift"}


def two_studies(book, lender):
    """One of 2025's applications, and one of 2020's, whose ids lie between the others'."""
    old = date(2020, 3, 10)
    lender.store(book.past("NEW-1"), book.past("OLD-1", day=old), book.past("NEW-2"))
    version = lender.creditor.model_versions.get()
    recent = book.run(DriftSettings(), model_version=version, first_day=date(2025, 1, 1))
    return recent, book.run(DriftSettings(), model_version=version)


def references(book, study):
    return [row["reference"] for row in book.table(study, "applications")]


@pytest.mark.parametrize("kept_by_first_release", [False, True])
def test_a_purge_destroys_only_the_inputs_that_hold_a_purged_application(
    book, lender, visit, kept_by_first_release
):
    recent, whole = two_studies(book, lender)
    if kept_by_first_release:
        KeptInput.objects.update(applications="")
    list(purge(creditor=lender.creditor, dry_run=False, by="test", now=lender.now))
    assert (references(book, recent), whole.inputs.count()) == (["NEW-1", "NEW-2"], 0)
    assert "an application among them was purged" in text(visit().get("study", whole.pk))
    assert "destroyed because" not in text(visit().get("study", recent.pk))


def test_a_hold_keeps_a_studys_other_rows_when_one_application_is_purged(book, lender, visit):
    _, whole = two_studies(book, lender)
    held = lender.creditor.applications.get(reference="NEW-2")
    place_hold(creditor=lender.creditor, application=held, matter="Suit", by=lender.officer, now=lender.now)
    list(purge(creditor=lender.creditor, dry_run=False, by="test", now=lender.now))
    assert references(book, whole) == ["NEW-1", "NEW-2"]
    assert "A legal hold kept the other rows" in text(visit().get("study", whole.pk))


def test_a_downloaded_table_is_in_the_access_log_of_each_applicant_in_it(book, lender, visit):
    recent, _ = two_studies(book, lender)
    visit().get("study_input", recent.pk, "applications")
    logs = {name: text(visit().get("access_log", reference=name)) for name in ("NEW-1", "OLD-1", "NEW-2")}
    entry = f"Exported the applications table of study {recent.pk}"
    assert [name for name, log in logs.items() if entry in log] == ["NEW-1", "NEW-2"]


def test_stored_groups_that_differ_by_case_are_counted_together(book, lender):
    lender.store(*(book.past(f"P-{n}", "approved" if n < 10 else "denied") for n in range(40)))
    rows = (
        {"reference": f"P-{n}", "attribute": "race", "group": "Black" if n % 4 else "black"}
        for n in range(40)
    )
    book.add("demographics", *rows)
    approvals = book.sections(book.run(FairLendingSettings()))["Approvals by race"]
    assert [row[:3] for row in approvals["rows"]] == [["Black", "40", "25.0%"]]


def test_a_shadow_decision_counts_only_where_there_is_no_real_one(book, lender):
    trial = {"day": date(2025, 3, 11), "mode": "shadow"}
    lender.store(
        book.past("BOTH", "denied", reasons=["debt"]),
        book.past("BOTH", "approved", **trial),
        book.past("TRIAL", "approved", **trial),
    )
    book.add("demographics", {"reference": "BOTH", "attribute": "sex", "group": "Female"})
    rows = book.table(book.run(FairLendingSettings()), "applications")
    assert [(row["reference"], row["approved"], row["reasons"]) for row in rows] == [
        ("BOTH", 0, "debt"),
        ("TRIAL", 1, None),
    ]
