"""Gathers outcomes, overrides, lateness and demographic data for a fair-lending study."""

from collections.abc import Callable
from datetime import date, datetime

import numpy as np

from notices.credit_models import mappings
from notices.credit_models.models.explainers import explainer_of
from notices.lenders.models import Creditor
from notices.letters.models import NoticeStatus, State
from notices.studies.groups import Groups
from notices.studies.inputs import Findings, Gathered, Growing, input_dtypes, scored_by
from notices.studies.models import Study
from notices.studies.stored import Case, Reader
from scoring import fairness
from scoring.report import Report

MAX_SAMPLED_EXPLANATIONS = 500  # explaining by sampling costs thousands of scores an applicant


def period_report(
    *, creditor: Creditor, first_day: date, last_day: date, now: datetime, after_batch: Callable[[], object]
) -> Report:
    """A study of every product that stores nothing. The caller shows it only with `Right.FAIR_LENDING`.

    It has the settings of the creditor's last finished study, such as its control groups.
    """
    kind = Study.Kind.FAIR_LENDING
    last = creditor.studies.filter(kind=kind, state=Study.State.DONE).order_by("pk").last()
    settings = last.settings if last else "{}"
    study = Study(creditor=creditor, kind=kind, first_day=first_day, last_day=last_day, settings=settings)
    return gather(Reader(study, now, after_batch)).compute().report


def gather(reader: Reader) -> Gathered:
    version, settings = reader.study.model_version, reader.study.options
    outcomes = Growing(
        reference=object, approved=float, reasons=str, overridden=float, late=float, offered_rate=float
    )
    groups = Groups(settings)
    scored = Growing(reference=object, **(input_dtypes(version.inputs, [version]) if version else {}))
    for cases in reader:
        by_pk = {case.pk: case for case in cases}
        late, overridden = _late(list(by_pk), reader.today), against_the_score(cases, reader)
        outcomes.add(
            [
                (c.reference, c.approved, c.reasons, overridden.get(c.pk), late.get(c.pk), c.offered_rate)
                for c in cases
            ]
        )
        groups.add(by_pk)
        if version:
            scored.add(
                [(case.reference, *inputs) for case, inputs in scored_by(version, cases, reader.notes)]
            )

    demographics, applicants = groups.frames()
    tables = {"applications": outcomes.frame(), "demographics": demographics}
    explainer = named = None
    if version:
        tables["inputs"], explainer = scored.frame(), explainer_of(version)
        model_mapping = mappings.latest(version, reader.rulebook.now)
        named = model_mapping.named_groups() if model_mapping and not version.own_codes else None
        if version.method == "sampled":
            most = min(settings.sample_size, MAX_SAMPLED_EXPLANATIONS)
            settings = settings.model_copy(update={"sample_size": most})
    return Gathered(
        tables,
        lambda: Findings(
            fairness.study(
                **tables, applicants=applicants, explainer=explainer, groups=named, settings=settings
            )
        ),
    )


def _late(application_ids: list[int], today: date) -> dict[int, bool]:
    """Whether any notice missed its deadline. One that is unsent and not yet due says nothing either way."""
    owed = NoticeStatus.objects.filter(application__in=application_ids, is_shadow=False)
    dated = owed.exclude(state=State.CANCELLED).exclude(deadline=None)
    late: dict[int, bool] = {}
    for pk, deadline, sent in dated.values_list("application", "deadline", "sent_date"):
        assert deadline
        if sent or today > deadline:
            late[pk] = late.get(pk, False) or (sent or today) > deadline
    return late


def against_the_score(cases: list[Case], reader: Reader) -> dict[int, bool]:
    """Whether the outcome went against the score. A knockout rule is policy, and nobody's override."""
    overridden: dict[int, bool] = {}
    scored = [case for case in cases if case.score is not None and not case.knocked_out]
    for version in reader.rulebook.models.values():
        if not (own := [case for case in scored if version.is_named(case.model)]):
            continue
        cutoffs = np.array([version.cutoff if case.cutoff is None else case.cutoff for case in own])
        passed = explainer_of(version).passes([case.score for case in own], cutoffs)
        overridden |= {case.pk: case.approved != passes for case, passes in zip(own, passed, strict=True)}
    return overridden
