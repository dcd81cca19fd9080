import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from notices.core import installation, keys
from notices.core.errors import Refused
from notices.core.models import Installation, User
from tests.helpers.lender import NOW
from tests.helpers.processes import Processes
from tests.helpers.services import program


def test_two_set_ups_at_once_make_one_installation_under_one_key(db, monkeypatch):
    monkeypatch.setattr(installation, "existing", lambda: None)  # each looked before the other had finished
    monkeypatch.setattr(installation, "call_command", lambda *_, **__: None)
    assert installation.install(now=NOW) == installation.install(now=NOW)

    other = keys.MasterKey.generate()
    monkeypatch.setattr(keys, "master_key", lambda: other)
    with pytest.raises(Refused, match="not the master key"):
        installation.install(now=NOW)
    assert Installation.objects.count() == 1


def test_setup_commands_started_together_end_plainly_with_one_password(empty_postgres, tmp_path):
    site = Processes(tmp_path, DATABASE_URL=empty_postgres or "")

    def set_up(_):
        command = [program("reasonbook"), "setup"]
        return subprocess.run(command, env=site.environment, capture_output=True, text=True, timeout=120)

    with ThreadPoolExecutor() as pool:
        winner, other = sorted(pool.map(set_up, range(2)), key=lambda done: "password" not in done.stdout)
    assert (winner.returncode, winner.stderr) == (0, "")
    assert "sign in as admin with the password" in winner.stdout
    assert (other.returncode, other.stdout + other.stderr) in {
        (1, f"CommandError: {installation.BUSY}\n"),
        (0, "The tables are up to date.\n"),
    }
    site.run("verify")


@pytest.mark.parametrize("command", [["setup"], ["restore", "backup.zip"], ["demo", "--no-serve"]], ids=str)
def test_a_command_that_makes_tables_changes_nothing_while_another_runs(db, settings, tmp_path, command):
    settings.REASONBOOK_HOME = tmp_path  # `demo` changes settings, and this fixture puts them back
    with installation.installing_alone(), pytest.raises(CommandError, match="Another command is setting up"):
        call_command(*command)
    assert not Installation.objects.exists()
    assert not User.objects.exists()


def test_machines_that_share_only_postgres_set_it_up_one_at_a_time(db, settings, tmp_path):
    if connection.vendor != "postgresql":
        pytest.skip("needs Postgres, named by DATABASE_URL")
    settings.REASONBOOK_HOME = tmp_path / "first"
    with installation.installing_alone():
        settings.REASONBOOK_HOME = tmp_path / "second"
        with pytest.raises(CommandError, match="Another command is setting up"):
            call_command("setup")
    call_command("setup")
    assert User.objects.count() == 1
