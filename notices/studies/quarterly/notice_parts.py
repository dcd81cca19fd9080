"""The parts about notices and what followed them: timeliness, holds, corrections and requests."""

import json
from collections import Counter, defaultdict

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from notices.audit.timeliness import Line
from notices.core.holds import hold_label
from notices.core.models import Event, stored_name
from notices.decisions.models import ApplicantRequest
from notices.decisions.outcomes import Mode, Outcome
from notices.delivery.attention import Attention
from notices.letters.kinds import Kind
from notices.letters.models import Notice, NoticeStatus, State
from notices.studies.quarterly.parts import Cell, Part, counted, share, table
from notices.studies.quarterly.population import Population


def fallen_due(line: Line) -> int:
    """A notice that is unsent and not yet due is neither on time nor late."""
    return line.on_time + line.sent_late + line.overdue


def _still_held(population: Population) -> QuerySet[NoticeStatus]:
    return _statuses(population).filter(state=State.HELD)


def _statuses(population: Population) -> QuerySet[NoticeStatus]:
    return population.selection.notices.filter(is_shadow=False)


def timeliness(population: Population) -> Part:
    report = population.timeliness
    total, part = report.total, Part("Timeliness", "No notice is on record for this quarter's decisions.")
    if total.owed:
        part.lead = f"{counted(total.owed, 'notice was', 'notices were')} required."
        if due := fallen_due(total):
            part.lead += f" Of the {due:,} sent or past a deadline, {total.on_time:,} "
            part.lead += f"({share(total.on_time, due)}) went out on time."
        if total.median_days is not None:
            part.lead += f" Half went within {counted(total.median_days, 'day', 'days')} of the completed "
            part.lead += f"application, and the slowest took {total.most_days}."
        if total.no_deadline:
            part.lead += f" {counted(total.no_deadline, 'has', 'have')} no deadline."
        lines = [*report.lines, total]
        part.sections = [
            table(
                "Notices against their deadlines",
                "A late notice was sent after its deadline. An overdue one is past it and still unsent. "
                "Corrections include withdrawals, and cancelled notices are left out.",
                ["Product", "Notice", "Required", "On time", "Late", "Overdue", "Not yet due", "No deadline"],
                [
                    [
                        n.product,
                        n.kind,
                        n.owed,
                        n.on_time,
                        n.sent_late,
                        n.overdue,
                        n.not_yet_due,
                        n.no_deadline,
                    ]
                    for n in lines
                ],
            )
        ]
        part.details = [
            table(
                "Days to send",
                "From the completed application. Notices with clocks of their own are left out.",
                ["Product", "Notice", "Median", "95% within", "Longest"],
                [[n.product, n.kind, n.median_days, n.p95_days, n.most_days] for n in lines],
            )
        ]
    overdue = Attention(population.creditor, population.now).overdue()
    earlier = overdue.filter(notice__decision__decided_date__lt=population.quarter.first_day).count()
    if total.overdue:
        part.flag(
            "act", f"{counted(total.overdue, 'notice is', 'notices are')} past the deadline and unsent."
        )
    if earlier:
        notices = counted(earlier, "notice from an earlier quarter is", "notices from earlier quarters are")
        part.add_finding("act", f"{notices} past the deadline and unsent.")
    if undecided := report.undecided_overdue:
        applications = counted(undecided, "application is", "applications are")
        part.add_finding("act", f"{applications} past the deadline with no decision.")
    unopened = population.adverse.filter(
        mode=Mode.LIVE, notices=None, application__work__due_at__isnull=False
    )
    if waiting := unopened.count():
        decisions = counted(waiting, "adverse decision has", "adverse decisions have")
        part.add_finding("review", f"{decisions} not been processed yet, so some notices are not counted.")
    if total.sent_late:
        part.flag("act", f"{counted(total.sent_late, 'notice was', 'notices were')} sent after the deadline.")
    return part


def holds(population: Population) -> Part:
    """A status says only where a notice is now, so the holds that have ended are read from the ledger."""
    events = Event.objects.filter(
        name=f"notice.{State.HELD}",
        subject_type=stored_name(Notice),
        subject_id__in=_statuses(population).values("pk"),
    )
    notices: dict[str, set[int]] = defaultdict(set)
    for notice, data in events.values_list("subject_id", "data").iterator():
        notices[json.loads(data)["cause"]].add(notice)
    if not notices:
        return Part("Holds", "None of this quarter's notices was held.")
    ever = len(set().union(*notices.values()))
    now = Counter(dict(_still_held(population).values_list("cause").annotate(Count("pk"))))
    rows: list[list[Cell]] = [
        [hold_label(cause) or cause, len(notices[cause]), now[cause]]
        for cause in sorted(notices, key=lambda cause: (-len(notices[cause]), cause))
    ]
    part = Part(
        "Holds",
        f"{counted(ever, 'notice was', 'notices were')} held at some time, and "
        f"{counted(now.total(), 'is', 'are')} still held.",
        [
            table(
                "Holds by cause",
                "A notice is held until what is missing or in doubt is put right, and its deadline runs on. "
                "One notice may be held for several causes in turn.",
                ["Cause", "Ever held", "Still held"],
                [*rows, ["All", ever, now.total()]],
            )
        ],
    )
    if now:
        part.flag(
            "review", f"{counted(now.total(), 'notice is', 'notices are')} still held, and cannot be sent."
        )
    return part


