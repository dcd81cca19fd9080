"""The starter wording that a creditor could still approve, and approving it a reason at a time."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.lenders.models import Creditor
from notices.wording import coverage, library, starter
from notices.wording.models import Wording
from notices.wording.models.wording import ANY
from notices.wording.starter import StarterPhrase, StarterReason


@dataclass(frozen=True)
class Offer:
    reason: StarterReason
    phrases: dict[StarterPhrase, Wording | None]  # each with the wording that it would replace

    @property
    def fingerprint(self) -> str:
        shown = [(phrase, replaced and replaced.pk) for phrase, replaced in self.phrases.items()]
        return hashlib.sha256(repr(shown).encode()).hexdigest()


def offers(creditor: Creditor, languages: Collection[str], now: datetime) -> dict[str, Offer]:
    """By the reason's code. Nothing is offered over wording that someone wrote, retired or sent back."""
    present, found = coverage.entries(creditor, now), {}
    removed = set(creditor.reasons.exclude(removed_at=None).values_list("code", flat=True))
    for reason in starter.reasons():
        phrases = {}
        for text in reason.phrases:
            own = present.get((reason.code, text.language, text.situation))
            general = present.get((reason.code, text.language, ANY))
            if own and (draft := own.proposal):
                is_offered = not draft.last_author_id and draft.state != Proposal.State.REJECTED
            elif own and not own.newest:  # its draft was withdrawn, and the reason may do without it
                is_offered = text.language in languages and not (general and general.in_use)
            else:
                is_offered = text.language in languages and (own is None or library.is_outdated(own))
            if is_offered:
                phrases[text] = own.in_use if own else None
        if phrases and reason.code not in removed:
            found[reason.code] = Offer(reason, phrases)
    return found


@transaction.atomic
def approve_offers(
    *, creditor: Creditor, seen: Mapping[str, str], languages: Collection[str], by: User, now: datetime
) -> dict[str, str]:
    """Approve the offers that `seen` names, each by its code and fingerprint. Returns why any was not.

    This wording has no author at the creditor, so whoever approves it is already its second person.
    """
    require(by, Right.PROPOSE, creditor.pk)
    Creditor.objects.select_for_update(no_key=True).get(pk=creditor.pk)
    offered, refused, drafts = offers(creditor, languages, now), {}, []
    for code, fingerprint in seen.items():
        try:
            if code not in offered or offered[code].fingerprint != fingerprint:
                raise Refused("Its wording changed after you opened the page.")
            drafts += _submit(creditor, offered[code], by, now)
        except Refused as error:
            refused[code] = str(error)
    if failed := approvals.approve_all(proposals=drafts, by=by, now=now):
        raise Refused(" ".join(set(failed.values())))
    return refused


@transaction.atomic
def _submit(creditor: Creditor, offer: Offer, by: User, now: datetime) -> list[Proposal]:
    reason = creditor.reasons.filter(code=offer.reason.code).first() or library.add_reason(
        reason=library.starter_reason(creditor, offer.reason), by=by, now=now
    )
    drafts = []
    for text in offer.phrases:
        phrase = library.phrase_for(
            reason=reason, language=text.language, situation=text.situation, by=by, now=now
        )
        draft = Wording(phrase=phrase, origin=library.STARTER, **text.content)
        drafts.append(approvals.propose(draft=draft, by=None, now=now))
    if any(draft.last_author_id for draft in drafts):  # someone's edit got in since the offer was read
        raise Refused("Its wording changed after you opened the page.")
    return drafts
