import json
from collections.abc import Iterable, Mapping
from functools import cached_property

from django.db import models
from django.utils.datastructures import CaseInsensitiveMapping

from notices.core.models import DataKey, Record
from notices.credit_models.model_files import REFERENCES
from notices.lenders.models.creditor import Creditor
from scoring.scale import Scale


class ModelVersion(Record):
    """A frozen model with its cutoff, scale and reference. A new cutoff is a new version."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="model_versions")
    label = models.CharField(max_length=80, help_text="How decisions name this version.")
    family = models.CharField(max_length=100)
    method = models.CharField(max_length=20)
    sha256 = models.CharField(max_length=64)
    input_pairs = models.JSONField()  # a list, because Postgres would reorder an object's keys
    own_codes = models.JSONField(default=list)  # the reason codes that a PMML scorecard declares
    cutoff = models.FloatField()
    scale = models.CharField(max_length=200)
    reference = models.CharField(max_length=20)
    reference_rows = models.PositiveIntegerField()
    reference_sha256 = models.CharField(max_length=64)
    findings = models.JSONField(default=list)  # of the screen for prohibited bases: field, basis, message
    parity = models.TextField(blank=True)  # what was compared with the original, and the reader's notes
    special_codes = models.TextField(blank=True, default="")  # in words; empty if the sample was not searched
    higher_is_better = models.BooleanField(default=False)
    gives_points = models.BooleanField(default=False)
    sample_rows = models.PositiveIntegerField(default=0)
    sample_passing = models.PositiveIntegerField(default=0)
    sample_bad = models.PositiveIntegerField(default=0)  # 0 where the sample had no outcomes
    registered_by = models.CharField(max_length=200)
    registered_at = models.DateTimeField()

    class Meta:
        db_table = "lenders_modelversion"
        constraints = [models.UniqueConstraint(fields=["creditor", "label"], name="one_model_per_label")]

    def __str__(self) -> str:
        return self.label

    @staticmethod
    def by_label(versions: "Iterable[ModelVersion]") -> "Mapping[str, ModelVersion]":
        """Decisions name a version by its label, in any letter case."""
        return CaseInsensitiveMapping({version.label: version for version in versions})

    def is_named(self, label: str) -> bool:
        return label.lower() == self.label.lower()

    @cached_property
    def inputs(self) -> dict[str, str]:
        """Each input's name and its kind, "number" or "category", in the model's own order."""
        return dict(self.input_pairs)

    def facts(self) -> dict[str, str]:
        """What an approver and a reviewer need to know of this version, in words."""
        scale = Scale(**json.loads(self.scale))
        score = {
            "model": "Points" if self.gives_points else "The probability of a bad outcome",
            "probability_good": "The probability of a good outcome",
            "points": f"Points: {scale.offset:g} + {scale.factor:g} times the log-odds of a good outcome",
        }[scale.kind]
        rounding = "" if scale.decimals is None else f", rounded to {scale.decimals} decimals"
        side = "above" if self.higher_is_better else "below"
        method = "by sampling, with a recorded error" if self.method == "sampled" else "exactly"
        outcomes = (
            f"{self.sample_bad:,} went bad, and the model ranks them the right way."
            if self.sample_bad
            else "No outcome column was named, so the model's direction was not checked."
        )
        return {
            "Model": f"{self.family} with {len(self.inputs)} inputs, explained {method}",
            "Score": score + rounding,
            "Cutoff": f"Passes {'at or ' * scale.cutoff_passes}{side} {self.cutoff:.12g}",
            "Reference": f"{REFERENCES[self.reference]} ({self.reference_rows:,} rows)",
            "Sample": f"{self.sample_passing:,} of {self.sample_rows:,} applicants pass. {outcomes}",
            **({"Special codes": self.special_codes} if self.special_codes else {}),
            "Parity": self.parity,
            "SHA-256": self.sha256,
        }


class ModelFiles(Record):
    """A version's large parts, encrypted, and apart from it so that no list loads them."""

    version = models.OneToOneField(ModelVersion, models.PROTECT, related_name="files")
    key = models.ForeignKey(DataKey, models.PROTECT, related_name="+")
    model = models.BinaryField()
    explainer = models.BinaryField()
    sample = models.BinaryField()

    class Meta:
        db_table = "lenders_modelfiles"
        verbose_name_plural = "model files"

    def __str__(self) -> str:
        return f"Files of {self.version}"

    @property
    def creditor_id(self) -> int:
        return self.version.creditor_id
