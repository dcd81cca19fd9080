"""Loads a version's explainer and sample from its stored files."""

from __future__ import annotations

import hashlib
import json
from functools import lru_cache
from typing import TYPE_CHECKING

import scoring
from notices.core import masking
from notices.credit_models.models.cutoffs import Cutoff
from notices.credit_models.models.version import ModelFiles, ModelVersion

if TYPE_CHECKING:
    import pandas as pd


def explainer_of(version: ModelVersion, other: Cutoff | None = None) -> scoring.Explainer:
    """`other` is a segment's or a price tier's cutoff, to use in place of the version's own."""
    frozen = version.pk, version.sha256, version.reference_sha256
    if other is None:
        return _explainer(*frozen)
    # Beside all applicants, someone who narrowly missed the best price would have nothing against them.
    return _explainer_at(float(other.cutoff), "near-cutoff" if other.tier else version.reference, *frozen)


@lru_cache(maxsize=32)
def _explainer_at(cutoff: float, reference: str, version_id: int, *digests: str) -> scoring.Explainer:
    """Its reference is drawn from the frozen sample, so it is the same whenever it is drawn."""
    from scoring.reference import choose

    own = _explainer(version_id, *digests)
    rows = own.reference
    if reference in ("near-cutoff", "approved"):
        sample = sample_of(ModelVersion.objects.select_related("files__key").get(pk=version_id))
        margin = own.model.margin(sample)
        rows = sample.iloc[choose(reference, margin=margin, passed=own.passes(own.score_of(margin), cutoff))]
    return scoring.Explainer(own.model, cutoff=cutoff, reference=rows, scale=own.scale)


@lru_cache(maxsize=16)
@masking.lifted()
def _explainer(version_id: int, model_sha256: str, reference_sha256: str) -> scoring.Explainer:
    files = ModelFiles.objects.defer("sample").select_related("key").get(version_id=version_id)
    model, frozen = files.key.decrypt(files.model), files.key.decrypt(files.explainer)
    if (hashlib.sha256(model).hexdigest(), hashlib.sha256(frozen).hexdigest()) != (
        model_sha256,
        reference_sha256,
    ):
        raise scoring.ModelError("The stored model is not the one that was registered.")
    return scoring.Explainer.from_bytes(frozen, model=scoring.load(model))


@masking.lifted()
def sample_of(version: ModelVersion) -> pd.DataFrame:
    """The model's inputs for the applicants that it was registered with."""
    import pandas as pd

    return pd.DataFrame(**json.loads(version.files.key.decrypt(version.files.sample)))
