"""Find decisions by any criteria, sample them, and take them away as a table or as evidence."""

from datetime import timedelta
from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from notices.audit import downloads
from notices.audit.listing import listed
from notices.audit.replay import replay
from notices.audit.search import MAX_IN_SAMPLE, Criteria, Selection, select
from notices.audit.timeliness import required_notices, undecided_overdue
from notices.audit.timeliness import timeliness as timeliness_of
from notices.core import masking
from notices.core.errors import Refused
from notices.core.rights import Right
from notices.decisions.outcomes import Outcome
from notices.decisions.rulebook import Rulebook
from notices.letters.models import State
from notices.workbench.pages import confirm, page, posted, refusals
from notices.workbench.pagination import counted, paged
from notices.workbench.routing import Menu, Visit, link, screen

MAX_REPLAYED = 100  # in a page; the command takes any number
USUAL_PERIOD = timedelta(days=90)
# The pages that a button of the search form leads to, with the criteria that are on the screen.
NEXT_PAGES = ("timeliness", "replay_matches", "population_csv", "population_xlsx", "hmda_csv", "evidence")
COUNTS = {
    "owed": ("Notices owed", ""),
    "on_time": ("Sent on time", "good"),
    "sent_late": ("Sent late", "bad"),
    "overdue": ("Unsent and overdue", "bad"),
    "undecided": ("Undecided after 30 days", "bad"),
}


class FilterForm(forms.Form):
    sample = forms.IntegerField(
        label="Random sample of", required=False, min_value=1, max_value=MAX_IN_SAMPLE
    )
    seed = forms.CharField(label="Sample's seed", required=False, max_length=80)


class EvidenceForm(forms.Form):
    with_reference = forms.BooleanField(
        label="Add the models' reference rows",
        required=False,
        help_text="They are other applicants' inputs, needed only to recompute the contributions yourself.",
    )


def _criteria(data: Any) -> dict[str, str]:
    return {name: data[name] for name in Criteria.base_filters if data.get(name, "").strip()}


def _query(request: Visit) -> dict[str, str]:
    return _criteria(request.GET) | {
        name: request.GET[name] for name in ("sample", "seed") if request.GET.get(name)
    }


def _selection(request: Visit) -> Selection:
    narrowing = FilterForm(request.GET)
    if not narrowing.is_valid():
        raise Refused(f"A sample holds 1 to {MAX_IN_SAMPLE:,} decisions, and its seed up to 80 characters.")
    return select(
        creditor=request.creditor,
        criteria=_criteria(request.GET),
        sample=narrowing.cleaned_data["sample"],
        seed=narrowing.cleaned_data["seed"],
        by=request.user,
        now=request.now,
    )


def _criteria_form(request: Visit, data: dict[str, str]) -> forms.Form:
    return Criteria(data, creditor=request.creditor, now=request.now).form


@screen(
    "audit/",
    Right.VIEW_DECISIONS,
    post=Right.VIEW_DECISIONS,
    menu=Menu("Audit", "Audit search", "manage_search", 10),
)
def search(request: Visit) -> HttpResponse:
    if request.method == "POST":  # the form's buttons lead to different pages
        query = _criteria(request.POST) | {name: request.POST.get(name, "") for name in ("sample", "seed")}
        if query["sample"] and not query["seed"].strip():
            query["seed"] = f"{request.now:%Y%m%d%H%M%S}"
        chosen = request.POST.get("then", "")
        return redirect(link(request, chosen if chosen in NEXT_PAGES else "search", **query))

    query = _query(request)
    context: dict[str, Any] = {
        "form": _criteria_form(request, _criteria(request.GET)),
        "narrowing": FilterForm({name: query.get(name) for name in ("sample", "seed")}),
        "query": query,
        "without_person": link(request, "search", **query | {"who": ""}),
    }
    try:
        selection = _selection(request)
    except Refused as error:
        context["problem"] = str(error)
    else:
        cursor = paged(request, selection.decisions.only("pk"), by=selection.order)
        reasons = dict(request.creditor.reasons.values_list("code", "name"))
        products = dict(request.creditor.products.values_list("code", "name"))
        context |= {"cursor": cursor, "count": counted(selection.decisions)}
        context["rows"] = [
            {
                "decision": row,
                "product": products[row.product],
                "outcome": Outcome(row.outcome).label,
                "reasons": [reasons[code] for code in row.reasons],
                "notices": [(notice, State(notice.notice_state).label) for notice in row.notices],
            }
            for row in listed(
                [decision.pk for decision in cursor], rulebook=Rulebook(request.creditor, request.now)
            )
        ]
    lead = "Find any decision, draw a sample that can be drawn again, and take the evidence away."
    return page(request, "admin/audit/search.html", title="Audit search", lead=lead, **context)


