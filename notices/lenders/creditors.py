"""Adds creditors and their products, and removes a product that was a mistake."""

from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import ProtectedError

from notices.core import approvals, ledger
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.core.schedule import Schedule
from notices.lenders import names, roles
from notices.lenders.models import Creditor, Product, ProductPolicy


def may_add_creditor(user: User) -> bool:
    return user.is_superuser or roles.creditors(user, Right.ADMINISTER).exists()


@transaction.atomic
def add_creditor(*, name: str, code: str, time_zone: str, by: User, now: datetime) -> Creditor:
    """Whoever adds a creditor becomes its first officer and administrator."""
    if not may_add_creditor(by):
        raise PermissionDenied("Only an administrator can add a creditor.")
    if Creditor.objects.filter(code__iexact=code).exists():
        raise Refused(f"The code “{code}” is taken. Choose another.")
    creditor = Creditor.objects.create(name=name, code=code.lower(), time_zone=time_zone)
    ledger.log("creditor.added", creditor, by=by, now=now, code=creditor.code)
    roles.grant_first(creditor=creditor, by=by, now=now)
    return creditor


@transaction.atomic
def add_product(*, creditor: Creditor, code: str, policy: ProductPolicy, by: User, now: datetime) -> Proposal:
    """Add a product, and submit its first policy."""
    require(by, Right.PROPOSE, creditor.pk)
    if creditor.products.filter(code__iexact=code).exists():
        raise Refused(f"Another product has the code “{code}”.")
    policy.product = Product.objects.create(
        creditor=creditor,
        code=code.lower(),
        name=names.product_name(creditor.pk, code.lower(), policy.printed_name),
    )
    ledger.log("product.added", policy.product, by=by, now=now, code=policy.product.code)
    return approvals.propose(draft=policy, by=by, now=now)


@transaction.atomic
def remove_product(*, product: Product, by: User, now: datetime) -> None:
    """Remove a product that is not live and was never used. No letter depends on it, so one person may."""
    require(by, Right.PROPOSE, product.creditor_id)
    found = Product.objects.select_for_update().filter(pk=product.pk).first()
    if found is None:
        raise Refused("This product is already removed.")
    if found.applications.exists():
        raise Refused("This product has applications, so it stays. To stop it, empty its “Live from”.")
    schedule = Schedule.read(ProductPolicy, found, now)
    if any(policy and policy.live_date for policy in (schedule.current, *schedule.ahead)):
        raise Refused(
            "This product is approved to go live. Empty its “Live from”, and have that approved first."
        )
    if proposal := approvals.open_proposal(ProductPolicy, found):
        approvals.withdraw(proposal=proposal, by=by, now=now)
    ledger.log("product.removed", found, by=by, now=now, code=found.code)
    if schedule.versions:
        found.removed_at = now
        found.save(update_fields=["removed_at"])
        return
    try:
        found.delete()
    except ProtectedError as error:
        raise Refused("A pause, a legal hold or a study names this product, so it stays.") from error
