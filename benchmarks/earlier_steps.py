"""Takes the steps that some pages need first, such as finishing a study, and gives those pages' addresses."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.urls import reverse
from pydantic import BaseModel

from notices.configuration.presets import Answers, draft_from_preset, presets
from notices.core import approvals
from notices.core.models import User
from notices.credit_models.models import ModelMapping
from notices.decisions.models import Upload
from notices.delivery.models import PrintItem
from notices.lenders.creditors import add_creditor
from notices.lenders.models import Creditor, CreditorProfile, Product
from notices.studies import jobs
from notices.studies.ingest.store import Entry, ingest_study_data
from notices.studies.models import QuarterlyReport, Study
from notices.studies.orders import order_study
from notices.studies.quarterly.orders import order_report
from notices.studies.quarterly.quarter import Quarter
from notices.wording import library
from notices.workbench.routing import screens
from scoring.studies.settings import ComparisonSettings, DriftSettings, RejectInferenceSettings
from tests.helpers.lender import CUTOFF, DECLINED, Lender, score

DAYS_STUDIED = 30
OLD_LOANS = 200

Pages = Iterator[tuple[str, str]]  # each one's name and address


def finished_report(lender: Lender) -> QuarterlyReport:
    """Of the last whole quarter."""
    quarter = Quarter.of(lender.now.date()).previous
    report = order_report(creditor=lender.creditor, quarter=quarter, by=lender.officer, now=lender.now)
    jobs.make_quarterly_reports(lambda: lender.now)
    report.refresh_from_db()
    assert report.state == report.State.DONE, report.failure
    return report


def later_pages(lender: Lender, report: QuarterlyReport, user: User) -> Pages:
    """The caller asks for each page before it takes the next, because a later step may change it."""
    creditor = lender.creditor
    yield _page(creditor, "quarterly_report", report.pk, note="finished")
    yield _page(creditor, "quarterly_report_pdf", report.pk)
    yield _page(creditor, "quarterly_report_tables", report.pk)

    mailed = PrintItem.objects.filter(notice__application__reference="OLD-MAILED").get()
    yield _page(creditor, "correct_run", mailed.run_id)
    yield _page(creditor, "correct_notice_sending", mailed.notice_id)
    yield _page(creditor, "upload_result", creditor.uploads.get(state=Upload.State.DONE).pk)
    yield from _proposals(lender)
    yield from _studies(lender)
    yield from _preset(lender, user)


def _page(creditor: Creditor, name: str, *parts: object, note: str = "") -> tuple[str, str]:
    title = ", ".join(filter(None, [f"Page: /{screens()[name].path}", note]))
    return title, reverse(f"admin:{name}", args=[creditor.code, *parts])


def _proposals(lender: Lender) -> Pages:
    creditor, now = lender.creditor, lender.now
    acting: dict[str, Any] = {"by": lender.officer, "now": now}
    wording = library.draft_wording(reason=lender.reason("debt"), statement="Level of debt", **acting)
    yield _page(creditor, "proposal", wording.pk, note="of wording")
    yield _page(creditor, "proposal_sentences", wording.pk)

    mapping = ModelMapping.current(creditor.model_versions.get(), now)
    assert mapping
    fields = mapping.mapping | {"missed_payments": {"reason": "debt"}}
    proposal = approvals.propose(draft=mapping.revised(mapping=fields), **acting)
    yield _page(creditor, "proposal", proposal.pk, note="of a mapping")
    yield _page(creditor, "proposal_sentences", proposal.pk, note="of a mapping")

    profile = CreditorProfile.current(creditor, now)
    assert profile
    approvals.propose(draft=profile.revised(confirmed_texts=[]), submit=False, **acting)
    yield _page(creditor, "standard_wording")


def _studies(lender: Lender) -> Pages:
    creditor, first_day = lender.creditor, lender.now.date() - timedelta(days=DAYS_STUDIED)
    recent = {"model_version": creditor.model_versions.get(), "first_day": first_day}
    drift = _finished_study(lender, DriftSettings(), **recent)
    yield _page(creditor, "study", drift.pk, note="of drift")
    yield _page(creditor, "study_pdf", drift.pk)

    lender.approve_mapping(lender.register("v2"))
    comparison = _finished_study(lender, ComparisonSettings(challengers=("v2",)), **recent)
    yield _page(creditor, "study", comparison.pk, note="a comparison")

    # A study's table takes as long as it has rows, as an export does, so this study has one size.
    settings = RejectInferenceSettings(on_us_features=tuple(DECLINED), days_past_due=90, months_on_book=2)
    inference = _finished_study(lender, settings, product=_product_with_loans(lender))
    yield _page(creditor, "study", inference.pk, note="of reject inference")
    yield _page(creditor, "study_input", inference.pk, "applications")
    yield _page(creditor, "study_challenger", inference.pk)


def _finished_study(lender: Lender, settings: BaseModel, **scope: Any) -> Study:
    study = order_study(
        creditor=lender.creditor, settings=settings, by=lender.officer, now=lender.now, **scope
    )
    jobs.run_studies(lambda: lender.now)
    study.refresh_from_db()
    assert study.state == study.State.DONE, study.failure
    return study


def _product_with_loans(lender: Lender) -> Product:
    """Its applicants and their repayments are simulated."""
    product = Product.objects.create(creditor=lender.creditor, code="old", name="Old loan")
    chance, decisions, months = np.random.default_rng(0), [], []
    for number in range(OLD_LOANS):
        reference, month = f"LOAN-{number}", 1 + number * 6 // OLD_LOANS
        inputs = {"income": chance.uniform(20, 100), "debt": chance.uniform(0, 16), "missed_payments": 1}
        decision: dict[str, Any] = {"reference": reference, "product": product.code, "mode": "history"}
        decision |= {"decided_date": date(2025, month, 1), "model": "v1"}
        decision |= {"inputs": inputs, "score": score(inputs)}
        if score(inputs) > CUTOFF:
            decisions.append(decision | {"outcome": "denied", "reasons": ["debt"]})
            continue
        decisions.append(decision | {"outcome": "approved"})
        late = 90 * (inputs["debt"] - inputs["income"] / 10 + chance.normal(0, 2) > 3)
        months += [
            {"reference": reference, "month": date(2025, month + age, 1), "days_past_due": late}
            for age in (1, 2)
        ]
    lender.store(*decisions)
    entries = [Entry.of("performance", line, row) for line, row in enumerate(months, 1)]
    acting: dict[str, Any] = {"creditor": lender.creditor, "by": lender.officer, "now": lender.now}
    list(ingest_study_data(kind="performance", entries=entries, source="benchmark", **acting))
    return product


def _preset(lender: Lender, user: User) -> Pages:
    """A preset is only for a creditor that has no set-up, so this adds one beside the busy lender."""
    acting: dict[str, Any] = {"by": user, "now": lender.now}
    creditor = add_creditor(name="New Bank", code="new", time_zone=lender.creditor.time_zone, **acting)
    yield _page(creditor, "preset_facts")

    known = CreditorProfile.current(lender.creditor, lender.now)
    facts = ("legal_name", "address", "phone", "email", "creditor_type", "languages", "state_answers")
    answers = Answers({name: getattr(known, name) for name in facts}, ["auto-loan"], ["equifax"], "paper")
    draft_from_preset(creditor=creditor, preset=presets()["bank"], answers=answers, **acting)
    yield _page(creditor, "preset_review")
    yield _page(creditor, "preset_sample")
