"""Corrects, removes and restores a reason that no letter can print, which is why one person may."""

from datetime import datetime

from django.db import transaction
from django.db.models import OuterRef, Subquery

from notices.configuration.sections import in_effect, scheduled
from notices.core import approvals, ledger
from notices.core.errors import Refused
from notices.core.models import Proposal, User, Version
from notices.core.rights import Right, require
from notices.decisions.models import CitedReason
from notices.letters.models import NoticeStatus
from notices.wording import coverage, library
from notices.wording.models import Reason, Wording


def named_by(reason: Reason, now: datetime) -> list[str]:
    """The titles of the tables and mappings that name it, be they in effect, scheduled or proposed."""
    creditor = reason.creditor
    kinds = [name for name, kind in Version.kinds().items() if hasattr(kind, "reason_codes")]
    proposals = Proposal.objects.filter(
        creditor_id=creditor.pk, state__in=Proposal.OPEN, version_type__in=kinds
    )
    versions = [
        *in_effect(creditor, now).values(),
        *(version for _, version in scheduled(creditor, now)),
        *(proposal.draft for proposal in proposals),
    ]
    live = (version for version in versions if not getattr(version, "retired", False))
    return sorted({version.title for version in live if reason.code in getattr(version, "reason_codes", ())})


def obstacles(reason: Reason, now: datetime) -> list[str]:
    """What must change before the reason's wording is retired and the reason removed."""
    found = [f"“{title}” names it. Change that first." for title in named_by(reason, now)]
    entries = coverage.entries(reason.creditor, now, reason=reason).values()
    if any(not version.retired for entry in entries for version in entry.schedule.ahead):
        found.append("It has scheduled wording. Call that off first.")
    unsent = NoticeStatus.objects.filter(creditor=reason.creditor_id).owed().not_left()
    # Looked up notice by notice. Given a join, Postgres reads the unsent notices again for each citation.
    cited = reason.citations.filter(reason_set=OuterRef("reason_set")).values("pk")[:1]
    if unsent.alias(citation=Subquery(cited)).filter(citation__isnull=False).exists():
        found.append("Unsent notices give it. Send them, or change their reasons, first.")
    return found


@transaction.atomic
def remove_reason(*, reason: Reason, by: User, now: datetime) -> None:
    """Stop offering it. Its phrases are records, so it stays for the letters and searches that name it."""
    reason = _locked(reason, by)
    if reason.removed_at:
        raise Refused("This reason is already removed.")
    if found := obstacles(reason, now):
        raise Refused(" ".join(found))
    entries = coverage.entries(reason.creditor, now, reason=reason).values()
    if any(entry.in_use for entry in entries):
        raise Refused("It has wording in use. A second person must approve retiring that first.")
    for proposal in filter(None, (entry.proposal for entry in entries)):
        approvals.withdraw(proposal=proposal, by=by, now=now)
    reason.removed_at = now
    reason.save(update_fields=["removed_at"])
    ledger.log("reason.removed", reason, by=by, now=now, code=reason.code)


@transaction.atomic
def restore_reason(*, reason: Reason, by: User, now: datetime) -> None:
    reason = _locked(reason, by)
    if not reason.removed_at:
        raise Refused("This reason is not removed.")
    library.refuse_namesake(reason, reason.name)
    reason.removed_at = None
    reason.save(update_fields=["removed_at"])
    ledger.log("reason.restored", reason, by=by, now=now, code=reason.code)


def is_settled(reason: Reason) -> bool:
    """Whether records rest on its code, or approved wording on what its checks were."""
    is_cited = CitedReason.objects.filter(reason=reason).exists()
    return is_cited or Wording.objects.filter(phrase__reason=reason).exists()


@transaction.atomic
def correct_reason(
    *, reason: Reason, code: str, scored: bool, sensitive: bool, by: User, now: datetime
) -> None:
    reason = _locked(reason, by)
    if is_settled(reason):
        raise Refused("This reason has been approved or cited, so these cannot change. Add another reason.")
    before = {"code": reason.code, "scored": reason.scored, "sensitive": reason.sensitive}
    after = {"code": code.lower(), "scored": scored, "sensitive": sensitive}
    if after["code"] != reason.code:
        if titles := named_by(reason, now):
            raise Refused(f"The code is used in: {'; '.join(titles)}. Change that first.")
        if reason.creditor.reasons.filter(code=after["code"]).exists():
            raise Refused(f"There is already a reason with the code {after['code']}.")
    reason.code, reason.scored, reason.sensitive = code.lower(), scored, sensitive
    library.validate(reason)
    reason.save(update_fields=list(before))
    ledger.log("reason.corrected", reason, by=by, now=now, before=before, after=after)
    library.checks_changed.send(Reason, creditor_id=reason.creditor_id, now=now)


def _locked(reason: Reason, by: User) -> Reason:
    require(by, Right.PROPOSE, reason.creditor_id)
    return Reason.objects.select_for_update().get(pk=reason.pk)
