"""Settings, all from the environment. docs/operating.md lists them."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.utils.functional import lazy

from config.accounts import ACCOUNTS, single_sign_on
from config.mail import bounce_mailboxes, lob_settings, mail_settings, print_hours
from notices.core.keys import django_secret

django_stubs_ext.monkeypatch()
env = environ.Env()

BASE_DIR = Path(__file__).resolve().parent.parent
REASONBOOK_HOME = Path(env.str("REASONBOOK_HOME", "reasonbook-data")).resolve()
REASONBOOK_URL = env.str("REASONBOOK_URL", "http://127.0.0.1:8000").rstrip("/")
REASONBOOK_MASTER_KEY = env.str("REASONBOOK_MASTER_KEY", "")
REASONBOOK_API_RATE = env.int("REASONBOOK_API_RATE", 30_000)  # requests a minute, for each key
REASONBOOK_ALERTS = env.bool("REASONBOOK_ALERTS", True)
REASONBOOK_REPORT_DAYS = env.int("REASONBOOK_REPORT_DAYS", 7)  # after a quarter ends; 0 is never
REASONBOOK_PRIVATE_WEBHOOKS = env.bool("REASONBOOK_PRIVATE_WEBHOOKS", False)
REASONBOOK_METRICS_TOKEN = env.str("REASONBOOK_METRICS_TOKEN", "")
REASONBOOK_HEARTBEAT_URL = env.str("REASONBOOK_HEARTBEAT_URL", "")
REASONBOOK_WATCHED_FOLDER = env.str("REASONBOOK_WATCHED_FOLDER", "")
REASONBOOK_OIDC_ISSUER = env.str("REASONBOOK_OIDC_ISSUER", "").rstrip("/")
REASONBOOK_BUREAU_MONTHS = env.int("REASONBOOK_BUREAU_MONTHS", 6)  # after consent, for studies' bureau data
REASONBOOK_MEMORY_MB = env.int("REASONBOOK_MEMORY_MB", 0)  # 0 is half of the machine's
REASONBOOK_MAIL_CONNECTIONS = max(1, env.int("REASONBOOK_MAIL_CONNECTIONS", 8))  # for each worker
REDIS_URL = env.str("REDIS_URL", "")

# Lazy, because the master key does not exist until `setup` has run.
SECRET_KEY = lazy(django_secret, str)()
DEBUG = False

_site = urlsplit(REASONBOOK_URL)
_https = _site.scheme == "https"
ALLOWED_HOSTS = [_site.hostname, "localhost", "127.0.0.1"]
CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
# gunicorn speaks plain HTTP, so an https address means that at least one proxy stands in front.
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("REASONBOOK_PROXIES", int(_https))
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if ALLAUTH_TRUSTED_PROXY_COUNT else None

# Browsers apply form-action to redirects too, and an identity provider may pass a sign-in on to another.
_forms = f"'self' https: {REASONBOOK_OIDC_ISSUER}/" if REASONBOOK_OIDC_ISSUER else "'self'"
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    f"frame-ancestors 'none'; form-action {_forms}"
)

INSTALLED_APPS = [
    "notices.demo",
    "notices.workbench",
    "notices.api",
    "notices.accounts",
    "notices.operations",
    "notices.studies",
    "notices.configuration",
    "notices.audit",
    "notices.pipeline",
    "notices.delivery",
    "notices.letters",
    "notices.decisions",
    "notices.credit_models",
    "notices.wording",
    "notices.lenders",
    "notices.core",
    "django_htmx",
    "notices.workbench.apps.AdminConfig",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "notices.operations.probes.probes",
    "notices.api.middleware.api_conventions",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "notices.operations.middleware.log_requests",
    "notices.operations.middleware.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "notices.workbench.unsent_forms.keep_unsent_forms",
    "notices.accounts.sessions.guard_sessions",
    "notices.operations.middleware.admit_bodies",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

# Django would spool a large upload to a temporary file, unencrypted.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = 160 * 2**20  # a model, its sample and its reference rows, at 50 MB each
DATA_UPLOAD_MAX_NUMBER_FIELDS = 25_000  # a mapping posts twelve for each of up to 2,000 inputs

ROOT_URLCONF = "config.urls"
WSGI_APPLICATION = "config.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

_database: dict[str, Any] = (
    env.db_url("DATABASE_URL")
    if env.str("DATABASE_URL", "")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": REASONBOOK_HOME / "db.sqlite3"}
)
if _database["ENGINE"].endswith("sqlite3"):
    # IMMEDIATE takes the write lock at BEGIN, which is what makes a claim exclusive on SQLite.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
elif _database["ENGINE"].endswith("postgresql"):
    _database["ENGINE"] = "notices.core.postgres"
    # A new connection makes a request several times slower, so an idle one is kept, and kept from firewalls.
    _database["OPTIONS"] = {"keepalives_idle": 60, **_database.get("OPTIONS", {})}
    _database.setdefault("CONN_MAX_AGE", 3600)
DATABASES = {"default": {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True, **_database}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "core.User"
AUTHENTICATION_BACKENDS = [
    "allauth.account.auth_backends.AuthenticationBackend",
    "notices.lenders.roles.RoleBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
SESSION_COOKIE_AGE = env.int("REASONBOOK_IDLE_MINUTES", 30) * 60
CACHES = {"default": {"BACKEND": "notices.core.cache.JsonCache"}}
SOCIALACCOUNT_PROVIDERS = single_sign_on(env, REASONBOOK_OIDC_ISSUER) if REASONBOOK_OIDC_ISSUER else {}
globals().update(ACCOUNTS)

TIME_ZONE = "UTC"
USE_TZ = True

# Serving straight from the packages spares every installation a `collectstatic` step.
STATIC_URL = "/static/"
STATICFILES_DIRS = [BASE_DIR / "scoring" / "static"]
WHITENOISE_USE_FINDERS = True

MAIL_SERVER_SET = bool(env.str("EMAIL_URL", ""))
MAIL_EVENTS_VIEW = ""  # a provider's EMAIL_URL sets it
MICROSOFT_365: dict[str, str] = {}  # and this
if MAIL_SERVER_SET:
    globals().update(mail_settings(env))
BOUNCE_MAILBOXES = bounce_mailboxes(env)
LOB = lob_settings(env)
REASONBOOK_PRINT_HOURS = print_hours(env)

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema", "UNAUTHENTICATED_USER": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "Reasonbook",
    "DESCRIPTION": "Send credit decisions, and get the reasons and notices that their applicants are owed.",
    "VERSION": "1",
    "WEBHOOKS": "notices.api.schema.WEBHOOKS",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "POSTPROCESSING_HOOKS": [],  # the default one renames enumerations, which pydantic has already named
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
}

CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1, "max_retries": 0}
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 120  # a new process compiles the tree kernel before it takes work
CELERY_BEAT_SCHEDULE_FILENAME = str(REASONBOOK_HOME / "beat-schedule")
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "reasonbook.work", "schedule": 10, "options": {"expires": 10}}}

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"class": "notices.core.logs.PrivateFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"notices": {"level": env.str("REASONBOOK_LOG_LEVEL", "WARNING").upper()}},
}
