"""Works out which notices an application owes now, opens those that are missing and cancels the rest.

It compares what is with what should be, so decisions may arrive in any order and it may run at any time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from notices import law
from notices.core import ledger
from notices.decisions import clocks
from notices.decisions.dossier import Dossier
from notices.decisions.models import Applicant, ApplicantRequest, Decision
from notices.decisions.outcomes import Mode, Outcome
from notices.letters import gathering
from notices.letters.models import Kind, Notice, NoticeStatus, State
from notices.letters.models.notice import WITHOUT_REASONS
from notices.letters.models.status import IN_HAND, UNDER_WAY
from notices.letters.states import mark_outdated, move
from notices.phrasing.rulebook import Rulebook

NOT_OWED = "not_owed"
KIND_OF: dict[str, Kind] = {
    Outcome.DENIED: Kind.DENIAL,
    Outcome.INCOMPLETE: Kind.INCOMPLETE,
    Outcome.ACCOUNT_CLOSED: Kind.ACCOUNT_CLOSED,
    Outcome.LIMIT_CUT: Kind.LIMIT_CUT,
    Outcome.INCREASE_REFUSED: Kind.INCREASE_REFUSED,
}


@dataclass
class Owed:
    decision: Decision
    applicant: Applicant
    kind: Kind
    corrects: Notice | None = None
    deadline: date | None = None  # where it is not the decision's own


def notices_of(dossier: Dossier) -> list[Notice]:
    """The application's notices, oldest first, joined to the dossier's own rows."""
    decisions = {decision.pk: decision for decision in dossier.decisions}
    applicants = {applicant.pk: applicant for applicant in dossier.applicants.values()}
    notices = {n.pk: n for n in dossier.application.notices.select_related("status").order_by("pk")}
    for notice in notices.values():
        notice.application = notice.status.application = dossier.application
        notice.decision, notice.applicant = decisions[notice.decision_id], applicants[notice.applicant_id]
        if notice.corrects_id:
            notice.corrects = notices[notice.corrects_id]
    return list(notices.values())


def reconcile(*, dossier: Dossier, rulebook: Rulebook, now: datetime) -> list[Notice]:
    """Return all of the application's notices, with their clocks set. The caller holds the docket's lock."""
    notices = notices_of(dossier)
    still_owed = set()
    for owed in list(_owed(dossier, notices, rulebook)):
        place = (owed.decision, owed.applicant, owed.kind)
        revisions = [
            notice for notice in notices if (notice.decision, notice.applicant, notice.kind) == place
        ]
        if not revisions:
            revisions = [open_notice(*place, corrects=owed.corrects, by=ledger.SYSTEM, now=now)]
            notices += revisions
        for notice in revisions:
            still_owed.add(notice.pk)
            if notice.status.cause == NOT_OWED:
                move(notice.status, State.WAITING, now=now)
            if notice.status.state in IN_HAND:
                _set_clock(notice, owed, dossier, notices, rulebook)
    for notice in notices:
        if notice.pk in still_owed:
            continue
        if notice.status.state in IN_HAND or notice.status.can_be_recalled:
            move(
                notice.status,
                State.CANCELLED,
                cause=NOT_OWED,
                message="A later decision replaced it.",
                now=now,
            )
        elif notice.status.state in UNDER_WAY:
            mark_outdated(notice.status, now=now)
    return notices


def open_notice(
    decision: Decision,
    applicant: Applicant,
    kind: str,
    *,
    corrects: Notice | None,
    revision: int = 1,
    by: ledger.Actor,
    now: datetime,
) -> Notice:
    notice = Notice(
        application=decision.application,
        decision=decision,
        applicant=applicant,
        kind=kind,
        revision=revision,
        corrects=corrects,
        opened_at=now,
    )
    ledger.add("notice.opened", notice, by=by, now=now)
    NoticeStatus.objects.create(
        notice=notice,
        application=decision.application,
        creditor_id=decision.creditor_id,
        is_shadow=decision.mode == Mode.SHADOW,
    )
    return notice


def _owed(dossier: Dossier, notices: list[Notice], rulebook: Rulebook) -> Iterator[Owed]:
    for decision in dossier.standing:
        if decision.mode == Mode.HISTORY:
            continue
        ending = dossier.ended_by(decision)
        chain = dossier.amended(decision)
        for applicant in dossier.recipients:
            told = [
                notice
                for notice in notices
                if notice.applicant == applicant
                and notice.decision in chain
                and notice.status.may_have_arrived
            ]
            kinds = [] if ending else _kinds(decision, applicant, dossier, notices, rulebook)
            earlier = [notice for notice in told if notice.decision != decision]
            for kind in kinds:
                corrects = earlier[-1] if earlier and kind != Kind.COUNTEROFFER_LAPSED else None
                # An amendment that changes the kind of notice is news, and corrects only what it contradicts.
                if corrects and corrects.kind == Kind.INCOMPLETE and kind != Kind.INCOMPLETE:
                    corrects = None
                yield Owed(decision, applicant, kind, corrects)
            # A counteroffer that is accepted or declined was true when it was sent, and needs no reversal.
            stays_true = ending and decision.outcome == Outcome.COUNTEROFFER
            if told and not kinds and not stays_true and told[-1].kind not in WITHOUT_REASONS:
                yield Owed(ending or decision, applicant, Kind.REVERSAL, told[-1])

    standing = {
        earlier.pk: decision for decision in dossier.standing for earlier in dossier.amended(decision)
    }
    for request in dossier.application.applicantrequests.filter(kind=ApplicantRequest.Kind.REASONS):
        decision = standing[request.decision_id]
        if decision.outcome in {*KIND_OF, Outcome.COUNTEROFFER} - {Outcome.INCOMPLETE}:
            applicant = next(person for person in dossier.recipients if person.pk == request.applicant_id)
            yield Owed(decision, applicant, Kind.STATEMENT_OF_REASONS, deadline=request.deadline)


def _kinds(
    decision: Decision, applicant: Applicant, dossier: Dossier, notices: list[Notice], rulebook: Rulebook
) -> list[Kind]:
    if decision.outcome == Outcome.COUNTEROFFER:
        # The form that was chosen when the first notice was opened stays, whatever the policy says since.
        opened = {notice.kind for notice in notices if notice.decision == decision}
        policy = rulebook.policies.get(dossier.application.product_id)
        combined = Kind.COUNTEROFFER in opened if opened else policy is None or policy.combined_counteroffer
        kinds = [Kind.COUNTEROFFER] if combined else [Kind.OFFER, Kind.COUNTEROFFER_LAPSED]
    else:
        kinds = [KIND_OF[decision.outcome]] if decision.outcome in KIND_OF else []
    # 12 CFR 1002.9(f) needs one notice, but the FCRA gives each applicant their own of an adverse action.
    return [kind for kind in kinds if applicant.party == "primary" or kind not in WITHOUT_REASONS]


def _set_clock(
    notice: Notice, owed: Owed, dossier: Dossier, notices: list[Notice], rulebook: Rulebook
) -> None:
    deadline = owed.deadline or _deadline(notice, dossier, notices, rulebook)
    policy = rulebook.policies.get(dossier.application.product_id)
    mail_by = deadline and deadline - timedelta(days=policy.mailing_days if policy else 0)
    status = notice.status
    if (status.deadline, status.mail_by) != (deadline, mail_by):
        status.deadline, status.mail_by = deadline, mail_by
        status.save(update_fields=["deadline", "mail_by"])


def offer_sent_date(decision: Decision, notices: list[Notice]) -> date | None:
    sent = (n.status.sent_date for n in notices if n.decision == decision and n.kind == Kind.OFFER)
    return min(filter(None, sent), default=None)


def _deadline(notice: Notice, dossier: Dossier, notices: list[Notice], rulebook: Rulebook) -> date | None:
    decision = notice.decision
    if notice.corrects and (notice.corrects.status.sent_date or notice.kind == Kind.REVERSAL):
        return rulebook.creditor.date_at(notice.opened_at) + clocks.TO_CORRECT
    if notice.kind == Kind.COUNTEROFFER_LAPSED:
        offered = filter(None, (offer_sent_date(link, notices) for link in dossier.amended(decision)))
        start = min(offered, default=decision.decided_date)
        return start and start + clocks.AFTER_COUNTEROFFER
    deadline = clocks.notice_deadline(dossier, decision)
    decided = min(filter(None, (link.decided_date for link in dossier.amended(decision))), default=None)
    if deadline and decided and rulebook.approved_profile and notice.kind not in WITHOUT_REASONS:
        for key in rulebook.approved_profile.state_additions:
            addition = law.state_additions()[key]
            if addition.business_days and gathering.addition_applies(addition, notice, dossier, rulebook):
                deadline = min(deadline, clocks.add_business_days(decided, addition.business_days))
    return deadline
