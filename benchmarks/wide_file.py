"""A file with 300 inputs a row: an upload's dry run against `ingest`, and `ingest` against the API."""

import json
import re
import subprocess
import time
from contextlib import suppress
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from django.core.management import call_command
from django.test import Client
from django.utils import timezone
from sklearn.linear_model import LogisticRegression

import scoring
from benchmarks.costs import at_most, heading, metered, reasonbook, row
from benchmarks.workload import Workload
from notices.api.keys import create_key
from notices.api.models import Scope
from notices.core.models import User
from notices.credit_models.models import ReportOrder
from notices.credit_models.registry import register_model
from notices.decisions.ingest.files import DecisionsFile
from notices.decisions.ingest.uploads import upload_actions
from notices.decisions.outcomes import Mode
from notices.demo import applicants, credit_models
from notices.lenders.models import Role
from tests.helpers.services import Site

INPUTS = [f"input_{number}" for number in range(300)]


def against_ingest(site: Site, workload: Workload, *, large: int = 16_000, small: int = 1000) -> None:
    sample = _inputs(500)
    fitted = LogisticRegression().fit(sample, sample["input_0"] > 500)
    register_model(
        creditor=workload.creditor,
        label="wide",
        model=scoring.load(fitted, sample=sample, bad=True),
        sample=sample,
        cutoff=0.5,
        by=User.objects.get(username=Role.MODEL_RISK),
        now=timezone.now(),
    )
    _memory(_file(site, workload, large, "MEMORY"), workload)
    _time(site, workload, small)


def _inputs(count: int) -> pd.DataFrame:
    values = np.random.default_rng(0).uniform(0, 1000, (count, len(INPUTS)))
    return pd.DataFrame(values.round(3), columns=INPUTS)


def _file(site: Site, workload: Workload, count: int, prefix: str) -> Path:
    rows = [
        {name: value for name, value in denial.items() if name not in credit_models.INPUTS}
        | {"model": "wide", **dict(zip(INPUTS, inputs, strict=True))}
        for denial, inputs in zip(
            workload.denials(count, prefix=prefix), _inputs(count).to_numpy().tolist(), strict=True
        )
    ]
    applicants.write(rows, path := site.folder / f"{prefix}.csv")
    return path


def _memory(file: Path, workload: Workload) -> None:
    creditor, by, now = workload.creditor, User.objects.get(username=Role.OFFICER), timezone.now()
    ReportOrder.objects.update(due_at=None)  # or the same process would validate the demo's models first
    upload = upload_actions.receive(
        content=file.read_bytes(), name=file.name, creditor=creditor, by=by, now=now
    )
    upload_actions.check(upload=upload, mode=Mode.LIVE, by=by, now=now)
    with subprocess.Popen(reasonbook("work", "--lane=task")) as worker:
        try:
            while upload.state != upload.State.CHECKED:
                time.sleep(0.5)
                upload.refresh_from_db()
                if upload.state == upload.State.FAILED or worker.poll() is not None:
                    raise SystemExit(f"The dry run failed. {upload.reading.failure}")
            [lane] = psutil.Process(worker.pid).children()
            dry_run = _peak_megabytes(lane.pid)
        finally:
            worker.terminate()

    ingest = 0.0
    with subprocess.Popen(reasonbook("ingest", file), stdout=subprocess.DEVNULL) as command:
        while command.poll() is None:
            with suppress(FileNotFoundError, IndexError):  # it has just ended
                ingest = _peak_megabytes(command.pid)
            time.sleep(0.05)
    if command.returncode:
        raise SystemExit("`ingest` failed.")
    heading("Peak memory with 300 inputs, in MB", "File", "An upload's dry run", "ingest", "Ratio")
    row(file.stat().st_size / 2**20, dry_run, ingest, at_most(dry_run / ingest, 1))


def _peak_megabytes(pid: int) -> float:
    """From Linux itself, because a child's `ru_maxrss` starts at its parent's size."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def _time(site: Site, workload: Workload, count: int) -> None:
    creditor, by = workload.creditor, "command:benchmark"
    _, secret = create_key(creditor=creditor, name=by, scopes=[Scope.DECISIONS], by=by, now=timezone.now())
    client = Client(headers={"Authorization": f"Bearer {secret}", "Host": "localhost"})
    rows = DecisionsFile(_file(site, workload, count, "API"), creditor=creditor)
    records = [
        each.submission.model_dump(mode="json", exclude_unset=True) for each in rows if each.submission
    ]
    bodies = [json.dumps(records[first : first + 500]) for first in range(0, count, 500)]
    file = _file(site, workload, count, "FILE")
    client.get("/api/v1/decisions/")  # loads the views
    with metered(site) as api:
        statuses = {
            client.post("/api/v1/decisions/", body, "application/json").status_code for body in bodies
        }
    if not statuses <= {200, 201}:
        raise SystemExit(f"The API answered {statuses}.")
    with metered(site) as ingest:
        call_command("ingest", file, stdout=StringIO())
    heading("A decision with 300 inputs, in processor time", "ingest, ms", "API, ms", "Ratio")
    row(ingest.processor / count * 1e3, api.processor / count * 1e3, ingest.processor / api.processor)
