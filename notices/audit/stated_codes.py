"""Makes the reasons of history searchable.

Reasons are found only for a notice. A history decision has just the lender's codes, which are encrypted.
Their hashes are kept beside it and read through the rule table in effect, so mapping a code counts at once.
"""

import hashlib
from collections.abc import Collection, Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from notices.audit.batches import key_batches
from notices.audit.models import StatedCodes
from notices.core import masking
from notices.decisions.models import Decision
from notices.decisions.outcomes import ADVERSE, Mode
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import Creditor
from notices.wording.models.codes import code_key

STAGES = ("rules", "reasons", "score_reasons")
DECISIONS_PER_BATCH = 2000
HAS_CODES = Q(mode=Mode.HISTORY, outcome__in=sorted(ADVERSE))


def index(decisions: QuerySet[Decision]) -> int:
    """Record the codes of those of the decisions that lack a record; return how many."""
    missing = decisions.filter(HAS_CODES, ~Exists(StatedCodes.objects.filter(decision=OuterRef("pk"))))
    count = 0
    for keys in key_batches(missing, DECISIONS_PER_BATCH):
        rows = [StatedCodes(decision_id=key, hashes=hashes) for key, hashes in _read(keys).items()]
        count += len(StatedCodes.objects.bulk_create(rows, ignore_conflicts=True))
    return count


def index_next(creditor: Creditor) -> int:
    """A worker's share, so that a search seldom has any left to do."""
    history = creditor.decisions.filter(HAS_CODES).order_by("pk")
    done = (
        history.filter(Exists(StatedCodes.objects.filter(decision=OuterRef("pk")))).values_list("pk").last()
    )
    keys = list(
        history.filter(pk__gt=done[0] if done else 0).values_list("pk", flat=True)[:DECISIONS_PER_BATCH]
    )
    return index(Decision.objects.filter(pk__in=keys)) if keys else 0


def citing(reason: str, rulebook: Rulebook) -> QuerySet[StatedCodes]:
    """Of history whose codes stand for this reason."""
    index(rulebook.creditor.decisions.all())
    any_code = Q(pk__in=[])
    for digest, own in _reasons_by_hash(rulebook).items():
        if own == reason:
            any_code |= Q(hashes__contains=digest)
    return StatedCodes.objects.filter(any_code)


def stated_reasons(decisions: Iterable[Decision], rulebook: Rulebook) -> dict[int, list[str]]:
    """By history decision, the reasons that its codes stand for, in order."""
    keys = {row.pk for row in decisions if row.mode == Mode.HISTORY and row.outcome in ADVERSE}
    if not keys:
        return {}
    stored = dict(StatedCodes.objects.filter(decision__in=keys).values_list("decision", "hashes"))
    reasons = _reasons_by_hash(rulebook)
    return {
        key: list(dict.fromkeys(reasons[digest] for digest in hashes.split() if digest in reasons))
        for key, hashes in (stored | _read(keys - stored.keys())).items()
    }


def keep_through_purge(application_ids: Collection[int], rulebook: Rulebook) -> None:
    """Reasons outlive a purge. A code that nothing maps may be a note about the person, so its hash goes."""
    index(Decision.objects.filter(application__in=application_ids))
    known = _reasons_by_hash(rulebook)
    for row in StatedCodes.objects.filter(decision__application__in=application_ids):
        if (mapped := " ".join(digest for digest in row.hashes.split() if digest in known)) != row.hashes:
            StatedCodes.objects.filter(pk=row.pk).update(hashes=mapped)


@masking.lifted()
def _read(keys: Collection[int]) -> dict[int, str]:
    return {
        row.pk: " ".join(_hash(entry.code) for stage in STAGES for entry in getattr(row.details, stage))
        if row.key.wrapped
        else ""
        for row in Decision.objects.filter(pk__in=keys).select_related("key")
    }


def _reasons_by_hash(rulebook: Rulebook) -> dict[str, str]:
    codes = [*rulebook.reasons, *(rulebook.rule_table.by_code if rulebook.rule_table else ())]
    return {_hash(code): rulebook.rule(code).reason for code in codes}


def _hash(code: str) -> str:
    return hashlib.sha256(code_key(code).encode()).hexdigest()[:16]