@screen("audit/decisions.csv", Right.EXPORT, post=Right.EXPORT, under="search")
@masking.lifted()
def population_csv(request: Visit) -> HttpResponseBase:
    return downloads.population(_selection(request), "csv", by=request.user, now=request.now)


@screen("audit/decisions.xlsx", Right.EXPORT, post=Right.EXPORT, under="search")
@masking.lifted()
def population_xlsx(request: Visit) -> HttpResponseBase:
    return downloads.population(_selection(request), "xlsx", by=request.user, now=request.now)


@screen("audit/hmda.csv", Right.EXPORT, post=Right.EXPORT, under="search")
@masking.lifted()
def hmda_csv(request: Visit) -> HttpResponseBase:
    return downloads.hmda(_selection(request), by=request.user, now=request.now)


@screen("audit/evidence/", Right.EXPORT, post=Right.EXPORT, under="search")
@masking.lifted()
def evidence(request: Visit) -> HttpResponseBase:
    selection, form = _selection(request), EvidenceForm(posted(request))
    if form.is_valid():
        with refusals(form):
            return downloads.evidence(selection, **form.cleaned_data, by=request.user, now=request.now)
    labels = {name: criterion.label or "Applicant" for name, criterion in Criteria.base_filters.items()}
    return confirm(
        request,
        title="Evidence pack",
        lead="The whole file of each application, with proof from the ledger. It holds personal data, "
        "unencrypted, and your download is logged.",
        facts={
            "Decisions": f"{counted(selection.decisions):,}",
            **{labels.get(name, name.capitalize()): value for name, value in selection.stated.items()},
        },
        form=form,
        button="Download the pack",
        back=link(request, "search", **_query(request)),
    )


@screen("audit/replay/", Right.VIEW_DECISIONS, under="search")
@masking.lifted()
def replay_matches(request: Visit) -> HttpResponse:
    decisions = _selection(request).decisions
    if counted(decisions) > MAX_REPLAYED:
        raise Refused(
            f"This page replays up to {MAX_REPLAYED} decisions. Draw a sample, or run `reasonbook replay`."
        )
    results = list(replay(creditor=request.creditor, decisions=decisions))
    return page(
        request,
        "admin/audit/replay.html",
        title="Replay",
        lead="Reasons and phrases, worked out again just now from the stored inputs and versions.",
        results=sorted(results, key=lambda result: not result.differences),
        differing=sum(bool(result.differences) for result in results),
        letters=sum(result.letters for result in results),
    )


@screen("audit/timeliness/", Right.VIEW_DECISIONS, menu=Menu("Audit", "Timeliness", "timer", 20))
def timeliness(request: Visit) -> HttpResponse:
    query = _query(request)
    if not query:  # all of history would grow slower every year
        return redirect(link(request, "timeliness", since=request.today - USUAL_PERIOD))
    form = _criteria_form(request, query)
    form.fields |= {name: FilterForm().fields[name] for name in ("sample", "seed")}
    for name in set(form.fields) - {"since", "until", "product", "state", *query}:
        del form.fields[name]
    return page(
        request,
        "admin/audit/timeliness.html",
        title="Timeliness",
        lead="Each notice beside its legal deadline, and the days from the completed application to sending.",
        form=form,
        sample=query.get("sample"),
        one_person="who" in query,
        **(_report(request, query) if form.is_valid() else {}),
    )


def _report(request: Visit, query: dict[str, str]) -> dict[str, Any]:
    found, shown = _selection(request), request.GET.get("show", "")
    decisions, notices = found.decisions, found.notices
    report = timeliness_of(
        creditor=request.creditor, decisions=decisions, notices=notices, today=request.today
    )
    numbers = dict(report.total) | {"undecided": report.undecided_overdue}
    context: dict[str, Any] = {
        "report": report,
        "counts": [
            (label, numbers[name], link(request, "timeliness", **query, show=name), tone)
            for name, (label, tone) in COUNTS.items()
        ],
        "summary": link(request, "timeliness", **query),
        "heading": COUNTS[shown][0] if shown in COUNTS else "",
    }
    if shown == "undecided":
        waiting = undecided_overdue(request.creditor, decisions, request.today)
        context["undecided"] = paged(request, waiting.select_related("application__work").defer("sealed"))
    elif shown in COUNTS:
        owed = required_notices(notices, request.today).select_related(
            "application__product", "notice__applicant"
        )
        context["rows"] = paged(request, owed if shown == "owed" else owed.filter(timing=shown))
    return context
