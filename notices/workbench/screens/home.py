"""The home page: what to do next, and how the last thirty days went."""

from collections import Counter
from datetime import date, timedelta
from itertools import chain
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, Q, Subquery
from django.db.models.lookups import IsNull
from django.http import HttpResponse
from django.utils import dateformat

from notices.core.holds import HoldCause
from notices.core.rights import Right, may
from notices.decisions.models import CitedReason, Decision
from notices.decisions.outcomes import ADVERSE, Mode, Outcome
from notices.delivery.attention import Attention
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters.models import Notice, NoticeStatus
from notices.workbench.fixes import shared_fix
from notices.workbench.menu import only_audits
from notices.workbench.pages import page
from notices.workbench.routing import Menu, Visit, screen
from notices.workbench.screens.pauses import in_force
from notices.workbench.work_lists import work_lists

WINDOW = 30  # days
NOTICES_SAMPLED = 1000
# The upper bound of each band of days to spare. A notice sent on its last day has 0.
BANDS = {-1: "Late", 2: "0 to 2 days early", 7: "3 to 7 days early", 14: "8 to 14 days early"}
EARLIEST = "15 or more days early"


@screen("home/", Right.VIEW, menu=Menu("Work", "Home", "home", 0))
def home(request: Visit) -> HttpResponse:
    policies = ProductPolicy.in_effect(request.now).filter(product__creditor=request.creditor)
    context: dict[str, Any] = {"is_live": policies.exclude(live_date=None).exists()}
    if profile := CreditorProfile.current(request.creditor, request.now):
        texts = profile.texts_to_confirm(request.now)
        context["has_new_texts"] = any(text.key not in profile.confirmed_texts for text in texts)
    if may(request.user, Right.VIEW_DECISIONS, request.creditor.pk):
        days = [request.today - timedelta(days=back) for back in reversed(range(WINDOW))]
        context |= _work(request) | _volume(request, days) | _sent(request, days)
    return page(request, "admin/home/home.html", title="Home", **context)


def _work(request: Visit) -> dict[str, Any]:
    attention = Attention(request.creditor, request.now)
    by_cause = attention.held().values("cause").annotate(number=Count("pk"), first=Min("deadline"))
    holds = [
        {**row, "title": HoldCause(row["cause"]).label, "fix": shared_fix(request, row["cause"])}
        for row in sorted(by_cause, key=lambda row: row["first"] or date.min)
    ]
    lists = work_lists(request, attention)
    return {
        "to_do": [each for each in lists if each.is_next],
        "other_work": [each for each in lists if not each.is_next],
        "only_audits": only_audits(request),
        "holds": holds,
        "pauses": in_force(request),
        "silent": attention.silent_feeds(),
        "late_feeds": attention.late_feeds(),
        "stopped_files": attention.stopped_files().defer("sealed").order_by("-pk")[:5],
    }


def _volume(request: Visit, days: list[date]) -> dict[str, Any]:
    recent = request.creditor.decisions.filter(decided_date__range=(days[0], days[-1]))
    # An amendment stands in its original's place, and a shadow decision beside a real one is a trial.
    real = recent.exclude(mode=Mode.SHADOW).filter(~Exists(Decision.objects.successors()))
    beside = Decision.objects.filter(application=OuterRef("application")).exclude(mode=Mode.SHADOW)
    trials = recent.filter(
        ~Exists(Decision.objects.successors(with_shadow=True)),
        ~Exists(beside.exclude(outcome=Outcome.PENDING)),
        mode=Mode.SHADOW,
    )
    # As one query, the trials' condition would be planned for every decision.
    counts = (rows.values_list("decided_date", "outcome").annotate(Count("pk")) for rows in (real, trials))
    decided, adverse = Counter[date](), Counter[date]()
    for day, outcome, number in chain(*counts):
        if day and outcome != Outcome.PENDING:
            decided[day] += number
            adverse[day] += number * (outcome in ADVERSE)
    if decided and not request.creditor.decisions.filter(decided_date__lt=days[0]).exists():
        # The days before a lender's first decision were not quiet ones, so the chart leaves them out.
        days = [day for day in days if day >= min(decided)]
    series = {"All decisions": [decided[day] for day in days], "Adverse": [adverse[day] for day in days]}
    return {"days": [dateformat.format(day, "M j") for day in days], "volume": series if decided else {}}


def _sent(request: Visit, days: list[date]) -> dict[str, Any]:
    sent = NoticeStatus.objects.filter(creditor=request.creditor, sent_date__range=(days[0], days[-1]))
    bands = dict.fromkeys([EARLIEST, *reversed(BANDS.values())], 0)
    # A correction is the same notice again: the first says when it went, and the last gives its reasons.
    # The original is looked up row by row. Given a join, Postgres reads every notice ever sent.
    original = Notice.objects.filter(pk=OuterRef("pk")).values("corrects__status__sent_date")
    first = sent.filter(Q(corrects_another=False) | Q(IsNull(Subquery(original), True)))
    corrections = NoticeStatus.objects.filter(
        notice__corrects=OuterRef("pk"), sent_date__isnull=False, reason_set__isnull=False
    )
    last = sent.filter(~Exists(corrections), reason_set__isnull=False)
    for sent_date, deadline, number in first.values_list("sent_date", "deadline").annotate(Count("pk")):
        if sent_date and deadline:
            spare = (deadline - sent_date).days
            bands[next((name for most, name in BANDS.items() if spare <= most), EARLIEST)] += number
    total = sum(bands.values())
    newest = last.order_by("-sent_date").values("reason_set")[:NOTICES_SAMPLED]
    cited = CitedReason.objects.filter(reason_set__in=newest).values_list("reason__name")
    counts = cited.annotate(number=Count("reason_set__decision", distinct=True))
    return {
        "sent": total,
        "in_time": total - bands["Late"],
        "timeliness": bands if total else {},
        "reasons": list(counts.order_by("-number", "reason__name")[:7]),
        "sampled": NOTICES_SAMPLED if total > NOTICES_SAMPLED else 0,
    }
