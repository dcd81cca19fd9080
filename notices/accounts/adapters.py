"""How Reasonbook differs from django-allauth's defaults."""

import base64
import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.http import HttpRequest
from django.urls import reverse

from notices.core.models import DataKey

FRESH_SECONDS = 600


class Accounts(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """A sign-in of a moment ago is proof enough, or enrolment would ask for the password twice."""
        is_fresh = time.time() < self.request.session.get("began", 0) + FRESH_SECONDS
        return not is_fresh and super().is_reauthentication_required(app=app, **kwargs)

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("mfa_index")


class SecondFactors(DefaultMFAAdapter):
    """Each secret has a data key of its own, so rotating the master key covers it."""

    def encrypt(self, text: str) -> str:
        key = DataKey.create()
        return f"{key.pk}:{base64.b64encode(key.encrypt(text.encode())).decode()}"

    def decrypt(self, encrypted_text: str) -> str:
        key, _, sealed = encrypted_text.partition(":")
        return DataKey.objects.get(pk=key).decrypt(base64.b64decode(sealed)).decode()


class SingleSignOn(DefaultSocialAccountAdapter):
    """A person links their identity while signed in.

    It is never matched by email, because any creditor's administrator can invite any address.
    """

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("mfa_index")
