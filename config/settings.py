"""Settings, all from the environment. docs/operating.md lists them."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.utils.functional import lazy

from config.mail import mail_settings
from config.workbench import UNFOLD  # noqa: F401
from notices.core.keys import django_secret

django_stubs_ext.monkeypatch()
env = environ.Env()

BASE_DIR = Path(__file__).resolve().parent.parent
REASONBOOK_HOME = Path(env.str("REASONBOOK_HOME", "reasonbook-data")).resolve()
REASONBOOK_URL = env.str("REASONBOOK_URL", "http://127.0.0.1:8000").rstrip("/")
REASONBOOK_MASTER_KEY = env.str("REASONBOOK_MASTER_KEY", "")
REASONBOOK_API_RATE = env.int("REASONBOOK_API_RATE", 3000)  # requests a minute, for each key
REASONBOOK_ALERTS = env.bool("REASONBOOK_ALERTS", True)
REASONBOOK_PRIVATE_WEBHOOKS = env.bool("REASONBOOK_PRIVATE_WEBHOOKS", False)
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

INSTALLED_APPS = [
    "notices.demo",
    "notices.workbench",
    "notices.api",
    "notices.oversight",
    "notices.pipeline",
    "notices.delivery",
    "notices.letters",
    "notices.decisions",
    "notices.phrasing",
    "notices.lenders",
    "notices.core",
    "unfold.apps.BasicAppConfig",
    "notices.workbench.apps.AdminConfig",
    "drf_spectacular",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # a mapping posts nine for each of up to 2,000 inputs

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
DATABASES = {"default": {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True, **_database}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "core.User"
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "notices.lenders.roles.RoleBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]

TIME_ZONE = "UTC"
USE_TZ = True

# Serving straight from the packages spares every installation a `collectstatic` step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

MAIL_SERVER_SET = bool(env.str("EMAIL_URL", ""))
MAIL_EVENTS_VIEW = ""  # a provider's EMAIL_URL sets it
if MAIL_SERVER_SET:
    globals().update(mail_settings(env))

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema", "UNAUTHENTICATED_USER": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "Reasonbook",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
}

CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 1, "max_retries": 0}
CELERY_WORKER_HIJACK_ROOT_LOGGER = False  # its own format would log exceptions' messages
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 120  # a new process compiles the tree kernel before it takes work
CELERY_BEAT_SCHEDULE_FILENAME = str(REASONBOOK_HOME / "beat-schedule")
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "reasonbook.work", "schedule": 10, "options": {"expires": 10}}}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"class": "notices.core.logs.PrivateFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
}
