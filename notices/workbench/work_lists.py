"""The lists of waiting work that Home counts, and which of them this person can act on."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from notices.audit.search import undecided
from notices.core.holds import HoldCause
from notices.core.rights import Right, may
from notices.delivery.attention import OTHER_CONCERNS, REASONS_CHANGED, Attention
from notices.letters.models import State
from notices.workbench.pagination import counted
from notices.workbench.routing import Visit, link, opens, screens
from notices.workbench.screens.approvals.inbox import awaiting, sent_back, starter_drafts
from notices.workbench.screens.notices import bounced
from notices.workbench.screens.second_reviews import held_for

# The page of a concern that another app added, and who acts on it. Any other opens the page of its own name.
CONCERN_PAGES = {"stale_reference": ("studies", Right.MODELS)}


@dataclass
class WorkList:
    label: str
    number: int
    url: str
    is_mine: bool
    action: str
    note: str = ""
    tone: str = ""
    overdue: int = 0
    action_url: str = ""  # where it is not the list's own
    is_occasional: bool = False  # left out while it is empty

    @property
    def is_next(self) -> bool:
        return self.is_mine and self.number > 0


def work_lists(request: Visit, attention: Attention) -> list[WorkList]:
    """The most urgent first. Each count comes from the query of the list that it opens."""

    def can(right: Right) -> bool:
        return may(request.user, right, request.creditor.pk)

    def of(
        label: str,
        rows: QuerySet[Any],
        url: str,
        action: str,
        note: str = "",
        *,
        mine: bool | None = None,
        **more: Any,
    ) -> WorkList:
        return WorkList(
            label, counted(rows), url, can(Right.OPERATE) if mine is None else mine, action, note, **more
        )

    def to(name: str, **query: str) -> str:
        return link(request, name, **query)

    late_decisions = counted(undecided(request.creditor, due_before=request.today))
    lists = [
        of(
            "Overdue",
            attention.overdue(),
            to("notices", due="overdue"),
            "Open",
            "These notices are past their deadline.",
            tone="bad",
        ),
        of(
            "Due soon",
            attention.due_soon(),
            to("notices", due="soon"),
            "Open",
            "These must go within two days, allowing for the mail.",
            tone="warn",
        ),
        of(
            "Held",
            attention.held(),
            to("notices", state=State.HELD),
            "Fix",
            "These notices wait for a fix. Their causes are below.",
            tone="warn",
        ),
        of(
            "Awaiting a second review",
            held_for(request, HoldCause.SECOND_REVIEW),
            to("second_reviews"),
            "Review",
            "No notice goes until its decision is reviewed.",
            mine=opens(request, "second_review"),
            is_occasional=True,
        ),
        of(
            "Awaiting my approval",
            awaiting(request),
            to("approvals"),
            "Review",
            "Others proposed these changes.",
            mine=True,
            is_occasional=not can(Right.APPROVE),
        ),
        of(
            "Refused rows",
            attention.refused_rows(),
            to("refused_rows"),
            "Fix",
            "Each may be an applicant who is owed a notice.",
        ),
        of(
            "Bounced",
            bounced(attention),
            to("notices", due="bounced"),
            "Open",
            "The email failed, or the post returned the letter.",
        ),
        of(
            "Open requests",
            attention.requests(),
            to("requests"),
            "Answer",
            "Applicants are waiting for an answer.",
            overdue=counted(attention.requests_overdue()),
        ),
        of(
            "Applications awaiting a decision",
            undecided(request.creditor),
            to("decisions", undecided="on"),
            "Open",
            "Your own system must send each decision within 30 days.",
            mine=can(Right.OPERATE) and late_decisions > 0,
            overdue=late_decisions,
        ),
        of(
            "Print runs not mailed after two days",
            attention.unmailed_runs(),
            to("print_runs", show="unmailed"),
            "Open",
            "Their clocks run until you record the mailing.",
        ),
        of(
            "Letters waiting for print",
            attention.to_print(),
            to("notices", state=State.TO_PRINT),
            "Print",
            action_url=to("print_runs"),
        ),
        of(
            "Drafts sent back to you",
            sent_back(request),
            to("approvals", show="sent_back"),
            "Revise",
            "Read the approver's comment.",
            mine=True,
            is_occasional=True,
        ),
        of(
            "Starter wording to review",
            starter_drafts(request),
            to("approvals", show="starter"),
            "Review",
            mine=True,
            is_occasional=True,
        ),
        of(
            REASONS_CHANGED,
            attention.reasons_changed(),
            to("notices", due="changed"),
            "Open",
            is_occasional=True,
        ),
    ]
    for concern in (find(attention) for find in OTHER_CONCERNS):
        name, right = CONCERN_PAGES.get(concern.key, (concern.key, Right.VIEW_DECISIONS))
        if name in screens() and opens(request, name):
            lists.append(
                of(concern.title, concern.rows, to(name), "Open", mine=can(right), is_occasional=True)
            )
    lists.sort(key=lambda each: not (each.overdue or each.tone == "bad"))
    return [each for each in lists if each.number or not each.is_occasional]
