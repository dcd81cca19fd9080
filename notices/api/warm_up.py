"""Does at start-up the work that would make the first request for reasons slow."""

import logging
from datetime import datetime
from uuid import uuid4

from django.db import transaction
from django.urls import reverse

from notices.api.models import ApiKey, Scope
from notices.core import ledger
from notices.credit_models.models import ModelVersion
from notices.credit_models.models.explainers import explainer_of
from notices.credit_models.registry import approved_ranges, undeclared_codes
from notices.decisions.ingest.rows import Incoming
from notices.decisions.ingest.store import ingest_decisions
from notices.decisions.rulebook import Rulebook
from notices.decisions.rulebook_cache import cached_rulebook
from notices.letters.samples import sample_letter
from notices.pipeline.current_reasons import CurrentNotice, current_notices

logger = logging.getLogger(__name__)

MAX_MODELS = 4  # of each creditor, the newest first
APPLICANT = {
    "name": "Sample",
    "email": "sample@example.com",
    "address": "1 Fictional Way",
    "city": "Springfield",
    "state": "IL",
    "postal_code": "62701",
    "report_used": False,
}


def warm_up(*, now: datetime) -> list[CurrentNotice]:
    """Models take memory, so they are loaded only for creditors that have a key which can ask for reasons."""
    reverse("api:decisions")  # imports every view
    keys = ApiKey.objects.filter(revoked_at=None).select_related("creditor")
    rehearsed = []
    for creditor in {key.creditor for key in keys if Scope.NOTICES in key.scopes}:
        try:
            rehearsed += _warm_up(cached_rulebook(creditor, now))
        except Exception:
            logger.exception("Creditor %s could not be warmed up", creditor.pk)
    return rehearsed


def _warm_up(rulebook: Rulebook) -> list[CurrentNotice]:
    creditor, now = rulebook.creditor, rulebook.now
    if not (rulebook.approved_profile and rulebook.policies):
        return []
    sample_letter(creditor=creditor, now=now)
    rulebook.read_wordings(rulebook.reasons, rulebook.approved_profile.languages)
    live = [mapping for mapping in rulebook.mappings.values() if not mapping.retired]
    newest = sorted(live, key=lambda mapping: -mapping.pk)[:MAX_MODELS]
    return [notice for mapping in newest for notice in _rehearse(mapping.model_version, rulebook)]


def _rehearse(version: ModelVersion, rulebook: Rulebook) -> list[CurrentNotice]:
    """A dry run of a denial, for the reference's riskiest row. It warms the database's connection too."""
    creditor, now, explainer = rulebook.creditor, rulebook.now, explainer_of(version)
    explainer.warm_up()  # before the transaction, which on SQLite stops every other writer
    approved_ranges(version)
    undeclared_codes(version)
    riskiest = explainer.reference.take([explainer.model.margin_of(explainer.reference_values).argmax()])
    decision = {
        "reference": f"WARM-UP-{uuid4().hex}",
        "product": next(p.code for p in rulebook.products.values() if p.pk in rulebook.policies),
        "outcome": "denied",
        **dict.fromkeys(["completed_date", "decided_date"], creditor.date_at(now)),
        "model": version.label,
        "inputs": riskiest.astype(object).where(riskiest.notna(), None).iloc[0].to_dict(),
        "score": float(explainer.score(riskiest)[0]),
        "referred": True,
        "applicants": [APPLICANT],
    }
    rows, by = [Incoming.from_json(1, decision, creditor)], ledger.SYSTEM
    with transaction.atomic():
        receipts = ingest_decisions(
            rows=rows, creditor=creditor, source="", by=by, now=now, rulebook=rulebook
        )
        histories = [receipt.history for receipt in receipts if receipt.history]
        found = current_notices(histories=histories, rulebook=rulebook, by=by)
        transaction.set_rollback(True)
    return found
