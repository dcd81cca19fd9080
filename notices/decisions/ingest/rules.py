"""Which decisions may join an application, and when one is a repeat."""

from collections.abc import Collection, Sequence
from datetime import date, timedelta
from hashlib import sha256
from typing import Any

from notices.credit_models.models import ModelVersion
from notices.decisions.contacts import may_withdraw_consent
from notices.decisions.history import ApplicationHistory
from notices.decisions.ingest.columns import LATER_FIELDS, NAMES
from notices.decisions.ingest.rows import RowRefused
from notices.decisions.models import Decision
from notices.decisions.outcomes import ADVERSE, CAN_BE_OVERTURNED, GRANTED, Mode, Outcome
from notices.decisions.schema import ContactDetails, DecisionDetails, Submission
from scoring.tables import is_blank, key

DATES = ("received_date", "completed_date", "decided_date")
MAX_ID_LENGTH = 80
GROUNDS = {"score", "cutoff", "cutoff_segment", "missed_tier", "referred"}
GROUNDS |= {"contributions", "score_reasons", "rules", "reasons"}


def label_of(submission: Submission, history: ApplicationHistory) -> str:
    """A shadow decision and the real one beside it may come under one id, and the later gets a suffix."""
    label = _stated_label(submission, history)
    stored, suffixed = history.decision(label), _suffixed(label, submission)
    if stored is None:
        return label
    if stored.mode == Mode.SHADOW:
        # The same model's decision, sent again as live, is someone going live, whom `check_repeat` warns.
        is_beside = stored.model_label.casefold() != submission.model.casefold()
    else:
        is_beside = submission.mode == Mode.SHADOW
    return suffixed if is_beside or history.decision(suffixed) else label


def with_own_target(submission: Submission, history: ApplicationHistory) -> Submission:
    """The submission with `supersedes` naming its own forerunner, if that one's id got a suffix."""
    if submission.supersedes and (own := history.decision(_suffixed(submission.supersedes, submission))):
        return submission.model_copy(update={"supersedes": own.label})
    return submission


def _suffixed(label: str, submission: Submission) -> str:
    side = f"shadow {submission.model.casefold()}".strip() if submission.mode == Mode.SHADOW else "live"
    whole = f"{label} ({side})"
    return (
        whole if len(whole) <= MAX_ID_LENGTH else f"{label[:60]} ({sha256(whole.encode()).hexdigest()[:12]})"
    )


def accompanies_real(submission: Submission, history: ApplicationHistory) -> bool:
    return submission.mode == Mode.SHADOW and any(d.mode != Mode.SHADOW for d in history.decisions)


def follows_only_shadows(submission: Submission, history: ApplicationHistory) -> bool:
    """Whether the row is the first real word on who applied, so that it inherits nothing from a trial.

    A row that amends a shadow decision adopts it. That an application is pending is a fact in any mode.
    """
    are_trials = (d.mode == Mode.SHADOW and d.outcome != Outcome.PENDING for d in history.decisions)
    is_real = submission.mode != Mode.SHADOW and not submission.supersedes
    return is_real and bool(history.decisions) and all(are_trials)


def _stated_label(submission: Submission, history: ApplicationHistory) -> str:
    if submission.decision_id:
        return submission.decision_id
    if submission.supersedes:
        label = f"{submission.outcome}:{submission.supersedes}"[:100]
        # Each amendment lengthens the label, and the next one must still be able to name it in `supersedes`.
        is_long = len(label) > MAX_ID_LENGTH and not history.decision(label)
        return f"{submission.outcome}:{sha256(label.encode()).hexdigest()[:12]}" if is_long else label
    # An application is reported as waiting once when it arrives and again when it is complete.
    if submission.outcome == Outcome.PENDING and submission.completed_date:
        return f"completed:{submission.completed_date}"
    return submission.outcome.value


def same_application(
    submission: Submission, similar: Sequence[ApplicationHistory]
) -> ApplicationHistory | None:
    """Which of the applications with the row's `reference_key` it belongs to.

    Some systems' ids differ by case or zeros alone, so unless the reference is exact the person decides.
    """
    if exact := [history for history in similar if history.application.reference == submission.reference]:
        return exact[0]
    similar = [
        history
        for history in similar
        if history.application.key.wrapped
        and submission.product.casefold() in ("", history.application.product.code.casefold())
    ]
    person = next((p for p in submission.applicants if p.party == "primary" and (p.name or p.email)), None)
    if person:
        return next((history for history in similar if _is_known(person, history)), None)
    # Such a row can only be about a stored decision.
    if len(similar) == 1 and (submission.supersedes or submission.outcome == Outcome.OVERTURNED):
        return similar[0]
    if named := [history for history in similar if history.names_of("primary")]:
        raise RowRefused(
            "reference",
            f"This differs only by case or leading zeros from “{named[0].application}”. Write it the "
            "same way, or give the applicant's name.",
        )
    return None


