"""The queue of notices, and confirming those that wait for a person's word."""

from dataclasses import replace
from datetime import date

from django import forms
from django.db.models import QuerySet, Value
from django.db.models.functions import Coalesce
from django.http import Http404, HttpResponse
from django.template.defaultfilters import pluralize

from notices.core.holds import HoldCause, Remedy, causes
from notices.core.rights import Right
from notices.delivery.attention import Attention
from notices.letters import notice_actions
from notices.letters.models import NoticeStatus, State
from notices.letters.models.status import OWED, DeliveryNote
from notices.workbench.batches import Batch, chosen, listed, previewed
from notices.workbench.fixes import shared_fix
from notices.workbench.pages import done, page
from notices.workbench.pagination import counted, number, paged
from notices.workbench.routing import Menu, Visit, link, screen
from notices.workbench.screens.pauses import paused


class QueueFilter(forms.Form):
    state = forms.ChoiceField(required=False, choices=[("", "Not yet sent"), *State.choices])
    cause = forms.ChoiceField(
        label="Cause of hold",
        required=False,
        choices=[("", "Any"), *sorted(((c.value, c.label) for c in HoldCause), key=lambda c: c[1])],
    )
    due = forms.ChoiceField(
        label="Urgency",
        required=False,
        choices=[
            ("", "Any"),
            ("overdue", "Overdue"),
            ("soon", "Due soon"),
            ("bounced", "Bounced or returned"),
            ("changed", "Differs from the reasons given"),
        ],
    )


def bounced(attention: Attention) -> QuerySet[NoticeStatus]:
    """Emails that came back and are not yet on paper, and letters that the post has just returned."""
    emails = (
        attention.owed()
        .filter(cause__in=[DeliveryNote.BOUNCED, DeliveryNote.EMAIL_FAILED])
        .values_list("pk", flat=True)
    )
    letters = attention.returned().order_by().values_list("notice", flat=True)
    return NoticeStatus.objects.filter(pk__in=emails.union(letters))


@screen("notices/", Right.VIEW_DECISIONS, menu=Menu("Work", "Notices", "mail", 10))
def notices(request: Visit) -> HttpResponse:
    form = QueueFilter(request.GET)
    form.is_valid()
    state, cause, due = (form.cleaned_data.get(name, "") for name in form.fields)
    attention = Attention(request.creditor, request.now)
    urgent = {"overdue": attention.overdue(), "soon": attention.due_soon(), "bounced": bounced(attention)}
    urgent["changed"] = attention.reasons_changed()
    is_history = bool(state) and state not in OWED
    everything = NoticeStatus.objects.filter(creditor=request.creditor)
    statuses = urgent.get(due, everything if is_history else attention.owed())
    statuses = statuses.filter(**{k: v for k, v in {"state": state, "cause": cause}.items() if v})
    if is_history:
        rows = paged(request, listed(statuses))
    else:
        # A notice with no deadline may already be late, so it comes first.
        dated = statuses.annotate(urgency=Coalesce("deadline", Value(date.min)))
        # The whole queue is sorted, so the other tables are joined only to the page's own rows.
        rows = paged(request, dated.only("pk"), by="urgency", newest_first=False)
        whole = listed(NoticeStatus.objects.all()).in_bulk([row.pk for row in rows])
        rows = replace(rows, rows=[whole[row.pk] for row in rows])
    views = [
        ("Not yet sent", ("", ""), counted(attention.owed())),
        ("Overdue", ("", "overdue"), counted(urgent["overdue"])),
        ("Due soon", ("", "soon"), counted(urgent["soon"])),
        ("Held", (State.HELD, ""), counted(attention.held())),
        ("Bounced", ("", "bounced"), counted(urgent["bounced"])),
        ("Sent", (State.SENT, ""), None),
    ]
    return page(
        request,
        "admin/notices/queue.html",
        title="Notices",
        lead="Newest first." if is_history else "The nearest deadline first. A clock stops only on sending.",
        form=form,
        rows=rows,
        views=[
            (label, link(request, "notices", state=to[0], due=to[1]), to == (state, due), total)
            for label, to, total in views
        ],
        paused=paused(row.pk for row in rows),
        fix=shared_fix(request, cause) if rows else None,
        confirmable=_confirmable(attention),
    )


def _confirmable(attention: Attention) -> list[tuple[str, str]]:
    waiting = attention.held().filter(cause__in=causes(Remedy.CONFIRMATION))
    return [(cause, HoldCause(cause).label) for cause in waiting.values_list("cause", flat=True).distinct()]


@screen("notices/confirm/", Right.OPERATE, post=Right.OPERATE, under="notices")
def confirm_notices(request: Visit) -> HttpResponse:
    cause = request.GET.get("cause", "")
    if cause not in causes(Remedy.CONFIRMATION):
        raise Http404
    # One whose application's work is due is being prepared again, or was confirmed a moment ago.
    waiting = (
        Attention(request.creditor, request.now).held().filter(cause=cause, application__work__due_at=None)
    )
    if only := number(request.GET.get("notice")):
        waiting = waiting.filter(pk=only)
    batch = Batch(waiting)
    if request.method == "POST":
        one = number(request.POST.get("only"))
        statuses = waiting.filter(pk=one) if one else batch.as_seen(request)
        total = notice_actions.confirm(statuses=statuses, by=request.user, now=request.now)
        message = f"Confirmed {total:,} notice{pluralize(total)} for sending."
        if total < batch.size:
            return done(request, message, "confirm_notices", cause=cause)
        return done(request, message, "notices")
    rows = paged(request, listed(waiting), size=15, newest_first=False)
    shown = chosen(request, rows)
    return page(
        request,
        "admin/notices/confirm.html",
        title=HoldCause(cause).label,
        lead=shown.message if shown else "",
        batch=batch,
        rows=rows,
        shown=shown,
        prepared=shown and previewed(request, shown),
    )
