"""Discards a model version that was uploaded as a trial.

A version is a record, so it is only put out of sight. Drafting a mapping for it brings it back.
"""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet

from notices.core import approvals, ledger
from notices.core.errors import Refused
from notices.core.models import Event, Proposal, User, stored_name
from notices.core.rights import Right, require
from notices.credit_models.models import ModelMapping, ModelVersion
from notices.lenders.models import Creditor

DISCARDED = "model.discarded"


@transaction.atomic
def discard(*, version: ModelVersion, by: User, now: datetime) -> None:
    """No letter depends on a version that was never approved, so one person may."""
    require(by, Right.MODELS, version.creditor_id)
    ModelVersion.objects.select_for_update(no_key=True).get(pk=version.pk)
    if version.mappings.exists():
        raise Refused("This version was approved, so it stays on record. Retire it instead.")
    if version in discarded(version.creditor):
        return
    if proposal := approvals.open_proposal(ModelMapping, version):
        approvals.withdraw(proposal=proposal, by=by, now=now)
    ledger.log(DISCARDED, version, by=by, now=now)


def discarded(creditor: Creditor) -> QuerySet[ModelVersion]:
    unmapped = creditor.model_versions.filter(mappings=None)
    events = Event.objects.filter(
        name=DISCARDED, subject_type=stored_name(ModelVersion), subject_id__in=unmapped.values("pk")
    )
    drafts = Proposal.objects.filter(version_type=stored_name(ModelMapping), state__in=Proposal.OPEN)
    return unmapped.filter(pk__in=events.values("subject_id")).exclude(pk__in=drafts.values("subject_id"))


def kept(creditor: Creditor) -> QuerySet[ModelVersion]:
    return creditor.model_versions.exclude(pk__in=discarded(creditor).values("pk"))
