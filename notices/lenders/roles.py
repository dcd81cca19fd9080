"""Who has which role at which creditor, and what each role may do."""

import json
from datetime import datetime
from typing import Any

from django.contrib.auth.backends import BaseBackend
from django.db import models, transaction

from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import Event, User, stored_name
from notices.core.rights import Right, require
from notices.lenders.models import Creditor, Membership, Role

LIMITED = "superuser.limited"

RIGHTS: dict[str, set[Right]] = {
    Role.OFFICER: {
        Right.VIEW,
        Right.VIEW_DECISIONS,
        Right.VIEW_UNMASKED,
        Right.OPERATE,
        Right.REQUEST,
        Right.PROPOSE,
        Right.MODELS,
        Right.FAIR_LENDING,
        Right.EXPORT,
    },
    Role.APPROVER: {
        Right.VIEW,
        Right.VIEW_DECISIONS,
        Right.VIEW_UNMASKED,
        Right.PROPOSE,
        Right.MODELS,
        Right.APPROVE,
        Right.FAIR_LENDING,
    },
    Role.MODEL_RISK: {Right.VIEW, Right.VIEW_DECISIONS, Right.VIEW_UNMASKED, Right.MODELS},
    Role.AUDITOR: {Right.VIEW, Right.VIEW_DECISIONS, Right.FAIR_LENDING, Right.EXPORT},
    Role.ADMINISTRATOR: {Right.VIEW, Right.ADMINISTER},
}


class RoleBackend(BaseBackend):
    """Answers `notices.core.rights.may` for a person."""

    def has_perm(self, user_obj: Any, perm: str, obj: Any = None) -> bool:
        return user_obj.is_active and (obj, perm) in _rights(user_obj)


def _rights(user: User) -> set[tuple[int, Right]]:
    if "_rights" not in vars(user):
        roles = user.memberships.values_list("creditor_id", "role")
        rights = {(creditor, right) for creditor, role in roles for right in RIGHTS[role]}
        vars(user)["_rights"] = rights | {(pk, right) for pk in fully_open_to(user) for right in Right}
    return vars(user)["_rights"]


def fully_open_to(user: User) -> list[int]:
    """The creditors at which a superuser has every right.

    A creditor's administrator ends that by saving the superuser's roles without their own among them. It
    returns if the creditor is left with no administrator, since it would otherwise be locked for good.
    """
    if not user.is_superuser:
        return []
    limits = Event.objects.filter(name=LIMITED, subject_type=stored_name(User), subject_id=user.pk)
    limited = {pk for pk, name in revocations() if name == user.username}
    limited |= set(limits.values_list("creditor_id", flat=True))
    administrators = Membership.objects.filter(role=Role.ADMINISTRATOR, user__is_active=True)
    closed = administrators.filter(creditor__in=limited).exclude(
        creditor__in=administrators.filter(user=user).values("creditor")
    )
    return list(Creditor.objects.exclude(pk__in=closed.values("creditor")).values_list("pk", flat=True))


def revocations() -> set[tuple[int | None, str]]:
    """Each creditor's id with the username of anyone from whom it ever took a role."""
    events = Event.objects.filter(name="role.revoked", subject_type=stored_name(Membership))
    return {(pk, json.loads(data)["user"]) for pk, data in events.values_list("creditor_id", "data")}


def forget_rights(user: User) -> None:
    vars(user).pop("_rights", None)


def creditors(user: User, right: Right = Right.VIEW) -> models.QuerySet[Creditor]:
    """The creditors at which `user` has `right`."""
    return Creditor.objects.filter(pk__in=[creditor for creditor, held in _rights(user) if held == right])


@transaction.atomic
def grant(*, user: User, creditor: Creditor, role: str, by: ledger.Actor, now: datetime) -> None:
    require(by, Right.ADMINISTER, creditor.pk)
    _add(user, creditor, role, by, now)


def grant_first(*, creditor: Creditor, by: User, now: datetime) -> None:
    """Make whoever added a creditor its officer and administrator. Nobody there could grant that yet."""
    if creditor.memberships.exists():
        raise Refused("This creditor already has people. Ask its administrator for a role.")
    for role in (Role.OFFICER, Role.ADMINISTRATOR):
        _add(by, creditor, role, by, now)


def _add(user: User, creditor: Creditor, role: str, by: ledger.Actor, now: datetime) -> None:
    membership, is_new = Membership.objects.get_or_create(user=user, creditor=creditor, role=role)
    if is_new:
        ledger.log("role.granted", membership, by=by, now=now, user=user.username, role=role)
    forget_rights(user)


@transaction.atomic
def revoke(*, membership: Membership, by: User, now: datetime) -> None:
    require(by, Right.ADMINISTER, membership.creditor_id)
    ledger.log(
        "role.revoked", membership, by=by, now=now, user=membership.user.username, role=membership.role
    )
    membership.delete()
