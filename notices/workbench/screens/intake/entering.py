"""Entering, amending and overturning a decision by hand, through the same intake as files and the API."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from notices.core.errors import Refused
from notices.core.rights import Right
from notices.decisions.dossier import Dossier
from notices.decisions.intake.rows import Incoming, Receipt
from notices.decisions.intake.store import take_in
from notices.decisions.models import Decision
from notices.decisions.outcomes import ADVERSE, Mode, Outcome
from notices.phrasing.rulebook import Rulebook
from notices.workbench.pages import confirm, done, log_view, page, posted
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.intake import entry_fields
from notices.workbench.screens.intake.entry_form import EntryForm, flattened

MESSAGES = {
    "stored": "The decision is stored.",
    "updated": "That decision was already stored. Its new contact details are recorded.",
    "repeat": "That decision was already stored.",
}


@screen("intake/enter/", Right.OPERATE, post=Right.OPERATE, under="upload")
def enter_decision(request: Visit) -> HttpResponse:
    products = list(request.creditor.products.values_list("code", flat=True))
    start = {
        "outcome": Outcome.DENIED,
        "mode": Mode.LIVE,
        "product": products[0] if len(products) == 1 else "",
    }
    lead = "Enter one decision by hand. A later decision on an application needs only its reference again."
    return _entry_page(request, start, fixed={}, title="Intake", lead=lead)


@screen("intake/amend/<int:pk>/", Right.OPERATE, post=Right.OPERATE, under="decisions")
def amend_decision(request: Visit, pk: int) -> HttpResponse:
    decision, dossier = _standing(request, pk)
    record = _as_submitted(decision, dossier)
    log_view(request, decision.application)
    fixed = {
        "reference": decision.application.reference,
        "product": decision.application.product.code,
        "supersedes": decision.label,
        "decision_id": "",
        "contributions": record.pop("contributions"),
        "inputs": record["inputs"],
    }
    return _entry_page(
        request,
        dict(flattened(record)),
        fixed=fixed,
        title=f"Amend {decision.application}",
        lead="An unsent notice is replaced and a sent one corrected. No clock restarts.",
        amended=decision,
        can_overturn=decision.outcome in ADVERSE,
    )


@screen("intake/overturn/<int:pk>/", Right.OPERATE, post=Right.OPERATE, under="decisions")
def overturn_decision(request: Visit, pk: int) -> HttpResponse:
    decision, _ = _standing(request, pk)
    if decision.outcome not in ADVERSE:
        raise Refused("Only an adverse decision can be overturned.")
    fields = entry_fields.decision(Rulebook(request.creditor, request.now))
    form = forms.Form(posted(request), initial={"decided_date": request.today})
    form.fields = {name: fields[name] for name in ("decided_date", "decider")}
    form.fields["decided_date"].required = True
    if form.is_valid():
        record = {
            "reference": decision.application.reference,
            "supersedes": decision.label,
            "mode": decision.mode,
        }
        receipt = _take(request, {**record, **form.cleaned_data, "outcome": Outcome.OVERTURNED})
        if receipt.decision:
            return done(request, "The decision is overturned.", "decision", receipt.decision.pk)
        for fault in receipt.faults:
            form.add_error(fault.field if fault.field in form.fields else None, fault.message)
    return confirm(
        request,
        title=f"Overturn {decision.application}",
        lead="An unsent notice is cancelled. A sent one is withdrawn by a further letter.",
        facts={"Outcome now": decision.get_outcome_display()},
        form=form,
        button="Overturn",
        danger=True,
        back=link(request, "decision", pk),
    )


def _entry_page(
    request: Visit, start: Mapping[str, Any], *, fixed: Mapping[str, Any], **context: Any
) -> HttpResponse:
    values = request.POST.dict() if request.method == "POST" else dict(start)
    if added := values.get("add"):
        values.setdefault(added, "")
    saving = request.method == "POST" and "add" not in values
    form = EntryForm(values, rulebook=Rulebook(request.creditor, request.now), bound=saving, fixed=fixed)
    if form.is_valid():
        record, places = form.record()
        receipt = _take(request, record)
        if receipt.decision:
            return done(request, MESSAGES[receipt.status], "decision", receipt.decision.pk)
        for fault in receipt.faults:
            form.show(fault.field, fault.message, places)
    return page(request, "admin/intake/enter.html", form=form, **context)


def _take(request: Visit, record: dict[str, Any]) -> Receipt:
    """A dry run comes first, so that a slip shown on the form does not also wait in the refused queue."""
    for dry_run in (True, False):
        [receipt] = take_in(
            rows=[Incoming.from_json(1, record)],
            creditor=request.creditor,
            source="Entered by hand",
            by=request.user,
            now=request.now,
            dry_run=dry_run,
        )
        if receipt.faults:
            break
    return receipt


def _standing(request: Visit, pk: int) -> tuple[Decision, Dossier]:
    dossier = Dossier.of(get_object_or_404(request.creditor.decisions, pk=pk).application_id)
    decision = next((other for other in dossier.standing if other.pk == pk), None)
    if decision is None:
        raise Refused("This decision was already amended or overturned. Open the one that replaced it.")
    return decision, dossier


def _as_submitted(decision: Decision, dossier: Dossier) -> dict[str, Any]:
    """The decision in the API's shape, with each person's newest contact details."""
    record = decision.details.as_json()
    del record["joined"]
    reports, used = record.pop("reports"), record.pop("report_used")
    for name in ("outcome", "mode", "received_date", "completed_date", "decided_date", "decider"):
        record[name] = getattr(decision, name)
    record["model"] = decision.model_label
    record["applicants"] = [
        dossier.contact(party).details.as_json()
        | {"party": party, "reports": reports.get(party, []), "report_used": used.get(party)}
        for party in dossier.applicants
    ]
    return record
