"""The one definition of an auditor's criteria, shared by the workbench, the API and the commands."""

import hashlib
import heapq
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

import django_filters as filters
from django import forms
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce, TruncDate, Upper
from django.db.models.lookups import Exact

from notices import law
from notices.audit import stated_codes
from notices.audit.batches import snapshot
from notices.core import access, ledger
from notices.core.errors import Refused
from notices.core.keys import master_key
from notices.core.rights import Right, require
from notices.decisions.models import Application, ApplicationWork, CitedReason, Decision, Override, ReasonSet
from notices.decisions.outcomes import Mode, Outcome
from notices.decisions.references import applications_named
from notices.decisions.rulebook import Rulebook
from notices.delivery.channels import base as channels
from notices.lenders.models import Creditor, Product
from notices.letters.models import Notice, NoticeStatus, PrintedWording, State
from notices.letters.models.status import NoticeStatusQuerySet
from notices.wording.models import Reason, Wording

MAX_IN_SAMPLE = 1000
YES_OR_NO = [("true", "Yes"), ("false", "No")]

Decisions = QuerySet[Decision]
Notices = QuerySet[NoticeStatus]


class DateInput(forms.DateInput):
    input_type = "date"


class PeriodForm(forms.Form):
    """Dates in the wrong order would match nothing, which would read as an answer."""

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "The period ends before it begins.")


