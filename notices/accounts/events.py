"""Writes sign-ins, and changes to how someone signs in, to the ledger."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.socialaccount import signals as social
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.signals import user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import timezone

from notices.accounts.sessions import note_second_factor
from notices.core import ledger
from notices.core.models import User


def _log(name: str, user: User, **details: Any) -> None:
    ledger.log(f"user.{name}", user, by=user, now=timezone.now(), **details)


@receiver(account.user_logged_in)
def _signed_in(user: User, sociallogin: Any = None, **_: Any) -> None:
    _log("signed_in", user, through="single sign-on" if sociallogin else "password")


@receiver(user_login_failed)
def _wrong_password(credentials: dict[str, str], **_: Any) -> None:
    # A name that is nobody's is not kept: it is often a password, typed in the wrong box.
    if user := User.objects.filter(username__iexact=credentials.get("username", "")).first():
        ledger.log("user.password_refused", user, by="anonymous", now=timezone.now())


@receiver(account.password_changed)
def _password_changed(user: User, **_: Any) -> None:
    _log("password_changed", user)


@receiver(mfa.authenticator_used)
def _second_factor_shown(request: HttpRequest, user: User, **_: Any) -> None:
    note_second_factor(request, user)


@receiver(mfa.authentication_failed)
def _wrong_code(user: User, **_: Any) -> None:
    _log("code_refused", user)


@receiver([mfa.authenticator_added, mfa.authenticator_removed, mfa.authenticator_reset])
def _second_factor_changed(request: HttpRequest, user: User, authenticator: Any, **_: Any) -> None:
    note_second_factor(request, user)
    _log("second_factor_changed", user, kind=authenticator.type)


@receiver(social.social_account_added)
def _linked(request: HttpRequest, sociallogin: Any, **_: Any) -> None:
    """Without a password, someone whom the identity provider shuts out is shut out here too."""
    user = sociallogin.user
    user.set_unusable_password()
    user.save(update_fields=["password"])
    update_session_auth_hash(request, user)
    _log("single_sign_on_linked", user)
