"""Today's code, in a process of its own and on a clock that the test sets, over an earlier release's data.

It is reached only by commands and URLs, so these tests hold however the code is arranged.
"""

import base64
import gzip
import io
import json
import os
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, redirect_stderr, redirect_stdout
from datetime import datetime, timedelta
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

import psycopg
from psycopg.types.json import Jsonb

from tests.upgrade.tables import describe_tables

RELEASE = Path(__file__).with_name("889ff3f")
FACTS = json.loads((RELEASE / "facts.json").read_text())
MADE_AT = datetime.fromisoformat(FACTS["made_at"])

# A copy is paused, but an upgrade happens in place. This is how 889ff3f noted where its database was.
POSTGRES_PLACE = """
    UPDATE core_installation SET place = concat_ws(' ',
        (SELECT system_identifier FROM pg_control_system()), left(pg_walfile_name(pg_current_wal_lsn()), 8),
        (SELECT oid FROM pg_database WHERE datname = current_database()), 'core_installation'::regclass::oid)
"""


def old_sqlite(home, *, webhook_url):
    file = home.resolve() / "db.sqlite3"
    file.write_bytes(gzip.decompress((RELEASE / "db.sqlite3.gz").read_bytes()))
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE core_installation SET place = ?", [f"{file} {file.stat().st_ino}"])
        database.execute("UPDATE delivery_webhook SET url = ?", [webhook_url])


def old_postgres(url, *, webhook_url):
    """The release's own tables and triggers, filled from its backup by none of today's code."""
    with psycopg.connect(url) as database:
        database.execute(gzip.decompress((RELEASE / "postgres.sql.gz").read_bytes()))
    with psycopg.connect(url) as database, ZipFile(RELEASE / "backup.zip") as backup:
        for table, about in json.loads(backup.read("manifest.json"))["tables"].items():
            columns = database.execute(
                "SELECT column_name, data_type, is_nullable = 'YES' FROM information_schema.columns "
                "WHERE table_schema = 'public' AND table_name = %s ORDER BY ordinal_position",
                [table],
            ).fetchall()
            with database.cursor().copy(f'COPY "{table}" FROM STDIN') as copy:
                for row in map(json.loads, backup.open(f"{table}.jsonl")):
                    copy.write_row([_cell(row[name], kind, nullable) for name, kind, nullable in columns])
            if about["last_id"]:
                database.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, about["last_id"]]
                )
        database.execute(POSTGRES_PLACE)
        database.execute("UPDATE delivery_webhook SET url = %s", [webhook_url])


def _cell(value, kind, nullable):
    if value is None and nullable:
        return None
    return base64.b64decode(value) if kind == "bytea" else Jsonb(value) if kind == "jsonb" else value


class Answer(NamedTuple):
    status: int
    content: bytes

    @property
    def text(self):
        return self.content.decode()

    def json(self):
        return json.loads(self.content)


class Installation:
    def __init__(self, home, **environment):
        self.home, self.now = home, MADE_AT + timedelta(minutes=20)
        environment |= {"REASONBOOK_HOME": str(home), "REASONBOOK_MASTER_KEY": FACTS["throwaway_master_key"]}
        self._process = ProcessPoolExecutor(1, get_context("spawn"), _start, [environment])

    def close(self):
        self._process.shutdown()

    def _call(self, function, *arguments, **options):
        return self._process.submit(_at, self.now, function, *arguments, **options).result(600)

    def run(self, *arguments):
        """Run `reasonbook`, which must succeed, and return all that it printed."""
        status, output = self._call(_command, *map(str, arguments))
        assert not status, output
        return output

    def work(self, **later):
        self.now += timedelta(**later)
        return self.run("work", "--until-idle")

    def tables(self):
        return self._call(describe_tables)

    def get(self, path, *, by=None):
        return self._call(_request, "get", path, by)

    def post(self, path, *, by=None, **form):
        return self._call(_request, "post", path, by, data=form)

    def api(self, path, body=None):
        options = {"headers": {"Authorization": f"Bearer {FACTS['throwaway_api_key']}"}}
        if body is not None:
            options |= {"data": body, "content_type": "application/json"}
        return self._call(_request, "get" if body is None else "post", f"/api/v1/{path}", None, **options)

    def notices(self, reference=""):
        return self.api(f"notices/?reference={reference}" if reference else "notices/").json()["results"]

    def pdf(self, notice):
        answer = self.api(f"notices/{notice['id']}/pdf/")
        assert answer.status == 200, notice
        return answer.content


# The rest runs in the other process.

_clock = [MADE_AT]
_browsers = {}


def _start(environment):
    for name in list(os.environ):
        if name.startswith(("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "LOB_URL", "REASONBOOK_")):
            del os.environ[name]
    os.environ.update(environment, DJANGO_SETTINGS_MODULE="config.settings", REASONBOOK_ALERTS="no")
    os.chdir(environment["REASONBOOK_HOME"])

    from django.conf import settings
    from django.utils import timezone

    timezone.now = lambda: _clock[0]
    # `force_login` shows no second factor.
    settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if not name.endswith("guard_sessions")]


def _at(now, function, *arguments, **options):
    _clock[0] = now
    return function(*arguments, **options)


def _command(*arguments):
    from django.core.management import execute_from_command_line

    with redirect_stdout(output := io.StringIO()), redirect_stderr(output):
        try:
            execute_from_command_line(["reasonbook", *arguments])
        except SystemExit as stop:
            return stop.code, output.getvalue()
    return 0, output.getvalue()


def _request(method, path, username, **options):
    from django.contrib.auth import get_user_model
    from django.test import Client

    browser = _browsers.setdefault(username, Client(SERVER_NAME="localhost"))
    if username and not browser.session.keys():
        browser.force_login(get_user_model().objects.get(username=username))
    response = getattr(browser, method)(path, follow=True, **options)
    return Answer(response.status_code, response.getvalue())
