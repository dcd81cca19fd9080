from django.db import models

from notices.lenders.models import Creditor


class Alert(models.Model):
    """Officers have been told of this concern about this row, and are not alerted to it again."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="+", db_index=False)
    concern = models.CharField(max_length=30)
    subject_id = models.BigIntegerField()
    sent_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["creditor", "concern", "subject_id"], name="alerted_once")
        ]

    def __str__(self) -> str:
        return f"{self.concern} {self.subject_id}"
