"""Django's cache in a table, so that limits on signing in hold across processes and outlast Redis.

Django's own database cache unpickles what it reads, which would let whoever can write rows run code.
"""

from datetime import datetime, timedelta
from typing import Any

from django.core.cache.backends.base import DEFAULT_TIMEOUT, BaseCache
from django.db.models import QuerySet
from django.utils import timezone

from notices.core.models import CacheEntry

FOR_EVER = timedelta(days=36_500)


class JsonCache(BaseCache):
    def __init__(self, location: str, params: dict[str, Any]) -> None:
        super().__init__(params)

    def get(self, key: str, default: Any = None, version: int | None = None) -> Any:
        entry = self._entry(key, version).filter(expires_at__gt=timezone.now()).first()
        return entry.value if entry else default

    def set(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> None:
        content = {"value": value, "expires_at": self._expiry(timeout)}
        CacheEntry.objects.update_or_create(key=self.make_key(key, version), defaults=content)

    def add(self, key: str, value: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None) -> bool:
        self._entry(key, version).filter(expires_at__lte=timezone.now()).delete()
        content = {"value": value, "expires_at": self._expiry(timeout)}
        return CacheEntry.objects.get_or_create(key=self.make_key(key, version), defaults=content)[1]

    def delete(self, key: str, version: int | None = None) -> bool:
        return bool(self._entry(key, version).delete()[0])

    def _entry(self, key: str, version: int | None) -> QuerySet[CacheEntry]:
        return CacheEntry.objects.filter(key=self.make_key(key, version))

    def _expiry(self, timeout: Any) -> datetime:
        seconds = self.default_timeout if timeout is DEFAULT_TIMEOUT else timeout
        return timezone.now() + (FOR_EVER if seconds is None else timedelta(seconds=seconds))
