"""The parts about what was decided: volume, reasons, overrides and second reviews."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta

from django.db.models import Count

from notices.audit.batches import key_batches
from notices.audit.listing import listed
from notices.audit.population import DECISIONS_PER_BATCH
from notices.audit.review_report import reviews_by_underwriter
from notices.decisions.outcomes import ADVERSE, Mode, Outcome
from notices.studies.fair_lending import against_the_score
from notices.studies.models import Study
from notices.studies.quarterly.parts import Cell, Part, counted, share, table
from notices.studies.quarterly.population import Population
from notices.studies.stored import APPROVES, Reader
from scoring.report import Chart, Section, Series

WEEKS = 13
MAX_REASONS_CHARTED = 10
MAX_REASONS_LISTED = 4
NO_MODEL = "No model"
# A share over these is put on the first page. They prompt a look, and come from no rule of law.
MAX_OVERRIDE_SHARE = 0.05
MAX_DISAGREED_SHARE = 0.1


def volume(population: Population) -> Part:
    total, adverse, before = population.count, population.adverse_count, population.previous
    if not total:
        part = Part("Volume", "No decision is stored for this quarter.")
        part.flag("review", "No decision is stored for this quarter. Check that they are being sent.")
        return part
    lead = f"{counted(total, 'decision was', 'decisions were')} made, of which {adverse:,} "
    lead += f"({share(adverse, total)}) {'was' if adverse == 1 else 'were'} adverse."
    if before.count:
        then_adverse = share(before.adverse_count, before.count)
        lead += f" The quarter before had {before.count:,}, with {then_adverse} adverse."
    now, then = (
        Counter(dict(own.counted.values_list("outcome").annotate(Count("pk"))))
        for own in (population, before)
    )
    outcomes: list[list[Cell]] = [
        [str(outcome.label), now[outcome], share(now[outcome], total), then[outcome]]
        for outcome in Outcome
        if now[outcome] or then[outcome]
    ]
    products: dict[str, Counter[str]] = defaultdict(Counter)
    groups = population.counted.values_list("application__product__name", "outcome", "mode")
    for product, outcome, mode, number in groups.annotate(Count("pk")):
        products[product].update(
            all=number, adverse=number * (outcome in ADVERSE), history=number * (mode == Mode.HISTORY)
        )
    return Part(
        "Volume",
        lead,
        [
            table(
                "Decisions by outcome",
                "A decision is adverse if it refuses what was asked for, or worsens an account.",
                ["Outcome", "Decisions", "Share", "Quarter before"],
                [*outcomes, ["All", total, share(total, total), before.count]],
                _weekly_chart(population),
            ),
            table(
                "Decisions by product",
                "Those imported as history are counted, but their notices were not sent from here.",
                ["Product", "Decisions", "Adverse", "Share adverse", "Imported as history"],
                [
                    [name, own["all"], own["adverse"], share(own["adverse"], own["all"]), own["history"]]
                    for name, own in sorted(products.items())
                ],
            ),
        ],
    )


def _weekly_chart(population: Population) -> Chart:
    """The last week takes in the quarter's odd day."""
    first = population.quarter.first_day
    starts = [day for week in range(WEEKS) if (day := first + timedelta(weeks=week)) <= population.today]
    series = []
    for name, decisions in {"All decisions": population.counted, "Adverse": population.adverse}.items():
        weeks: Counter[int] = Counter()
        for day, number in decisions.values_list("decided_date").annotate(Count("pk")):
            if day:
                weeks[min((day - first).days // 7, WEEKS - 1)] += number
        series.append(Series(name, [weeks[week] for week in range(len(starts))]))
    labels = [f"{day:%b} {day.day}" for day in starts]
    return Chart("line", "Week", "Decisions", labels, series, "number", format=",.0f")


@dataclass
class Citations:
    """Of the adverse decisions of one product and model."""

    decisions: int = 0
    explained: int = 0
    by_hand: int = 0
    cited: Counter[str] = field(default_factory=Counter)
    first: Counter[str] = field(default_factory=Counter)


def citations(population: Population) -> dict[tuple[str, str], Citations]:
    """By the names of product and model, with each decision's reasons as the population export has them."""
    rulebook = population.rulebook
    products = dict(population.creditor.products.values_list("code", "name"))
    found: dict[tuple[str, str], Citations] = defaultdict(Citations)
    for keys in key_batches(population.adverse, DECISIONS_PER_BATCH):
        for decision in listed(keys, rulebook=rulebook):
            model = str(rulebook.models.get(decision.model) or decision.model or NO_MODEL)
            own = found[products[decision.product], model]
            # One reason may be cited for each of two applicants.
            names = list(dict.fromkeys(rulebook.reasons[code].name for code in decision.reasons))
            own.decisions += 1
            own.explained += bool(names)
            own.by_hand += decision.overridden
            own.cited.update(names)
            own.first.update(names[:1])
    return dict(sorted(found.items()))


def reasons(groups: dict[tuple[str, str], Citations]) -> Part:
    cited: Counter[str] = sum((own.cited for own in groups.values()), Counter())
    explained = sum(own.explained for own in groups.values())
    lacking = sum(own.decisions for own in groups.values()) - explained
    part = Part("Reasons", "No adverse decision has reasons on record.")
    if not cited:
        return part
    commonest = _ranked(cited)[:MAX_REASONS_CHARTED]
    part.lead = (
        f"The commonest reason was “{commonest[0]}”, cited in {share(cited[commonest[0]], explained)} "
    )
    part.lead += (
        f"of the {counted(explained, 'adverse decision', 'adverse decisions')} with reasons on record."
    )
    if lacking:
        part.lead += f" There are none for {lacking:,} more, as when a notice is held or not required."
    shares = Series("Share of decisions", [cited[name] / explained for name in commonest])
    columns = ["Product", "Model", "Reason", "Cited", "Out of", "Share", "Cited first"]

    def rows(most: int | None = None) -> Iterator[list[Cell]]:
        for place, own in groups.items():
            for name in _ranked(own.cited)[:most]:
                times = own.cited[name]
                yield [*place, name, times, own.explained, share(times, own.explained), own.first[name]]

    title = "Reasons by product and model"
    excerpt = f"Up to {MAX_REASONS_LISTED} of the commonest for each. The workbook lists them all."
    part.sections = [
        Section(
            "The commonest reasons",
            "The share of those decisions that cite each reason. A decision may cite several.",
            chart=Chart("bar", "", "Share of decisions", commonest, [shares]),
        ),
        table(title, excerpt, columns, rows(MAX_REASONS_LISTED)),
    ]
    part.details = [table(title, "Out of the adverse decisions with reasons on record.", columns, rows())]
    return part


def _ranked(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))


def overrides(population: Population, groups: dict[tuple[str, str], Citations]) -> Part:
    study = Study(creditor=population.creditor, kind=Study.Kind.FAIR_LENDING)
    decided = population.counted.filter(outcome__in=sorted(APPROVES))
    reader = Reader(study, population.now, lambda: None, among=decided)
    scored: Counter[tuple[bool, bool]] = Counter()  # by whether the score passed, and was gone against
    for cases in reader:
        against = against_the_score(cases, reader)
        scored.update((c.approved != against[c.pk], against[c.pk]) for c in cases if c.pk in against)
    by_hand, adverse = sum(own.by_hand for own in groups.values()), population.adverse_count
    lines = [
        ("Approved despite a failing score", scored[False, True], scored[False, True] + scored[False, False]),
        ("Declined despite a passing score", scored[True, True], scored[True, True] + scored[True, False]),
        ("Reasons entered by hand", by_hand, adverse),
    ]
    against_score = scored[False, True] + scored[True, True]
    lead = "No application was scored by a registered model."
    if scored:
        lead = f"Of {counted(scored.total(), 'scored application', 'scored applications')}, "
        lead += f"{counted(against_score, 'was', 'were')} decided against the score."
    if by_hand:
        lead += f" Reasons were entered by hand for {counted(by_hand, 'decision', 'decisions')}."
    part = Part("Overrides", lead)
    if scored or adverse:
        summary = (
            "These are out of the applications that failed the score, those that passed it, and the adverse "
            "decisions. A decline under a knockout rule is no override."
        )
        rows: list[list[Cell]] = [[name, n, whole, share(n, whole)] for name, n, whole in lines]
        part.sections = [table("Overrides by kind", summary, ["Override", "Number", "Out of", "Share"], rows)]
    for name, number, whole in lines:
        if number > MAX_OVERRIDE_SHARE * whole:
            part.flag("review", f"{name}: {number:,} of {whole:,} ({share(number, whole)}).")
    return part


def second_reviews(population: Population) -> Part:
    """By month alone, since the report names nobody."""
    quarter = population.quarter
    months: dict[date, Counter[str]] = defaultdict(Counter)
    for line in reviews_by_underwriter(
        creditor=population.creditor, year=quarter.year, quarter=quarter.number
    ):
        months[line.month].update(all=line.reviews, disagreed=line.disagreed, overturned=line.overturned)
    if not months:
        return Part("Second reviews", "None of this quarter's decisions had a second review.")
    total: Counter[str] = sum(months.values(), Counter())
    lines = {f"{month:%B}": own for month, own in sorted(months.items())} | {"All": total}
    disagreed = f"{total['disagreed']:,} of {counted(total['all'], 'review', 'reviews')}"
    disagreed = f"The second reviewer disagreed in {disagreed} ({share(total['disagreed'], total['all'])})."
    part = Part("Second reviews", disagreed)
    part.sections = [
        table(
            "Second reviews by month",
            "By the month of the decision. One that was amended to an approval counts as overturned.",
            ["Month", "Reviews", "Agreed", "Disagreed", "Then overturned"],
            [
                [name, own["all"], own["all"] - own["disagreed"], own["disagreed"], own["overturned"]]
                for name, own in lines.items()
            ],
        )
    ]
    if total["disagreed"] > MAX_DISAGREED_SHARE * total["all"]:
        part.flag("review", disagreed)
    return part


def basis(population: Population) -> Part:
    """Ties the report to the population export, so that an auditor can count it again."""
    quarter, creditor = population.quarter, population.creditor
    stored, real, amended = population.stored.count(), population.real.count(), population.amended.count()
    part = Part(
        "How this was counted",
        "The report shows what the records hold. It is no opinion on legal compliance.",
        [
            table(
                "From the export to this report",
                f"A decision belongs to the quarter of its date, in the time zone {creditor.time_zone}. Its "
                "notices and reviews are counted with it, as they stood when the report was made. The "
                f"population export for {quarter.first_day} to {quarter.last_day} has the same decisions.",
                ["Decisions", "Number"],
                [
                    ["In the export", stored],
                    ["Less trials in shadow mode", stored - real],
                    ["Less those replaced by an amendment", amended],
                    ["Less entries of “no decision yet”", real - amended - population.count],
                    ["Counted in this report", population.count],
                ],
            )
        ],
    )
    if refused := creditor.refused_rows.filter(resolved_at=None).count():
        rows = counted(refused, "row could not be imported and is", "rows could not be imported and are")
        part.add_finding("review", f"{rows} not counted. Their applicants may be owed a notice.")
    return part
