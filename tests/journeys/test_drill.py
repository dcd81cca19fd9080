import subprocess
import sys

import pytest

from tests.helpers import services


@pytest.mark.skipif(not services.are_installed(), reason="needs Postgres's initdb and redis-server")
def test_no_notice_is_lost_or_doubled_whatever_fails(pytestconfig):
    command = [sys.executable, "-m", "benchmarks.drill", "--decisions=55", "--rounds=1", "--seed=1"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Delivered: 60. email 12, link 12, paper 12, own 12, lob 12" in done.stdout
    for fault in ("kill a worker", "flush redis", "crash postgres", "mail down", "lob down", "restore the"):
        assert fault in done.stdout
    assert "fill the disk" in done.stdout or "needs root" in done.stdout
