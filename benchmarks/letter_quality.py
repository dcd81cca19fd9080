"""Counts what an applicant could fairly complain of in real letters: python -m benchmarks.letter_quality DATA

DATA is a folder with hmeq.csv and UCI_Credit_Card.csv.gz. It exits with 1 if it finds a fault.
"""

import argparse
import os
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import django
import pandas as pd
from django.utils import timezone

from benchmarks import letter_models
from benchmarks.costs import heading, row
from benchmarks.letter_models import Case

if TYPE_CHECKING:
    from benchmarks.letter_faults import Reading
    from benchmarks.workload import Workload

Row = dict[str, Any]

DECISIONS_PER_DENIAL = 3
MAX_SHARE_OVER_ONE_SHEET = 0.05


def demo(workload: "Workload", count: int, seed: int) -> tuple[Case, list[Row]]:
    from notices.demo import applicants, credit_models

    today = workload.creditor.date_at(timezone.now())
    rows = applicants.decisions(
        loans=workload.population,
        models=workload.models,
        count=DECISIONS_PER_DENIAL * count,
        today=today,
        seed=seed,
    )
    applicants.add_cases(rows)
    alike = {"inq_": "inquiries", "revol_": "in use", "all_": "in use", "open_il": "new loans"}
    case = Case(
        name="demo",
        estimators={model.label: model.estimator for model in workload.models},
        cutoffs={model.label: model.cutoff for model in workload.models},
        topics={
            n: next((t for part, t in alike.items() if n.startswith(part)), n) for n in credit_models.INPUTS
        },
        years={"emp_length": 1, "term": 12},
        money=("annual_inc",),
        percents=("revol_util", "all_util"),
        requested="funded_amnt",
        recent_inquiries="inq_last_12m",
    )
    return case, [decision for decision in rows if decision["outcome"] != "approved"]


def go_live(case: Case, workload: "Workload") -> None:
    import scoring
    from notices.core.models import User
    from notices.credit_models.models import ModelMapping
    from notices.credit_models.registry import register_model
    from notices.demo.lender import Bank, add_product

    bank = Bank(workload.creditor, {user.username: user for user in User.objects.all()}, timezone.now())
    add_product(bank, case.name, case.product, case.product, "email")
    version = register_model(
        creditor=bank.creditor,
        label=case.name,
        model=scoring.load(case.estimators[case.name], sample=case.sample, bad=1),
        sample=case.sample,
        cutoff=case.cutoffs[case.name],
        by=bank.staff["model_risk"],
        now=bank.now - timedelta(days=1),
    )
    resolutions = {finding["field"]: "It is about an account, not a person." for finding in version.findings}
    bank.approve(ModelMapping(model_version=version, mapping=case.mapping, resolutions=resolutions))


def denials(case: Case, workload: "Workload", count: int, seed: int) -> list[Row]:
    """The model's own declined applicants, under the demo's invented names and bureau reports."""
    from notices.demo.credit_models import INPUTS

    risk = pd.Series(case.estimators[case.name].predict_proba(case.sample)[:, 1], index=case.sample.index)
    chosen = case.sample[risk > case.cutoffs[case.name]].sample(count, random_state=seed).astype(object)
    chosen = chosen.where(chosen.notna(), None).assign(model=case.name, score=risk.round(6))
    return [
        {name: value for name, value in person.items() if name not in INPUTS}
        | {str(name): value for name, value in inputs.items()}
        | {"requested_amount": inputs.get(case.requested), "language": "en", "product": case.name}
        | {"bureau_key_factors": "05"}  # the one that is true of anyone, since the others fit the demo's loan
        for person, inputs in zip(
            workload.denials(count, prefix=case.name.upper()), chosen.to_dict("records"), strict=True
        )
    ]


