from datetime import datetime
from uuid import uuid4

from django.db import models

from notices.core import ledger
from notices.core.models import DataKey, EncryptedTask, Record
from notices.lenders.models import Creditor


class QuarterlyReport(EncryptedTask):
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="quarterly_reports")
    uuid = models.UUIDField(default=uuid4, unique=True)  # its name in the API
    quarter = models.CharField(max_length=6)  # such as 2026Q4
    asked_by = models.CharField(max_length=200)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["creditor", "quarter"],
                condition=models.Q(state="waiting"),
                name="one_report_under_way",
            )
        ]

    def __str__(self) -> str:
        return f"Report for {self.quarter}"

    def record_failure(self, cause: str, *, now: datetime) -> None:
        super().record_failure(cause, now=now)
        ledger.log("quarterly_report.failed", self, by=ledger.SYSTEM, now=now)


class QuarterlyResult(Record):
    """What a board was shown. It holds only totals, so it outlives the applications."""

    report = models.OneToOneField(QuarterlyReport, models.PROTECT, related_name="result")
    key = models.ForeignKey(DataKey, models.PROTECT, related_name="+")
    sealed_contents = models.BinaryField()
    sealed_pdf = models.BinaryField()
    sealed_fair_lending_pdf = models.BinaryField()  # the whole report, with that part
    made_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Result of quarterly report {self.report_id}"

    @property
    def creditor_id(self) -> int:
        return self.report.creditor_id
