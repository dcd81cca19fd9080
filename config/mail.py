"""Turns EMAIL_URL into Django's mail settings: an SMTP server, or a provider reached through Anymail."""

from typing import Any
from urllib.parse import parse_qsl, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

LOOPBACK = {"localhost", "127.0.0.1", "::1"}
SMTP_SCHEMES = ("smtp", "smtps", "smtp+tls", "smtp+ssl")
PROVIDERS = {"postmark": ["server_token"], "mailgun": ["api_key"]}  # each with the options that it needs


def mail_settings(env: environ.Env) -> dict[str, Any]:
    url = urlsplit(env.str("EMAIL_URL"))
    if url.scheme in PROVIDERS:
        return _provider_settings(url.scheme, dict(parse_qsl(url.query)))
    # A console or dummy backend would have notices marked as sent that nobody received.
    if url.scheme not in SMTP_SCHEMES:
        schemes = ", ".join(f"{scheme}://" for scheme in (*SMTP_SCHEMES, *PROVIDERS))
        raise ImproperlyConfigured(f"EMAIL_URL must start with one of {schemes}.")
    settings = env.email_url("EMAIL_URL")
    if settings["EMAIL_HOST"] not in LOOPBACK and not settings.get("EMAIL_USE_SSL"):
        settings["EMAIL_USE_TLS"] = True
    settings["EMAIL_PORT"] = settings["EMAIL_PORT"] or (465 if settings.get("EMAIL_USE_SSL") else 587)
    return {**settings, "EMAIL_TIMEOUT": 30}


def _provider_settings(provider: str, options: dict[str, str]) -> dict[str, Any]:
    # Without the provider's events a bounce would pass for a delivery, so their secret is required too.
    if missing := [name for name in (*PROVIDERS[provider], "webhook_secret") if name not in options]:
        raise ImproperlyConfigured(f"EMAIL_URL lacks {' and '.join(missing)}: {provider}://?name=value&...")
    secret = options.pop("webhook_secret")
    if not all(secret.partition(":")):
        raise ImproperlyConfigured("The webhook_secret in EMAIL_URL must have the form user:password.")
    api = urlsplit(options.get("api_url", "https://"))
    if api.scheme != "https" and api.hostname not in LOOPBACK:
        raise ImproperlyConfigured("The api_url in EMAIL_URL must start with https://.")
    return {
        "EMAIL_BACKEND": f"anymail.backends.{provider}.EmailBackend",
        "MAIL_EVENTS_VIEW": f"anymail.webhooks.{provider}.{provider.title()}TrackingWebhookView",
        "ANYMAIL": {
            **{f"{provider}_{name}".upper(): value for name, value in options.items()},
            "WEBHOOK_SECRET": secret,
            # Tracking would send the applicant's link through the provider's site.
            "SEND_DEFAULTS": {"track_clicks": False, "track_opens": False},
        },
    }