def _is_known(person: ContactDetails, history: ApplicationHistory) -> bool:
    emails = {contact.details.email.casefold() for contact in history.contacts_of("primary")} - {""}
    return person.name.casefold() in history.names_of("primary") or person.email.casefold() in emails


def removed_after(
    submission: Submission, history: ApplicationHistory, *, stored: Decision | None
) -> tuple[str, ...]:
    """The parties that are off the application once the row is accepted. `stored` is what it repeats."""
    if follows_only_shadows(submission, history):
        named = {"primary", *(person.party for person in submission.applicants if not person.removed)}
        return tuple(party for party in history.applicants if party not in named)
    removed = list(history.removed)
    for person in submission.applicants:
        column, names = NAMES["removed", person.party, None], history.names_of(person.party)
        if person.party in history.removed and _was_only_in_shadow(person.party, history):
            if submission.mode != Mode.SHADOW and not (stored or person.removed):
                removed.remove(person.party)
        elif person.party in history.removed:
            # Whoever took their place could open the letters that were sent to them.
            if names and person.name and person.name.casefold() not in names and not person.removed:
                raise RowRefused(
                    NAMES["name", person.party, None],
                    "This party is someone who was removed. Give a new person a party of their own.",
                )
            if stored or person.removed:
                continue
            if person.removed is None:
                raise RowRefused(
                    column, "This person was removed. Leave them out, or set this to false to put them back."
                )
            removed.remove(person.party)
        elif person.removed and person.party in history.applicants:
            if stored is None:
                removed.append(person.party)
            elif person.party not in stored.details.removed:
                raise RowRefused(
                    column, f"To remove a person, amend the decision: give supersedes “{stored.label}”."
                )
    is_live = any(decision.mode == Mode.LIVE for decision in history.decisions)
    if tuple(removed) != history.removed and is_live and submission.mode != Mode.LIVE:
        raise RowRefused("mode", "Only a live decision can change who is on a live application.")
    return tuple(removed)


def _was_only_in_shadow(party: str, history: ApplicationHistory) -> bool:
    """Such a person was never removed by the lender, so a real row may add them as it would anyone."""
    real = [decision for decision in history.decisions if decision.mode != Mode.SHADOW]
    return bool(real) and not real[0].supersedes and all(party in d.details.removed for d in real)


def have_same_data(first: Decision, second: Decision) -> bool:
    """Whether two decisions agree on everything that their reasons are found from."""

    def grounds(decision: Decision) -> list[Any]:
        facts = _facts(decision.details, None)
        failed = [r for reports in decision.details.reports.values() for r in reports if r.score_failed]
        stated = {name: facts[name] for name in facts if name in GROUNDS or name.startswith("inputs.")}
        return [decision.outcome, decision.model_label.casefold(), failed, stated]

    return grounds(first) == grounds(second)


def declared_inputs(inputs: dict[str, Any], model: ModelVersion) -> dict[str, Any]:
    """The inputs that the model uses, under its own names."""
    by_key = {key(name): value for name, value in inputs.items()}
    return {
        name: inputs[name] if name in inputs else by_key[key(name)]
        for name in model.inputs
        if key(name) in by_key
    }


def extra_inputs(inputs: dict[str, Any], model: ModelVersion, kept: Collection[str]) -> dict[str, Any]:
    """The inputs that the model does not use and that its mapping says to keep. `kept` holds keys."""
    wanted = set(kept).difference(map(key, model.inputs)) if kept else ()
    return {name: value for name, value in inputs.items() if key(name) in wanted} if wanted else {}


def check_inputs(submission: Submission, model: ModelVersion) -> None:
    if submission.outcome in ADVERSE and submission.score is not None:
        for name in model.inputs:
            if name not in submission.inputs:
                raise RowRefused(
                    name, f"The model “{model}” needs this input. A blank is a value, absence is not."
                )
    for name, value in submission.inputs.items():
        if model.inputs[name] == "number" and isinstance(_comparable(value), str):
            raise RowRefused(name, f"The model “{model}” needs a number here.")


def check_repeat(
    stored: Decision, submission: Submission, model: ModelVersion | None, live_date: date | None
) -> None:
    """Refuse a submission that reuses a decision's id and says something else."""
    new_id = "a new decision_id and " if submission.decision_id else ""
    amend = f"To change it, send the row again with {new_id}supersedes “{stored.label}”."
    if stored.mode == Mode.SHADOW and submission.mode == Mode.LIVE:
        raise RowRefused("mode", f"This decision was stored in shadow mode, so no notice went. {amend}")
    # What was decided before the product went live was another system's to send.
    is_ours = live_date and stored.decided_date and stored.decided_date >= live_date
    owes = stored.outcome in ADVERSE | {Outcome.INCOMPLETE}
    if stored.mode == Mode.HISTORY and submission.mode == Mode.LIVE and is_ours and owes:
        raise RowRefused("mode", f"This decision was stored as history, so no notice went. {amend}")
    was = {name: getattr(stored, name) for name in ("outcome", "decider", *DATES)}
    now = {name: getattr(submission, name) for name in was}
    was |= {"model": stored.model_label.casefold(), **_facts(stored.details, model)}
    now |= {"model": submission.model.casefold(), **_facts(submission.details, model)}
    if submission.supersedes:
        was["supersedes"], now["supersedes"] = stored.supersedes, submission.supersedes
    if (
        not stored.intake_version
    ):  # the first release ignored these columns, or took them for a model's inputs
        now = {name: value for name, value in now.items() if name not in LATER_FIELDS}
        was = {name: value for name, value in was.items() if name in now or not _is_later_field(name)}
    for name in {**was, **now}:
        if was.get(name) != now.get(name):
            raise RowRefused(name, f"This differs from the stored decision “{stored.label}”. {amend}")


