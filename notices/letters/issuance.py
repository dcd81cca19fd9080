"""Stores what was prepared: the reasons, the letter and the wording that it printed."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from notices.core import ledger
from notices.decisions.models import Contact
from notices.decisions.reasons import store_reasons
from notices.letters import layout
from notices.letters.identifiers import letter_number
from notices.letters.models import IssuedLetter, Notice, PrintedWording
from notices.letters.preparation import Prepared
from notices.letters.required import Case


class DraftLetter(NamedTuple):
    case: Case
    notice: Notice
    prepared: Prepared

    @property
    def contact(self) -> Contact:
        return self.case.history.contact(self.notice.applicant.party)


def issue(*, drafts: Sequence[DraftLetter], now: datetime) -> None:
    """The caller holds the applications' locks, and saves each status by sending its notice on."""
    fresh = [draft for draft in drafts if not draft.prepared.repeats]
    found = ((prepared.reasons, case.rulebook) for case, _, prepared in fresh if prepared.reasons)
    reason_sets = store_reasons(found=found, now=now)
    for _, notice, prepared in fresh:
        notice.status.was_emailed = False
        notice.status.reason_set = prepared.reasons and reason_sets[notice.decision_id]

    drawn = [draft for draft in drafts if draft.prepared.pdf]
    used = _numbers_used([draft.notice for draft in drawn])
    letters = [_letter(draft, used, now) for draft in drawn]
    ledger.add_all("letter.issued", letters, by=ledger.SYSTEM, now=now)
    printed = []
    for (_, notice, prepared), letter in zip(drawn, letters, strict=True):
        notice.status.letter = letter
        printed += [
            PrintedWording(letter=letter, rank=n, wording=w) for n, w in enumerate(prepared.wordings, 1)
        ]
    ledger.add_all("wording.printed", printed, by=ledger.SYSTEM, now=now)


def _numbers_used(notices: list[Notice]) -> set[int | None]:
    set_out = IssuedLetter.objects.filter(notice__in=notices, steps__isnull=False)
    return set(set_out.values_list("number", flat=True))


def _letter(draft: DraftLetter, used: set[int | None], now: datetime) -> IssuedLetter:
    _, notice, prepared = draft
    assert prepared.content
    assert prepared.policy
    email, channel = draft.contact.details.email, prepared.policy.delivery
    engine, template = layout.drawn_with()
    return IssuedLetter(
        application=notice.application,
        notice=notice,
        contact=draft.contact,
        profile=prepared.profile,
        policy=prepared.policy,
        reason_set=notice.status.reason_set,
        key=draft.contact.key,
        sealed_pdf=draft.contact.key.encrypt(prepared.pdf),
        pdf_sha256=hashlib.sha256(prepared.pdf).hexdigest(),
        engine=engine,
        template=template,
        number=letter_number(notice, prepared.content, email=email, channel=channel, used=used),
        issued_at=now,
    ).encrypt(prepared.content)
