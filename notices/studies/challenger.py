"""Gathers one version's applications, with whatever inputs its challengers need, for a comparison.

No reason is stored for any decision, so nothing can be sent.
"""

from collections import Counter
from datetime import datetime

import pandas as pd

from notices.core.errors import Refused
from notices.credit_models import mappings
from notices.credit_models.models import ModelMapping, ModelVersion
from notices.credit_models.models.explainers import explainer_of
from notices.studies import reject_inference
from notices.studies.groups import Groups
from notices.studies.inputs import DAY, Findings, Gathered, Growing, input_dtypes, inputs_for
from notices.studies.models import Study, UploadedInputs
from notices.studies.stored import Case, Reader
from scoring import comparison
from scoring.report import Report, Section
from scoring.tables import key

MAX_NAMED = 10


def gather(reader: Reader) -> Gathered:
    study, settings, today = reader.study, reader.study.options, reader.today
    assert study.model_version
    versions = [study.model_version, *(reader.rulebook.models[label] for label in settings.challengers)]
    if any("reference" in version.inputs for version in versions):
        raise Refused("A comparison cannot read a model that has an input named reference.")
    applications = Growing(reference=object, segment=str, opened_on=DAY)
    performance = Growing(reference=object, **reject_inference.MONTHS)
    groups = Groups(settings) if study.kind == Study.Kind.ALTERNATIVE_SEARCH else None
    inputs = {v: Growing(reference=object, **input_dtypes(v.inputs, [v])) for v in versions}
    absent = {version: Counter[str]() for version in versions}
    for batch in reader:
        cases = {case.pk: case for case in batch if versions[0].is_named(case.model) and not case.knocked_out}
        _add_uploaded(cases)
        loans = reject_inference.add_performance(performance, cases)
        applications.add(
            [
                (
                    case.reference,
                    case.segment,
                    loans.get(pk, {}).get("opened_on") or case.applied_on.isoformat(),
                )
                for pk, case in cases.items()
            ]
        )
        if groups:
            groups.add(cases)
        for version, table in inputs.items():
            rows = []
            for case, values in inputs_for(version, list(cases.values())):
                if values is None:
                    absent[version].update(n for n in version.inputs if key(n) not in (case.inputs or {}))
                else:
                    rows.append((case.reference, *values))
            table.add(rows)

    tables = {"applications": applications.frame(), "performance": performance.frame()}
    if tables["applications"].empty:
        raise Refused(f"“{versions[0]}” decided no application in this period.")
    demographics, applicants = groups.frames() if groups else (None, None)
    if demographics is not None:
        tables["demographics"] = demographics
    frames = [table.frame() for table in inputs.values()]
    for place, (version, frame) in enumerate(zip(versions, frames, strict=True)):
        tables[f"challenger-{place}" if place else "champion"] = frame
        _note_absent(version, absent[version], frame, reader)
    candidates, described = _candidates(versions, frames, reader.rulebook.now)
    # The ledger vouches for the report, and not for the study's settings.
    purpose = getattr(settings, "purpose", "")
    opening = [*([Section("Why these models were tried", purpose)] if purpose else []), described]

    def compute() -> Findings:
        found = comparison.study(
            tables["applications"],
            candidates,
            performance=tables["performance"],
            demographics=demographics,
            applicants=applicants,
            settings=settings,
            today=today,
        )
        return Findings(Report([*opening, *found.report.sections]), tables={"changes": found.changes})

    return Gathered(tables, compute)


def _add_uploaded(cases: dict[int, Case]) -> None:
    """What was stored with the decision wins, since that is what the champion saw."""
    for pk, sealed in UploadedInputs.objects.filter(application__in=cases).values_list(
        "application", "sealed"
    ):
        cases[pk].inputs = cases[pk].decrypt(sealed) | (cases[pk].inputs or {})


def _note_absent(version: ModelVersion, absent: Counter[str], complete: pd.DataFrame, reader: Reader) -> None:
    commonest = absent.most_common(MAX_NAMED)
    if complete.empty:
        raise Refused(
            f"No application has all the inputs of “{version}”. They lack {', '.join(dict(commonest))}. "
            "Upload a file of challenger inputs under Study data, or have decisions keep them from now on."
        )
    reader.notes.update({f"Left out for lacking {name}, which {version} needs": n for name, n in commonest})


def _candidates(
    versions: list[ModelVersion], inputs: list[pd.DataFrame], now: datetime
) -> tuple[list[comparison.Candidate], Section]:
    """With the section that records exactly which models were tried."""
    candidates: list[comparison.Candidate] = []
    rows = []
    for version, frame in zip(versions, inputs, strict=True):
        # The champion is what runs today, whatever is being drafted for it.
        approved = None if candidates else ModelMapping.current(version, now)
        model_mapping = (
            approved or mappings.latest(version, now) or ModelMapping(model_version=version, mapping={})
        )
        groups = model_mapping.named_groups()
        if candidates and not (version.own_codes or versions[0].own_codes):
            groups = {n: reason for n, reason in candidates[0].groups.items() if n in version.inputs} | groups
        cutoffs = {c.segment: float(c.cutoff) for c in model_mapping.other_cutoffs if not c.tier}
        explainer = explainer_of(version)
        candidates.append(
            comparison.Candidate(version.label, explainer, frame.set_index("reference"), groups, cutoffs)
        )
        facts, drafted = version.facts(), "A draft" if model_mapping.mapping else "None"
        rows.append(
            [
                version.label,
                facts["Model"],
                "; ".join([facts["Cutoff"], *(f"{name}: {cutoff:.12g}" for name, cutoff in cutoffs.items())]),
                f"Version {model_mapping.number}" if model_mapping.number else drafted,
                version.sha256[:16],
            ]
        )
    summary = (
        f"They are compared on the applications that {versions[0]} decided, except those that a knockout "
        f"rule declined. An input that a challenger has not mapped takes its reason from {versions[0]}. "
        "Nothing was sent."
    )
    return candidates, Section(
        "The models", summary, None, ["Model", "Kind", "Cutoff", "Mapping", "SHA-256 begins"], rows
    )
