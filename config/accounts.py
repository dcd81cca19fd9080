"""The settings of signing in, which django-allauth carries out."""

from typing import Any

import environ

ACCOUNTS = {
    "LOGIN_URL": "account_login",
    "LOGIN_REDIRECT_URL": "admin:index",
    "ACCOUNT_ADAPTER": "notices.accounts.adapters.Accounts",
    "ACCOUNT_EMAIL_VERIFICATION": "none",
    "ACCOUNT_LOGOUT_REDIRECT_URL": "account_login",
    "ACCOUNT_RATE_LIMITS": {"login": "60/m/ip", "login_failed": "20/m/ip,5/15m/key"},
    "ACCOUNT_REAUTHENTICATION_REQUIRED": True,
    "ACCOUNT_SESSION_REMEMBER": False,
    "MFA_ADAPTER": "notices.accounts.adapters.SecondFactors",
    "MFA_ALLOW_UNVERIFIED_EMAIL": True,
    "MFA_RECOVERY_CODES_SHOW_ONCE": True,
    "MFA_TOTP_ISSUER": "Reasonbook",
    "MFA_TOTP_TOLERANCE": 1,
    "SOCIALACCOUNT_ADAPTER": "notices.accounts.adapters.SingleSignOn",
}


def single_sign_on(env: environ.Env, issuer: str) -> dict[str, Any]:
    provider = {
        "provider_id": "sso",
        "name": env.str("REASONBOOK_OIDC_NAME", "single sign-on"),
        "client_id": env.str("REASONBOOK_OIDC_CLIENT_ID"),
        "secret": env.str("REASONBOOK_OIDC_CLIENT_SECRET"),
        "settings": {"server_url": issuer, "oauth_pkce_enabled": True},
    }
    return {"openid_connect": {"APPS": [provider]}}
