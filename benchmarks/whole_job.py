"""From a file of denials to sent notices: against the plain script, and two processes against one."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from statistics import median

from django.db.models import Max, Min
from django.utils import timezone

from benchmarks.costs import Cost, at_least, heading, reasonbook, row, run
from benchmarks.plain_script import Kit
from benchmarks.workload import Workload
from notices.core.models import Event
from notices.decisions.rulebook import Rulebook
from notices.demo import applicants, credit_models, lender
from notices.letters.facts import WordedReason
from notices.letters.layout import fonts
from notices.letters.layout.markup import fill
from notices.letters.models import IssuedLetter
from notices.pipeline.management.commands.work import SMALL_BACKLOG
from notices.wording import placeholders
from tests.helpers.services import Site

SMALL = SMALL_BACKLOG + 10  # so that `work` starts the same processes for both files
ENGINES = ("weasyprint", "typst")
FASTEST = "typst"
SCRIPT = "Plain script"
# Each large file takes about as long, and long enough that start-up's own variation matters little.
LARGE = {SCRIPT: 300, "weasyprint": 500, "typst": 1600}
ROUNDS = 3  # the ways take turns, because a shared machine's speed drifts by a tenth within minutes
SLOW_MAIL_SECONDS = 0.2
WORK = reasonbook("work", "--until-idle")


def denials_file(site: Site, workload: Workload, count: int) -> Path:
    """Its references are new each time."""
    path = site.folder / f"denials-{len(list(site.folder.glob('denials-*')))}.csv"
    applicants.write(workload.denials(count, prefix=path.stem), path)
    return path


def send(site: Site, count: int, *commands: list[str], **environment: str) -> Cost:
    site.mail.raw.clear()
    cost = run(site, *commands, **environment)
    if len(site.mail.raw) != count:
        raise SystemExit(f"{len(site.mail.raw):,} notices arrived, and {count:,} should have.")
    return cost


def against_plain_script(site: Site, workload: Workload) -> None:
    def ours(engine: str, count: int) -> Cost:
        intake = run(site, reasonbook("ingest", denials_file(site, workload, count)))
        return intake + send(site, count, WORK, REASONBOOK_PDF_ENGINE=engine)

    def theirs(count: int) -> Cost:
        script = [sys.executable, "-m", "benchmarks.plain_script", str(kit)]
        file = denials_file(site, workload, count)
        return replace(send(site, count, [*script, str(file)], FONTCONFIG_FILE=str(fonts_file)), database=0)

    ours(FASTEST, SMALL)  # fills numba's cache, and gives the script its specimen letters
    kit, fonts_file = _write_kit(site, workload), _install_fonts(site)
    theirs(1)
    ways: dict[str, Callable[[int], Cost]] = {SCRIPT: theirs}
    ways |= {engine: partial(ours, engine) for engine in ENGINES}
    _report(
        "From file to sent notice: the clock needs two idle cores",
        [{name: _each_further(way, SMALL, LARGE[name]) for name, way in ways.items()} for _ in range(ROUNDS)],
        targets={"weasyprint": (1.9, 1), "typst": (0, 4.5)},
    )
    site.mail.seconds_per_message = SLOW_MAIL_SECONDS
    # The script sends one at a time, so few notices show its pace.
    sizes = {SCRIPT: (10, 70), **dict.fromkeys(ENGINES, (SMALL, 440))}
    _report(
        f"With a mail server that takes {SLOW_MAIL_SECONDS * 1e3:g} ms a message",
        [{name: _each_further(way, *sizes[name]) for name, way in ways.items()}],
        targets=dict.fromkeys(ENGINES, (5, 0)),
    )


def _each_further(way: Callable[[int], Cost], small: int, large: int) -> Cost:
    """What one more notice costs in milliseconds, which leaves out start-up."""
    pairs = zip(astuple(way(small)), astuple(way(large)), strict=True)
    return Cost(*((more - less) / (large - small) * 1e3 for less, more in pairs))


def _report(title: str, rounds: list[dict[str, Cost]], targets: dict[str, tuple[float, float]]) -> None:
    """The medians. A ratio is taken within each round, and every round's is shown beside their median."""
    measures = ("clock", "processor")
    heading(
        title,
        "Way",
        "Each further notice by the clock, ms",
        "In processor time, ms",
        "Of which Postgres",
        "Times the script's speed by the clock",
        "In processor time",
    )
    for name in rounds[0]:
        times = [median(getattr(each[name], part) for each in rounds) for part in (*measures, "database")]
        cells = ["", ""]
        for place, target in enumerate(targets.get(name, ())):
            ratios = [
                getattr(each[SCRIPT], measures[place]) / getattr(each[name], measures[place])
                for each in rounds
            ]
            cells[place] = f"{at_least(median(ratios), target)} ({', '.join(f'{r:.2f}' for r in ratios)})"
        row(name, *times, *cells)