def corrections(population: Population) -> Part:
    quarter = population.quarter
    # A withdrawal also points at the notice before it, but it follows a new decision and not an error.
    is_withdrawal = Q(notice__kind=Kind.REVERSAL)
    required = _statuses(population).exclude(state=State.CANCELLED)
    own, withdrawn = (
        required.filter(~is_withdrawal, notice__corrects__isnull=False),
        required.filter(is_withdrawal).count(),
    )
    sent = own.filter(state=State.SENT).count()
    earlier = NoticeStatus.objects.filter(
        ~is_withdrawal,
        creditor=population.creditor,
        sent_date__range=(quarter.first_day, quarter.last_day),
        notice__corrects__isnull=False,
        notice__decision__decided_date__lt=quarter.first_day,
    ).count()
    amended, unsent = population.amended.count(), own.count() - sent
    overturned = population.counted.filter(outcome=Outcome.OVERTURNED).count()
    if not (amended or overturned or withdrawn or sent or unsent or earlier):
        return Part("Corrections", "No decision was amended or overturned, and no notice was corrected.")
    part = Part(
        "Corrections",
        f"{counted(amended, 'decision was', 'decisions were')} amended and {overturned:,} overturned. "
        f"{counted(sent + earlier, 'corrected notice was', 'corrected notices were')} sent.",
        [
            table(
                "Corrections by kind",
                "A letter that has left is never changed. A corrected notice follows it.",
                ["Correction", "Number"],
                [
                    ["Decisions amended", amended],
                    ["Decisions overturned", overturned],
                    ["Notices withdrawn after a new decision", withdrawn],
                    ["Corrected notices sent", sent],
                    ["Corrected notices still to send", unsent],
                    ["Corrected notices sent in this quarter for earlier decisions", earlier],
                ],
            )
        ],
    )
    if number := sent + unsent + earlier:
        text = f"{counted(number, 'notice', 'notices')} had to be corrected after sending."
        part.flag(
            "review", text + f" {counted(unsent, 'correction is', 'corrections are')} unsent." * bool(unsent)
        )
    return part


def requests(population: Population) -> Part:
    creditor, quarter = population.creditor, population.quarter
    # Given a join, SQLite starts from all of the creditor's applications.
    received = ApplicantRequest.objects.filter(
        Exists(creditor.applications.filter(pk=OuterRef("application"))),
        received_date__range=(quarter.first_day, quarter.last_day),
    )
    timings = ("Answered on time", "Answered late", "Overdue", "Not yet due")
    on_time, late, overdue, not_due = timings
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, deadline, answered_at in received.values_list("kind", "deadline", "answer__answered_at"):
        if answered_at:
            timing = on_time if creditor.date_at(answered_at) <= deadline else late
        else:
            timing = overdue if deadline < population.today else not_due
        kinds[str(ApplicantRequest.Kind(kind).label)][timing] += 1
    part = Part("Requests", "No request from an applicant was received in this quarter.")
    total: Counter[str] = sum(kinds.values(), Counter())
    if total:
        answered = counted(total[on_time] + total[late], "has", "have")
        part.lead = (
            f"Applicants made {counted(total.total(), 'request', 'requests')}, and {answered} been answered."
        )
        part.sections = [
            table(
                "Requests by kind",
                "By the day on which each was received, whenever its decision was made.",
                ["Asked for", "Received", *timings],
                [
                    [name, own.total(), *(own[timing] for timing in timings)]
                    for name, own in [*sorted(kinds.items()), ("All", total)]
                ],
            )
        ]
    unanswered = Attention(creditor, population.now).requests_overdue()
    if earlier := unanswered.filter(received_date__lt=quarter.first_day).count():
        text = (
            f"{counted(earlier, 'request from an earlier quarter is', 'requests from earlier quarters are')} "
        )
        text += "past the deadline and unanswered."
        part.add_finding("act", text)
    if total[overdue]:
        text = f"{counted(total[overdue], 'request is', 'requests are')} past the deadline and unanswered."
        part.flag("act", text)
    if total[late]:
        part.flag(
            "act", f"{counted(total[late], 'request was', 'requests were')} answered after the deadline."
        )
    return part
