"""The product's own settings, in a throwaway data folder with a throwaway key."""

import atexit
import base64
import os
import shutil
import tempfile

os.environ["REASONBOOK_HOME"] = home = tempfile.mkdtemp(prefix="reasonbook-test-")
atexit.register(shutil.rmtree, home, ignore_errors=True)
os.environ["REASONBOOK_MASTER_KEY"] = base64.b64encode(b"a key for tests and nothing else").decode()
os.environ["EMAIL_URL"] = "smtp://127.0.0.1:1"  # Django's test runner swaps in its in-memory backend
os.environ["REASONBOOK_ALERTS"] = "no"  # so that a test which counts emails counts notices
os.environ.pop("REASONBOOK_URL", None)
os.environ.pop("LOB_URL", None)
# The quicker engine. Tests of layout ask for `each_engine`, and those that start the product get its default.
os.environ["REASONBOOK_REPORT_DAYS"] = "0"  # or each test that moves the clock past a quarter would make one
os.environ["REASONBOOK_PDF_ENGINE"] = "typst"

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, MIDDLEWARE, REASONBOOK_HOME  # noqa: E402

# Only the tests that start a Celery worker use Redis, and they pass it on themselves.
REDIS_URL = ""
# `force_login` shows no second factor. The fixture `guarded` of tests/accounts puts the guard back.
MIDDLEWARE = [name for name in MIDDLEWARE if not name.endswith("guard_sessions")]
WHITENOISE_AUTOREFRESH = True  # or each test client would list every static file
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, so that threads and other processes see the same database.
    DATABASES["default"]["TEST"] = {"NAME": REASONBOOK_HOME / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
    DATABASES["default"]["OPTIONS"]["cached_statements"] = 2000  # or each test would push out the last one's
