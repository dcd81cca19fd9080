"""Two-person approval: nobody who touched a draft may approve it, whatever their role."""

from collections.abc import Iterable
from datetime import datetime

from django.core import serializers
from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.dispatch import Signal

from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import Comment, DataKey, Proposal, Sealed, User, Version
from notices.core.rights import Right, may, require

State = Proposal.State

took_effect = Signal()  # proposals, now


def open_proposal(version_type: type[Version], subject: models.Model) -> Proposal | None:
    return Proposal.objects.filter(
        version_type=version_type._meta.label_lower, subject_id=subject.pk, state__in=Proposal.OPEN
    ).first()


def problems(draft: Version, *, now: datetime) -> list[str]:
    labels = {field.name: str(field.verbose_name).capitalize() for field in draft.content_fields()}
    try:
        draft.clean_fields(exclude=[field.name for field in draft._meta.fields if field.name not in labels])
    except ValidationError as error:
        return [f"{labels[name]}: {' '.join(texts)}" for name, texts in error.message_dict.items()]
    return list(draft.problems(now))


@transaction.atomic
def propose(*, draft: Version, by: User | None, now: datetime, submit: bool = True) -> Proposal:
    """Save a draft, replacing the subject's open one. Only starter wording comes `by` nobody."""
    if by:
        require(by, draft.proposing_right, draft.creditor_id)
    if submit:
        _refuse_problems(draft, now)
    _lock(draft.subject)
    proposal = open_proposal(type(draft), draft.subject) or Proposal(
        creditor_id=draft.creditor_id, version_type=draft._meta.label_lower, subject_id=draft.subject.pk
    )
    content = serializers.serialize("json", [draft])
    edited = content != proposal.content
    proposal.title, proposal.content = draft.title[:300], content
    if by and edited:
        proposal.last_author = by
    _move(proposal, State.SUBMITTED if submit else State.DRAFT, by=by or ledger.SYSTEM, now=now)
    if by and edited:
        proposal.authors.add(by, *draft.other_authors())
    return proposal


def obstacle(proposal: Proposal, user: User) -> str:
    """Why `user` may not approve the proposal, or nothing if they may."""
    authors = proposal.authors.all()
    if user in authors:
        return "You wrote or edited this, so a second person must approve it."
    if proposal.state != State.SUBMITTED and (authors or proposal.state != State.DRAFT):
        return f"This is not awaiting approval: it is marked “{proposal.get_state_display()}”."
    # Starter wording has no author here, so one officer is already its second person.
    rights = [Right.APPROVE] if authors else [Right.APPROVE, Right.OPERATE]
    if not any(may(user, right, proposal.creditor_id) for right in rights):
        return f"Your role does not let you {Right.APPROVE}."
    return ""


@transaction.atomic
def approve(*, proposal: Proposal, by: User, now: datetime) -> Version:
    """Turn the proposal, exactly as the caller read it, into the subject's next version."""
    version = _approve(proposal, by, now)
    announce_effective(now=now)
    return version


@transaction.atomic
def approve_all(*, proposals: Iterable[Proposal], by: User, now: datetime) -> dict[Proposal, str]:
    """Approve each one that can be, and return why the others were refused."""
    refused = {}
    for proposal in proposals:
        try:
            _approve(proposal, by, now)
        except Refused as error:  # raised before anything is written
            refused[proposal] = str(error)
    announce_effective(now=now)
    return refused


@transaction.atomic
def submit(*, proposal: Proposal, by: User, now: datetime) -> None:
    """Ask for approval of a saved or rejected draft, as it stands."""
    proposal = _reread(proposal)
    require(by, proposal.draft.proposing_right, proposal.creditor_id)
    if proposal.state not in (State.DRAFT, State.REJECTED):
        raise Refused(f"This is already {proposal.state}.")
    _refuse_problems(proposal.draft, now)
    _move(proposal, State.SUBMITTED, by=by, now=now)


def _approve(proposal: Proposal, by: User, now: datetime) -> Version:
    proposal = _reread(proposal)
    if cause := obstacle(proposal, by):
        raise Refused(cause)
    version = proposal.draft
    _refuse_problems(version, now)
    earlier = type(version)._default_manager.filter(**{version.subject_field: version.subject})
    version.number = earlier.count() + 1
    version.proposal, version.author, version.approver = proposal, proposal.last_author, by
    version.approved_at = now
    version.effective_at = proposal.takes_effect_at = max(version.effective_at or now, now)
    ledger.add(f"{version._meta.model_name}.approved", version, by=by, now=now)
    _move(proposal, State.APPROVED, by=by, now=now)
    return version


@transaction.atomic
def reject(*, proposal: Proposal, note: str, by: User, now: datetime) -> None:
    """Send a proposal back to its authors."""
    proposal = _reread(proposal)
    if cause := obstacle(proposal, by):
        raise Refused(cause)
    comment(proposal=proposal, text=note, by=by, now=now)
    _move(proposal, State.REJECTED, by=by, now=now)


@transaction.atomic
def withdraw(*, proposal: Proposal, by: User, now: datetime) -> None:
    proposal = _reread(proposal)
    require(by, proposal.draft.proposing_right, proposal.creditor_id)
    if proposal.state not in Proposal.OPEN:
        raise Refused(f"This is already {proposal.state}.")
    _move(proposal, State.WITHDRAWN, by=by, now=now)


@transaction.atomic
def comment(*, proposal: Proposal, text: str, by: User, now: datetime) -> Comment:
    draft = proposal.draft
    require(by, draft.proposing_right, proposal.creditor_id)
    if not text.strip():
        raise Refused("Write a comment that says why.")
    key = draft.key if isinstance(draft, Sealed) else DataKey.create()
    note = Comment(proposal=proposal, author=by, written_at=now, key=key).seal(text.strip())
    return ledger.add("proposal.commented", note, by=by, now=now)


@transaction.atomic
def announce_effective(*, now: datetime) -> int:
    """Tell the other apps of each approved change whose date has come."""
    due = list(Proposal.objects.select_for_update(skip_locked=True).filter(takes_effect_at__lte=now))
    for proposal in due:
        proposal.takes_effect_at = None
        proposal.save(update_fields=["takes_effect_at"])
    if due:
        took_effect.send(Proposal, proposals=due, now=now)
    return len(due)


def _refuse_problems(draft: Version, now: datetime) -> None:
    if found := problems(draft, now=now):
        raise Refused(" ".join(found))


def _lock(subject: models.Model) -> None:
    type(subject)._default_manager.select_for_update(no_key=True).get(pk=subject.pk)


def _reread(seen: Proposal) -> Proposal:
    _lock(seen.draft.subject)
    proposal = Proposal.objects.get(pk=seen.pk)
    if proposal.content != seen.content:
        raise Refused("This draft changed after you opened it. Read it again.")
    return proposal


def _move(proposal: Proposal, state: State, *, by: ledger.Actor, now: datetime) -> None:
    proposal.state, proposal.updated_at = state, now
    proposal.save()
    ledger.log(f"proposal.{state}", proposal, by=by, now=now, content=proposal.fingerprint)
