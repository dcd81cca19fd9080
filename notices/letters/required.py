"""Works out which notices an application owes now, opens those that are missing and cancels the rest.

It compares what is with what should be, so decisions may arrive in any order and it may run at any time.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from notices.core import ledger
from notices.decisions import clocks
from notices.decisions.answers import answers_to_send
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Applicant, ApplicantRequest, Decision, WrittenAnswer
from notices.decisions.outcomes import ADVERSE, NOT_CREDIT, Mode, Outcome
from notices.decisions.rulebook import Rulebook
from notices.letters import notice_facts, required_pricing
from notices.letters.identifiers import notice_uuid
from notices.letters.kinds import Deadline, Kind, Recipients
from notices.letters.models import Notice, NoticeStatus, State
from notices.letters.models.status import EDITABLE, IN_DELIVERY, CancelCause
from notices.letters.states import mark_outdated, move

MARGIN_AFTER_OFFER = timedelta(days=5)


@dataclass
class RequiredNotice:
    decision: Decision
    applicant: Applicant
    kind: Kind
    corrects: Notice | None = None
    deadline: date | None = None  # where it is not the decision's own
    answer: WrittenAnswer | None = None

    @property
    def place(self) -> tuple[Decision, Applicant, Kind]:
        return self.decision, self.applicant, self.kind

    def among(self, notices: list[Notice]) -> list[Notice]:
        """The revisions of this notice."""
        return [notice for notice in self._in_its_place(notices) if notice.answer == self.answer]

    def new_notice(self, notices: list[Notice], *, now: datetime) -> Notice:
        revision = max((notice.revision for notice in self._in_its_place(notices)), default=0) + 1
        return new_notice(*self.place, corrects=self.corrects, revision=revision, answer=self.answer, now=now)

    def _in_its_place(self, notices: list[Notice]) -> list[Notice]:
        return [
            notice for notice in notices if (notice.decision, notice.applicant, notice.kind) == self.place
        ]


@dataclass
class Case:
    """An application, the rules that it falls under, and its notices, oldest first."""

    history: ApplicationHistory
    rulebook: Rulebook
    priority: int
    notices: list[Notice] = field(default_factory=list)

    @property
    def key(self) -> int:
        return self.history.application.pk


def notices_of(histories: Collection[ApplicationHistory]) -> dict[int, list[Notice]]:
    """Each application's notices, oldest first, joined to its history's own rows."""
    decisions = {row.pk: row for history in histories for row in history.decisions}
    applicants = {row.pk: row for history in histories for row in history.applicants.values()}
    found: dict[int, list[Notice]] = {history.application.pk: [] for history in histories}
    notices = Notice.objects.filter(application__in=found).select_related("status").order_by("pk").in_bulk()
    for notice in notices.values():
        notice.decision, notice.applicant = decisions[notice.decision_id], applicants[notice.applicant_id]
        notice.application = notice.status.application = notice.decision.application
        if notice.corrects_id:
            notice.corrects = notices[notice.corrects_id]
        found[notice.application_id].append(notice)
    return found


def read_notices(cases: Collection[Case]) -> None:
    found = notices_of([case.history for case in cases])
    for case in cases:
        case.notices = found[case.key]


def reconcile(*, cases: Collection[Case], now: datetime) -> None:
    """Give each case all of its notices, with their clocks set. The caller holds the applications' locks."""
    asked: list[ApplicantRequest] = []
    if not all(case.history.is_new for case in cases):
        read_notices(cases)
        asked += ApplicantRequest.objects.filter(application__in=[case.key for case in cases])
    for_reasons, answers = defaultdict(list), defaultdict(list)
    for request in asked:
        if request.kind == ApplicantRequest.Kind.REASONS:
            for_reasons[request.application_id].append(request)
    for answer in answers_to_send(asked) if asked else ():
        answers[answer.application_id].append(answer)
    owing = {
        c.key: [*_owed(c.history, c.notices, for_reasons[c.key], c.rulebook), *_answers(c, answers[c.key])]
        for c in cases
    }

    had_notices = [case for case in cases if case.notices]
    for case in cases:
        for owed in owing[case.key]:
            if not owed.among(case.notices):
                case.notices.append(notice := _with_status(owed.new_notice(case.notices, now=now)))
                _set_clock(notice, owed, case)
    _open([n for case in cases for n in case.notices if n.pk is None], by=ledger.SYSTEM, now=now)

    before = {n.status: (n.status.deadline, n.status.mail_by) for case in had_notices for n in case.notices}
    for case in had_notices:
        _align(case, owing[case.key], now)
    changed = defaultdict(list)
    for status, dates in before.items():
        if dates != (status.deadline, status.mail_by):
            changed[status.deadline, status.mail_by].append(status.pk)
    for (deadline, mail_by), keys in changed.items():
        NoticeStatus.objects.filter(pk__in=keys).update(deadline=deadline, mail_by=mail_by)


