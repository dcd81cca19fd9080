"""Keeps the names on staff screens in step with the approved names in letters."""

from datetime import datetime
from typing import Any

from django.dispatch import receiver

from notices.core import approvals, ledger
from notices.core.models import Proposal, Version, stored_name
from notices.core.schedule import Schedule
from notices.lenders.models import Creditor, CreditorProfile, Product, ProductPolicy


def product_name(creditor_id: int, code: str, printed_name: str) -> str:
    """Two products may rightly print one name, but staff must be able to tell them apart."""
    namesakes = Product.objects.filter(creditor=creditor_id, name__iexact=printed_name).exclude(code=code)
    return f"{printed_name[: 77 - len(code)]} ({code})" if namesakes.exists() else printed_name


@receiver(approvals.took_effect)
def follow_approved_names(proposals: list[Proposal], now: datetime, **_: Any) -> None:
    def subjects(kind: type[Version]) -> set[int]:
        return {proposal.subject_id for proposal in proposals if proposal.version_type == stored_name(kind)}

    for product in Product.objects.filter(pk__in=subjects(ProductPolicy)):
        if policy := ProductPolicy.current(product, now):
            _rename(
                ProductPolicy,
                product,
                product_name(product.creditor_id, product.code, policy.printed_name),
                now,
            )
    for creditor in Creditor.objects.filter(pk__in=subjects(CreditorProfile)):
        # A creditor may go by a shorter name than its legal one, so only a change of that one is followed.
        schedule = Schedule.read(CreditorProfile, creditor, now)
        profile = schedule.current
        if profile and (before := schedule.predecessor(profile)) and before.legal_name != profile.legal_name:
            _rename(CreditorProfile, creditor, profile.legal_name, now)


def _rename(kind: type[Version], subject: Product | Creditor, name: str, now: datetime) -> None:
    before, subject.name = subject.name, name
    if name != before:
        subject.save(update_fields=["name"])
        approvals.retitle(kind, [subject], old=f": {before}", new=f": {name}")
        ledger.log(
            f"{kind.subject_field}.renamed", subject, by=ledger.SYSTEM, now=now, before=before, after=name
        )
