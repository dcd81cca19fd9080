"""Adds reasons and drafts wording for them."""

from datetime import date, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal

from notices import law
from notices.core import approvals, ledger
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, may, require
from notices.lenders.models import Creditor
from notices.wording import coverage, starter
from notices.wording.checks import SITUATION, SITUATIONS_IN_WORDS
from notices.wording.models import Phrase, Reason, Wording

STARTER = "Starter library (model-written)"
MAX_DRAFT_LENGTH = 2000  # characters in one part; the checks ask for far fewer before approval

checks_changed = Signal()  # creditor_id, now


def last_start_date(today: date) -> date:
    """Wording dated later than this is taken for a slip in the year."""
    return date(today.year + 5, 12, 31)


@transaction.atomic
def add_reason(*, reason: Reason, by: User, now: datetime) -> Reason:
    require(by, Right.PROPOSE, reason.creditor_id)
    reason.code = reason.code.lower()
    if removed := reason.creditor.reasons.filter(code=reason.code, removed_at__isnull=False).first():
        raise Refused(f"The removed reason “{removed}” has the code {reason.code}. Restore that one.")
    refuse_namesake(reason, reason.name)
    validate(reason)
    reason.save()
    ledger.log("reason.added", reason, by=by, now=now, code=reason.code)
    return reason


@transaction.atomic
def rename_reason(*, reason: Reason, name: str, category: str, by: User, now: datetime) -> None:
    """Neither reaches a letter, so this needs no second person."""
    require(by, Right.PROPOSE, reason.creditor_id)
    before = {"name": reason.name, "category": reason.category}
    if name != reason.name:
        refuse_namesake(reason, name)
    reason.name, reason.category = name, category
    validate(reason)
    reason.save(update_fields=["name", "category"])
    approvals.retitle(Wording, reason.phrases.all(), old=f": {before['name']} (", new=f": {name} (")
    ledger.log(
        "reason.renamed", reason, by=by, now=now, before=before, after={"name": name, "category": category}
    )


@transaction.atomic
def set_reason_checks(*, reason: Reason, use: str, comes_from: str, by: User, now: datetime) -> None:
    """Say what the proofreader checks of a reason. Only an approver may lift a check."""
    reason = Reason.objects.select_for_update().get(pk=reason.pk)
    before = {"use": reason.use, "comes_from": reason.comes_from}
    lifts = reason.use not in ("", use) or reason.comes_from not in (Reason.ComesFrom.ANYWHERE, comes_from)
    require(by, Right.PROPOSE, reason.creditor_id)
    if lifts and not may(by, Right.APPROVE, reason.creditor_id):
        raise Refused("This lifts a check on letters, so an approver must make the change.")
    reason.use, reason.comes_from = use, comes_from
    validate(reason)
    reason.save(update_fields=list(before))
    after = {"use": use, "comes_from": comes_from}
    ledger.log("reason.checks_changed", reason, by=by, now=now, before=before, after=after)
    checks_changed.send(Reason, creditor_id=reason.creditor_id, now=now)


@transaction.atomic
def set_hmda_code(*, reason: Reason, hmda_code: int | None, by: User, now: datetime) -> None:
    """It reaches no letter, so this needs no second person."""
    require(by, Right.PROPOSE, reason.creditor_id)
    before, reason.hmda_code = reason.hmda_code, hmda_code
    validate(reason)
    reason.save(update_fields=["hmda_code"])
    ledger.log("reason.hmda_code_changed", reason, by=by, now=now, before=before, after=hmda_code)


def name_key(name: str) -> str:
    return " ".join(name.casefold().split())


def refuse_namesake(reason: Reason, name: str) -> None:
    """Staff choose a reason by its name, so two of one name could put the wrong one in a letter."""
    Creditor.objects.select_for_update(no_key=True).get(pk=reason.creditor_id)
    for code, own in reason.creditor.reasons.offered().exclude(pk=reason.pk).values_list("code", "name"):
        if name_key(own) == name_key(name):
            raise Refused(f"The reason {code} already has the name “{own}”.")


