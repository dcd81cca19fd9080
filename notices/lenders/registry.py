"""Registers model versions and loads them again to explain decisions."""

from __future__ import annotations

import hashlib
import io
import json
from dataclasses import asdict
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from django.db import transaction

import scoring
from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import DataKey, User
from notices.core.rights import Right, require
from notices.lenders.models import Creditor, ModelFiles, ModelVersion

if TYPE_CHECKING:
    import pandas as pd

MOST_SAMPLE_ROWS_KEPT = 50_000


def register_model(
    *,
    creditor: Creditor,
    label: str,
    model: scoring.Model,
    sample: pd.DataFrame,
    cutoff: float,
    scale: scoring.Scale | None = None,
    reference: str | pd.DataFrame = "near-cutoff",
    is_bad: pd.Series | None = None,
    by: ledger.Actor,
    now: datetime,
) -> ModelVersion:
    """Freeze a model with its cutoff and reference. It explains nothing until a Release of it is approved."""
    from scoring.screen import check_direction, screen

    if isinstance(by, User):
        require(by, Right.MODELS, creditor.pk)
    label = label.strip()
    if not 1 <= len(label) <= 80:
        raise Refused("Give the model version a label of 1 to 80 characters.")
    if creditor.model_versions.filter(label__iexact=label).exists():
        raise Refused(f"{creditor} already has a model version “{label}”. A changed model needs a new label.")
    if is_bad is not None:
        check_direction(model, sample, is_bad)
    explainer = scoring.Explainer(
        model, population=sample, cutoff=cutoff, reference=reference, scale=scale or scoring.Scale()
    )
    frozen = explainer.to_bytes()
    version = ModelVersion(
        creditor=creditor,
        label=label,
        family=model.family,
        method=model.method,
        sha256=model.sha256,
        inputs={field.name: field.kind for field in model.fields},
        own_codes=list(getattr(model, "reason_codes", ())),
        cutoff=float(cutoff),
        scale=json.dumps(asdict(explainer.scale)),
        reference=reference if isinstance(reference, str) else "stated",
        reference_rows=len(explainer.reference),
        reference_sha256=hashlib.sha256(frozen).hexdigest(),
        findings=[asdict(finding) for finding in screen(model, sample)],
        registered_by=ledger.actor_name(by),
        registered_at=now,
    )
    wanted = {name.casefold() for name in version.inputs}
    kept = sample[[column for column in sample if str(column).casefold() in wanted]]
    kept = kept.sample(min(len(kept), MOST_SAMPLE_ROWS_KEPT), random_state=0).sort_index()
    with transaction.atomic():
        ledger.add("model.registered", version, by=by, now=now)
        key = DataKey.create()
        files = ModelFiles(
            version=version,
            key=key,
            model=key.encrypt(model.to_bytes()),
            explainer=key.encrypt(frozen),
            sample=key.encrypt(kept.to_json(orient="split", index=False, double_precision=15).encode()),
        )
        ledger.add("model.stored", files, by=by, now=now)
    return version


def explainer_of(version: ModelVersion) -> scoring.Explainer:
    return _explainer(version.pk, version.sha256, version.reference_sha256)


@lru_cache(maxsize=16)
def _explainer(version_id: int, model_sha256: str, reference_sha256: str) -> scoring.Explainer:
    files = ModelFiles.objects.defer("sample").select_related("key").get(version_id=version_id)
    model, frozen = files.key.decrypt(files.model), files.key.decrypt(files.explainer)
    if (hashlib.sha256(model).hexdigest(), hashlib.sha256(frozen).hexdigest()) != (
        model_sha256,
        reference_sha256,
    ):
        raise scoring.ModelError("The stored model is not the one that was registered.")
    return scoring.Explainer.from_bytes(frozen, model=scoring.load(model))


def sample_of(version: ModelVersion) -> pd.DataFrame:
    """The model's inputs for the applicants that it was registered with."""
    import pandas as pd

    text = version.files.key.decrypt(version.files.sample).decode()
    return pd.read_json(
        io.StringIO(text), orient="split", dtype=False, convert_dates=False, precise_float=True
    )
