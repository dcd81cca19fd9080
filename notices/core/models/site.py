from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    def __str__(self) -> str:
        return self.get_full_name() or self.username


class Installation(models.Model):
    """The one row that ties this database to its master key."""

    master_key_id = models.CharField(max_length=16)
    is_demo = models.BooleanField(default=False)
    created_at = models.DateTimeField()

    def __str__(self) -> str:
        return "Demo" if self.is_demo else "Reasonbook"
