from functools import cached_property
from uuid import uuid4

from django.db import models

from notices.core.approvals import open_proposal
from notices.core.models import Decrypted, Encrypted, Record
from notices.core.values import Value
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Applicant, Contact, Decision, ReasonSet, WrittenAnswer
from notices.decisions.models.application import OfApplication
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters import kinds
from notices.letters.facts import Facts
from notices.letters.letter import Letter
from notices.wording.models import Wording


class Notice(OfApplication):
    """One notice that is owed to one person. NoticeStatus says how far it has got."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="notices", db_index=False)
    applicant = models.ForeignKey(Applicant, models.PROTECT, related_name="notices")
    kind = models.CharField(max_length=30, choices=kinds.choices)
    revision = models.PositiveSmallIntegerField(default=1)
    corrects = models.ForeignKey("self", models.PROTECT, null=True, related_name="corrections")
    # What a notice of the kind `answer` says. One person's answers are told apart by their revisions.
    answer = models.ForeignKey(WrittenAnswer, models.PROTECT, null=True, related_name="notices")
    uuid = models.UUIDField(default=uuid4, unique=True)  # its name outside the database
    opened_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["decision", "applicant", "kind", "revision"], name="notice_owed_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.application}: {self.get_kind_display()}"

    @property
    def rules(self) -> kinds.Rules:
        return kinds.Kind(self.kind).rules

    def has_outdated_answer(self, history: ApplicationHistory) -> bool:
        return self.answer is not None and self.answer.decision_id != history.last_decision.pk

    def has_answer_pending(self) -> bool:
        """A rejected change counts too, since its author found something wrong with these words."""
        return self.answer is not None and open_proposal(WrittenAnswer, self.answer.request) is not None

    @property
    def replaces(self) -> "Notice | None":
        """The notice that this one corrects, unless that has turned out never to have arrived."""
        return self.corrects if self.corrects and self.corrects.status.may_have_arrived else None


class LetterContent(Value):
    facts: Facts
    letter: Letter


class IssuedLetter(OfApplication, Encrypted):
    """A notice's exact words and bytes. A notice that changes before it goes is issued again."""

    notice = models.ForeignKey(Notice, models.PROTECT, related_name="letters")
    contact = models.ForeignKey(Contact, models.PROTECT, related_name="+")
    profile = models.ForeignKey(CreditorProfile, models.PROTECT, related_name="+", db_index=False)
    policy = models.ForeignKey(ProductPolicy, models.PROTECT, related_name="+", db_index=False)
    reason_set = models.ForeignKey(ReasonSet, models.PROTECT, null=True, related_name="letters")
    sealed_pdf = models.BinaryField()
    pdf_sha256 = models.CharField(max_length=64)
    # What drew the PDF. Both are empty in letters that were issued before they were recorded.
    engine = models.CharField(max_length=60, blank=True)
    template = models.CharField(max_length=100, blank=True)
    number = models.BigIntegerField(null=True)  # empty in letters of earlier releases
    issued_at = models.DateTimeField()
    content = Decrypted(LetterContent)

    def __str__(self) -> str:
        return f"Letter {self.pk}"

    @property
    def delivery_key(self) -> str:
        """The same on every try and after a restore, so that a mailbox can tell a repeat from new words."""
        return f"{self.notice.uuid}@{self.number or self.pk}"

    @cached_property
    def pdf(self) -> bytes:
        return self.key.decrypt(self.sealed_pdf)


class PrintedWording(Record):
    """Which approved wording a letter holds, in order."""

    letter = models.ForeignKey(IssuedLetter, models.PROTECT, related_name="printed", db_index=False)
    rank = models.PositiveSmallIntegerField()
    wording = models.ForeignKey(Wording, models.PROTECT, related_name="printings")

    class Meta:
        ordering = ["rank"]
        constraints = [models.UniqueConstraint(fields=["letter", "rank"], name="one_wording_per_rank")]

    def __str__(self) -> str:
        return f"{self.rank}. {self.wording.phrase}"

    @property
    def creditor_id(self) -> int:
        return self.letter.creditor_id


class Confirmation(OfApplication):
    """A person's word that a notice which waited for one may go."""

    notice = models.ForeignKey(Notice, models.PROTECT, related_name="confirmations")
    cause = models.CharField(max_length=30)
    confirmed_by = models.CharField(max_length=200)
    confirmed_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Confirmation of {self.notice}"


class HoldRelease(OfApplication, Encrypted):
    """A second person's word that facts which seem to contradict each other are all true."""

    decision = models.ForeignKey(Decision, models.PROTECT, related_name="hold_releases")
    findings = models.JSONField()  # the proofreader's message by its key
    released_by = models.CharField(max_length=200)
    released_at = models.DateTimeField()
    note = Decrypted(str)

    def __str__(self) -> str:
        return f"Release of a hold on {self.decision}"


class Remark(OfApplication, Encrypted):
    """An officer's reason for cancelling a notice."""

    notice = models.ForeignKey(Notice, models.PROTECT, related_name="remarks")
    text = Decrypted(str)

    def __str__(self) -> str:
        return f"Remark on {self.notice}"
