from django.db import models

from notices.core.models import Decrypted, Encrypted
from notices.decisions.models.application import OfApplication
from notices.delivery.channels import base as channels
from notices.letters.models import IssuedLetter, Notice


class Result(models.TextChoices):
    STARTED = "started", "Sending began"
    ACCEPTED = "accepted", "Accepted by the mail server"
    DEFERRED = "deferred", "Not accepted yet"
    UNKNOWN = "unknown", "Connection lost before an answer"
    REFUSED = "refused", "Refused by the mail server"
    DELAYED = "delayed", "Delayed by the recipient's server"
    DELIVERED = "delivered", "Delivered to the mailbox"
    DOUBTFUL = "doubtful", "Reported as possibly undelivered"
    BOUNCED = "bounced"
    FAILED = "failed", "Blocked or dropped on its way"
    WRONG_ANSWER = "wrong_answer", "Identity check failed"
    UNLOCKED = "unlocked", "Page unlocked by an officer"
    OPENED = "opened", "Opened by the applicant"
    RENEWED = "renewed", "New link requested"
    PRINTED = "printed", "Downloaded for printing"
    PULLED = "pulled", "Taken out of its print run"
    HANDED_OVER = "handed_over", "Handed over for mailing"
    CANCELLED = "cancelled", "Cancelled before mailing"
    TOO_LATE = "too_late", "Too late to cancel"
    COLLECTED = "collected"
    MAILED = "mailed"
    RETURNED = "returned", "Returned undelivered"
    REDATED = "redated", "Date of sending corrected"
    WITHDRAWN = "withdrawn", "Record of sending withdrawn"


class DeliveryStep(OfApplication, Encrypted):
    """One thing that happened on a notice's way to its recipient."""

    notice = models.ForeignKey(Notice, models.PROTECT, related_name="steps")
    letter = models.ForeignKey(IssuedLetter, models.PROTECT, null=True, related_name="steps", db_index=False)
    channel = models.CharField(max_length=12, choices=channels.choices)
    result = models.CharField(max_length=12, choices=Result)
    at = models.DateTimeField()
    reported_at = models.DateTimeField(null=True)  # by the reporter's clock, since reports come in any order
    detail = Decrypted(str)  # a server's answer often repeats the address

    class Meta:
        indexes = [models.Index(fields=["at"], condition=models.Q(result="returned"), name="step_of_return")]

    def __str__(self) -> str:
        return f"{self.get_channel_display()}: {self.get_result_display()}"

    @property
    def detail_says_result(self) -> bool:
        """As “Mailed on 2026-03-10.” does, so that a page need not put “Mailed:” before it."""
        return self.result == Result.MAILED and self.detail.startswith(("Mailed on ", "Sent on "))
