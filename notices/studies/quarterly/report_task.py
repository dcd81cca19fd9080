"""The worker's part of a quarterly report: count, run the studies, draw both editions and store them."""

from dataclasses import replace

from pydantic import TypeAdapter

from notices.audit.batches import snapshot
from notices.core import ledger
from notices.core.installation import is_demo
from notices.core.tasks import TaskRun
from notices.lenders.models import CreditorProfile
from notices.letters import layout
from notices.letters.layout.document import DEFAULT_COLOUR, Headline
from notices.studies.models import QuarterlyReport, QuarterlyResult
from notices.studies.quarterly import editions, notice_parts
from notices.studies.quarterly.parts import NO_FIGURE, Contents, share
from notices.studies.quarterly.population import Population
from notices.studies.quarterly.quarter import Quarter


def make_report(run: TaskRun[QuarterlyReport]) -> None:
    report, now = run.task, run.clock()
    whole = _contents(Population(report.creditor, Quarter.parse(report.quarter), now))
    profile = CreditorProfile.current(report.creditor, now)
    with_part, without = (
        layout.document_to_pdf(
            editions.document(contents, colour=profile.colour if profile else DEFAULT_COLOUR)
        )
        for contents in (whole, replace(whole, fair_lending=None))
    )
    result = QuarterlyResult(
        report=report,
        key=report.key,
        sealed_contents=report.key.encrypt(TypeAdapter(Contents).dump_json(whole)),
        sealed_pdf=report.key.encrypt(without),
        sealed_fair_lending_pdf=report.key.encrypt(with_part),
        made_at=now,
    )
    with run.finish():
        ledger.add("quarterly_report.finished", result, by=ledger.SYSTEM, now=run.clock())


def _contents(population: Population) -> Contents:
    from notices.studies.quarterly import decision_parts, study_parts  # these load pandas

    with snapshot():  # or the tables might disagree about a decision that arrived meanwhile
        cited = decision_parts.citations(population)
        parts = [
            decision_parts.volume(population),
            notice_parts.timeliness(population),
            notice_parts.holds(population),
            decision_parts.reasons(cited),
            decision_parts.overrides(population, cited),
            decision_parts.second_reviews(population),
            notice_parts.corrections(population),
            notice_parts.requests(population),
        ]
        basis, headlines = decision_parts.basis(population), _headlines(population)
    return Contents(
        creditor=population.creditor.name,
        quarter=str(population.quarter),
        made_on=population.today,
        is_simulated=is_demo(),
        headlines=headlines,
        parts=[*parts, study_parts.drift(population), basis],
        fair_lending=study_parts.fair_lending(population),
    )


def _headlines(population: Population) -> list[Headline]:
    def figures(own: Population) -> dict[str, str]:
        notices = own.timeliness.total
        return {
            "Decisions": f"{own.count:,}",
            "Share adverse": share(own.adverse_count, own.count),
            "Notices on time": share(notices.on_time, notice_parts.fallen_due(notices)),
            "Late or overdue": f"{notices.sent_late + notices.overdue:,}",
        }

    before = figures(population.previous) if population.previous.count else {}
    return [
        Headline(label, value, f"Quarter before: {before.get(label, NO_FIGURE)}")
        for label, value in figures(population).items()
    ]