def send(case: Case, rows: list[Row], workload: "Workload", folder: Path) -> "list[Reading]":
    from benchmarks.letter_faults import Reading
    from notices.decisions.ingest.files import DecisionsFile
    from notices.decisions.ingest.store import ingest_decisions
    from notices.demo import applicants, lender
    from notices.letters.models import IssuedLetter
    from notices.pipeline.worker import work_until_idle

    path, creditor = folder / f"{case.name}.csv", workload.creditor
    applicants.write(rows, path)
    incoming = DecisionsFile(path, creditor=creditor)
    for receipt in ingest_decisions(
        rows=incoming, creditor=creditor, source=path.name, by=lender.ACTOR, now=timezone.now()
    ):
        if receipt.faults:
            raise SystemExit(f"A row of {case.name} was refused: {receipt.faults}")
    work_until_idle(timezone.now)
    by_reference = {decision["reference"]: decision for decision in rows}
    letters = IssuedLetter.objects.filter(notice__application__reference__in=by_reference).order_by("pk")
    return [Reading(case, by_reference[letter.content.facts.reference], letter) for letter in letters]


def write_letters(readings: "list[Reading]", folder: Path) -> None:
    """Each letter's text under its row, and its PDF."""
    folder.mkdir(parents=True, exist_ok=True)
    for reading in readings:
        names = ["outcome", "requested_amount", "rules", "reasons", *reading.case.topics]
        cells = "; ".join(f"{name} = {reading.row[name]}" for name in names if name in reading.row)
        stem = f"{reading.facts.reference}-{reading.letter.notice.applicant.party}"
        (folder / f"{stem}.txt").write_text(f"ROW: {cells}\n\n{reading.text}", encoding="utf-8")
        (folder / f"{stem}.pdf").write_bytes(reading.letter.pdf)


def report(results: "dict[str, list[Reading]]", decisions: dict[str, int]) -> bool:
    """Print the table, and say whether every target is met."""
    from benchmarks.letter_faults import FAULTS

    found = {name: [(r.facts.reference, r.faults()) for r in readings] for name, readings in results.items()}
    counts = [Counter(fault for _, faults in each for fault in faults) for each in found.values()]
    standard = [[r for r in readings if not r.facts.large_print] for readings in results.values()]
    long = [sum(len(r.pages) > 2 for r in readings) for readings in standard]
    heading("Letters with each fault", "", *results)
    row("Decisions", *decisions.values())
    row("Letters", *map(len, results.values()))
    for fault in FAULTS:
        row(fault, *(count[fault] for count in counts))
    row("Standard letters over one sheet", *long)
    row(
        "An inquiry count is a principal factor for someone with none in 12 months",
        *(sum(r.rests_on_absent_inquiries for r in rs) for rs in results.values()),
    )
    row(
        "Letters that show a value",
        *(sum(any(w.fact for _, w in r.reasons) for r in rs) for rs in results.values()),
    )
    row("Letters that keep a target", *(sum(bool(r.targets) for r in rs) for rs in results.values()))
    for fault in FAULTS:
        if references := [
            reference for each in found.values() for reference, faults in each if fault in faults
        ]:
            print(f"\n{fault}: {', '.join(references[:10])}")
    is_short = all(n <= MAX_SHARE_OVER_ONE_SHEET * len(rs) for n, rs in zip(long, standard, strict=True))
    return is_short and all(results.values()) and not any(counts)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.letter_quality", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument(
        "--count", type=int, default=100, help="letters for each model, roughly (default: 100)"
    )
    parser.add_argument("--seed", type=int, default=0, help="another seed draws other applicants")
    parser.add_argument(
        "--letters", type=Path, metavar="FOLDER", help="write each letter there, beside its row"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        # An installation of its own, which puts its email in a folder.
        os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", REASONBOOK_HOME=home, OMP_NUM_THREADS="1")
        for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "LOB_URL", "REASONBOOK_MASTER_KEY"):
            os.environ.pop(name, None)
        django.setup()
        from benchmarks.workload import Workload
        from notices.core.installation import install

        install(now=timezone.now())
        workload = Workload()
        work = [demo(workload, options.count, options.seed)]
        for case in (letter_models.home_equity(options.data), letter_models.credit_cards(options.data)):
            go_live(case, workload)
            work.append((case, denials(case, workload, options.count, options.seed)))
        results = {case.name: send(case, rows, workload, Path(home)) for case, rows in work}
        if options.letters:
            write_letters([reading for readings in results.values() for reading in readings], options.letters)
        raise SystemExit(not report(results, {case.name: len(rows) for case, rows in work}))


if __name__ == "__main__":
    main()
