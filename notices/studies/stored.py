"""Reads stored decisions for a study, a batch at a time, as plain rows rather than model instances."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Any

from django.db.models import Q, QuerySet
from pydantic_core import from_json

from notices.audit.batches import key_batches
from notices.audit.purges import unpurged
from notices.audit.stated_codes import STAGES
from notices.core.errors import Hold
from notices.core.models import DataKey
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Application, CitedReason, Decision
from notices.decisions.outcomes import NOT_CREDIT, ON_ACCOUNT, UNDECIDED, Mode, Outcome
from notices.decisions.reasons import cutoffs
from notices.decisions.rulebook import Rulebook
from notices.decisions.schema import DecisionDetails
from notices.studies.models import Study
from scoring.tables import key

APPLICATIONS_PER_BATCH = 2000
DATES = ("received_date", "completed_date", "decided_date")
UNMAPPED = "unmapped_code"
# A counteroffer that nobody accepted is a refusal of what was asked for.
APPROVES: dict[str, bool] = {
    **dict.fromkeys([Outcome.APPROVED, Outcome.ACCEPTED, Outcome.OVERTURNED], True),
    **dict.fromkeys([Outcome.DENIED, Outcome.COUNTEROFFER], False),
}
# These come after the loan, so their inputs would leak its outcome.
LATER = [*ON_ACCOUNT, Outcome.REPRICED, Outcome.INCREASE_REFUSED]
LEFT_OUT = [*LATER, *NOT_CREDIT, Outcome.CREDIT_ELSEWHERE]  # the others are not our decisions on credit
_COLUMNS = ("id", "application", "label", "supersedes", "outcome", "mode", "model_label", "sealed", *DATES)


def applied_on(decisions: Iterable[Any]) -> date | None:
    days = (day for row in decisions for day in (row.received_date, row.completed_date, row.decided_date))
    return min(filter(None, days), default=None)


@dataclass(slots=True)
class Case:
    """One application as it stands."""

    pk: int
    reference: str
    key: DataKey
    applied_on: date
    approved: bool | None = None  # None while it is undecided, or if it was withdrawn first
    model: str = ""
    score: float | None = None
    segment: str = ""
    cutoff: float | None = None  # where it was not the version's own
    knocked_out: bool = False
    business: bool = False
    offered_rate: float | None = None  # the APR of its approval or counteroffer
    reasons: str | None = None  # codes, joined by ";"
    inputs: dict[str, Any] | None = None  # by `scoring.tables.key`

    def decrypt(self, sealed: bytes | memoryview) -> Any:
        return from_json(self.key.decrypt(sealed))


class Reader:
    """Yields a study's applications in batches, and calls `after_batch` between them with no cursor open.

    With `among`, it reads only applications that have one of those decisions. The study need not be saved.
    """

    def __init__(
        self,
        study: Study,
        now: datetime,
        after_batch: Callable[[], object],
        *,
        among: QuerySet[Decision] | None = None,
    ) -> None:
        self.study, self.after_batch, self.today = study, after_batch, study.creditor.date_at(now)
        self._among = Decision.objects.all() if among is None else among
        self.rulebook = Rulebook(study.creditor, now)
        self.count, self.notes = 0, Counter[str]()
        self._key, self._reason = cache(key), cache(self._reason_of)
        self._with_cutoffs = {
            own.model_version.label.casefold(): own for own in self.rulebook.mappings.values() if own.cutoffs
        }

    def __iter__(self) -> Iterator[list[Case]]:
        for ids in key_batches(self._applications(), APPLICATIONS_PER_BATCH):
            if cases := list(self._cases(ids)):
                self.count += len(cases)
                yield cases
            self.after_batch()

    def _applications(self) -> QuerySet[Application]:
        study, applications = self.study, unpurged(self.study.creditor)
        if study.product_id:
            applications = applications.filter(product=study.product_id)
        decisions = self._among.filter(creditor=study.creditor_id)
        if study.first_day:
            decisions = decisions.filter(Q(decided_date__gte=study.first_day) | Q(decided_date=None))
        if study.kind in (Study.Kind.DRIFT, *Study.COMPARISONS):
            decisions = decisions.filter(model_label__iexact=str(study.model_version))
        return applications.filter(pk__in=decisions.values("application"))

    def _cases(self, ids: list[int]) -> Iterator[Case]:
        decisions = defaultdict(list)
        rows = Decision.objects.filter(application__in=ids).exclude(outcome__in=LEFT_OUT).order_by("pk")
        for row in rows.values_list(*_COLUMNS, named=True):
            decisions[row.application].append(row)
        cited = _cited([row.id for own in decisions.values() for row in own if not APPROVES.get(row.outcome)])
        first, last = self.study.first_day or date.min, self.study.last_day or date.max
        applications = Application.objects.filter(pk__in=ids).order_by("pk")
        columns = "pk", "reference", "key", "key__wrapped", "key__master_key_id"
        for pk, reference, key_id, wrapped, master in applications.values_list(*columns):
            day = applied_on(own := self._real(decisions[pk]))
            if own and not day:
                self.notes["Left out for having no date"] += 1
            if wrapped and day and first <= day <= last:
                case = Case(pk, reference, DataKey(key_id, wrapped, master), day)
                self._fill(case, own, cited)
                if self.study.kind in Study.COMPARISONS and case.inputs and decisions[pk][1:]:
                    # A challenger that ran in shadow brought its own inputs.
                    for row in reversed(decisions[pk]):
                        case.inputs = self._inputs(case.decrypt(row.sealed)) | case.inputs
                yield case

    def _real(self, decisions: list[Any]) -> list[Any]:
        """A shadow decision is a trial, which counts only where the applicant got no real decision."""
        real = [row for row in decisions if row.mode != Mode.SHADOW]
        if self.study.kind == Study.Kind.DRIFT:  # a model that runs in shadow can drift too
            version = self.study.model_version
            decided = any(version and version.is_named(row.model_label) for row in real)
        else:
            decided = any(row.outcome not in UNDECIDED for row in real)
        return real if decided else decisions

    def _fill(self, case: Case, decisions: list[Any], cited: dict[int, list[str]]) -> None:
        current = decisions
        if decisions[1:]:
            current = ApplicationHistory(None, decisions=decisions).current_decisions  # type: ignore[arg-type]
        if any(row.mode == Mode.LIVE and row.outcome in APPROVES for row in current):
            # That undated history was imported later says nothing of when it was made.
            current = [row for row in current if row.mode != Mode.HISTORY or row.decided_date]
        deciding: Any = next((row for row in reversed(current) if row.outcome in APPROVES), None)
        if deciding is None:
            return
        case.approved, details = APPROVES[deciding.outcome], case.decrypt(deciding.sealed)
        case.business = bool(details.get("business_name"))
        if deciding.outcome != Outcome.DENIED:
            case.offered_rate = _offered_rate(details)
        if case.offered_rate is None and deciding.outcome == Outcome.ACCEPTED:
            offers = [row for row in current if row.outcome == Outcome.COUNTEROFFER]
            case.offered_rate = _offered_rate(case.decrypt(offers[-1].sealed)) if offers else None
        if not case.approved:
            case.knocked_out = bool(details["rules"])
            codes = cited.get(deciding.id) or self._stated(details)
            case.reasons = ";".join(dict.fromkeys(codes)) or None
            if not codes:
                self.notes["Declined with no stored or stated reason"] += 1
            elif UNMAPPED in codes:
                self.notes["Declined with a code that the rule table does not map"] += 1
        # An acceptance or an overturn seldom repeats the score that came before it.
        for row in (deciding, *(row for row in reversed(decisions) if row is not deciding)):
            scored = details if row is deciding else case.decrypt(row.sealed)
            if scored["inputs"] or scored["score"] is not None:
                case.model, case.score = row.model_label, scored["score"]
                case.inputs = self._inputs(scored)
                self._find_cutoff(case, row.outcome, scored)
                return

    def _inputs(self, details: dict[str, Any]) -> dict[str, Any]:
        sent = details.get("extra_inputs", {}) | details["inputs"]
        return {self._key(name): value for name, value in sent.items()}

    def _find_cutoff(self, case: Case, outcome: str, details: dict[str, Any]) -> None:
        case.segment = details.get("cutoff_segment", "")
        model_mapping = self._with_cutoffs.get(case.model.casefold())
        if model_mapping is None:
            return
        # Whoever accepted a counteroffer was approved, whatever tier they missed.
        find = cutoffs.for_approval if case.approved else cutoffs.measured_against
        try:
            if found := find(outcome, DecisionDetails.model_validate(details), model_mapping):
                case.segment, case.cutoff = case.segment or found.segment, float(found.cutoff)
        except Hold:
            self.notes["Decided under an unapproved or unclear cutoff, so judged by the version's own"] += 1

    def _stated(self, details: dict[str, Any]) -> list[str]:
        """Reasons are found only for a notice, so history and held decisions have just the lender's codes."""
        return [self._reason(entry["code"]) for stage in STAGES for entry in details[stage]]

    def _reason_of(self, code: str) -> str:
        try:
            return self.rulebook.rule(code).reason
        except Hold:
            return UNMAPPED  # the code itself may be free text about a person


def _offered_rate(details: dict[str, Any]) -> float | None:
    return None if details.get("offered_rate") is None else float(details["offered_rate"])


def _cited(decision_ids: list[int]) -> dict[int, list[str]]:
    """The reasons in each decision's newest set."""
    rows = CitedReason.objects.filter(reason_set__decision__in=decision_ids).order_by("reason_set", "rank")
    cited: dict[int, list[str]] = {}
    for decision, rank, code in rows.values_list("reason_set__decision", "rank", "reason__code"):
        cited[decision] = [code] if rank == 1 else [*cited[decision], code]
    return cited
