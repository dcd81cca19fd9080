from django.db import models

from notices.core.models import DataKey, Record
from notices.lenders.models.creditor import Creditor


class ModelVersion(Record):
    """A frozen model with its cutoff, scale and reference. A new cutoff is a new version."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="model_versions")
    label = models.CharField(max_length=80, help_text="How decisions name this version.")
    family = models.CharField(max_length=100)
    method = models.CharField(max_length=20)
    sha256 = models.CharField(max_length=64)
    inputs = models.JSONField()  # field name -> "number" or "category"
    own_codes = models.JSONField(default=list)  # the reason codes that a PMML scorecard declares
    cutoff = models.FloatField()
    scale = models.CharField(max_length=200)
    reference = models.CharField(max_length=20)
    reference_rows = models.PositiveIntegerField()
    reference_sha256 = models.CharField(max_length=64)
    findings = models.JSONField(default=list)  # of the screen for prohibited bases: field, basis, message
    registered_by = models.CharField(max_length=200)
    registered_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["creditor", "label"], name="one_model_per_label")]

    def __str__(self) -> str:
        return self.label


class ModelFiles(Record):
    """A version's large parts, encrypted, and apart from it so that no list loads them."""

    version = models.OneToOneField(ModelVersion, models.PROTECT, related_name="files")
    key = models.ForeignKey(DataKey, models.PROTECT, related_name="+")
    model = models.BinaryField()
    explainer = models.BinaryField()
    sample = models.BinaryField()

    class Meta:
        verbose_name_plural = "model files"

    def __str__(self) -> str:
        return f"Files of {self.version}"

    @property
    def creditor_id(self) -> int:
        return self.version.creditor_id
