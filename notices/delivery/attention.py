"""What needs an officer's attention. The home page, the alerts and the digest all ask here."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet

from notices.core.holds import HoldCause, Remedy, causes
from notices.core.models import Comment, Proposal
from notices.decisions.ingest.uploads import watched_folder
from notices.decisions.models import ApplicantRequest, ApplicationWork, Decision, Feed, RefusedRow, Upload
from notices.decisions.outcomes import Mode
from notices.decisions.requests import open_requests
from notices.delivery.models import DeliveryStep, PrintRun, Result
from notices.lenders.models import Creditor, Product, ProductPolicy
from notices.letters.models import NoticeStatus, ReasonsChange, State
from notices.letters.notice_actions import live_corrections

WARNING = timedelta(days=2)  # ahead of the last day for mailing, so that a weekend cannot hide it
REVIEW_WARNING = timedelta(days=5)  # longer, since a disagreement needs an amendment and another review
RUN_IS_SLOW = timedelta(days=2)
RETURN_IS_NEWS = CHANGE_IS_NEWS = timedelta(days=7)
REASONS_CHANGED = "Letters this week that differ from the reasons given to your system"


class Concern(NamedTuple):
    key: str
    title: str
    rows: QuerySet[Any]
    is_urgent: bool = False  # a deadline has passed
    is_alerted: bool = True  # otherwise it is routine, and only the digest lists it


OTHER_CONCERNS: list[Callable[["Attention"], Concern]] = []  # added by the apps above this one


class SilentFeed(NamedTuple):
    product: Product
    since: date


@dataclass
class Attention:
    creditor: Creditor
    now: datetime

    @cached_property
    def today(self) -> date:
        return self.creditor.date_at(self.now)

    def concerns(self) -> list[Concern]:
        """Everything but the silent feeds, the gravest first."""
        return [
            Concern("overdue", "Notices overdue", self.overdue(), is_urgent=True),
            Concern("undecided_overdue", "Decisions overdue", self.undecided_overdue(), is_urgent=True),
            Concern(
                "requests_overdue", "Answers to requests overdue", self.requests_overdue(), is_urgent=True
            ),
            Concern("due_soon", "Notices that must go out soon", self.due_soon()),
            Concern("reviews_due_soon", "Notices whose second review must end soon", self.reviews_due_soon()),
            Concern("disagreed", "Notices with which a second reviewer disagreed", self.disagreed()),
            Concern("undecided_due_soon", "Applications to decide soon", self.undecided_due_soon()),
            Concern("requests_due_soon", "Requests to answer soon", self.requests_due_soon()),
            Concern("held", "Notices held", self.held()),
            Concern("refused_rows", "Refused rows waiting", self.refused_rows()),
            Concern("stopped_files", "Dropped files that could not be read", self.stopped_files()),
            # The day is in its key, since a feed can be late again.
            Concern(f"late_files:{self.today}", "Decisions files that are late", self.late_feeds()),
            Concern("unmailed_runs", "Print runs not yet mailed", self.unmailed_runs()),
            Concern("letters_returned", "Letters returned this week", self.returned()),
            Concern("reasons_changed", REASONS_CHANGED, self.reasons_changed()),
            Concern("requests", "Open requests from applicants", self.requests()),
            Concern("sent_back", "Changes that an approver sent back", self.rejections()),
            *(concern(self) for concern in OTHER_CONCERNS),
            Concern("to_print", "Letters waiting for print", self.to_print(), is_alerted=False),
        ]

    def owed(self) -> QuerySet[NoticeStatus]:
        """Every notice whose clock runs: also while it is held, paused, unopened or with the printer."""
        return NoticeStatus.objects.filter(creditor=self.creditor).owed()

    def held(self) -> QuerySet[NoticeStatus]:
        return self.owed().filter(state=State.HELD)

    def to_print(self) -> QuerySet[NoticeStatus]:
        return self.owed().filter(state=State.TO_PRINT)

    def overdue(self) -> QuerySet[NoticeStatus]:
        return self.owed().filter(deadline__lt=self.today)

    def due_soon(self) -> QuerySet[NoticeStatus]:
        return self.owed().filter(deadline__gte=self.today, mail_by__lte=self.today + WARNING)

    def reviews_due_soon(self) -> QuerySet[NoticeStatus]:
        in_review = self.held().filter(cause__in=causes(Remedy.SECOND_REVIEW))
        return in_review.filter(mail_by__lte=self.today + REVIEW_WARNING)

    def disagreed(self) -> QuerySet[NoticeStatus]:
        return self.held().filter(cause=HoldCause.REVIEW_DISAGREED)

    def undecided_overdue(self) -> QuerySet[ApplicationWork]:
        return ApplicationWork.objects.filter(creditor=self.creditor, decide_by__lt=self.today)

    def undecided_due_soon(self) -> QuerySet[ApplicationWork]:
        return ApplicationWork.objects.filter(
            creditor=self.creditor, decide_by__range=(self.today, self._horizon)
        )

    def requests(self) -> QuerySet[ApplicantRequest]:
        # Given a join, SQLite starts from all of the creditor's applications.
        own = self.creditor.applications.filter(pk=OuterRef("application"))
        return open_requests().filter(Exists(own))

    def requests_overdue(self) -> QuerySet[ApplicantRequest]:
        return self.requests().filter(deadline__lt=self.today)

    def requests_due_soon(self) -> QuerySet[ApplicantRequest]:
        return self.requests().filter(deadline__range=(self.today, self._horizon))

    def refused_rows(self) -> QuerySet[RefusedRow]:
        return self.creditor.refused_rows.filter(resolved_at=None)

    def stopped_files(self) -> QuerySet[Upload]:
        return watched_folder.stopped(self.creditor)

    def late_feeds(self) -> QuerySet[Feed]:
        return watched_folder.late_feeds(self.creditor, self.now)

    def unmailed_runs(self) -> QuerySet[PrintRun]:
        return self.creditor.print_runs.filter(
            stage__in=PrintRun.UNMAILED, started_at__lte=self.now - RUN_IS_SLOW
        )

    def returned(self) -> QuerySet[DeliveryStep]:
        """Those not yet reissued, whoever mailed them: a print run, Lob or the lender's own system."""
        own = self.creditor.applications.filter(pk=OuterRef("application"))
        recent = DeliveryStep.objects.filter(result=Result.RETURNED, at__gte=self.now - RETURN_IS_NEWS)
        return recent.filter(Exists(own), ~Exists(live_corrections().filter(corrects=OuterRef("notice"))))

    def rejections(self) -> QuerySet[Comment]:
        """The approvers' comments and not the proposals, since one proposal can be sent back twice."""
        rejected = Proposal.objects.filter(creditor_id=self.creditor.pk, state=Proposal.State.REJECTED)
        written = rejected.exclude(last_author=None)
        return Comment.objects.filter(proposal__in=written, written_at=F("proposal__updated_at"))

    def reasons_changed(self) -> QuerySet[NoticeStatus]:
        recent = ReasonsChange.objects.filter(changed_at__gte=self.now - CHANGE_IS_NEWS, letter__isnull=False)
        return NoticeStatus.objects.filter(creditor=self.creditor, pk__in=recent.values("shown__notice"))

    def silent_feeds(self) -> list[SilentFeed]:
        silent, real = [], Decision.objects.exclude(mode=Mode.SHADOW)  # a challenger may have its own feed
        for policy in self._policies:
            if not (policy.quiet_days and policy.live_date):
                continue
            applications = policy.product.applications.filter(Exists(real.filter(application=OuterRef("pk"))))
            newest = applications.order_by("pk").values_list("recorded_at", flat=True).last()
            since = max(policy.live_date, self.creditor.date_at(newest) if newest else date.min)
            quiet_from = self.today - timedelta(days=policy.quiet_days)
            on_older_applications = real.filter(
                application__product=policy.product, decided_date__range=(quiet_from, self.today)
            )
            if since < quiet_from and not on_older_applications.exists():
                silent.append(SilentFeed(policy.product, since))
        return silent

    @cached_property
    def _policies(self) -> list[ProductPolicy]:
        policies = ProductPolicy.in_effect(self.now).filter(product__creditor=self.creditor)
        return list(policies.select_related("product"))

    @cached_property
    def _horizon(self) -> date:
        """The last deadline that is near, given the time that the slowest product's mail takes."""
        mailing_days = max((policy.mailing_days for policy in self._policies), default=0)
        return self.today + timedelta(days=mailing_days) + WARNING
