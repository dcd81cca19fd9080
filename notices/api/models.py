from django.db import models

from notices.core.models import Decrypted, Encrypted
from notices.core.rights import Delegate, Right
from notices.lenders.models import Creditor


class Scope(models.TextChoices):
    DECISIONS = "decisions", "Send decisions and contact details"
    NOTICES = "notices", "Fetch notices and their reasons, and report their delivery"
    AUDIT = "audit", "Search and export"
    STUDIES = "studies", "Send loan performance, bureau and demographic data"
    FAIR_LENDING = "fair_lending", "Run fair-lending studies and read their results"


RIGHTS: dict[str, set[Right]] = {
    Scope.DECISIONS: {Right.OPERATE, Right.VIEW_DECISIONS},
    Scope.NOTICES: {Right.OPERATE, Right.VIEW_DECISIONS},
    Scope.AUDIT: {Right.VIEW_DECISIONS, Right.EXPORT},
    Scope.STUDIES: {Right.MODELS, Right.FAIR_LENDING},
    Scope.FAIR_LENDING: {Right.MODELS, Right.FAIR_LENDING},
}


class ApiKey(models.Model):
    """Only the secret's hash is kept. The secret is random, so a fast hash is enough."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="api_keys")
    name = models.CharField(max_length=60)
    prefix = models.CharField(max_length=16)  # enough of the secret for a person to recognise it
    digest = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField()
    is_test = models.BooleanField(default=False)
    created_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    used_in_minute = models.DateTimeField(null=True)
    uses = models.PositiveIntegerField(default=0)  # in that minute

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def actor(self) -> Delegate:
        """How the ledger names this key, and what its scopes let it do."""
        rights = (right for scope in self.scopes for right in RIGHTS[scope])
        return Delegate(f"key:{self.prefix}", self.creditor_id, rights)


class SandboxApplication(Encrypted):
    """An application that a test key sent. Nothing outside the API reads it."""

    creditor = models.ForeignKey(
        Creditor, models.PROTECT, related_name="sandbox_applications", db_index=False
    )
    name = models.CharField(max_length=64)  # a hash of its reference in capitals
    updated_at = models.DateTimeField(db_index=True)
    contents = Decrypted(str)  # `sandbox.Contents`, in JSON

    class Meta:
        constraints = [models.UniqueConstraint(fields=["creditor", "name"], name="one_test_per_reference")]

    def __str__(self) -> str:
        return f"Test application {self.pk}"


class SandboxNotice(models.Model):
    """Finds a test application by one of its notices."""

    application = models.ForeignKey(SandboxApplication, models.CASCADE, related_name="notices")
    uuid = models.UUIDField(unique=True)
    state = models.CharField(max_length=12)

    def __str__(self) -> str:
        return f"Test notice {self.uuid}"