class Criteria(filters.FilterSet):
    """Each criterion narrows the creditor's decisions. One about notices matches any of a decision's."""

    since = filters.DateFilter(method="by_date", widget=DateInput, label="Decided from")
    until = filters.DateFilter(method="by_date", widget=DateInput, label="Decided to")
    product = filters.ModelChoiceFilter(
        "application__product", queryset=Product.objects.none(), to_field_name="code", label="Product"
    )
    state = filters.ChoiceFilter(choices=list(law.STATES.items()), label="Applicant's state")
    outcome = filters.ChoiceFilter(choices=Outcome.choices, label="Outcome")
    reason = filters.ModelChoiceFilter(
        method="by_reason", queryset=Reason.objects.none(), to_field_name="code", label="Reason"
    )
    model = filters.CharFilter("model_label", method="in_any_case", label="Model version", max_length=80)
    wording = filters.ModelChoiceFilter(
        method="by_wording", queryset=Wording.objects.none(), label="Phrase version"
    )
    decider = filters.CharFilter(method="in_any_case", label="Decider", max_length=80)
    channel = filters.ChoiceFilter(method="by_status", choices=channels.choices, label="Sent by")
    notice_state = filters.ChoiceFilter(method="by_status", choices=State.choices, label="Notice")
    late = filters.ChoiceFilter(method="by_lateness", choices=YES_OR_NO, label="Late or overdue")
    overridden = filters.ChoiceFilter(method="by_override", choices=YES_OR_NO, label="Reasons by hand")
    mode = filters.ChoiceFilter(choices=Mode.choices, label="Mode")
    reference = filters.CharFilter(method="by_reference", label="Reference", max_length=80)
    # A keyed hash from `person_digest`, so that no name or address is ever part of a query string.
    who = filters.CharFilter(method="by_person", widget=forms.HiddenInput, max_length=200)

    class Meta:
        form = PeriodForm

    def __init__(self, data: Mapping[str, Any], *, creditor: Creditor, now: datetime) -> None:
        super().__init__(data, Decision.objects.filter(creditor=creditor))
        self.creditor, self.now, self.today = creditor, now, creditor.date_at(now)
        wordings = Wording.objects.filter(phrase__reason__creditor=creditor).select_related("phrase__reason")
        self.filters["product"].queryset = creditor.products.all()
        self.filters["reason"].queryset = creditor.reasons.all()
        self.filters["wording"].queryset = wordings.order_by("phrase__reason__name", "phrase", "number")
        for choice in self.filters.values():
            if isinstance(choice, filters.ChoiceFilter):
                choice.extra["empty_label"] = "Any"
        self.form.fields["wording"].label_from_instance = lambda row: f"{row.phrase}, version {row.number}"

    def by_date(self, rows: Decisions, name: str, day: date) -> Decisions:
        # Both ends go in one condition: as two, each with its own "or", they are no range of an index.
        since, until = (self.form.cleaned_data[end] for end in ("since", "until"))
        if name == "until" and since:
            return rows
        bounds = {bound: end for bound, end in {"gte": since, "lte": until}.items() if end}

        def within(field: str) -> Q:
            return Q(**{f"{field}__{bound}": end for bound, end in bounds.items()})

        # A withdrawal or a pending application may have no decision date, and must not fall out of a period.
        arrived = TruncDate("recorded_at", tzinfo=ZoneInfo(self.creditor.time_zone))
        rows = rows.alias(other_date=Coalesce("completed_date", "received_date", arrived))
        return rows.filter(within("decided_date") | Q(decided_date=None) & within("other_date"))

    def in_any_case(self, rows: Decisions, name: str, text: str) -> Decisions:
        return rows.filter(Exact(Upper(name), Upper(Value(text))))  # on SQLite `iexact` can use no index

    def by_reason(self, rows: Decisions, name: str, reason: Reason) -> Decisions:
        cited = CitedReason.objects.filter(reason=reason)
        stated = stated_codes.citing(reason.code, Rulebook(self.creditor, self.now))
        if stated.exists():  # a union, because "either" would be asked of every decision
            return rows.filter(
                pk__in=cited.order_by().values("reason_set__decision").union(stated.values("pk"))
            )
        return rows.filter(Exists(cited.filter(reason_set__decision=OuterRef("pk"))))

    def by_wording(self, rows: Decisions, name: str, wording: Wording) -> Decisions:
        printed = PrintedWording.objects.filter(wording=wording, letter__notice__decision=OuterRef("pk"))
        return rows.filter(Exists(printed))

    def by_status(self, rows: Decisions, name: str, value: str) -> Decisions:
        matching = self._statuses.filter(**{name.removeprefix("notice_"): value})
        return rows.filter(Exists(matching.filter(notice__decision=OuterRef("pk"))))

    def by_lateness(self, rows: Decisions, name: str, answer: str) -> Decisions:
        # A union, because each part has an index and their disjunction has none.
        sent_late = self._statuses.filter(sent_date__gt=F("deadline")).values("notice__decision")
        overdue = self._statuses.owed().filter(deadline__lt=self.today).values("notice__decision")
        late = Q(
            pk__in=sent_late.union(overdue, undecided(self.creditor, due_before=self.today).values("pk"))
        )
        return rows.filter(late if answer == "true" else ~late)

    def by_override(self, rows: Decisions, name: str, answer: str) -> Decisions:
        # An amendment keeps its original's override, which only its reasons show.
        kept = ReasonSet.objects.filter(override__in=Override.objects.values("pk")).values("decision")
        overridden = Q(pk__in=Override.objects.values("decision").union(kept))
        return rows.filter(overridden if answer == "true" else ~overridden)

    def by_reference(self, rows: Decisions, name: str, reference: str) -> Decisions:
        return rows.filter(application__in=applications_named(self.creditor, reference))

    def by_person(self, rows: Decisions, name: str, digest: str) -> Decisions:
        theirs = Decision.objects.filter(application__key__search_hashes__digest=digest)
        return rows.filter(pk__in=theirs.values("pk"))

    @property
    def notices(self) -> Notices:
        """The matches' notices. A period's are found without reading its decisions, which are far more."""
        given = {name: value for name, value in self.form.cleaned_data.items() if value}
        lookups = {"since": "decision_date__gte", "until": "decision_date__lte"}
        own = (
            self._statuses.filter(application_product=given.pop("product"))
            if "product" in given
            else self._statuses
        )
        if given.keys() - lookups.keys():
            return notices_of(self.qs)
        if not given:
            return own
        dated = Q(**{lookups[end]: day for end, day in given.items()})
        undated = Notice.objects.filter(decision__in=self.qs.filter(decided_date=None).values("pk"))
        return own.filter(dated | Q(decision_date=None, notice__in=undated))

    @property
    def is_long_past(self) -> bool:
        """Whether the period is shorter than the time since it ended."""
        since, until = (self.form.cleaned_data[end] for end in ("since", "until"))
        return bool(since and until and until - since < self.today - until)

    @property
    def _statuses(self) -> NoticeStatusQuerySet:
        return NoticeStatus.objects.filter(creditor=self.creditor)


