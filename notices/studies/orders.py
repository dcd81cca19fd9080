"""Orders a study, and registers the model that came of one."""

import json
from datetime import date, datetime

from django.conf import settings as site
from django.db import transaction
from pydantic import BaseModel

import scoring
from notices.core import ledger
from notices.core.background import nudge
from notices.core.errors import Refused
from notices.core.installation import is_demo
from notices.core.models import DataKey, User
from notices.core.rights import Delegate, Right, require
from notices.core.tasks import TaskRun
from notices.credit_models.models import ModelVersion, ReportOrder
from notices.credit_models.registry import register_model
from notices.lenders.models import Creditor, Product
from notices.studies.models import Study, StudyResult
from scoring.studies.settings import ComparisonSettings, RejectInferenceSettings

MAX_WAITING = 10


@transaction.atomic
def order_study(
    *,
    creditor: Creditor,
    settings: BaseModel,
    product: Product | None = None,
    model_version: ModelVersion | None = None,
    first_day: date | None = None,
    last_day: date | None = None,
    by: ledger.Actor,
    now: datetime,
) -> Study:
    """The type of `settings` says which study. Asking again for one that is waiting returns that one."""
    kind = next(kind for kind, own in Study.SETTINGS.items() if type(settings) is own)
    require(by, Right.MODELS, creditor.pk)
    require(by, Study.right_to_see(kind), creditor.pk)
    if any(part and part.creditor_id != creditor.pk for part in (product, model_version)):
        raise Refused("That belongs to another creditor.")
    if kind in (Study.Kind.DRIFT, *Study.COMPARISONS) and model_version is None:
        raise Refused("Name the model version whose applicants are to be studied.")
    if isinstance(settings, ComparisonSettings):
        versions = ModelVersion.by_label(creditor.model_versions.all())
        challengers = dict.fromkeys(map(versions.get, settings.challengers))
        if not challengers or None in challengers or model_version in challengers:
            raise Refused("Each challenger must be another of this creditor's versions.")
        settings = settings.model_copy(update={"challengers": tuple(map(str, challengers))})
    if first_day and last_day and last_day < first_day:
        raise Refused("The period ends before it begins.")
    if isinstance(settings, RejectInferenceSettings):
        settings = settings.model_copy(update={"retention_months": site.REASONBOOK_BUREAU_MONTHS})
    model_settings = {
        "kind": kind,
        "product": product,
        "model_version": model_version,
        "first_day": first_day,
        "last_day": last_day,
        "settings": settings.model_dump_json(),
    }
    waiting = creditor.studies.filter(state=Study.State.WAITING)
    if same := waiting.filter(**model_settings, lease=None).first():
        return same
    if isinstance(by, User | Delegate) and waiting.count() >= MAX_WAITING:
        raise Refused(f"{MAX_WAITING} studies are waiting already. Try again when one has finished.")
    study = Study(
        creditor=creditor,
        asked_by=ledger.actor_name(by),
        asked_at=now,
        due_at=now,
        is_simulated=is_demo(),
        key=DataKey.create(),
        **model_settings,
    )
    study.encrypt("").save()
    ledger.log("study.ordered", study, by=by, now=now, kind=kind)
    nudge()
    return study


def order_as_study(run: TaskRun[ReportOrder]) -> None:
    """A comparison that was still queued as a report when the installation was upgraded."""
    version = run.task.model_version
    with run.finish():
        order_study(
            creditor=version.creditor,
            settings=ComparisonSettings(challengers=(version.label,)),
            model_version=run.task.against,
            by=ledger.SYSTEM,
            now=run.clock(),
        )


def register_challenger(*, study: Study, label: str, by: ledger.Actor, now: datetime) -> ModelVersion:
    """It explains no decision until its inputs are mapped and a second person approves, like any version."""
    import pandas as pd

    result = StudyResult.objects.filter(study=study).first()
    if not (result and result.sealed_model and result.sealed_sample and result.cutoff is not None):
        raise Refused("Only a finished reject-inference study has a model.")
    model = scoring.load(result.key.decrypt(result.sealed_model))
    sample = pd.DataFrame(**json.loads(result.key.decrypt(result.sealed_sample)))
    if (model.score(sample) <= result.cutoff).all():
        raise Refused("This scorecard would decline nobody. Run the study with more data or more features.")
    with transaction.atomic():
        if earlier := Study.objects.select_for_update().get(pk=study.pk).challenger:
            raise Refused(f"This study's model is already registered as “{earlier}”.")
        version = register_model(
            creditor=study.creditor,
            label=label,
            model=model,
            sample=sample,
            cutoff=result.cutoff,
            by=by,
            now=now,
        )
        Study.objects.filter(pk=study.pk).update(challenger=version)
        ledger.log("study.challenger_registered", study, by=by, now=now, model=version.label)
    return version
