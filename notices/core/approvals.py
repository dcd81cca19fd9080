"""Two-person approval: nobody who touched a draft may approve it, whatever their role."""

from collections.abc import Iterable
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import models, transaction
from django.db.models.functions import Left, Replace
from django.dispatch import Signal

from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import Comment, DataKey, Encrypted, Proposal, User, Version, stored_name
from notices.core.rights import Right, may, require
from notices.core.schedule import Schedule, Step

State = Proposal.State
Purpose = Proposal.Purpose

took_effect = Signal()  # proposals, now
checked = Signal()  # draft. Each receiver returns the problems that only a higher package can see.

TITLES = {Purpose.EDIT: "{}", Purpose.CALL_OFF: "Call off a scheduled change. {}", Purpose.KEEP: "{} (kept)"}


class Stale(Refused):
    """The subject changed after its form was opened. `latest` is what the form would show now."""

    def __init__(self, latest: Version) -> None:
        super().__init__("Someone changed this after you opened it, so nothing is saved yet.")
        self.latest = latest


def open_proposal(version_type: type[Version], subject: models.Model) -> Proposal | None:
    return Proposal.objects.filter(
        version_type=stored_name(version_type), subject_id=subject.pk, state__in=Proposal.OPEN
    ).first()


def problems(draft: Version, *, now: datetime, purpose: str = Purpose.EDIT) -> list[str]:
    """What forbids approving the draft, or keeping the changes that are scheduled after it."""
    schedule = Schedule.read(type(draft), draft.subject, now)
    if purpose == Purpose.CALL_OFF and not schedule.scheduled(draft.based_on):
        return [f"Version {draft.based_on} has already taken effect. Withdraw this, and submit a change."]
    try:
        steps = schedule.plan(draft, purpose)
    except Refused as error:
        return [str(error)]
    for step in steps:
        if step.purpose != Purpose.CALL_OFF and (found := _problems(step.version, now)):
            clash = f"This does not go with the scheduled version {step.version.based_on}."
            return found if step.is_own else [f"{clash} Change that one or call it off first.", *found]
    return []


def _problems(draft: Version, now: datetime) -> list[str]:
    labels = {field.name: str(field.verbose_name).capitalize() for field in draft.content_fields()}
    try:
        draft.clean_fields(exclude=[field.name for field in draft._meta.fields if field.name not in labels])
    except ValidationError as error:
        return [f"{labels[name]}: {' '.join(texts)}" for name, texts in error.message_dict.items()]
    if own := list(draft.problems(now)):
        return own
    return [problem for _, found in checked.send(type(draft), draft=draft) for problem in found or ()]


@transaction.atomic
def propose(
    *, draft: Version, by: User | None, now: datetime, submit: bool = True, opened: Version | None = None
) -> Proposal:
    """Save a draft, replacing the subject's open one. Only starter wording comes `by` nobody.

    `opened` is what the author's form showed. If it would show something else by now, this raises Stale.
    """
    if by:
        require(by, draft.proposing_right, draft.creditor_id)
    _lock(draft.subject)
    proposal = open_proposal(type(draft), draft.subject)
    if proposal and proposal.purpose == Purpose.CALL_OFF:
        raise Refused(
            "A proposal to call off a scheduled change is open. Have it approved or withdraw it first."
        )
    schedule = Schedule.read(type(draft), draft.subject, now)
    if opened and (latest := schedule.to_edit(proposal, opened.based_on)):
        is_repeat = proposal and _is_same(draft, latest)
        if not (is_repeat or _is_same(opened, latest)):
            raise Stale(latest)
        if draft.based_on in (None, opened.based_on):
            draft.based_on = latest.based_on
    is_live = schedule.numbered(draft.based_on) in (schedule.current, *schedule.ahead)
    if not is_live and not (proposal and proposal.based_on == draft.based_on):
        draft.based_on = None  # a copy of an older version restores the whole of it
    if submit:
        _refuse_problems(draft, now)
    proposal = proposal or _new_proposal(draft, Purpose.EDIT)
    edited = _fill(proposal, draft)
    if by and edited:
        proposal.last_author = by
    _move(proposal, State.SUBMITTED if submit else State.DRAFT, by=by or ledger.SYSTEM, now=now)
    if by and edited:
        proposal.authors.add(by, *draft.other_authors())
    return proposal


@transaction.atomic
def call_off(*, version: Version, by: User, now: datetime) -> Proposal:
    """Propose that a scheduled version never take effect. Other scheduled changes stay."""
    require(by, version.proposing_right, version.creditor_id)
    _lock(version.subject)
    schedule = Schedule.read(type(version), version.subject, now)
    if not schedule.scheduled(version.number):
        raise Refused("This change is no longer scheduled.")
    if open_proposal(type(version), version.subject):
        raise Refused("Another change to this is open. Have it approved or withdraw it first.")
    draft = schedule.plan(version.revised(), Purpose.CALL_OFF)[0].version
    draft.effective_at = version.effective_at
    _refuse_problems(draft, now, Purpose.CALL_OFF)
    proposal = _new_proposal(draft, Purpose.CALL_OFF, author=by)
    _fill(proposal, draft, title=version.title)
    _move(proposal, State.SUBMITTED, by=by, now=now)
    proposal.authors.add(by)
    return proposal


def _is_same(one: Version, other: Version) -> bool:
    return one.reads_as(other) and one.effective_at == other.effective_at


