"""docker-compose.yml, with no Docker engine: the file is validated, and its commands run as processes."""

import base64
import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import redis
import requests

from tests.helpers import services
from tests.helpers.processes import Processes, is_listening, wait_for

pytestmark = pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose on the PATH")

SECRETS = {
    "REASONBOOK_URL": "https://notices.example.com",
    "REASONBOOK_MASTER_KEY": base64.b64encode(secrets.token_bytes(32)).decode(),
    "POSTGRES_PASSWORD": secrets.token_hex(24),
}


def read_compose(root, environment):
    command = ["docker-compose", "--env-file", os.devnull, "--profile", "mail", "config", "--format", "json"]
    return subprocess.run(
        command, cwd=root, env={"PATH": os.environ["PATH"], **environment}, capture_output=True, text=True
    )


@pytest.mark.parametrize("missing", SECRETS)
def test_no_secret_has_a_default(pytestconfig, missing):
    done = read_compose(pytestconfig.rootpath, {**SECRETS, missing: ""})
    assert done.returncode
    assert missing in done.stderr


def test_no_two_services_build_one_tag_and_all_that_send_email_reach_the_catcher(pytestconfig):
    defined = json.loads(read_compose(pytestconfig.rootpath, SECRETS).stdout)["services"].values()
    assert not [each["image"] for each in defined if "build" in each and "image" in each]
    assert {each["network_mode"] for each in defined if each.get("profiles")} == {
        "service:web",
        "service:worker",
    }


@pytest.mark.skipif(not services.are_installed(), reason="needs Postgres's initdb and redis-server")
def test_the_files_own_commands_start_and_pass_their_health_checks(pytestconfig, tmp_path):
    defined = json.loads(read_compose(pytestconfig.rootpath, SECRETS).stdout)["services"]
    port = services.free_port()

    def here(words):
        """Only the addresses change."""
        return [
            word.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port)).replace("$$", "$")
            for word in words
        ]

    def is_healthy(name):
        form, *words = here(defined[name]["healthcheck"]["test"])
        command = words if form == "CMD" else ["sh", "-c", *words]
        return not subprocess.run(command, env=site.environment, cwd=tmp_path, capture_output=True).returncode

    with services.private_services() as running:
        site = Processes(tmp_path, PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        site.environment |= defined["web"]["environment"]
        site.environment |= {"DATABASE_URL": running.postgres.url, "REDIS_URL": running.redis_url}
        try:
            assert "sign in as admin" in site.run("setup")
            for name in ("web", "worker", "beat"):
                site.start(*here(defined[name]["command"]))
            # A check that comes too early takes a process, and the worker's waits out its whole timeout.
            wait_for(lambda: is_listening(port), "the site's port")
            with redis.Redis.from_url(running.redis_url) as broker:
                wait_for(broker.pubsub_numpat, "the worker to listen")
            for name in ("web", "worker", "beat"):
                wait_for(lambda name=name: is_healthy(name), name)
            proxied = {"Host": "notices.example.com", "X-Forwarded-Proto": "https"}
            assert requests.get(f"http://127.0.0.1:{port}/admin/login/", headers=proxied, timeout=60).ok
        finally:
            site.stop()
