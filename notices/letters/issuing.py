"""Stores what was prepared, and sends the notice on to its channel."""

import hashlib
from datetime import datetime

from notices.core import ledger
from notices.decisions.dossier import Dossier
from notices.decisions.reasons import store_reasons
from notices.decisions.schema import ContactDetails
from notices.lenders.models import ProductPolicy
from notices.letters.models import IssuedLetter, Notice, PrintedWording, State
from notices.letters.preparing import Prepared
from notices.letters.states import move
from notices.phrasing.rulebook import Rulebook


def issue(*, notice: Notice, prepared: Prepared, dossier: Dossier, rulebook: Rulebook, now: datetime) -> None:
    """The caller holds the docket's lock."""
    status = notice.status
    status.reason_set = prepared.reasons and store_reasons(found=prepared.reasons, rulebook=rulebook, now=now)
    if prepared.hold:
        if not status.may_have_arrived:
            status.letter = None
        move(status, State.HELD, cause=prepared.hold.cause, message=str(prepared.hold), now=now)
        return

    contact, policy = dossier.contact(notice.applicant.party), rulebook.policy(dossier.application.product)
    if prepared.pdf:
        status.letter = letter = IssuedLetter(
            application=dossier.application,
            notice=notice,
            contact=contact,
            profile=rulebook.profile(),
            policy=policy,
            reason_set=status.reason_set,
            key=contact.key,
            sealed_pdf=contact.key.encrypt(prepared.pdf),
            pdf_sha256=hashlib.sha256(prepared.pdf).hexdigest(),
            issued_at=now,
        ).seal(prepared.content)
        ledger.add("letter.issued", letter, by=ledger.SYSTEM, now=now)
        printed = [
            PrintedWording(letter=letter, rank=n, wording=w) for n, w in enumerate(prepared.wordings, 1)
        ]
        ledger.add_all("wording.printed", printed, by=ledger.SYSTEM, now=now)
    state = (
        State.SHADOW if status.is_shadow else _route(contact.details, policy, paper_only=status.paper_only)
    )
    # A notice that stays where it is keeps the note of why, such as a bounce.
    stays = state == status.state
    move(status, state, cause=status.cause if stays else "", message=status.message if stays else "", now=now)


def _route(contact: ContactDetails, policy: ProductPolicy, *, paper_only: bool) -> State:
    if policy.delivery == policy.Delivery.OWN:
        return State.TO_COLLECT
    # 15 U.S.C. 7001(c): no electronic notice without consent.
    may_email = contact.email and contact.email_consent and not paper_only
    return State.TO_EMAIL if may_email and policy.delivery != policy.Delivery.PAPER else State.TO_PRINT
