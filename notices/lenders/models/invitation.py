from django.conf import settings
from django.db import models

from notices.lenders.models.creditor import Creditor, Role


class Invitation(models.Model):
    """Roles at one creditor for whoever holds a link. Only the hash of the link's token is kept."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="invitations")
    email = models.EmailField()
    roles = models.JSONField()
    token_sha256 = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invitation {self.pk} to {self.creditor}"

    @property
    def role_labels(self) -> list[str]:
        return [Role(role).label for role in self.roles]
