from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from django.db import models

from notices.core.models import Decrypted, Encrypted, Record, Version
from notices.core.values import Value
from notices.credit_models.models import ModelMapping
from notices.credit_models.models.cutoffs import Cutoff
from notices.credit_models.models.mapping import Label, Unit
from notices.decisions.models.decision import Decision
from notices.decisions.schema import Code
from notices.lenders.models import ProductPolicy
from notices.wording.models import Reason, RuleTable
from notices.wording.parties import Party


class Source(models.TextChoices):
    RULE = "rule", "Knockout rule"
    UNDERWRITER = "underwriter"
    MODEL = "model"
    LENDER_MODEL = "lender_model", "The lender's own explanation of its model"
    BUREAU_SCORE = "bureau_score", "A bureau score's key factor"
    OVERRIDE = "override", "Entered by hand"


class LabelledAmount(Value):
    label: Label
    value: float
    unit: Unit


class Cited(Value):
    reason: str
    about: Party
    source: Source
    sensitive: bool = False
    contribution: float | None = None
    field: str = ""
    situation: str = "any"
    value: float | str | None = None
    unit: Unit = "number"
    target: float | None = None  # this field alone at this value passes the cutoff
    # The way of moving the value that improves this applicant's score. It is empty if none was tried.
    helps: Literal["", "down", "up", "neither"] = ""
    exact: str = ""  # the situation "value:N", where every input of the reason holds the amount N
    label: Label | None = None  # set only where the value can be shown, so not for a blank or a code
    further: tuple[LabelledAmount, ...] = ()  # the reason's other inputs that counted against, worst first


class Scoring(Value):
    """The deciding model's score, recomputed, and how it came about."""

    score: float
    passed: bool
    baseline: float
    contributions: dict[str, float]
    sampling_error: float = 0
    cutoff: Cutoff | None = None  # where it is not the version's own
    read_as_blank: tuple[str, ...] = ()  # inputs that were sent as text such as NA
    # By input, the special codes that shaped these reasons and that the model version does not declare.
    undeclared_codes: dict[str, tuple[float, ...]] = {}


class Findings(Value):
    cited: tuple[Cited, ...] = ()
    scoring: Scoring | None = None
    computed: tuple[Cited, ...] = ()  # under an override, what would have been cited
    not_computed: str = ""  # under an override, why nothing could be


class OverrideDetails(Value):
    reasons: tuple[Code, ...]
    justification: str


class Override(Version, Encrypted):
    """Reasons entered by hand, in place of the computed ones."""

    subject_field = "decision"

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="overrides", editable=False)
    details = Decrypted(OverrideDetails)

    class Meta:
        constraints = Version.rules("decision")

    @property
    def application_id(self) -> int:
        return self.decision.application_id

    @property
    def title(self) -> str:
        return f"Reasons by hand: {self.decision.application}"

    def problems(self, now: datetime) -> Iterator[str]:
        if not self.details.reasons:
            yield "Give at least one reason."
        if not self.details.justification:
            yield "Say why these are the true reasons."
        yield from Reason.unknown(self.creditor_id, (entry.code for entry in self.details.reasons))
        application = self.decision.application
        later = application.decisions.filter(pk__gt=self.decision_id).exclude(supersedes="")
        if any(amendment.details.reasons_by_hand == "drop" for amendment in later):
            yield "An amendment has dropped these reasons. Withdraw them, or enter them on the amendment."
        parties = {"application", *application.applicants.values_list("party", flat=True)}
        parties -= set(self.decision.details.removed)
        if any(entry.about not in parties for entry in self.details.reasons):
            yield "Say which person on the application each reason is about."


class ReasonSet(Record, Encrypted):
    """The reasons found for a decision, with the versions that they were found under."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="reason_sets")
    policy = models.ForeignKey(ProductPolicy, models.PROTECT, related_name="+")
    model_mapping = models.ForeignKey(
        ModelMapping, models.PROTECT, null=True, related_name="reason_sets", db_column="release_id"
    )
    rule_table = models.ForeignKey(RuleTable, models.PROTECT, null=True, related_name="+")
    override = models.ForeignKey(Override, models.PROTECT, null=True, related_name="+")
    bureau_tables = models.JSONField(default=list)  # their keys
    found_at = models.DateTimeField()
    findings = Decrypted(Findings)

    def __str__(self) -> str:
        return f"Reasons for {self.decision}"

    @property
    def creditor_id(self) -> int:
        return self.decision.creditor_id

    @property
    def application_id(self) -> int:
        return self.decision.application_id


class CitedReason(Record):
    """The searchable part of a ReasonSet, which outlives a purge."""

    reason_set = models.ForeignKey(ReasonSet, models.PROTECT, related_name="cited", db_index=False)
    rank = models.PositiveSmallIntegerField()
    reason = models.ForeignKey(Reason, models.PROTECT, related_name="citations")
    source = models.CharField(max_length=20, choices=Source)

    class Meta:
        ordering = ["rank"]
        constraints = [models.UniqueConstraint(fields=["reason_set", "rank"], name="one_reason_per_rank")]

    def __str__(self) -> str:
        return f"{self.rank}. {self.reason}"

    @property
    def creditor_id(self) -> int:
        return self.reason.creditor_id