def _align(case: Case, owing: list[RequiredNotice], now: datetime) -> None:
    still_owed = set()
    # One that turns out not to have arrived need not go again, if it has been reissued since.
    reissued = {
        n.corrects_id for n in case.notices if n.revision > 1 and n.status.cause != CancelCause.BY_OFFICER
    }
    for owed in owing:
        for notice in owed.among(case.notices):
            if notice.pk in reissued:
                continue
            still_owed.add(notice.pk)
            if notice.status.cause == CancelCause.NOT_OWED:
                move(notice.status, State.WAITING, now=now)
            if notice.status.state in EDITABLE:
                _set_clock(notice, owed, case)
    for notice in case.notices:
        if notice.pk in still_owed:
            continue
        if notice.status.state in EDITABLE or notice.status.can_be_recalled:
            why = "It was reissued." if notice.pk in reissued else "A later decision replaced it."
            if notice.answer_id:
                why = "A later answer replaced it, or its reader was removed from the application."
            move(notice.status, State.CANCELLED, cause=CancelCause.NOT_OWED, message=why, now=now)
        elif notice.status.state in IN_DELIVERY:
            mark_outdated(notice.status, now=now)


def new_notice(
    decision: Decision,
    applicant: Applicant,
    kind: str,
    *,
    corrects: Notice | None,
    revision: int,
    answer: WrittenAnswer | None,
    now: datetime,
) -> Notice:
    """A notice for `open_notices` to save."""
    return Notice(
        application=decision.application,
        decision=decision,
        applicant=applicant,
        kind=kind,
        revision=revision,
        corrects=corrects,
        answer=answer,
        uuid=notice_uuid(decision, applicant, kind, revision),
        opened_at=now,
    )


def open_notices(notices: Sequence[Notice], *, by: ledger.Actor, now: datetime) -> None:
    _open(list(map(_with_status, notices)), by=by, now=now)


def _with_status(notice: Notice) -> Notice:
    decision = notice.decision
    notice.status = NoticeStatus(
        application=notice.application,
        creditor_id=decision.creditor_id,
        is_shadow=decision.mode == Mode.SHADOW,
        notice_kind=notice.kind,
        corrects_another=notice.corrects is not None,
        application_product_id=notice.application.product_id,
        decision_date=decision.decided_date,
        start_date=decision.completed_date or decision.received_date or decision.decided_date,
    )
    return notice


def _open(notices: Sequence[Notice], *, by: ledger.Actor, now: datetime) -> None:
    ledger.add_each({"notice.opened": notices}, [notice.status for notice in notices], by=by, now=now)


def _owed(
    history: ApplicationHistory, notices: list[Notice], requests: list[ApplicantRequest], rulebook: Rulebook
) -> Iterator[RequiredNotice]:
    separate = []
    for decision in history.current_decisions:
        if decision.mode == Mode.HISTORY:
            continue
        ending = history.ended_by(decision)
        chain = history.amended(decision)
        for applicant in history.recipients_of(decision):
            told = [
                notice
                for notice in notices
                if notice.applicant == applicant
                and notice.decision in chain
                and notice.status.may_have_arrived
            ]
            kinds = [] if ending else _kinds(decision, applicant, history, notices, rulebook)
            for kind in (kind for kind in kinds if kind.rules.is_separate):
                same = (n for n in reversed(told) if n.decision != decision and n.kind == kind)
                separate.append(RequiredNotice(decision, applicant, kind, next(same, None)))
            kinds = [kind for kind in kinds if not kind.rules.is_separate]
            # An overturn also makes the news of a rate increase untrue.
            untrue = Kind.ACCOUNT_REVIEW if decision.outcome == Outcome.OVERTURNED else None
            told = [notice for notice in told if not notice.rules.is_separate or notice.kind == untrue]
            earlier = [n for n in told if n.decision != decision and n.kind != Kind.STATEMENT_OF_REASONS]
            if Kind.COUNTEROFFER_LAPSED in kinds and earlier and _stays_lapsed(earlier[-1], decision):
                yield RequiredNotice(decision, applicant, Kind.COUNTEROFFER_LAPSED, earlier[-1])
                continue
            for kind in kinds:
                corrects = earlier[-1] if earlier and kind != Kind.COUNTEROFFER_LAPSED else None
                # An amendment that changes the kind of notice is news, and corrects only what it contradicts.
                if corrects and corrects.kind == Kind.INCOMPLETE and kind != Kind.INCOMPLETE:
                    corrects = None
                yield RequiredNotice(decision, applicant, kind, corrects)
            if not kinds:
                yield from _reversal(told, ending or decision, notices, is_later=ending is not None)
    yield from separate
    yield from (RequiredNotice(*each) for each in required_pricing.owed(history, notices, rulebook))
    yield from _statements(history, notices, requests)


