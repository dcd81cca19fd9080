import hmac
import json
from collections.abc import Iterable
from typing import Any

from django.db import models

from notices.core.models.record import Record

# The events that say who saw or took personal data.
ACCESS = (
    models.Q(name__endswith=".viewed")
    | models.Q(name__endswith=".exported")
    | models.Q(name__endswith=".downloaded")
)
RUN_DOWNLOADED = "print_run.downloaded"
# Of those, the lists and files for which only the event itself says whose data they held.
IN_BULK = models.Q(application_id=None) & ~models.Q(name=RUN_DOWNLOADED)


class Checkpoint(Record):
    """A signed batch of events, chained to the batch before it."""

    number = models.PositiveBigIntegerField(unique=True)
    previous = models.CharField(max_length=64, blank=True)
    # Each event's id (8 bytes) and digest (32), so that a check can name the one edited or removed.
    leaves = models.BinaryField()
    sealed_at = models.DateTimeField()
    public_key = models.CharField(max_length=64)
    signature = models.CharField(max_length=128)

    def __str__(self) -> str:
        return f"Checkpoint {self.number}"


class Event(Record):
    """One change, with the digest of the record that it wrote. It holds nothing personal."""

    set_once = ("checkpoint_id",)

    name = models.CharField(max_length=60)
    at = models.DateTimeField()
    actor = models.CharField(max_length=200)
    # Plain numbers, because the ledger lies beneath the apps that own creditors and applications.
    creditor_id = models.BigIntegerField(null=True)
    application_id = models.BigIntegerField(null=True, db_index=True)
    subject_type = models.CharField(max_length=60)
    subject_id = models.BigIntegerField()
    subject_digest = models.CharField(max_length=64, blank=True)
    data = models.TextField(blank=True)  # text, because JSONB rewrites numbers and so would change the digest
    mac = models.CharField(max_length=32, blank=True)  # shows that its writer had the master key
    checkpoint = models.ForeignKey(Checkpoint, models.PROTECT, null=True, related_name="events")

    class Meta:
        indexes = [
            models.Index(fields=["subject_type", "subject_id"], name="event_by_subject"),
            models.Index(fields=["creditor_id", "id"], condition=ACCESS, name="event_of_access"),
            models.Index(fields=["creditor_id"], condition=ACCESS & IN_BULK, name="event_of_bulk_access"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def details(self) -> dict[str, Any]:
        return json.loads(self.data or "{}")

    def mac_under(self, key: bytes) -> str:
        """It covers all but the id, which the database gives out later."""
        subject = self.creditor_id, self.application_id, self.subject_type, self.subject_id
        facts = (
            self.name,
            self.at and self.at.timestamp(),
            self.actor,
            *subject,
            self.subject_digest,
            self.data,
        )
        return hmac.digest(key, json.dumps([str(fact) for fact in facts]).encode(), "sha256")[:16].hex()

    def is_vouched_for(self, keys: Iterable[bytes]) -> bool:
        return any(hmac.compare_digest(self.mac_under(key).encode(), str(self.mac).encode()) for key in keys)
