"""Creates, finds and revokes API keys."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import datetime

from django.db import connection, transaction
from django.db.models import QuerySet

from notices.api.models import ApiKey, Scope
from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import User
from notices.core.queries import Statement, compiled, together
from notices.core.rights import Right, require
from notices.lenders.models import Creditor

# Every request runs this, and the ORM takes several times longer to write it than the database to run it.
COUNT_USE = f"""
    UPDATE {ApiKey._meta.db_table}
    SET uses = CASE WHEN used_in_minute = %s THEN uses + 1 ELSE 1 END, used_in_minute = %s
    WHERE digest = %s AND revoked_at IS NULL
    AND (used_in_minute IS NULL OR used_in_minute <> %s OR uses < %s)
"""
# A key's requests would otherwise queue for the disk, to save a count that a crash may as well lose.
WITHOUT_FLUSH = "RETURNING set_config('synchronous_commit', 'off', true)"


@transaction.atomic
def create_key(
    *,
    creditor: Creditor,
    name: str,
    scopes: Collection[str],
    is_test: bool = False,
    by: ledger.Actor,
    now: datetime,
) -> tuple[ApiKey, str]:
    """Return the key and its secret, which cannot be shown again."""
    require(by, Right.ADMINISTER, creditor.pk)
    if not scopes or not set(scopes) <= set(Scope.values):
        raise Refused(f"Give the key one or more of these scopes: {', '.join(Scope.values)}.")
    if is_test and not set(scopes) <= {Scope.DECISIONS, Scope.NOTICES}:
        raise Refused("A test key may have only the scopes decisions and notices.")
    start = "rb_test_" if is_test else "rb_"
    secret = start + secrets.token_hex(24)
    key = ApiKey.objects.create(
        creditor=creditor,
        name=name[:60],
        prefix=secret[: len(start) + 8],
        digest=_digest(secret),
        scopes=sorted(scopes),
        is_test=is_test,
        created_at=now,
    )
    ledger.log("api_key.created", key, by=by, now=now, scopes=key.scopes)
    return key, secret


@transaction.atomic
def revoke_key(*, key: ApiKey, by: User, now: datetime) -> None:
    require(by, Right.ADMINISTER, key.creditor_id)
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=now):
        ledger.log("api_key.revoked", key, by=by, now=now)


def use_key(secret: str, *, most: int, now: datetime) -> tuple[ApiKey | None, bool]:
    """The key, and whether this is among its first `most` uses this minute.

    The database counts, so all processes agree.
    """
    digest = _digest(secret)
    minute = connection.ops.adapt_datetimefield_value(now.replace(second=0, microsecond=0))
    commits_alone = connection.vendor == "postgresql" and not connection.in_atomic_block
    sql = COUNT_USE + WITHOUT_FLUSH if commits_alone else COUNT_USE
    count = Statement(sql, [minute, minute, digest, minute, most], lambda cursor: bool(cursor.rowcount))
    found, is_allowed = together(_unrevoked.statement(digest), count)
    return next(iter(found), None), is_allowed


@compiled
def _unrevoked(digest: str) -> QuerySet[ApiKey]:
    keys = ApiKey.objects.filter(digest=digest, revoked_at=None).select_related("creditor")
    return keys.defer("created_at", "revoked_at", "used_in_minute", "uses")


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
