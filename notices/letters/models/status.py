from datetime import date
from enum import StrEnum
from typing import Self

from django.db import models
from django.db.models.lookups import IsNull

from notices.core import restore_guard
from notices.core.holds import hold_label
from notices.core.models import Leased
from notices.core.queries import compiled
from notices.credit_models.models import ModelVersion
from notices.decisions.models import Application, ApplicationWork, ReasonSet
from notices.lenders.models import Creditor, Product
from notices.letters.models.notice import IssuedLetter, Notice, PrintedWording
from notices.wording.models import Phrase


class State(models.TextChoices):
    WAITING = "waiting", "Being prepared"
    SCHEDULED = "scheduled", "Waiting for the offer to lapse"
    HELD = "held"
    TO_EMAIL = "to_email", "Ready to email"
    TO_PRINT = "to_print", "Waiting for print"
    TO_COLLECT = "to_collect", "Waiting for the lender's system"
    TO_MAIL = "to_mail", "Waiting for the mailing service"
    LINK_SENT = "link_sent", "Link emailed, not yet opened"
    PRINTING = "printing", "In a print run"
    COLLECTED = "collected", "With the lender's system"
    MAILING = "mailing", "With the mailing service"
    SENT = "sent"
    SHADOW = "shadow", "Shadow: never sent"
    CANCELLED = "cancelled"


READY = {State.TO_EMAIL, State.TO_PRINT, State.TO_COLLECT, State.TO_MAIL}
EDITABLE = {State.WAITING, State.SCHEDULED, State.HELD, *READY}  # it can still be changed or cancelled
IN_DELIVERY = {State.LINK_SENT, State.PRINTING, State.COLLECTED, State.MAILING}
OWED = EDITABLE | IN_DELIVERY  # its clock is running


class DeliveryNote(models.TextChoices):
    """What is unusual about a notice that is ready, on its way or sent. The label is its usual message."""

    RETRYING = "retrying", "The mail server has not accepted it yet."
    PRINTED = "printed", ""  # its run was downloaded, so a paper copy may exist
    OUTDATED = "outdated", "Something changed after this letter left. Take it out if it has not been mailed."
    RETURNED = "returned", "The post returned it."
    # Why it goes on paper after all.
    BOUNCED = "bounced", "The email was refused, or bounced."
    EMAIL_FAILED = "email_failed", "The email could not be sent, or may not have been delivered."
    MAILING_FAILED = "mailing_failed", "The mailing service did not mail it."
    MAILING_UNCONFIRMED = "mailing_unconfirmed", "The mailing service did not report its mailing in time."
    NOT_FOR_MAILING = (
        "not_for_mailing",
        "The mailing service is not set up, or cannot take the recipient's or the creditor's address.",
    )
    NO_TIME_FOR_MAILING = "no_time_for_mailing", "The deadline is too near to wait for the mailing service."
    LINK_UNOPENED = "link_unopened", "The emailed link was not opened in time."
    NO_TIME_FOR_LINK = "no_time_for_link", "The deadline is too near to wait for a link to be opened."
    NOTHING_TO_ASK = (
        "nothing_to_ask",
        "A link could not check who opens it: the applicant's postal code is missing or is on your "
        "letterhead, and no id_last4 was sent.",
    )


class CancelCause(StrEnum):
    NOT_OWED = "not_owed"  # it is opened again if it comes to be owed
    BY_OFFICER = "by_officer"


# NoticeStatus.has_left, as a filter.
LEFT = (
    models.Q(was_emailed=True)
    | models.Q(state__in=[State.COLLECTED, State.MAILING])
    | (models.Q(state=State.PRINTING) & ~models.Q(cause=""))
)