def _stays_lapsed(told: Notice, amendment: Decision) -> bool:
    is_extended = amendment.details.respond_by_date != told.decision.details.respond_by_date
    return told.kind == Kind.COUNTEROFFER_LAPSED and not is_extended


def _reversal(
    told: list[Notice], news: Decision, notices: list[Notice], *, is_later: bool
) -> Iterator[RequiredNotice]:
    """Withdraws the last adverse notice or rate increase that an applicant was told, if `news` undoes it."""
    told = [notice for notice in told if notice.kind != Kind.REVERSAL]
    told = [notice for notice in told if notice.kind != Kind.STATEMENT_OF_REASONS] or told
    stays_true = news.outcome in (Outcome.DENIED, Outcome.CREDIT_ELSEWHERE, *NOT_CREDIT)
    stays_true |= news.outcome == Outcome.REPRICED and bool(told) and told[-1].kind == Kind.RATE_RAISED
    if not told or stays_true or not (told[-1].rules.is_adverse or told[-1].kind == Kind.ACCOUNT_REVIEW):
        return
    last = told[-1]
    # A counteroffer that is taken up or bettered was true when it was sent.
    was_offer = last.decision.outcome == Outcome.COUNTEROFFER and last.kind != Kind.COUNTEROFFER_LAPSED
    if was_offer and (is_later or news.outcome == Outcome.ACCEPTED):
        return
    # Never send a second withdrawal for the same notice, even if the overturn is later amended.
    left = (
        n for n in notices if n.kind == Kind.REVERSAL and n.corrects == last and n.status.may_have_arrived
    )
    yield RequiredNotice(
        next((notice.decision for notice in left), news), last.applicant, Kind.REVERSAL, last
    )


def _statements(
    history: ApplicationHistory, notices: list[Notice], requests: list[ApplicantRequest]
) -> Iterator[RequiredNotice]:
    current = {
        earlier.pk: decision
        for decision in history.current_decisions
        for earlier in history.amended(decision)
    }
    for request in requests:
        decision = current[request.decision_id]
        ending = history.ended_by(decision)
        if decision.outcome not in ADVERSE - NOT_CREDIT or (ending and ending.outcome == Outcome.APPROVED):
            continue
        applicant = next((person for person in history.recipients if person.pk == request.applicant_id), None)
        if applicant is None:  # they were removed, and an officer answers their request
            continue
        amended = history.amended(decision)[1:]
        told = (
            notice
            for notice in reversed(notices)
            if (notice.applicant, notice.kind) == (applicant, Kind.STATEMENT_OF_REASONS)
            and notice.decision in amended
            and notice.status.may_have_arrived
        )
        yield RequiredNotice(
            decision, applicant, Kind.STATEMENT_OF_REASONS, next(told, None), request.deadline
        )


def _answers(case: Case, answers: list[WrittenAnswer]) -> Iterator[RequiredNotice]:
    decisions = {decision.pk: decision for decision in case.history.decisions}
    recipients = {applicant.pk: applicant for applicant in case.history.recipients}
    for answer in answers:
        request = answer.request
        if applicant := recipients.get(request.applicant_id):
            told = (
                notice
                for notice in reversed(case.notices)
                if notice.answer and notice.answer.request_id == request.pk and notice.status.may_have_arrived
            )
            decision, corrects = decisions[request.decision_id], next(told, None)
            yield RequiredNotice(decision, applicant, Kind.ANSWER, corrects, request.deadline, answer)


