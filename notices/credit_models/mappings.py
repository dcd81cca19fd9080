"""Maps a model version's inputs to reasons, puts it up for approval, validates it and retires it."""

from collections import defaultdict
from datetime import datetime

from django.db import transaction

from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.tasks import TaskRun
from notices.credit_models import model_reports
from notices.credit_models.models import FieldMapping, ModelMapping, ModelVersion, ReportOrder
from notices.credit_models.models.explainers import explainer_of, sample_of
from notices.lenders.models import Creditor
from notices.wording.suggestions import suggest_reason


def latest(version: ModelVersion, now: datetime) -> ModelMapping | None:
    """The mapping that is being drafted, or else the approved one."""
    proposal = approvals.open_proposal(ModelMapping, version)
    return (
        proposal.draft
        if proposal and isinstance(proposal.draft, ModelMapping)
        else ModelMapping.current(version, now)
    )


def suggestions(version: ModelVersion) -> dict[str, str]:
    scored = dict(version.creditor.reasons.offered().filter(scored=True).values_list("code", "name"))
    return {name: code for name in version.inputs if (code := suggest_reason(name, scored))}


@transaction.atomic
def submit(*, draft: ModelMapping, by: User, now: datetime, opened: ModelMapping | None = None) -> Proposal:
    """Put a mapping up for approval, and have it validated so that its approver can read the report."""
    proposal = approvals.propose(draft=draft, opened=opened, by=by, now=now)
    model_reports.order_report(version=draft.model_version, by=by, now=now)
    return proposal


def retire(*, version: ModelVersion, by: User, now: datetime) -> Proposal:
    model_mapping = ModelMapping.current(version, now)
    if model_mapping is None or model_mapping.retired:
        raise Refused("This model version is not live.")
    return approvals.propose(draft=model_mapping.revised(retired=True), by=by, now=now)


def validate(run: TaskRun[ReportOrder]) -> None:
    from scoring import validation

    version = run.task.model_version
    model_mapping = latest(version, run.clock())
    report = validation.validate(
        explainer_of(version),
        sample_of(version),
        groups=model_mapping.named_groups() if model_mapping else None,
        levers={name: f.lever() for name, f in model_mapping.fields.items() if f.change}
        if model_mapping
        else None,
    )
    digest = model_mapping.mapping_digest if model_mapping else ""
    with run.finish():
        model_reports.file_report(order=run.task, report=report, mapping_digest=digest, now=run.clock())


def live_uses(creditor: Creditor, now: datetime) -> dict[str, dict[str, FieldMapping | None]]:
    """For each reason's code, the live models that can cite it, each with one input that maps to it."""
    uses: dict[str, dict[str, FieldMapping | None]] = defaultdict(dict)
    mappings = ModelMapping.in_effect(now).filter(model_version__creditor=creditor, retired=False)
    for model_mapping in mappings.select_related("model_version"):
        for code in model_mapping.code_reasons.values():
            uses[code][model_mapping.model_version.label] = None
        for field in model_mapping.fields.values():
            uses[field.reason][model_mapping.model_version.label] = field
    return dict(uses)
