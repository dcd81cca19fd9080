"""One decision in each POST, from the socket to the commit: python -m benchmarks.single_post [REQUESTS]

It compares a POST with reasons against a bare one, against a minimal view that calls shap, and a bare one
against release 889ff3f, which it takes from git. Each runs under gunicorn on Postgres, with as many web
processes as its own `reasonbook serve` starts. The figures by the clock need idle cores.
"""

import http.client
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count, repeat, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.costs import ROOT, at_least, at_most, heading, metered, row, seconds_running
from benchmarks.site import private_site
from tests.helpers.services import Site, free_port, program

RELEASE = "889ff3f"
ONLY_IN_RELEASE = ("django-unfold",)  # packages that it needs and we no longer install
CLIENTS = (8, 32)
SECONDS_AT_FULL_RATE = 3
ROUNDS = 5  # the ways take turns, so that a busy moment falls on all of them
ADD_LENDER = """
import django; django.setup()
from django.core.management import call_command
from django.utils import timezone
from notices.core.installation import install
install(now=timezone.now())
from tests.lender import Lender
Lender.live()
call_command("add_key", "Benchmark")
"""
_references = count()


@dataclass
class Server:
    site: Site
    process: psutil.Process
    port: int
    key: str = ""

    def milliseconds(self, decisions: list[dict[str, Any]], query: str = "") -> np.ndarray:
        """For each of these: the processor time of the server and Postgres, and the client's wait."""
        workers = self.process.children()
        before = sum(map(seconds_running, workers))
        with metered(self.site) as cost:
            self._send(decisions, query)
        processor = sum(map(seconds_running, workers)) - before + cost.database
        return np.array([processor, cost.clock]) / len(decisions) * 1e3

    def rate(self, decision: dict[str, Any], *, clients: int, seconds: float) -> float:
        """Bare POSTs a second, with each client sending its next as soon as it has an answer."""
        start = time.monotonic()
        streams = [takewhile(lambda _: time.monotonic() < start + seconds, repeat(decision))] * clients
        with ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(self._send, streams)) / (time.monotonic() - start)

    def _send(self, decisions: Iterable[dict[str, Any]], query: str = "") -> int:
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        sent = 0
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            for decision in decisions:
                body = json.dumps(decision | {"reference": f"POST-{next(_references)}"}).encode()
                connection.request("POST", f"/api/v1/decisions/{query}", body, headers)
                response = connection.getresponse()
                answer = response.read()
                if response.status != 201 or (query and b'"statement"' not in answer):
                    raise SystemExit(f"The answer was {response.status}: {answer[:500]!r}")
                sent += 1
        return sent

    def wait_until_idle(self) -> None:
        """One web process may answer while another still warms up."""
        used = 0.0
        while (now := sum(map(seconds_running, self.process.children()))) > used + 0.005:
            used = now
            time.sleep(0.5)


@contextmanager
def serving(
    site: Site, *arguments: str, root: Path = ROOT, key: str = "", **variables: str
) -> Iterator[Server]:
    port = free_port()
    command = [program("gunicorn"), f"--bind=127.0.0.1:{port}", "--log-level=warning", *arguments]
    environment = {**os.environ, "PYTHONPATH": str(root), "REASONBOOK_API_RATE": "1000000", **variables}
    with psutil.Popen(command, cwd=root, env=environment) as process:
        try:
            _wait_for(port, process)
            yield Server(site, process, port, key)
        finally:
            process.terminate()


def _wait_for(port: int, process: psutil.Popen) -> None:
    """Until the worker answers, as a load balancer would."""
    while process.poll() is None:
        try:
            with socket.create_connection(("127.0.0.1", port)) as probe:
                probe.sendall(b"GET /health HTTP/1.0\r\n\r\n")
                probe.recv(1)
                return
        except OSError:
            time.sleep(0.2)
    raise SystemExit("A server did not start.")