def _is_later_field(name: str) -> bool:
    return name.removeprefix("inputs.") in LATER_FIELDS


def check_withdrawals(repeat: Submission, history: ApplicationHistory, *, handled: Collection[str]) -> None:
    """Refuse a "no" to email that was heard before the consent that stands: it may be old, or said anew."""
    for person in repeat.applicants:
        is_open = person.party in history.people and person.party not in handled
        if is_open and may_withdraw_consent(history.contact(person.party).details, person):
            raise RowRefused(
                NAMES["email_consent", person.party, None],
                "This person consented to email after an earlier row said the same as this one. If they have "
                "withdrawn again, give that day as consent_date. If this is an old row, dismiss it.",
            )


def superseded_by(submission: Submission, history: ApplicationHistory) -> str:
    """The label of the decision that a new one replaces, if any, once it is clear that it may."""
    if submission.supersedes:
        target = history.decision(submission.supersedes)
        if target is None:
            raise RowRefused("supersedes", "This application has no decision with that id.")
        if newer := next((other for other in history.decisions if other.supersedes == target.label), None):
            raise RowRefused("supersedes", f"That decision was already superseded by “{newer.label}”.")
    elif submission.outcome == Outcome.OVERTURNED:
        beside = history.current_beside(submission.mode, submission.model)
        adverse = [d for d in beside if d.outcome in CAN_BE_OVERTURNED]
        if len(adverse) != 1:
            cause = (
                "Say which decision is overturned."
                if adverse
                else "There is no adverse decision to overturn."
            )
            raise RowRefused("supersedes", cause)
        target = adverse[0]
    else:
        return ""
    if target.mode == Mode.LIVE and submission.mode != Mode.LIVE:
        raise RowRefused("mode", "Only a live decision can replace a live one.")
    return target.label


def check_new(submission: Submission, history: ApplicationHistory, today: date) -> None:
    beside = history.current_beside(submission.mode, submission.model)
    current = [other for other in beside if other.label != submission.supersedes]
    if submission.outcome == Outcome.DENIED:
        for other in current:
            if other.outcome == Outcome.DENIED and not history.ended_by(other):
                raise RowRefused("supersedes", f"This application is already denied by “{other.label}”.")
    # It has no notice of its own to hold. A day is allowed for a lender whose clock is in another zone.
    cancels = submission.outcome in GRANTED
    is_future = (submission.decided_date or today) > today + timedelta(days=1)
    if cancels and is_future and any(other.outcome in ADVERSE for other in current):
        raise RowRefused("decided_date", "This is in the future, and would cancel a notice.")
    if submission.mode != Mode.LIVE:
        return
    if submission.outcome == Outcome.PENDING and not (submission.received_date or submission.completed_date):
        raise RowRefused("received_date", "An application that awaits a decision needs a date for its clock.")
    # 12 CFR 1002.9(e): without the applicant's word, only an approved application may be deemed withdrawn.
    approved = any(other.outcome == Outcome.APPROVED for other in beside)
    if submission.outcome == Outcome.WITHDRAWN and not (submission.withdrawal_statement or approved):
        raise RowRefused(
            "withdrawal_statement", "Record how the applicant withdrew. Silence is no withdrawal."
        )
    if submission.outcome == Outcome.CREDIT_ELSEWHERE:  # 12 CFR 1002.9(g)
        if not (submission.dealer_name or any(other.details.dealer_name for other in history.decisions)):
            raise RowRefused(
                "dealer_name", "Name the third party that sent the application to several creditors."
            )
        if not submission.acceptance_statement:
            raise RowRefused(
                "acceptance_statement", "Record how you know that the applicant accepted or used that credit."
            )


def _facts(details: DecisionDetails, model: ModelVersion | None) -> dict[str, Any]:
    facts = dict(details)
    del facts["joined"], facts["removed"]  # ours, and not the lender's
    del facts["extra_inputs"]  # which are kept can change, and no notice depends on them
    del facts["metadata"]  # a retry may carry a new trace id
    inputs = facts.pop("inputs")
    inputs = declared_inputs(inputs, model) if model else inputs
    return facts | {f"inputs.{key(name)}": _comparable(value) for name, value in inputs.items()}


def _comparable(value: float | str | None) -> float | str | None:
    try:
        return None if value is None or is_blank(value) else float(value)
    except ValueError:
        return value
