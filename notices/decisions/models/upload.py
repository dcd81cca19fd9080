import hashlib
from datetime import datetime, timedelta
from typing import Any, Self

from django.conf import settings
from django.db import models

from notices.core import ledger
from notices.core.models import Decrypted, Encrypted, Task
from notices.core.values import Value
from notices.decisions.models.decision import Refusal
from notices.decisions.models.import_profile import Feed
from notices.decisions.outcomes import Mode
from notices.decisions.schema import Submission
from notices.lenders.models import Creditor

MAX_STALL = timedelta(hours=1)  # a file that no worker takes up again must not make its notices late


class UnknownWord(Value):
    kind: str
    word: str
    count: int


class FileReading(Value):
    """How an uploaded file is read. A file with no header has a person's details for column names."""

    columns: tuple[str, ...]
    first_rows: tuple[tuple[str, ...], ...] = ()
    profile: dict[str, Any] | None = None  # the fields of an ImportProfile, approved or not
    profile_number: int | None = None  # the version that they started from
    proposal: int | None = None  # the one that this upload last made of them
    renames: dict[str, str] = {}  # in place of a profile, where the upload is older than profiles
    product: str = ""
    day_first: bool | None = None
    decimal_comma: bool | None = None
    # What the dry run found.
    notes: tuple[str, ...] = ()
    conventions: dict[str, bool | None] = {}
    unknown_words: tuple[UnknownWord, ...] = ()
    examples: tuple[Submission, ...] = ()  # the first rows that owe a letter
    failure: str = ""


class Upload(Task, Encrypted):
    """A decisions file on its way in. Its key is destroyed as soon as it is stored or discarded."""

    class State(models.TextChoices):
        NEW = "new", "Waiting for its columns"
        CHECKING = "checking", "Dry run under way"
        CHECKED = "checked", "Checked, not yet stored"
        STORING = "storing", "Being stored"
        FAILED = "failed", "Stopped"
        DONE = "done", "Stored"
        DISCARDED = "discarded"

    WAITING = (State.NEW, State.CHECKED, State.FAILED)  # for a person
    RUNNING = (State.CHECKING, State.STORING)

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="uploads")
    name = models.CharField(max_length=150)
    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.LIVE)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    feed = models.ForeignKey(Feed, models.PROTECT, null=True, related_name="uploads")
    uploaded_at = models.DateTimeField()
    size = models.PositiveIntegerField(null=True)  # in bytes
    # Of a file from the watched folder: its path there, what it is known by, and what its result file says.
    dropped_as = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)
    reported_state = models.CharField(max_length=10, blank=True)
    total = models.PositiveIntegerField(default=0)
    counts = models.JSONField(default=dict)  # a receipt's status -> rows, in the present run
    reading = Decrypted(FileReading)

    class Meta:
        indexes = [models.Index(fields=["due_at"], condition=~models.Q(due_at=None), name="upload_due")]
        constraints = [
            models.UniqueConstraint(
                fields=["fingerprint"], condition=~models.Q(fingerprint=""), name="dropped_file_taken_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.name} (upload {self.pk})"

    @classmethod
    def creditors_storing(cls, now: datetime) -> set[int]:
        """Those of which only part of a file of live decisions is stored yet."""
        storing = cls.objects.filter(due_at__gt=now - MAX_STALL, state=cls.State.STORING, mode=Mode.LIVE)
        return set(storing.exclude(counts={}).values_list("creditor", flat=True))

    def note(self, **changes: Any) -> Self:
        return self.encrypt(self.reading.model_copy(update=changes))

    @property
    def actor(self) -> ledger.Actor:
        """Nobody stands behind a file from the watched folder."""
        return self.by or ledger.SYSTEM

    def record_failure(self, cause: str, *, now: datetime) -> None:
        self.state = self.State.FAILED
        self.note(failure=cause).save()
        ledger.log("upload.failed", self, by=ledger.SYSTEM, now=now, **self.counts)

    @property
    def rows_done(self) -> int:
        return sum(self.counts.values())

    @property
    def run(self) -> str:
        """Names the latest dry run, since each one seals its choices afresh."""
        return hashlib.sha256(self.sealed).hexdigest()


class UploadPart(models.Model):
    """A piece of the encrypted file. In pieces, a worker can read a file without holding all of it."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts", db_index=False)
    start = models.PositiveIntegerField()  # the place of its first byte in the file
    sealed = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "start"], name="one_part_per_place")]

    def __str__(self) -> str:
        return f"Part of upload {self.upload_id}"


class UploadRefusal(Encrypted):
    """A row that an upload's latest run refused. It is sealed under the upload's key."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="refusals")
    line = models.PositiveIntegerField()
    reference = models.CharField(max_length=80, blank=True)
    name_hash = models.CharField(max_length=32, blank=True)  # as in RefusedRow
    refusal = Decrypted(Refusal)

    class Meta:
        indexes = [
            models.Index(fields=["reference"], name="upload_refusal_by_reference"),
            models.Index(fields=["name_hash"], name="upload_refusal_by_name"),
        ]

    def __str__(self) -> str:
        return f"Row {self.line}"