def notices_of(decisions: Decisions) -> Notices:
    return NoticeStatus.objects.filter(notice__decision__in=decisions.values("pk"))


def undecided(creditor: Creditor, *, due_before: date = date.max) -> Decisions:
    """One row for each application that awaits a decision: its newest entry of "no decision yet"."""
    work = ApplicationWork.objects.filter(
        creditor=creditor, decide_by__isnull=False, decide_by__lt=due_before
    )
    pending = Decision.objects.filter(outcome=Outcome.PENDING, mode=Mode.LIVE)
    newer = pending.filter(application=OuterRef("application"), pk__gt=OuterRef("pk"))
    return pending.filter(~Exists(newer), application__in=work.values("pk"))


def person_digest(name_or_email: str) -> str:
    """The value of the criterion `who` that finds a whole name or email address."""
    return master_key().search_hash(name_or_email)


def applications_of_person(creditor: Creditor, digest: str) -> list[int]:
    # It starts from the few matches, so that no query walks all of the creditor's rows.
    found = Application.objects.filter(key__search_hashes__digest=digest).values_list("pk", "creditor")
    return [pk for pk, at in found if at == creditor.pk]


def log_person_search(*, creditor: Creditor, digest: str, by: ledger.Actor, now: datetime) -> None:
    """A search shows no name, but it tells whether this person applied, and with what outcome."""
    whose = access.of_applications(applications_of_person(creditor, digest))
    ledger.log("applicants.viewed", creditor, by=by, now=now, **whose)


@dataclass(frozen=True)
class Selection:
    creditor: Creditor
    decisions: Decisions
    notices: Notices  # those decisions'
    stated: dict[str, str]  # the criteria as an export or the ledger may repeat them
    order: str = "pk"  # what to page `decisions` by; it always equals the id


def select(
    *,
    creditor: Creditor,
    criteria: Mapping[str, str],
    sample: int | None = None,
    seed: str = "",
    by: ledger.Actor,
    now: datetime,
) -> Selection:
    """The matches. A criterion that is misspelt or empty is refused: ignoring it would widen the answer."""
    require(by, Right.VIEW_DECISIONS, creditor.pk)
    if unknown := sorted(set(criteria) - set(Criteria.base_filters)):
        raise Refused(f"There is no criterion named {', '.join(unknown)}.")
    if blank := [name for name, value in criteria.items() if not value.strip()]:
        raise Refused(f"The criterion {blank[0]} is empty. Leave it out to match everything.")
    found = Criteria(criteria, creditor=creditor, now=now)
    if not found.is_valid():
        raise Refused(" ".join(f"{name}: {' '.join(texts)}" for name, texts in found.errors.items()))
    stated = dict(criteria)
    if "who" in stated:
        stated["who"] = "one person"
        log_person_search(creditor=creditor, digest=criteria["who"], by=by, now=now)
    if sample is None and found.is_long_past:
        # Asked for the highest ids, Postgres walks back through every decision since the period.
        # No index holds this sum, so it reads the period by date and sorts that.
        return Selection(creditor, found.qs.annotate(place=F("pk") + 0), found.notices, stated, order="place")
    if sample is None:
        return Selection(creditor, found.qs, found.notices, stated)
    drawn = _draw(found.qs, sample, seed)
    return Selection(creditor, drawn, notices_of(drawn), stated | {"sample": str(sample), "seed": seed})


def _draw(decisions: Decisions, size: int, seed: str) -> Decisions:
    """The decisions with the lowest SHA-256 of seed, reference and decision id, a line each.

    The draw depends on nothing in the database but these, so anyone can repeat it from an export.
    """
    if not 1 <= size <= MAX_IN_SAMPLE:
        raise Refused(f"A sample holds 1 to {MAX_IN_SAMPLE:,} decisions.")
    if not seed:
        raise Refused("Give a seed: any word or number, which draws the same sample again.")
    names = decisions.values_list("pk", "application__reference", "label").iterator()
    with snapshot():
        drawn = heapq.nsmallest(
            size, names, key=lambda row: hashlib.sha256(f"{seed}\n{row[1]}\n{row[2]}".encode()).digest()
        )
    return Decision.objects.filter(pk__in=[row[0] for row in drawn])