@contextmanager
def released(site: Site) -> Iterator[Server]:
    from django.db import connection

    root = site.folder / "released"
    root.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True).stdout
    subprocess.run(["tar", "-x"], input=archive, cwd=root, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--constraint=constraints.txt"]
    subprocess.run([*pip, "--target=.", *ONLY_IN_RELEASE], cwd=root, check=True)
    connection.cursor().execute("CREATE DATABASE released")
    variables = {
        "DATABASE_URL": f"{site.postgres.url.rpartition('/')[0]}/released",
        "REASONBOOK_HOME": str(root / "home"),
    }
    environment = {**os.environ, "PYTHONPATH": str(root), **variables}
    key = subprocess.check_output([sys.executable, "-c", ADD_LENDER], cwd=root, env=environment, text=True)
    with serving(
        site, "--config=python:config.gunicorn", "config.wsgi", root=root, key=key.strip(), **variables
    ) as server:
        yield server


def set_up(folder: Path, number: int) -> tuple[str, list[dict[str, Any]], list[dict[str, Any]]]:
    """Return a key, denials by a model of 3 inputs, and denials by 500 trees over 30."""
    import xgboost
    from django.utils import timezone

    import scoring
    from benchmarks.attribution import REFERENCE_ROWS, portfolio
    from notices.api.keys import create_key
    from notices.credit_models.models import ModelMapping
    from notices.credit_models.registry import register_model
    from tests.helpers.lender import REPORT, Lender, denial

    lender, now = Lender.live(), timezone.now()
    lender.set_profile(languages=["en"])
    rows, bad = portfolio()
    trees = xgboost.XGBClassifier(n_estimators=500, max_depth=6, learning_rate=0.05).fit(
        rows[:5000], bad[:5000]
    )
    sample, reference = rows[5000:7000], rows[-REFERENCE_ROWS:]
    trees.save_model(folder / "trees.json")
    reference.to_csv(folder / "reference.csv", index=False)
    model = scoring.load(trees, sample=sample, bad=1)
    about: dict[str, Any] = {"creditor": lender.creditor, "by": "test", "now": now}
    version = register_model(
        label="trees", model=model, sample=sample, cutoff=0.2, reference=reference, **about
    )
    for name in version.inputs:
        lender.word(name, f"Amount of {name.replace('_', ' account ')}")
    lender.approve(
        ModelMapping(model_version=version, mapping={name: {"reason": name} for name in version.inputs})
    )

    today = str(lender.creditor.date_at(now))
    dated = {
        "completed_date": today,
        "decided_date": today,
        "applicant": {"reports": [REPORT | {"score_date": today}]},
    }
    scored = zip(
        sample.astype(float).to_dict("records"), trees.predict_proba(sample)[:, 1].tolist(), strict=True
    )
    by_trees = [
        denial(model="trees", inputs=inputs, score=risk, **dated) for inputs, risk in scored if risk > 0.3
    ]
    key = create_key(name="Benchmark", scopes=["decisions", "notices"], **about)[1]
    return key, [denial(**dated)] * number, (by_trees * number)[:number]


def main(number: int = 200) -> None:
    with private_site(with_redis=False) as site:
        from notices.pipeline.capacity import web_processes

        key, small, large = set_up(site.folder, number // ROUNDS)
        processes = f"--workers={web_processes()}"
        with (
            serving(site, processes, "--config=python:config.gunicorn", "config.wsgi", key=key) as ours,
            serving(site, "--threads=8", "benchmarks.shap_view", MODEL_FOLDER=str(site.folder)) as plain,
            released(site) as release,
        ):
            ours.wait_until_idle()
            first = ours.milliseconds(large[:1], "?include=reasons")
            ways = {
                "release": (release, small, ""),
                "small": (ours, small, ""),
                "small reasons": (ours, small, "?include=reasons"),
                "large": (ours, large, ""),
                "large reasons": (ours, large, "?include=reasons"),
                "shap": (plain, large, ""),
            }
            for server, decisions, query in ways.values():
                server.milliseconds(decisions[:15], query)
            ms = {name: np.zeros(2) for name in ways}
            for _ in range(ROUNDS):
                for name, (server, decisions, query) in ways.items():
                    ms[name] += server.milliseconds(decisions, query) / ROUNDS
            ms["first"] = first
            for server in (ours, release):  # so that every thread has its connection
                server.rate(small[0], clients=max(CLIENTS), seconds=1)
            rates = {
                clients: [
                    s.rate(small[0], clients=clients, seconds=SECONDS_AT_FULL_RATE) for s in (ours, release)
                ]
                for clients in CLIENTS
            }

    for measure, title in enumerate(["in processor time", "by the clock"]):
        report(f"A single POST, {title}", {name: float(both[measure]) for name, both in ms.items()})
    heading("Bare POSTs a second, by the clock", "Clients", "Today", f"Release {RELEASE}", "Ratio")
    for clients, (today, then) in rates.items():
        row(clients, today, then, at_least(today / then, 3))


def report(title: str, ms: dict[str, float]) -> None:
    heading(title, "What", "ms", "Against", "ms", "Ratio")
    row("Bare", ms["small"], f"Release {RELEASE}", ms["release"], ms["small"] / ms["release"])
    for what, ours, baseline, theirs, target in [
        ("With reasons, 3 inputs", ms["small reasons"], "Bare", ms["small"], 1.5),
        ("With reasons, 500 trees", ms["large reasons"], "Bare", ms["large"], 1.5),
        ("With reasons, 500 trees", ms["large reasons"], "A view that calls shap", ms["shap"], 1),
        ("The first with reasons", ms["first"], "A later one", ms["large reasons"], 3),
    ]:
        row(what, ours, baseline, theirs, at_most(ours / theirs, target))


if __name__ == "__main__":
    main(*(int(text) for text in sys.argv[1:] if text.isdecimal()))
