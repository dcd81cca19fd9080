from collections.abc import Iterable
from datetime import datetime

from django.db import models, transaction

from notices.core.background import nudge
from notices.core.models import DataKey, Decrypted, Encrypted, Leased, Record
from notices.core.queries import compiled
from notices.decisions.models.reference_key import ReferenceKey
from notices.decisions.schema import ContactDetails
from notices.lenders.models import Creditor, Product
from notices.wording.parties import is_guarantor, party_label


class Application(Record):
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="applications", db_index=False)
    product = models.ForeignKey(Product, models.PROTECT, related_name="applications")
    reference = models.CharField(max_length=80)
    key = models.OneToOneField(DataKey, models.PROTECT, related_name="application")
    recorded_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["creditor", "reference"], name="one_per_reference")]
        indexes = [models.Index("creditor", ReferenceKey("reference"), name="reference_in_any_spelling")]

    def __str__(self) -> str:
        return self.reference

    @property
    def application_id(self) -> int:
        return self.pk


class OfApplication(Record):
    application = models.ForeignKey(Application, models.PROTECT, related_name="%(class)ss")

    class Meta:
        abstract = True

    @property
    def creditor_id(self) -> int:
        return self.application.creditor_id


class Applicant(OfApplication):
    party = models.CharField(max_length=20)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["application", "party"], name="one_person_per_party")]

    def __str__(self) -> str:
        return party_label(self.party)

    @property
    def is_guarantor(self) -> bool:
        return is_guarantor(self.party)


class Contact(OfApplication, Encrypted):
    """One version of a person's name, addresses and consent."""

    applicant = models.ForeignKey(Applicant, models.PROTECT, related_name="contacts")
    recorded_at = models.DateTimeField()
    details = Decrypted(ContactDetails)

    def __str__(self) -> str:
        return f"Contact details {self.pk}"


class ApplicationWork(Leased):
    """An application's work state. While it is due, something changed that its notices do not yet reflect."""

    class Priority(models.IntegerChoices):
        NOW = 0
        BULK = 1
        RECHECK = 2

    application = models.OneToOneField(Application, models.PROTECT, primary_key=True, related_name="work")
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="+", db_index=False)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NOW)
    decide_by = models.DateField(null=True)  # the clock of an application that has no decision yet

    class Meta:
        db_table = "decisions_docket"
        # SQLite uses a partial index on "IS NOT NULL", and never one on "NOT (... IS NULL)".
        indexes = [
            models.Index(
                fields=["priority", "due_at"], condition=models.Q(due_at__isnull=False), name="docket_due"
            ),
            models.Index(
                fields=["creditor", "decide_by"],
                condition=models.Q(decide_by__isnull=False),
                name="docket_undecided",
            ),
        ]

    def __str__(self) -> str:
        return f"Work on application {self.pk}"

    @classmethod
    def lock(cls, application_ids: Iterable[int]) -> "list[ApplicationWork]":
        """Whoever changes an application or its notices takes this lock first, always in one order."""
        return locked_work(set(application_ids))

    @classmethod
    @transaction.atomic
    def reopen(cls, application_ids: Iterable[int], *, now: datetime, priority: int = Priority.NOW) -> None:
        """Stop the applications' notices from going until a worker has looked at them again.

        Taking the lease away makes a worker that is already at one discard what it found.
        """
        keys = sorted(set(application_ids))
        for start in range(0, len(keys), 1000):
            batch = keys[start : start + 1000]
            cls.lock(batch)
            more_urgent = models.When(due_at__isnull=False, priority__lt=priority, then="priority")
            cls.objects.filter(pk__in=batch).update(
                priority=models.Case(more_urgent, default=int(priority), output_field=models.IntegerField()),
                due_at=now,
                lease=None,
                tries=0,
            )
        if keys:
            nudge()


@compiled
def locked_work(application_ids: set[int]) -> models.QuerySet[ApplicationWork]:
    return (
        ApplicationWork.objects.select_for_update().filter(application__id__in=application_ids).order_by("pk")
    )