def two_workers(site: Site, workload: Workload) -> None:
    """Timed by the ledger, from the first notice opened to the last one sent. Each process has as many."""

    def rate(workers: int, engine: str, each: int) -> float:
        count = workers * each
        run(site, reasonbook("ingest", denials_file(site, workload, count)))
        start = timezone.now()
        send(site, count, [*WORK, f"--processes={workers}"], REASONBOOK_PDF_ENGINE=engine)
        events = Event.objects.filter(at__gt=start, name__in=["notice.opened", "notice.sent"])
        return count / events.aggregate(taken=Max("at") - Min("at"))["taken"].total_seconds()

    rate(1, FASTEST, 2)  # fills numba's cache
    heading("Notices a second, by the clock: needs two idle cores", "Engine", "One process", "Two", "Ratio")
    for engine in ENGINES:
        each = 120 if engine == "weasyprint" else 400
        one, two = rate(1, engine, each), rate(2, engine, each)
        row(engine, one, two, at_least(two / one, 1.7))


def _write_kit(site: Site, workload: Workload) -> Path:
    rulebook = Rulebook(workload.creditor, timezone.now())
    confirmed = {"confirmed_texts": frozenset(rulebook.profile().confirmed_texts)}
    specimens = (letter.content.facts for letter in IssuedLetter.objects.order_by("-pk")[:SMALL])
    facts = {specimen.language: specimen.model_copy(update=confirmed) for specimen in specimens}
    reason_of = {name: meaning["reason"] for name, (_, meaning) in credit_models.INPUTS.items()}

    def phrase(reason: str, language: str) -> WordedReason:
        wording = rulebook.wording(reason, language)
        names = {"creditor": facts[language].letterhead.name, "product": facts[language].product}
        parts = ("statement", "education", "action")
        texts = {part: placeholders.fill(getattr(wording, part), names) for part in parts}
        return WordedReason.model_validate(texts)

    kit = Kit(
        estimators={model.label: model.estimator for model in workload.models},
        reference=workload.population[list(reason_of)].sample(100, random_state=0),
        reason_of=reason_of,
        facts=facts,
        phrases={tongue: {code: phrase(code, tongue) for code in reason_of.values()} for tongue in facts},
        key_factors={
            tongue: {code: texts[tongue == "es"] for code, texts in lender.KEY_FACTORS.items()}
            for tongue in facts
        },
        mail_port=site.mail.port,
    )
    path = site.folder / "kit.pickle"
    path.write_bytes(pickle.dumps(kit))
    return path


def _install_fonts(site: Site) -> Path:
    """The script finds the letter's fonts installed and cached, which costs it less than @font-face."""
    path = site.folder / "fonts.conf"
    path.write_text(
        fill("letters/fonts.conf", folders=[fonts.BUNDLED[0].parent], cache=site.folder / "fonts")
    )
    return path
