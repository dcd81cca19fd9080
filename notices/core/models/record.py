"""The base of every row that is history: written once, and then protected by database triggers."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any, ClassVar

from django.db import models


class Record(models.Model):
    # Columns that may go from null to a value, once. They stay out of the digest.
    set_once: ClassVar[tuple[str, ...]] = ()

    class Meta:
        abstract = True

    def canonical(self) -> bytes:
        """The exact bytes that the ledger hashes.

        Empty columns are left out, so that a later migration can add one without changing old digests.
        """
        columns = {
            field.column: value
            for field in self._meta.concrete_fields
            if field.attname not in self.set_once and (value := getattr(self, field.attname))
        }
        return _CANONICAL.encode(columns).encode()

    def digest(self) -> str:
        return hashlib.sha256(self.canonical()).hexdigest()


def _plain(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    return str(value)


_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=_plain)


def stored_name(model: "type[models.Model] | models.Model") -> str:
    """What the ledger, proposals and evidence packs call a kind of row.

    It comes from the table's name, which stays when the class is renamed or moves to another app.
    """
    return ".".join(model._meta.db_table.rsplit("_", 1))
