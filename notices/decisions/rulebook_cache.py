"""Keeps a creditor's rulebook between requests, since reading it costs more than storing a decision.

Versions and models are only ever added, and each change to a reason or a product adds an event. So a rulebook
stays true until one of those is added, or a scheduled version starts.
"""

from dataclasses import dataclass
from datetime import datetime

from django.db import connection
from django.db.models import Min

from notices.core.models import Event, Proposal, Version, stored_name
from notices.credit_models.models import ModelVersion
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import Creditor, Product
from notices.wording.models import Reason

KEPT = (
    "approved_profile",
    "products",
    "policies",
    "reasons",
    "models",
    "mappings",
    "rule_table",
    "bureaus",
    "_wordings",
)
ADDITIONS = f"""
    SELECT COUNT(*) FROM (
        SELECT 1 FROM {Proposal._meta.db_table}
        WHERE creditor_id = %(creditor)s AND state = '{Proposal.State.APPROVED}'
        UNION ALL SELECT 1 FROM {ModelVersion._meta.db_table} WHERE creditor_id = %(creditor)s
        UNION ALL SELECT 1 FROM {Event._meta.db_table}
        WHERE subject_type IN ('{stored_name(Reason)}', '{stored_name(Product)}')
    ) AS additions"""


@dataclass(frozen=True)
class _Entry:
    additions: int
    since: datetime
    until: datetime | None
    parts: dict[str, object]

    def holds(self, additions: int, now: datetime) -> bool:
        return additions == self.additions and self.since <= now and (self.until is None or now < self.until)


_entries: dict[int, _Entry] = {}


def cached_rulebook(creditor: Creditor, now: datetime) -> Rulebook:
    """Do not call this after an approval that may yet be rolled back."""
    with connection.cursor() as cursor:
        cursor.execute(ADDITIONS, {"creditor": creditor.pk})
        [additions] = cursor.fetchone()
    rulebook, entry = Rulebook(creditor, now), _entries.get(creditor.pk)
    if entry and entry.holds(additions, now):
        vars(rulebook).update(entry.parts)
    else:
        parts = {name: getattr(rulebook, name) for name in KEPT}
        _entries[creditor.pk] = _Entry(additions, now, _next_start(now), parts)
    return rulebook


def forget_rulebooks() -> None:
    _entries.clear()


def _next_start(now: datetime) -> datetime | None:
    ahead = (kind._default_manager.filter(effective_at__gt=now) for kind in Version.kinds().values())
    return min(filter(None, (each.aggregate(at=Min("effective_at"))["at"] for each in ahead)), default=None)