class Pause(models.Model):
    """Stops a creditor's notices, or those of one product, model or phrase. Their clocks run on."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="pauses")
    product = models.ForeignKey(Product, models.PROTECT, null=True, blank=True, related_name="+")
    model_version = models.ForeignKey(ModelVersion, models.PROTECT, null=True, blank=True, related_name="+")
    phrase = models.ForeignKey(Phrase, models.PROTECT, null=True, blank=True, related_name="+")
    note = models.CharField("why", max_length=200)
    applied_at = models.DateTimeField()
    lifted_at = models.DateTimeField(null=True)

    class Meta:
        db_table = "letters_brake"

    def __str__(self) -> str:
        return f"Pause on {self.phrase or self.model_version or self.product or self.creditor}"

    @property
    def scope(self) -> str:
        parts = {"product": self.product, "model": self.model_version, "phrase": self.phrase}
        return ", ".join(f"{name} “{part}”" for name, part in parts.items() if part) or "all notices"

    @property
    def covers(self) -> models.Q:
        """A filter on NoticeStatus."""
        covered = models.Q(creditor=self.creditor_id)
        if self.product_id:
            covered &= models.Q(application_product=self.product_id)
        if self.model_version_id:
            sets = ReasonSet.objects.filter(model_mapping__model_version=self.model_version_id)
            covered &= models.Q(models.Exists(sets.filter(pk=models.OuterRef("reason_set"))))
        if self.phrase_id:
            printed = PrintedWording.objects.filter(wording__phrase=self.phrase_id)
            covered &= models.Q(models.Exists(printed.filter(letter=models.OuterRef("letter"))))
        return covered


@compiled
def pauses_in_force() -> models.QuerySet[Pause]:
    return Pause.objects.filter(lifted_at=None)


class NoticeStatusQuerySet(models.QuerySet["NoticeStatus"]):
    def owed(self) -> Self:
        return self.filter(state__in=OWED, is_shadow=False)

    def not_left(self) -> Self:
        """Those that a change to the set-up still reaches."""
        return self.exclude(LEFT)

    def free_to_go(self) -> Self:
        """Every channel asks this last: nothing changed since the letter was issued, and no pause is on."""
        # Looked up row by row. Given a join, Postgres may read every application's work row.
        changed = ApplicationWork.objects.filter(pk=models.OuterRef("application")).values("due_at")
        return self.filter(IsNull(models.Subquery(changed), True)).unpaused()

    def unpaused(self) -> Self:
        if restore_guard.is_paused():
            return self.none()
        free = self
        for pause in pauses_in_force():
            free = free.exclude(pause.covers)
        return free


class NoticeStatus(Leased):
    """A notice's work state. Change it only while holding its application's ApplicationWork lock."""

    notice = models.OneToOneField(Notice, models.PROTECT, primary_key=True, related_name="status")
    application = models.ForeignKey(Application, models.PROTECT, related_name="statuses")
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="+", db_index=False)
    is_shadow = models.BooleanField(default=False)
    state = models.CharField(max_length=12, choices=State, default=State.WAITING)
    priority = models.PositiveSmallIntegerField(
        choices=ApplicationWork.Priority, default=ApplicationWork.Priority.BULK
    )
    cause = models.CharField(max_length=30, blank=True)  # a HoldCause, a DeliveryNote or a CancelCause
    message = models.TextField(blank=True)
    reason_set = models.ForeignKey(ReasonSet, models.PROTECT, null=True, related_name="+", db_index=False)
    letter = models.ForeignKey(IssuedLetter, models.PROTECT, null=True, related_name="+", db_index=False)
    deadline = models.DateField(null=True)
    mail_by = models.DateField(null=True)  # the deadline less the time that paper takes
    paper_only = models.BooleanField(default=False)  # email failed, or an officer chose paper
    in_large_release = models.BooleanField(default=False)
    # True from the moment that a send begins: if its worker dies, nobody knows whether it arrived.
    may_have_arrived = models.BooleanField(default=False)
    was_emailed = models.BooleanField(default=False)  # these words went, as a link or in full
    channel = models.CharField(max_length=12, blank=True)
    sent_date = models.DateField(null=True)  # in the creditor's time zone
    # Copies of facts that never change, so that a period's timeliness is read from this table alone.
    notice_kind = models.CharField(max_length=30)
    corrects_another = models.BooleanField(default=False)
    application_product = models.ForeignKey(
        Product, models.PROTECT, null=True, related_name="+", db_index=False
    )
    decision_date = models.DateField(null=True)
    start_date = models.DateField(
        null=True
    )  # when the application was completed, or else received or decided

    objects = NoticeStatusQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "notice statuses"
        indexes = [
            models.Index(fields=["creditor", "state", "deadline"], name="status_by_state"),
            models.Index(fields=["creditor", "state", "notice"], name="status_in_order"),
            models.Index(fields=["creditor", "sent_date", "deadline"], name="status_by_sent_date"),
            models.Index(fields=["creditor", "decision_date"], name="status_by_decision_date"),
            models.Index(
                fields=["creditor", "cause"], condition=models.Q(state=State.HELD), name="status_held"
            ),
            models.Index(
                fields=["creditor", "channel"], condition=~models.Q(channel=""), name="status_by_channel"
            ),
            models.Index(
                fields=["creditor"],
                condition=models.Q(sent_date__gt=models.F("deadline")),
                name="status_late",
            ),
            models.Index(
                fields=["priority", "due_at"], condition=models.Q(due_at__isnull=False), name="status_due"
            ),
        ]

    def __str__(self) -> str:
        return self.get_state_display()

    @property
    def cause_title(self) -> str:
        return hold_label(self.cause)

    @property
    def note(self) -> DeliveryNote | None:
        return DeliveryNote(self.cause) if self.cause in DeliveryNote.values else None

    @property
    def can_be_recalled(self) -> bool:
        """In delivery, but nobody has seen it: a link's page checks the state before it shows anything."""
        return self.state == State.LINK_SENT or (self.state == State.PRINTING and not self.cause)

    @property
    def has_left(self) -> bool:
        """Its words are history: only news of its application, or an officer's correction, changes them."""
        return self.was_emailed or (self.state in IN_DELIVERY and not self.can_be_recalled)

    def is_late(self, today: date) -> bool:
        if self.deadline is None or self.is_shadow or self.state == State.CANCELLED:
            return False
        return (self.sent_date or today) > self.deadline