def _kinds(
    decision: Decision,
    applicant: Applicant,
    history: ApplicationHistory,
    notices: list[Notice],
    rulebook: Rulebook,
) -> list[Kind]:
    kinds = [kind for kind in Kind if decision.outcome in kind.rules.outcomes]
    if decision.outcome == Outcome.LIMIT_CUT:
        policy = rulebook.policies.get(history.application.product_id)
        # A notice that has left, or that an officer cancelled, keeps its form whatever the policy says since.
        closed = {
            n.kind
            for n in notices
            if n.decision == decision
            and (n.status.may_have_arrived or n.status.cause == CancelCause.BY_OFFICER)
        } & {Kind.LIMIT_CUT, Kind.LINE_REDUCED}
        is_home = Kind.LINE_REDUCED in closed if closed else policy and policy.home_loan
        kinds.remove(Kind.LIMIT_CUT if is_home else Kind.LINE_REDUCED)
    if decision.outcome == Outcome.COUNTEROFFER:
        # The form that was chosen when the first notice was opened stays, whatever the policy says since.
        opened = {n.kind for n in notices if n.decision == decision and not n.rules.is_separate}
        combined = (
            Kind.COUNTEROFFER in opened if opened else _gives_reasons_at_once(decision, history, rulebook)
        )
        other_form = (Kind.OFFER, Kind.COUNTEROFFER_LAPSED) if combined else (Kind.COUNTEROFFER,)
        kinds = [kind for kind in kinds if kind not in other_form]
    is_primary = applicant.party == "primary"
    return [kind for kind in kinds if is_primary or kind.rules.recipients is Recipients.EACH_APPLICANT]


def _gives_reasons_at_once(offer: Decision, history: ApplicationHistory, rulebook: Rulebook) -> bool:
    """Whatever the policy says, the reasons cannot wait for an offer that outlasts a state's deadline."""
    policy = rulebook.policies.get(history.application.product_id)
    if policy is None or policy.combined_counteroffer:
        return True
    last_day = offer.details.respond_by_date or date.min
    ready = last_day + MARGIN_AFTER_OFFER + timedelta(days=policy.mailing_days)
    deadlines = (
        notice_facts.state_deadline(offer, a.party, history, rulebook) for a in history.recipients_of(offer)
    )
    return any(deadline <= ready for deadline in filter(None, deadlines))


def _set_clock(notice: Notice, owed: RequiredNotice, case: Case) -> None:
    history, notices, rulebook = case.history, case.notices, case.rulebook
    if notice.corrects and (notice.corrects.status.sent_date or notice.rules.deadline is Deadline.CORRECTION):
        deadline: date | None = rulebook.creditor.date_at(notice.opened_at) + clocks.TO_CORRECT
    else:
        deadline = owed.deadline or _deadline(notice, history, notices, rulebook)
    arrive_by = deadline
    if deadline and notice.rules.awaits_response and (respond_by := notice.decision.details.respond_by_date):
        arrive_by = min(deadline, respond_by - clocks.TO_RESPOND)
    policy = rulebook.policies.get(history.application.product_id)
    mail_by = arrive_by and arrive_by - timedelta(days=policy.mailing_days if policy else 0)
    notice.status.deadline, notice.status.mail_by = deadline, mail_by


def offer_sent_date(decision: Decision, notices: list[Notice]) -> date | None:
    sent = (n.status.sent_date for n in notices if n.decision == decision and n.kind == Kind.OFFER)
    return min(filter(None, sent), default=None)


def offer_is_open(notice: Notice, notices: list[Notice], today: date) -> bool:
    """A lapsed counteroffer's notice waits for the offer to end, but never so long that it would be late."""
    if notice.kind != Kind.COUNTEROFFER_LAPSED:
        return False
    if notice.status.mail_by and today >= notice.status.mail_by - MARGIN_AFTER_OFFER:
        return False
    sent = offer_sent_date(notice.decision, notices)
    return sent is None or today <= (notice.decision.details.respond_by_date or sent + clocks.USUAL_OFFER)


def _deadline(
    notice: Notice, history: ApplicationHistory, notices: list[Notice], rulebook: Rulebook
) -> date | None:
    if notice.rules.form:
        return required_pricing.deadline(notice, rulebook)
    federal = _federal_deadline(notice, history, notices)
    if federal is None or not notice.rules.has_state_additions:
        return federal
    state = notice_facts.state_deadline(notice.decision, notice.applicant.party, history, rulebook)
    return min(federal, state or federal)


def _federal_deadline(notice: Notice, history: ApplicationHistory, notices: list[Notice]) -> date | None:
    decision = notice.decision
    if notice.rules.deadline is Deadline.HOME_EQUITY:
        return clocks.home_equity_deadline(history, decision)
    if notice.rules.deadline is Deadline.OFFER:
        offered = filter(None, (offer_sent_date(link, notices) for link in history.amended(decision)))
        start = min(offered, default=decision.decided_date)
        return start and start + clocks.AFTER_COUNTEROFFER
    notified = [other.decision for other in notices if other.status.sent_date and not other.rules.is_separate]
    deadline = clocks.notice_deadline(history, decision, notified)
    return deadline and min([deadline, *clocks.unmet_deadlines(history, decision, notified)])
