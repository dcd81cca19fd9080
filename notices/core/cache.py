"""Django's cache in a table, so that limits on signing in hold across processes and outlast Redis.

Django's own database cache unpickles what it reads, which would let whoever can write rows run code.
"""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from notices.core.models import CacheEntry

FOR_EVER = timedelta(days=36_500)
NEVER = datetime(9999, 1, 1, tzinfo=UTC)
# The ORM has no conditional upsert, and takes five statements in its place. An Idempotency-Key needs two.
PUT = f"""
    INSERT INTO {CacheEntry._meta.db_table} AS entry ("key", value, expires_at) VALUES (%s, %s, %s)
    ON CONFLICT ("key") DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at
    WHERE entry.expires_at <= %s"""


class JsonCache(BaseCache):
    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        entry = self._entry(key, version).filter(expires_at__gt=timezone.now()).first()
        return entry.value if entry else default

    def set(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        self._put(self.make_key(key, version), value, timeout, replaces_until=NEVER)

    def add(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        return self._put(self.make_key(key, version), value, timeout, replaces_until=timezone.now())

    def _put(self, key: str, value: Any, timeout: Any, *, replaces_until: datetime) -> bool:
        """False if the key has an entry that expires after `replaces_until`."""
        times = map(connection.ops.adapt_datetimefield_value, (self._expiry(timeout), replaces_until))
        with connection.cursor() as cursor:
            cursor.execute(PUT, [key, json.dumps(value), *times])
            return bool(cursor.rowcount)

    def delete(self, key: str, version: int | None = None) -> bool:
        return bool(self._entry(key, version).delete()[0])

    def _entry(self, key: str, version: int | None) -> QuerySet[CacheEntry]:
        return CacheEntry.objects.filter(key=self.make_key(key, version))

    def _expiry(self, timeout: Any) -> datetime:
        seconds = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        return timezone.now() + (FOR_EVER if seconds is None else timedelta(seconds=seconds))
