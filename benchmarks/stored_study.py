"""CPU time and peak memory of each study on stored, encrypted decisions, from the order to the report.

    OMP_NUM_THREADS=1 python -m benchmarks.stored_study 10000 100000

The applications are SIMULATED and go straight into a throwaway SQLite database. Each study runs in its own
process. Its time includes reading, computing and keeping the inputs, and excludes imports.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from typing import Any

import django

from scoring import reject_inference
from scoring.studies.settings import DriftSettings, FairLendingSettings, RejectInferenceSettings
from tests.helpers.simulated_lender import BUREAU, ON_US, TODAY, simulate

NOW = datetime(TODAY.year, TODAY.month, TODAY.day, 18, tzinfo=UTC)
BATCH = 10_000
STUDIES = {
    "reject inference": RejectInferenceSettings(on_us_features=ON_US, bureau_features=BUREAU),
    "fair lending": FairLendingSettings(),
    "drift": DriftSettings(),
}


def set_up() -> None:
    from notices.core.installation import install
    from notices.credit_models.registry import register_model
    from notices.lenders.models import Creditor, Product

    install(now=NOW)
    creditor = Creditor.objects.create(code="simulated", name="Simulated Bank")
    Product.objects.create(creditor=creditor, code="loan", name="Loan")
    settings = RejectInferenceSettings(on_us_features=ON_US)
    small = reject_inference.study(**simulate(5_000), settings=settings, today=TODAY)
    register_model(
        creditor=creditor,
        label="v1",
        model=small.model,
        sample=small.sample,
        cutoff=small.cutoff,
        by="command:benchmark",
        now=NOW,
    )


def store(total: int) -> None:
    from django.db import transaction

    from notices.decisions.models import Application

    for start in range(Application.objects.count(), total, BATCH):
        with transaction.atomic():
            _store_batch(start, min(BATCH, total - start))


def _store_batch(start: int, count: int) -> None:
    """Every key has the same secret, which speeds up only this. A study still unwraps each one."""
    from pydantic_core import to_json

    from notices.core.models import DataKey
    from notices.decisions.models import Application, Decision
    from notices.decisions.schema import DecisionDetails
    from notices.studies.models import BureauFile, Demographics, LoanHistory

    tables, key, blank = simulate(count, seed=start), DataKey.generate(), DecisionDetails().as_json()
    reports = {row["reference"]: row for row in tables["bureau_reports"].to_dict("records")}
    months: dict[Any, dict[str, Any]] = defaultdict(dict)
    opened = dict(tables["bureau_loans"][["reference", "opened_on"]].to_numpy())
    for name in ("performance", "bureau_loans"):
        for reference, month, days in tables[name][["reference", "month", "days_past_due"]].to_numpy():
            months[reference][str(month.date())] = (days, False)
    rows: dict[Any, list[Any]] = defaultdict(list)

    def add(table: Any, pk: int, content: Any, **columns: Any) -> None:
        sealed = key.encrypt(to_json(content, inf_nan_mode="null"))
        rows[table].append(table(application_id=pk, key_id=-pk, sealed=sealed, **columns))

    for pk, row in enumerate(tables["applications"].to_dict("records"), start + 1):
        reference, day, lent = row["reference"], row["applied_on"].date(), row["outcome"] == "disbursed"
        own = {"creditor_id": 1, "recorded_at": NOW}
        rows[DataKey].append(DataKey(-pk, key.wrapped, key.master_key_id))
        rows[Application].append(Application(pk, product_id=1, reference=f"SIM-{pk}", key_id=-pk, **own))
        codes = [] if lent else [{"code": code} for code in row["reasons"].split(";")]
        details = blank | {"inputs": {name: row[name] for name in ON_US}, "score": 0.1, "reasons": codes}
        outcome = "approved" if lent else "denied"
        add(Decision, pk, details, label=outcome, outcome=outcome, decided_date=day, model_label="v1", **own)
        add(Demographics, pk, {"simulated": {"ABCD"[pk % 4]: None}})
        if lent:
            add(LoanHistory, pk, {"opened_on": None, "months": months[reference]})
        if reference in reports:
            loans = {}
            if reference in opened:
                loans["1"] = {"opened_on": opened[reference].date(), "kind": "", "months": months[reference]}
            file = {"reports": {day: {name: reports[reference][name] for name in BUREAU}}, "loans": loans}
            add(BureauFile, pk, file, consented_on=TODAY, expires_on=TODAY.replace(year=TODAY.year + 1))
    for table, own_rows in rows.items():
        table.objects.bulk_create(own_rows)


def measure(name: str) -> tuple[float, float, int]:
    from notices.credit_models.models import ModelVersion
    from notices.studies import drift, fair_lending, jobs, orders, reject_inference

    reading = []
    for module in (drift, fair_lending, reject_inference):

        def timed(reader: Any, gather: Any = module.gather) -> Any:
            gathered = gather(reader)
            reading.append(time.process_time())
            return gathered

        vars(module)["gather"] = timed
    version = ModelVersion.objects.get()
    study = orders.order_study(
        creditor=version.creditor,
        settings=STUDIES[name],
        model_version=version,
        by="command:benchmark",
        now=NOW,
    )
    start = time.process_time()
    jobs.run_studies(lambda: NOW)
    seconds = time.process_time() - start
    study = type(study).objects.get(pk=study.pk)
    assert study.state == "done", study.failure
    return reading[0] - start, seconds, _peak_memory()


def measure_report() -> tuple[int, float, int]:
    """Of the quarter that has the most decisions."""
    from notices.decisions.models import Decision
    from notices.lenders.models import Creditor
    from notices.studies import jobs
    from notices.studies.quarterly import decision_parts, study_parts  # noqa: F401 (imports are not timed)
    from notices.studies.quarterly.orders import order_report
    from notices.studies.quarterly.quarter import Quarter

    days = Decision.objects.values_list("decided_date", flat=True).iterator()
    [(quarter, count)] = Counter(Quarter.of(day) for day in days if day).most_common(1)
    report = order_report(creditor=Creditor.objects.get(), quarter=quarter, by="command:benchmark", now=NOW)
    start = time.process_time()
    jobs.make_quarterly_reports(lambda: NOW)
    seconds = time.process_time() - start
    report = type(report).objects.get(pk=report.pk)
    assert report.state == "done", report.failure
    return count, seconds, _peak_memory()


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--report", action="store_true", help="measure the quarterly report instead")
    options = parser.parse_args()
    sizes = sorted(options.sizes)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="config.settings", REASONBOOK_HOME=home, DATABASE_URL="", REDIS_URL=""
        )
        django.setup()
        set_up()
        for size in sizes:
            store(size)
            if options.report:
                with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), django.setup) as pool:
                    count, seconds, peak = pool.submit(measure_report).result()
                print(
                    f"{count:,} decisions in the quarter: {seconds:.1f} s; peak {peak / 1e9:.2f} GB",
                    flush=True,
                )
                continue
            for name in STUDIES:
                with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver"), django.setup) as pool:
                    reading, seconds, peak = pool.submit(measure, name).result()
                figures = f"{seconds:.1f} s, of which reading {reading:.1f} s; peak {peak / 1e9:.2f} GB"
                print(f"{size:,} applications, {name}: {figures}", flush=True)


if __name__ == "__main__":
    main()
