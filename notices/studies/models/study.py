import json
from datetime import datetime
from typing import Any

from django.db import models
from pydantic import BaseModel

from notices.core import ledger, masking
from notices.core.models import DataKey, EncryptedTask, Record
from notices.core.rights import Right
from notices.credit_models.models import ModelVersion
from notices.lenders.models import Creditor, Product
from scoring.studies.settings import (
    AlternativeSearchSettings,
    ComparisonSettings,
    DriftSettings,
    FairLendingSettings,
    RejectInferenceSettings,
)


class Intake(models.Model):
    """One file or API call of study data, and what became of its rows."""

    class Kind(models.TextChoices):
        PERFORMANCE = "performance", "Loan performance"
        BUREAU_REPORTS = "bureau-reports", "Bureau reports"
        BUREAU_LOANS = "bureau-loans", "Loans taken elsewhere"
        DEMOGRAPHICS = "demographics", "Demographic data"
        CHALLENGER_INPUTS = "challenger-inputs", "Challenger inputs"

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="intakes")
    kind = models.CharField(max_length=20, choices=Kind)
    source = models.CharField(max_length=200)
    by = models.CharField(max_length=200)
    at = models.DateTimeField()
    stored = models.PositiveIntegerField(default=0)
    corrected = models.PositiveIntegerField(default=0)
    repeat = models.PositiveIntegerField(default=0)
    refused = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} from {self.source}"


class Study(EncryptedTask):
    class Kind(models.TextChoices):
        REJECT_INFERENCE = "reject-inference", "Reject inference"
        FAIR_LENDING = "fair-lending", "Fair lending"
        DRIFT = "drift", "Drift"
        COMPARISON = "comparison", "Model comparison"
        ALTERNATIVE_SEARCH = "alternative-search", "Less discriminatory model"

    COMPARISONS = (Kind.COMPARISON, Kind.ALTERNATIVE_SEARCH)
    WITH_DEMOGRAPHICS = (Kind.FAIR_LENDING, Kind.ALTERNATIVE_SEARCH)

    SETTINGS: dict[str, type[BaseModel]] = {
        Kind.REJECT_INFERENCE: RejectInferenceSettings,
        Kind.FAIR_LENDING: FairLendingSettings,
        Kind.DRIFT: DriftSettings,
        Kind.COMPARISON: ComparisonSettings,
        Kind.ALTERNATIVE_SEARCH: AlternativeSearchSettings,
    }

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="studies")
    kind = models.CharField(max_length=20, choices=Kind)
    product = models.ForeignKey(Product, models.PROTECT, null=True, related_name="+")
    model_version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    first_day = models.DateField(null=True)  # of application
    last_day = models.DateField(null=True)
    settings = models.TextField()  # as JSON, in text because JSONB rewrites numbers
    asked_by = models.CharField(max_length=200)
    is_simulated = models.BooleanField(default=False)
    # True only of a version's newest drift study, while it finds the frozen reference out of date.
    is_alert = models.BooleanField(default=False)
    challenger = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")

    class Meta:
        verbose_name_plural = "studies"
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="study_due")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} study {self.pk}{' (simulated data)' * self.is_simulated}"

    def record_failure(self, cause: str, *, now: datetime) -> None:
        super().record_failure(cause, now=now)
        self.inputs.all().delete()
        ledger.log("study.failed", self, by=ledger.SYSTEM, now=now)

    @classmethod
    def right_to_see(cls, kind: str) -> Right:
        return Right.FAIR_LENDING if kind in cls.WITH_DEMOGRAPHICS else Right.VIEW_DECISIONS

    @property
    def options(self) -> Any:
        return self.SETTINGS[self.kind].model_validate_json(self.settings)


class StudyResult(Record):
    """Aggregates only, so it outlives the applications. It is sealed because it is confidential."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="result")
    key = models.ForeignKey(DataKey, models.PROTECT, related_name="+")
    applications = models.PositiveIntegerField()
    warnings = models.PositiveIntegerField()
    sealed_report = models.BinaryField()
    # Of a reject-inference study: its model, the cutoff, and a sample in which no row is an applicant's.
    sealed_model = models.BinaryField(null=True)
    sealed_sample = models.BinaryField(null=True)
    cutoff = models.FloatField(null=True)
    made_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Result of study {self.study_id}"

    @property
    def creditor_id(self) -> int:
        return self.study.creditor_id

    @property
    def report(self) -> dict[str, Any]:
        with masking.lifted():
            return json.loads(self.key.decrypt(self.sealed_report))


class KeptInput(models.Model):
    """Some rows of one of the tables that a study ran on, sealed under the study's key."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="inputs")
    table = models.CharField(max_length=20)
    rows = models.PositiveIntegerField()
    applications = models.TextField(default="")  # whose rows these are, packed by `id_sets`
    expires_on = models.DateField(null=True, db_index=True)  # the earliest limit of its bureau data
    sealed = models.BinaryField()

    def __str__(self) -> str:
        return f"Part of the {self.table} of study {self.study_id}"