def _new_proposal(draft: Version, purpose: Proposal.Purpose, author: User | None = None) -> Proposal:
    return Proposal(
        creditor_id=draft.creditor_id,
        version_type=stored_name(draft),
        subject_id=draft.subject.pk,
        purpose=purpose,
        last_author=author,
    )


def _fill(proposal: Proposal, draft: Version, title: str = "") -> bool:
    """Put the draft into the proposal, and say whether that changed it."""
    was = proposal.content, proposal.based_on
    proposal.title = TITLES[Purpose(proposal.purpose)].format(title or draft.title)[:300]
    proposal.content, proposal.based_on = draft.serialized(), draft.based_on
    vars(proposal).pop("draft", None)
    return was != (proposal.content, proposal.based_on)


def retitle(version_type: type[Version], subjects: Iterable[models.Model], *, old: str, new: str) -> None:
    """Put a subject's new name in its proposals' titles. A title is a label, and no part of the record."""
    proposals = Proposal.objects.filter(
        version_type=stored_name(version_type), subject_id__in=[subject.pk for subject in subjects]
    )
    proposals.update(title=Left(Replace("title", models.Value(old), models.Value(new)), 300))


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
def approve(*, proposal: Proposal, by: User, now: datetime, confirmed: bool = False) -> Version:
    """Turn the proposal, exactly as the caller read it, into the subject's next version.

    `confirmed` says that the approver has read whatever the draft asks its approver to confirm.
    """
    version = _approve(proposal, by, now, confirmed)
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
    _refuse_problems(proposal.draft, now, proposal.purpose)
    _move(proposal, State.SUBMITTED, by=by, now=now)


@transaction.atomic
def submit_all(*, proposals: Iterable[Proposal], by: User, now: datetime) -> dict[Proposal, str]:
    """Submit each one that can be, and return why the others were refused."""
    refused = {}
    for proposal in proposals:
        try:
            submit(proposal=proposal, by=by, now=now)
        except Refused as error:
            refused[proposal] = str(error)
    return refused


def approve_part(*, draft: Version, whole: Proposal, by: User, now: datetime) -> list[Step[Version]]:
    """Write one of the drafts that `whole` holds, while that is being approved, under its authors' names."""
    if cause := obstacle(whole, by):
        raise Refused(cause)
    _lock(draft.subject)
    _refuse_problems(draft, now)
    return _write(draft, _consequence(whole, draft, Purpose.EDIT, now), by, now)


def _approve(proposal: Proposal, by: User, now: datetime, confirmed: bool = False) -> Version:
    proposal = _reread(proposal)
    if cause := obstacle(proposal, by):
        raise Refused(cause)
    draft = proposal.draft
    if not confirmed and (unread := draft.needs_confirming(now)):
        raise Refused(unread)
    if draft.has_parts:
        draft.approve_parts(proposal, by, now)  # which checks each as it goes
    else:
        _refuse_problems(draft, now, proposal.purpose)
    return next(step.version for step in _write(draft, proposal, by, now) if step.is_own)


def _write(draft: Version, proposal: Proposal, by: User, now: datetime) -> list[Step[Version]]:
    schedule = Schedule.read(type(draft), draft.subject, now)
    steps = schedule.plan(draft, proposal.purpose)
    hidden = [v.proposal_id for v in schedule.versions if now < v.effective_at >= steps[0].starts_at]
    Proposal.objects.filter(pk__in=hidden).update(takes_effect_at=None)
    for number, step in enumerate(steps, len(schedule.versions) + 1):
        version = step.version
        record = proposal if step.is_own else _consequence(proposal, version, step.purpose, now)
        version.number = number
        version.proposal, version.author, version.approver = record, proposal.last_author, by
        version.approved_at = now
        version.effective_at = record.takes_effect_at = step.starts_at
        ledger.add(f"{stored_name(version).partition('.')[2]}.approved", version, by=by, now=now)
        _move(record, State.APPROVED, by=by, now=now)
    return steps


def _consequence(proposal: Proposal, version: Version, purpose: Proposal.Purpose, now: datetime) -> Proposal:
    """The record of a further version that approving `proposal` writes, under the same people's names."""
    further = _new_proposal(version, purpose, author=proposal.last_author)
    _fill(further, version)
    further.state, further.updated_at = State.APPROVED, now
    further.save()
    further.authors.set(proposal.authors.all())
    return further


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
    if not may(by, Right.APPROVE, proposal.creditor_id):
        require(by, draft.proposing_right, proposal.creditor_id)
    if not text.strip():
        raise Refused("Write a comment that says why.")
    key = draft.key if isinstance(draft, Encrypted) else DataKey.create()
    note = Comment(proposal=proposal, author=by, written_at=now, key=key).encrypt(text.strip())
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


def _refuse_problems(draft: Version, now: datetime, purpose: str = Purpose.EDIT) -> None:
    if found := problems(draft, now=now, purpose=purpose):
        raise Refused(" ".join(found))


def _lock(subject: models.Model) -> None:
    type(subject)._base_manager.select_for_update(no_key=True).get(pk=subject.pk)


def _reread(seen: Proposal) -> Proposal:
    _lock(seen.draft.subject)
    proposal = Proposal.objects.get(pk=seen.pk)
    if (proposal.content, proposal.based_on) != (seen.content, seen.based_on):
        raise Refused("This draft changed after you opened it. Read it again.")
    return proposal


def _move(proposal: Proposal, state: State, *, by: ledger.Actor, now: datetime) -> None:
    proposal.state, proposal.updated_at = state, now
    proposal.save()
    ledger.log(f"proposal.{state}", proposal, by=by, now=now, content=proposal.fingerprint)