def validate(reason: Reason) -> None:
    try:
        reason.full_clean()
    except ValidationError as error:
        raise Refused(" ".join(error.messages)) from error


@transaction.atomic
def phrase_for(*, reason: Reason, language: str, situation: str, by: ledger.Actor, now: datetime) -> Phrase:
    if not Reason.objects.select_for_update(no_key=True).offered().filter(pk=reason.pk):
        raise Refused(f"The reason “{reason}” was removed. Restore it before you word it.")
    if language not in law.LANGUAGES:
        raise Refused(f"The language must be one of: {', '.join(law.LANGUAGES)}.")
    if not SITUATION.fullmatch(situation):
        raise Refused(f"The situation must be {SITUATIONS_IN_WORDS}.")
    place = {"reason": reason, "language": language, "situation": situation}
    return Phrase.objects.filter(**place).first() or ledger.add(
        "phrase.added", Phrase(**place), by=by, now=now
    )


@transaction.atomic
def draft_wording(
    *,
    reason: Reason,
    language: str = "en",
    situation: str = "any",
    by: User,
    now: datetime,
    submit: bool = True,
    opened: Wording | None = None,
    **content: Any,
) -> Proposal:
    """Propose a phrase's next version. `content` holds Wording's fields."""
    phrase = phrase_for(reason=reason, language=language, situation=situation, by=by, now=now)
    return approvals.propose(
        draft=Wording(phrase=phrase, **content), opened=opened, by=by, now=now, submit=submit
    )


def retire(*, phrase: Phrase, by: User, now: datetime, opened: Wording | None = None) -> Proposal:
    wording = Wording.current(phrase, now)
    if wording is None or wording.retired:
        raise Refused("This phrase has no wording in use.")
    return approvals.propose(draft=wording.revised(retired=True), opened=opened, by=by, now=now)


@transaction.atomic
def retire_all(*, reason: Reason, by: User, now: datetime) -> list[Proposal]:
    entries = coverage.entries(reason.creditor, now, reason=reason).values()
    return [retire(phrase=entry.phrase, by=by, now=now) for entry in entries if entry.in_use]


def starter_reason(creditor: Creditor, entry: starter.StarterReason) -> Reason:
    """Unsaved, and under another name if the creditor already has a reason of this one."""
    reason = Reason(creditor=creditor, code=entry.code, **entry.fields)
    if name_key(entry.name) in map(name_key, creditor.reasons.offered().values_list("name", flat=True)):
        reason.name += " (starter)"
    return reason


@transaction.atomic
def add_starter_drafts(
    *, creditor: Creditor, languages: list[str], by: User, now: datetime
) -> list[Proposal]:
    """Offer the starter library as drafts: what the creditor lacks, and what it has of an older edition."""
    require(by, Right.PROPOSE, creditor.pk)
    reasons = {reason.code: reason for reason in creditor.reasons.all()}
    present = coverage.entries(creditor, now)
    drafts = []
    for entry in starter.reasons():
        reason = reasons.get(entry.code) or add_reason(reason=starter_reason(creditor, entry), by=by, now=now)
        for text in () if reason.removed_at else entry.phrases:
            own = present.get((entry.code, text.language, text.situation))
            if text.language in languages and (own is None or is_outdated(own)):
                phrase = phrase_for(
                    reason=reason, language=text.language, situation=text.situation, by=by, now=now
                )
                draft = Wording(phrase=phrase, origin=STARTER, **text.content)
                drafts.append(approvals.propose(draft=draft, by=None, now=now, submit=False))
    return drafts


def is_outdated(entry: coverage.PhraseEntry) -> bool:
    """Whether a phrase has only an older edition's words, and nobody has edited, retired or dated them."""
    wording, phrase = entry.newest, entry.phrase
    if wording is None or wording.origin != STARTER or wording.retired or entry.scheduled:
        return False
    if entry.proposal and entry.proposal.last_author_id:
        return False
    text = starter.phrases().get((phrase.reason.code, phrase.language, phrase.situation))
    return text is not None and any(getattr(text, n) != getattr(wording, n) for n in coverage.CONTENT)
