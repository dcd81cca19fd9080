from django.db import models

from notices.lenders.models import Creditor


class Scope(models.TextChoices):
    DECISIONS = "decisions", "Send decisions and contact details"
    NOTICES = "notices", "Fetch notices and report their delivery"
    AUDIT = "audit", "Search and export"
    STUDIES = "studies", "Send loan performance, bureau and demographic data"


class ApiKey(models.Model):
    """Only the secret's hash is kept. The secret is random, so a fast hash is enough."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="api_keys")
    name = models.CharField(max_length=60)
    prefix = models.CharField(max_length=11)  # enough of the secret for a person to recognise it
    digest = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField()
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    used_in_minute = models.DateTimeField(null=True)
    uses = models.PositiveIntegerField(default=0)  # in that minute

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def actor(self) -> str:
        """How the ledger names this key."""
        return f"key:{self.prefix}"
