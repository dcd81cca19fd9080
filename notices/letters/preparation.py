"""Takes one notice from its decision to a rendered letter, writing nothing."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db import DatabaseError, connection

import scoring
from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.decisions import clocks
from notices.decisions.contacts import ADDRESS
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import ReasonSet, WrittenAnswer
from notices.decisions.models.requests import OUTDATED_ANSWER
from notices.decisions.reasons import ReasonFinder
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters import layout
from notices.letters.compose import compose
from notices.letters.kinds import Deadline, Kind
from notices.letters.letter import Letter
from notices.letters.models import Confirmation, IssuedLetter, Notice, State
from notices.letters.models.notice import LetterContent
from notices.letters.models.status import DeliveryNote
from notices.letters.notice_facts import gather, gather_again
from notices.letters.proofreader import Finding, Proofreader
from notices.letters.required import notices_of
from notices.letters.review_hold import check_second_review
from notices.wording.models import Wording

logger = logging.getLogger(__name__)

OLD = timedelta(days=30)
PRINTED_DETAILS = ("name", *ADDRESS, "language", "large_print")


@dataclass
class Prepared:
    """As much as could be made. With a hold, the reasons or the letter may still be there to look at."""

    reasons: ReasonSet | None = None
    content: LetterContent | None = None
    wordings: list[Wording] = field(default_factory=list)
    profile: CreditorProfile | None = None
    policy: ProductPolicy | None = None
    findings: list[Finding] = field(default_factory=list)  # the proofreader's, unless they were released
    repeats: bool = False  # it keeps the words and set-up of the letter that was emailed
    pdf: bytes = b""  # empty where the letter that is already issued still stands
    hold: Hold | None = None


def prepare(
    *, notice: Notice, history: ApplicationHistory, rulebook: Rulebook, finder: ReasonFinder
) -> Prepared:
    """Everything but the PDF, which `draw` adds."""
    prepared = Prepared()
    with _holding_on_failure(notice, prepared):
        if notice.has_outdated_answer(history):
            raise Hold(HoldCause.OUTDATED_ANSWER, OUTDATED_ANSWER)
        if notice.has_answer_pending():
            raise Hold(
                HoldCause.ANSWER_PENDING,
                "A change to this answer is not approved yet. Have it approved, or withdraw it to send this.",
            )
        emailed = notice.status.letter if notice.status.was_emailed else None
        if emailed and not has_news(notice, emailed, history, finder):
            prepared.repeats = True
            gathered = gather_again(notice=notice, emailed=emailed, rulebook=rulebook)
        else:
            if notice.rules.has_reasons:
                prepared.reasons = finder.find(decision=notice.decision, history=history, rulebook=rulebook)
            _check_dates(notice, history, rulebook)
            gathered = gather(notice=notice, reasons=prepared.reasons, history=history, rulebook=rulebook)
        # The stored facts leave out the list of confirmations, which is long and is kept with the profile.
        facts = gathered.facts.model_copy(update={"confirmed_texts": frozenset()})
        prepared.content = LetterContent(facts=facts, letter=compose(gathered.facts))
        prepared.wordings, prepared.profile, prepared.policy = (
            gathered.wordings,
            gathered.profile,
            gathered.policy,
        )
        _proofread(notice, prepared, prepared.content, history, rulebook)
        if not notice.status.is_shadow:
            if history.is_in_doubt:
                raise Hold(
                    HoldCause.REFUSED_ROW,
                    "A row that may change this decision or a consent was refused. Fix or dismiss it.",
                )
            if prepared.reasons:
                finder.check_none_pending(notice.decision)
            if not prepared.repeats:
                _check_may_go(notice, prepared.reasons, history, rulebook)
    return prepared


def draw(prepared: Prepared, *, notice: Notice, history: ApplicationHistory, rulebook: Rulebook) -> None:
    """Add the PDF, or the hold that drawing it reveals."""
    with _holding_on_failure(notice, prepared):
        if prepared.content and not (prepared.hold or _is_issued(notice, prepared, history, rulebook)):
            prepared.pdf = layout.to_pdf(prepared.content.letter)


@contextmanager
def _holding_on_failure(notice: Notice, prepared: Prepared) -> Iterator[None]:
    try:
        yield
    except Hold as hold:
        prepared.hold = hold
    except scoring.ModelError as error:
        prepared.hold = Hold(HoldCause.ERROR, str(error))
    except Exception as error:
        if isinstance(error, DatabaseError) and connection.in_atomic_block:
            raise  # Postgres has aborted the caller's transaction, and its COMMIT would roll back in silence
        logger.exception("Notice %s could not be prepared", notice.pk)
        prepared.hold = Hold(
            HoldCause.ERROR, f"Preparing it failed with {type(error).__name__}. The log has the place."
        )


def preview(*, notice: Notice, now: datetime) -> Prepared:
    """What the notice would say if it were issued now. For one that has left, that is its correction."""
    history = ApplicationHistory.of(notice.application_id)
    joined = next(other for other in notices_of([history])[notice.application_id] if other == notice)
    if joined.status.state != State.HELD:
        joined.status.was_emailed = False
    rulebook, finder = Rulebook(history.application.creditor, now), ReasonFinder([joined.decision], now)
    return prepare(notice=joined, history=history, rulebook=rulebook, finder=finder)


def preview_answer(*, answer: WrittenAnswer, now: datetime) -> Letter:
    """The letter that a draft would become. Raises Hold where that would be held."""
    request, history = answer.request, ApplicationHistory.of(answer.application_id)
    told = Notice.objects.filter(answer__request=request, status__may_have_arrived=True)
    notice = Notice(
        decision=request.decision,
        applicant=request.applicant,
        kind=Kind.ANSWER,
        answer=answer,
        corrects=told.order_by("pk").last(),
    )
    rulebook = Rulebook(history.application.creditor, now)
    return compose(gather(notice=notice, reasons=None, history=history, rulebook=rulebook).facts)


def still_stands(
    *, notice: Notice, history: ApplicationHistory, rulebook: Rulebook, finder: ReasonFinder
) -> bool:
    """Whether a letter that is in delivery may go on as it is."""
    status, issued = notice.status, notice.status.letter
    if issued is None or history.is_in_doubt or has_news(notice, issued, history, finder):
        return False
    if notice.has_outdated_answer(history) or (status.can_be_recalled and notice.has_answer_pending()):
        return False
    if status.has_left:
        return True
    prepared = prepare(notice=notice, history=history, rulebook=rulebook, finder=finder)
    if prepared.hold or not prepared.content:
        return False
    facts = issued.content.facts
    return prepared.content.facts.model_copy(update={"letter_date": facts.letter_date}) == facts


def has_news(notice: Notice, issued: IssuedLetter, history: ApplicationHistory, finder: ReasonFinder) -> bool:
    """Whether the letter's reasons were since entered by hand, or its recipient is reached otherwise.

    A new decision is not looked for here, because it has notices of its own.
    """
    override = finder.overrides.get(notice.decision_id)
    if issued.reason_set and issued.reason_set.override_id != (override and override.pk):
        return True
    contacts = {contact.pk: contact.details for contact in history.contacts}
    then, now = contacts[issued.contact_id], history.contact(notice.applicant.party).details
    is_on_paper = notice.status.paper_only or notice.status.state in (State.PRINTING, State.MAILING)
    matters = PRINTED_DETAILS if is_on_paper else (*PRINTED_DETAILS, "email", "email_consent")
    return any(getattr(then, name) != getattr(now, name) for name in matters)


def _is_issued(notice: Notice, prepared: Prepared, history: ApplicationHistory, rulebook: Rulebook) -> bool:
    issued = notice.status.letter
    if issued is None or issued.content != prepared.content:
        return False
    return prepared.repeats or (
        issued.contact_id == history.contact(notice.applicant.party).pk
        and issued.policy_id == rulebook.policy(history.application.product).pk
        and [row.wording_id for row in issued.printed.all()] == [wording.pk for wording in prepared.wordings]
    )


def _proofread(
    notice: Notice,
    prepared: Prepared,
    content: LetterContent,
    history: ApplicationHistory,
    rulebook: Rulebook,
) -> None:
    decision, emailed = notice.decision, prepared.repeats
    if notice.rules.withdraws_notice or notice.answer:  # neither states the facts, so they need not agree
        return
    asked_for = decision.details.missing_items if notice.rules.asks_for_items and not emailed else ()
    conditions = decision.details.offer_conditions if notice.rules.makes_offer and not emailed else ()
    received = (step.received_date for step in history.current_decisions)
    proofreader = Proofreader(
        letter=content.letter,
        facts=content.facts,
        decision=decision,
        received_date=decision.received_date or min(filter(None, received), default=None),
        cited=prepared.reasons.findings.cited if prepared.reasons else (),
        missing_items=[rulebook.reasons[rulebook.rule(item.code).reason] for item in asked_for],
        conditions=[rulebook.reasons[rulebook.rule(item.code).reason] for item in conditions],
        reasons=rulebook.reasons,
        policy=rulebook.policy(history.application.product),
    )
    # Of a letter that was emailed, only the date is new.
    if found := list(proofreader.time_to_respond() if emailed else proofreader.findings()):
        released = {key for release in decision.hold_releases.all() for key in release.findings}
        prepared.findings = [finding for finding in found if finding.key not in released]
    if prepared.findings:
        raise Hold(HoldCause.CONTRADICTION, " ".join(finding.message for finding in prepared.findings))


def _check_dates(notice: Notice, history: ApplicationHistory, rulebook: Rulebook) -> None:
    decision, today = notice.decision, rulebook.creditor.date_at(rulebook.now)
    if notice.rules.withdraws_notice:
        return
    if decision.decided_date is None and notice.rules.deadline is not Deadline.SCORE:
        raise Hold(HoldCause.NO_DATE, "The decision has no date. Amend it with one.")
    if not notice.rules.form and clocks.notice_deadline(history, decision) is None:
        raise Hold(
            HoldCause.NO_DATE,
            "The application has no date of completion or receipt, so its deadline is unknown.",
        )
    if any(
        day and day > today
        for day in (decision.decided_date, decision.received_date, decision.completed_date)
    ):
        raise Hold(HoldCause.FUTURE_DATE, "The decision or its application is dated in the future.")


def _check_may_go(
    notice: Notice, reasons: ReasonSet | None, history: ApplicationHistory, rulebook: Rulebook
) -> None:
    decision, policy = notice.decision, rulebook.policy(notice.application.product)
    if policy.live_date is None or policy.live_date > rulebook.creditor.date_at(rulebook.now):
        raise Hold(HoldCause.NOT_LIVE, f"The product “{notice.application.product}” is not live yet.")
    if notice.answer:  # two people have just read it
        return
    if reasons:
        check_second_review(decision, reasons, history, policy)

    waits_for = {}
    # A reissue that an officer ordered was confirmed then.
    if notice.replaces and (notice.revision == 1 or notice.replaces.status.cause == DeliveryNote.OUTDATED):
        waits_for[HoldCause.CORRECTION] = (
            "This corrects a notice that was already sent. Read it, and confirm it."
        )
    elif decision.decided_date and notice.revision == 1 and notice.rules.deadline is not Deadline.REQUEST:
        if decision.decided_date < policy.live_date:
            waits_for[HoldCause.OLD_DECISION] = (
                "It was decided before the product went live. Confirm that none was sent."
            )
        elif rulebook.creditor.date_at(decision.recorded_at) - decision.decided_date > OLD:
            waits_for[HoldCause.OLD_DECISION] = (
                "It was over 30 days old when it arrived. Confirm that none was sent."
            )
    if _needs_review(notice, reasons, policy):
        waits_for[HoldCause.REVIEW] = "The product's policy asks for a review before this is sent."
    if notice.status.in_large_release and not waits_for:
        waits_for[HoldCause.LARGE_RELEASE] = (
            "One change freed many held notices at once. Read some, and confirm them."
        )
    if waits_for and not notice.confirmations.exists():
        raise Hold(*next(iter(waits_for.items())))


def _needs_review(notice: Notice, reasons: ReasonSet | None, policy: ProductPolicy) -> bool:
    match policy.review:
        case policy.Review.ALL:
            return True
        case policy.Review.SAMPLE:
            # Drawn from the notice's own key, so that trying again cannot change the draw.
            return int.from_bytes(hashlib.sha256(notice.uuid.bytes).digest()) % 100 < policy.review_amount
        case policy.Review.NEW_MODEL if reasons and reasons.model_mapping:
            reviewed = Confirmation.objects.filter(
                notice__status__reason_set__model_mapping__model_version=reasons.model_mapping.model_version_id
            )
            return reviewed[: policy.review_amount].count() < policy.review_amount
    return False
