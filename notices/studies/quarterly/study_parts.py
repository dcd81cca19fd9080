"""The parts that the drift and fair-lending studies compute."""

from dataclasses import asdict, replace

from django.utils.text import get_text_list
from pydantic import TypeAdapter

from notices.core.commands import USER_ERRORS
from notices.credit_models.models import ModelVersion
from notices.studies import drift as drift_study
from notices.studies.fair_lending import period_report
from notices.studies.models import Study
from notices.studies.quarterly.parts import Part, counted, table
from notices.studies.quarterly.population import Population
from notices.studies.reports import with_reason_names
from notices.studies.stored import Reader
from scoring.fairness.sections import TOO_FEW
from scoring.report import Report, Section
from scoring.studies.settings import DriftSettings

# The drift study's sections, each with what an alert in it means.
CHECKS = {
    "Scores": "its scores",
    "Inputs": "its inputs",
    "Mix of reasons": "its mix of reasons",
    "Reference": "the applicants near its cutoff",
}
VERDICTS = {True: "Stable", False: "Shifted", None: "Too few to judge"}
# The fair-lending sections that are printed only when they are marked for review.
LESSER = ("Reasons cited", "Overrides to", "Late notices")
MAX_ROWS_PRINTED = 12


def drift(population: Population) -> Part:
    labels = population.counted.values_list("model_label", flat=True).distinct()
    versions = sorted({own for label in labels if (own := population.rulebook.models.get(label))}, key=str)
    if not versions:
        return Part("Drift", "No registered model made a decision in this quarter.")
    part = Part(
        "Drift", f"{counted(len(versions), 'registered model was', 'registered models were')} in use."
    )
    verdicts = {str(version): _check(version, population, part) for version in versions}
    if not part.findings:
        part.lead += f" {_without_a_shift([verdict for own in verdicts.values() for verdict in own])}"
    summary = (
        "Drift is a change in who applies, which can make a model or its reasons less sound. The quarter's "
        "last month with enough applicants is compared with the quarter before, or with a newer model's "
        "first three months. It is also compared with the reference, the sample that reasons are based on."
    )
    rows = ([label, *own] for label, own in verdicts.items())
    part.sections.insert(0, table("Drift by model", summary, ["Model", *CHECKS], rows))
    return part


def _without_a_shift(verdicts: list[str]) -> str:
    """A board reads only this sentence, so a check that could not be made must not pass for a stable one."""
    stable = verdicts.count(VERDICTS[True])
    if not stable:
        return "There were too few applicants to judge drift."
    if stable == len(verdicts):
        return "No shift was found."
    return (
        f"{stable:,} of {len(verdicts):,} checks found no shift. "
        "The rest had too few applicants, in this quarter or to compare it with."
    )


def _check(version: ModelVersion, population: Population, part: Part) -> list[str]:
    """Add the version's study to the part, and return the verdict of each check."""
    try:
        sections = _drift_of(version, population)
    except USER_ERRORS:  # the message may quote an applicant's input
        part.add_finding("review", f"The model {version} could not be checked. A drift study will say why.")
        return ["Not checked"] * len(CHECKS)
    passed = {section.title: section.passed for section in sections}
    if shifted := [words for check, words in CHECKS.items() if passed.get(check) is False]:
        part.add_finding("review", f"The model {version} shows a shift in {get_text_list(shifted, 'and')}.")
    for section in sections:
        named = replace(section, title=f"{section.title}: {version}")
        part.details.append(named)
        if section.passed is False:
            part.sections.append(replace(named, rows=[]))
    return [VERDICTS[passed.get(check)] for check in CHECKS]


def _drift_of(version: ModelVersion, population: Population) -> list[Section]:
    first, last = population.quarter.previous.first_day, population.quarter.last_day
    study = Study(
        creditor=population.creditor,
        kind=Study.Kind.DRIFT,
        model_version=version,
        first_day=first,
        last_day=last,
        settings=DriftSettings().model_dump_json(),
    )
    among = population.real | population.previous.real
    study_report = (
        drift_study.gather(Reader(study, population.now, lambda: None, among=among)).compute().report
    )
    sections = _named(study_report, population)
    # The study judges the latest month that has enough applicants, which may lie before this quarter.
    start = f"{population.quarter.first_day:%Y-%m}"
    return [own if own.rows and own.columns[-1] >= start else replace(own, passed=None) for own in sections]


def fair_lending(population: Population) -> Part:
    quarter = population.quarter
    try:
        study_report = period_report(
            creditor=population.creditor,
            first_day=quarter.first_day,
            last_day=quarter.last_day,
            now=population.now,
            after_batch=lambda: None,
        )
    except USER_ERRORS as error:
        part = Part("Fair lending", f"No groups could be compared. {error}")
        if population.count:
            part.flag("review", "No groups could be compared for fair lending.")
        return part
    sections = _named(study_report, population)
    marked = [own.title[:1].lower() + own.title[1:] for own in sections if own.passed is False]
    lead = counted(len(marked), "comparison of groups is", "comparisons of groups are")
    part = Part("Fair lending", f"{lead if marked else 'No comparison of groups is'} marked for review.")
    if too_few := sum(TOO_FEW in own.summary for own in sections):
        part.lead += f" {counted(too_few, 'comparison had', 'comparisons had')} too few applicants."
    part.lead += " The study covers those who applied in the quarter."
    if marked:
        part.flag("review", f"Groups differ enough to review in {get_text_list([*marked], 'and')}.")
    part.details = sections
    unmarked = (own for own in sections if own.passed is not False)
    others = [own for own in unmarked if own.title.startswith(LESSER) or TOO_FEW in own.summary]
    part.sections = [_excerpt(own) for own in sections if own not in others]
    if others:
        rows = (
            [own.title, "Too few applicants" if TOO_FEW in own.summary else "Nothing marked"]
            for own in others
        )
        part.sections.append(
            table("Other comparisons", "The workbook has their figures.", ["Comparison", "Result"], rows)
        )
    return part


def _excerpt(section: Section) -> Section:
    """Of a long table, a reader needs only the rows that are marked."""
    if len(section.rows) <= MAX_ROWS_PRINTED:
        return section
    rows = [row for row in section.rows if row[-1].startswith("Review")]
    summary = f"{section.summary} {'Only marked rows are shown. ' * bool(rows)}The workbook has every row."
    return replace(section, summary=summary, rows=rows, chart=None)


def _named(report: Report, population: Population) -> list[Section]:
    names = {code: reason.name for code, reason in population.rulebook.reasons.items()}
    return TypeAdapter(Report).validate_python(with_reason_names(asdict(report), names)).sections
