"""Turns EMAIL_URL into Django's mail settings."""

from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

LOOPBACK = {"localhost", "127.0.0.1", "::1"}


def mail_settings(env: environ.Env) -> dict[str, Any]:
    url = env.str("EMAIL_URL")
    # A console or dummy backend would have notices marked as sent that nobody received.
    if not url.startswith("smtp"):
        raise ImproperlyConfigured("EMAIL_URL must start with smtp://, smtp+tls:// or smtp+ssl://.")
    settings = env.email_url("EMAIL_URL")
    if settings["EMAIL_HOST"] not in LOOPBACK and not settings.get("EMAIL_USE_SSL"):
        settings["EMAIL_USE_TLS"] = True
    settings["EMAIL_PORT"] = settings["EMAIL_PORT"] or (465 if settings.get("EMAIL_USE_SSL") else 587)
    return {**settings, "EMAIL_TIMEOUT": 30}
