"""Invites people to a creditor, changes their roles and shuts them out.

An invitation is never matched to an account by its address, and never sets an existing account's password.
Otherwise one creditor's administrator could take over, or lie in wait for, an account that another trusts.
"""

import hashlib
import logging
import secrets
from collections.abc import Collection
from datetime import datetime, timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.db import transaction

from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import User
from notices.core.rights import Right, may, require
from notices.lenders import roles as membership
from notices.lenders.models import Creditor, CreditorProfile, Invitation, Role

logger = logging.getLogger(__name__)

VALID_FOR = timedelta(days=7)


@transaction.atomic
def invite(*, creditor: Creditor, email: str, roles: Collection[str], by: User, now: datetime) -> str:
    """Return the link, which works once and cannot be shown again. It replaces any earlier one to `email`."""
    require(by, Right.ADMINISTER, creditor.pk)
    if not roles or not set(roles) <= set(Role.values):
        raise Refused("Choose at least one role.")
    token = secrets.token_urlsafe(32)
    creditor.invitations.filter(email__iexact=email).delete()
    invitation = creditor.invitations.create(
        email=email, roles=sorted(roles), token_sha256=_hash(token), invited_by=by, expires_at=now + VALID_FOR
    )
    ledger.log("invitation.made", invitation, by=by, now=now, roles=invitation.roles)
    return f"{settings.REASONBOOK_URL}/invitation/{token}/"


def email_invitation(*, creditor: Creditor, email: str, link: str, by: User, now: datetime) -> bool:
    """Whether a mail server took the link."""
    profile = CreditorProfile.current(creditor, now)
    sender = profile.email if profile else by.email
    # Django's own sender, webmaster@localhost, would be taken by the server and dropped further on.
    if not (settings.MAIL_SERVER_SET and sender):
        return False
    body = (
        f"{by} invites you to work on the notices of {creditor} in Reasonbook.\n\n{link}\n\n"
        f"The link works once, within {VALID_FOR.days} days.\n"
    )
    try:
        send_mail("Your invitation to Reasonbook", body, sender, [email])
    except OSError as error:
        logger.warning("An invitation could not be emailed: %s", type(error).__name__)
        return False
    return True


def invitation_for(token: str, *, now: datetime) -> Invitation:
    invitation = Invitation.objects.filter(token_sha256=_hash(token), expires_at__gt=now).first()
    # Someone who is no longer an administrator must not get back in through a link that they kept.
    if invitation is None or not may(invitation.invited_by, Right.ADMINISTER, invitation.creditor_id):
        raise Refused("This invitation was used, withdrawn or has expired. Ask for a new one.")
    return invitation


@transaction.atomic
def accept(*, token: str, user: User, now: datetime) -> Creditor:
    """Give the invitation's roles to `user`, who is either signed in or new and not yet saved."""
    invitation = invitation_for(token, now=now)
    if user == invitation.invited_by:
        raise Refused("You made this invitation. Send its link to the person whom it is for.")
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise Refused("This invitation was just used.")
    if user.pk is None:
        user.email = invitation.email
        user.save()
        ledger.log("user.added", user, by=invitation.invited_by, now=now)
    ledger.log("invitation.accepted", invitation, by=user, now=now)
    for role in invitation.roles:
        membership.grant(
            user=user, creditor=invitation.creditor, role=role, by=invitation.invited_by, now=now
        )
    return invitation.creditor


@transaction.atomic
def withdraw(*, invitation: Invitation, by: User, now: datetime) -> None:
    require(by, Right.ADMINISTER, invitation.creditor_id)
    ledger.log("invitation.withdrawn", invitation, by=by, now=now)
    invitation.delete()


@transaction.atomic
def set_roles(*, user: User, creditor: Creditor, roles: Collection[str], by: User, now: datetime) -> None:
    """Change a member's roles. With none they leave the creditor."""
    _require_member(user, creditor, by)
    if user == by and Role.ADMINISTRATOR not in roles and not by.is_superuser:
        raise Refused("Ask another administrator to take that role from you, so that one always remains.")
    for role in roles:
        membership.grant(user=user, creditor=creditor, role=role, by=by, now=now)
    for held in creditor.memberships.filter(user=user).exclude(role__in=roles):
        membership.revoke(membership=held, by=by, now=now)


def account_obstacle(user: User, *, by: User) -> str:
    """Why `by` may not switch the whole account off or on, or nothing if they may."""
    if user == by:
        return "You cannot deactivate your own account."
    elsewhere = user.memberships.exclude(creditor__in=membership.creditors(by, Right.ADMINISTER))
    if not by.is_superuser and (user.is_superuser or elsewhere.exists()):
        return "This account is used beyond your creditors. Take away its roles here instead."
    return ""


@transaction.atomic
def set_active(*, user: User, creditor: Creditor, active: bool, by: User, now: datetime) -> None:
    _require_member(user, creditor, by)
    if cause := account_obstacle(user, by=by):
        raise Refused(cause)
    user.is_active = active
    user.save(update_fields=["is_active"])
    name = "user.reactivated" if active else "user.deactivated"
    ledger.log(name, creditor, by=by, now=now, user=user.username)


def _require_member(user: User, creditor: Creditor, by: User) -> None:
    require(by, Right.ADMINISTER, creditor.pk)
    if not creditor.memberships.filter(user=user).exists():
        raise Refused("This person has no role here. Invite them.")


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
