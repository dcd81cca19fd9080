from collections.abc import Sequence
from typing import Any, Self

from django.db import models
from django.db.models.functions import Upper

from notices.core.models import Decrypted, Encrypted, Record
from notices.core.values import Value
from notices.decisions.models.application import Application
from notices.decisions.models.reference_key import ReferenceKey
from notices.decisions.outcomes import ADVERSE, GRANTED, Mode, Outcome
from notices.decisions.schema import DecisionDetails, plain_word
from notices.lenders.models import Creditor


class DecisionQuerySet(models.QuerySet["Decision"]):
    def successors(self, *, with_shadow: bool = False) -> Self:
        """For a subquery: the decision, if there is one, that amends or overturns the outer query's."""
        found = self.filter(application=models.OuterRef("application"), supersedes=models.OuterRef("label"))
        found = found.exclude(supersedes="")  # its index's condition
        return found if with_shadow else found.exclude(mode=Mode.SHADOW)


class Decision(Record, Encrypted):
    application = models.ForeignKey(Application, models.PROTECT, related_name="decisions", db_index=False)
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="decisions")
    label = models.CharField("decision id", max_length=100)
    supersedes = models.CharField(max_length=100, blank=True)  # another's label, in the same application
    outcome = models.CharField(max_length=20, choices=Outcome)
    mode = models.CharField(max_length=10, choices=Mode)
    received_date = models.DateField(null=True)
    completed_date = models.DateField(null=True)
    decided_date = models.DateField(null=True, db_index=True)
    decider = models.CharField(max_length=80, blank=True)
    # A label and no foreign key, because a decision may arrive before its model is registered.
    model_label = models.CharField("model", max_length=80, blank=True)
    state = models.CharField(max_length=2, blank=True)
    recorded_at = models.DateTimeField()
    intake_version = models.PositiveSmallIntegerField(null=True)  # empty if the first release stored it
    details = Decrypted(DecisionDetails)

    objects = DecisionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["application", "label"], name="one_decision_per_label")
        ]
        indexes = [
            models.Index(fields=["creditor", "decided_date", "outcome"], name="decision_by_day"),
            # It has every column that the report of second reviews needs, so that reads no decision's row.
            models.Index(
                fields=["creditor", "decided_date", "id", "decider", "application", "label"],
                condition=models.Q(outcome__in=sorted(outcome.value for outcome in ADVERSE)),
                name="decision_adverse",
            ),
            models.Index(fields=["creditor", "state", "id"], name="decision_by_state"),
            models.Index("creditor", Upper("decider"), "id", name="decision_by_decider"),
            models.Index("creditor", Upper("model_label"), "id", name="decision_by_model"),
            models.Index(
                fields=["creditor", "mode", "id"],
                condition=models.Q(mode=Mode.HISTORY) | models.Q(mode=Mode.SHADOW),
                name="decision_not_live",
            ),
            models.Index(
                fields=["application", "supersedes"],
                condition=~models.Q(supersedes=""),
                name="decision_amendments",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.application}: {self.get_outcome_display()}"


def last_decision(decisions: Sequence[Decision]) -> Decision:
    """The one that arrived last, leaving aside trials in shadow."""
    return ([row for row in decisions if row.mode != Mode.SHADOW] or decisions)[-1]


class Fault(Value):
    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class Refusal(Value):
    cells: dict[str, Any]
    faults: tuple[Fault, ...]


class RefusedRow(Encrypted):
    """A row that could not be stored. It waits here, because its applicant may be owed a notice."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="refused_rows")
    source = models.CharField(max_length=200)
    line = models.PositiveIntegerField()
    reference = models.CharField(max_length=80, blank=True)
    outcome = models.CharField(max_length=20, blank=True)  # empty where it could not be read
    # A keyed hash of the applicant's name, which finds the row when it comes back with another reference.
    name_hash = models.CharField(max_length=32, blank=True, db_index=True)
    refused_at = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    refusal = Decrypted(Refusal)

    class Meta:
        indexes = [
            models.Index(
                fields=["creditor", "reference"], condition=models.Q(resolved_at=None), name="refused_open"
            ),
            models.Index(
                "creditor",
                ReferenceKey("reference"),
                condition=models.Q(resolved_at=None),
                name="refused_open_in_any_spelling",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.source}, row {self.line}"

    @property
    def may_withdraw_consent(self) -> bool:
        return any(fault.field.endswith("email_consent") for fault in self.refusal.faults)

    @property
    def may_stop_a_notice(self) -> bool:
        """It may undo a decision, or withdraw consent to email."""
        if plain_word(self.refusal.cells.get("mode")) == Mode.SHADOW:
            return False
        undoes = self.outcome in (Outcome.OVERTURNED, *GRANTED)
        return undoes or self.may_withdraw_consent or bool(self.refusal.cells.get("supersedes"))
