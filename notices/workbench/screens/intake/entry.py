"""Entering, amending and overturning a decision by hand, through the same intake as files and the API."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from notices.core.errors import Refused
from notices.core.rights import Right
from notices.decisions.contacts import CONSENT, GROUPS
from notices.decisions.history import ApplicationHistory
from notices.decisions.ingest.rows import Incoming, Receipt
from notices.decisions.ingest.store import ingest_decisions, lock_references
from notices.decisions.models import Decision
from notices.decisions.outcomes import CAN_BE_OVERTURNED, Mode, Outcome
from notices.decisions.reasons.overrides import reasons_by_hand
from notices.decisions.rulebook import Rulebook
from notices.decisions.schema import Submission
from notices.workbench.pages import confirm, done, log_view, page, posted
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.decisions import conflicts
from notices.workbench.screens.decisions.letter_check import LetterCheck
from notices.workbench.screens.intake import entry_fields
from notices.workbench.screens.intake.entry_form import Amendment, EntryForm, flattened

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
    return _entry_page(request, request.POST.dict() or start, title="Intake", lead=lead)


@screen("intake/amend/<int:pk>/", Right.OPERATE, post=Right.OPERATE, under="decisions")
@transaction.atomic
def amend_decision(request: Visit, pk: int) -> HttpResponse:
    if request.method == "POST":
        references = request.creditor.decisions.filter(pk=pk).values_list("application__reference", flat=True)
        lock_references(request.creditor, set(references))
    # A form that was open during another amendment carries on with the newest one, so nothing typed is lost.
    decision, history = _standing(request, pk, or_successor=bool(request.POST.get("seen")))
    record = _as_submitted(decision, history)
    log_view(request, decision.application)
    stored, version = dict(flattened(record)), f"{decision.pk}-{history.contacts[-1].pk}"
    values, changed = request.POST.dict() or stored, {}
    if (seen := values.get("seen") or version) != version:
        then = _as_seen(seen, history)
        changed = conflicts.differences(then, stored)
        values = conflicts.brought_up_to_date(values, then, stored)
    fixed = {
        "reference": decision.application.reference,
        "product": decision.application.product.code,
        "supersedes": decision.label,
        "decision_id": "",
        "contributions": record["contributions"],
        "inputs": record["inputs"],
    }
    amendment = Amendment(
        fixed=fixed,
        contacts={party: history.contact(party).details for party in history.applicants},
        by_hand=reasons_by_hand([decision], request.now).get(decision.pk),
    )
    return _entry_page(
        request,
        values | {"seen": version},
        amendment=amendment,
        changed=changed,
        title=f"Amend {decision.application}",
        lead="An unsent notice is replaced and a sent one corrected. No clock restarts.",
        amended=decision,
        can_overturn=decision.outcome in CAN_BE_OVERTURNED,
    )


@screen("intake/overturn/<int:pk>/", Right.OPERATE, post=Right.OPERATE, under="decisions")
def overturn_decision(request: Visit, pk: int) -> HttpResponse:
    decision, _ = _standing(request, pk)
    if decision.outcome not in CAN_BE_OVERTURNED:
        raise Refused("Only an adverse decision or a rate increase can be overturned.")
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
        receipt = _take(
            request, Incoming.from_json(1, {**record, **form.cleaned_data, "outcome": Outcome.OVERTURNED})
        )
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
    request: Visit,
    values: dict[str, Any],
    *,
    amendment: Amendment | None = None,
    changed: Mapping[str, tuple[str, str]] | None = None,
    **context: Any,
) -> HttpResponse:
    if added := values.get("add"):
        values.setdefault(added, "")
    saving = request.method == "POST" and "add" not in values and not changed
    rulebook, check = Rulebook(request.creditor, request.now), LetterCheck(request)
    form = EntryForm(values, rulebook=rulebook, bound=saving, amendment=amendment)
    if form.is_valid() and (receipt := _store(request, form, check)) and receipt.decision:
        return done(request, MESSAGES[receipt.status], "decision", receipt.decision.pk)
    context["conflicts"] = [(form.label_of(name), *pair) for name, pair in (changed or {}).items()]
    return page(request, "admin/intake/enter.html", form=form, check=check, **context)


@transaction.atomic
def _store(request: Visit, form: EntryForm, check: LetterCheck) -> Receipt | None:
    """Store exactly what the form shows, or else nothing, and then the form or the check says why."""
    record, places = form.record()
    row = Incoming.from_json(1, record)
    receipt = _take(request, row)
    for fault in receipt.faults:
        form.show(fault.field, fault.message, places)
    if not (receipt.decision and row.submission):
        return None
    for name, message in _left_out(row.submission, ApplicationHistory.of(receipt.decision.application_id)):
        form.add_error(name, message)
    if form.errors:
        transaction.set_rollback(True)
        return None
    return receipt if receipt.status == "repeat" or check.passes(receipt.decision.application_id) else None


@transaction.atomic
def _take(request: Visit, row: Incoming) -> Receipt:
    [receipt] = ingest_decisions(
        rows=[row], creditor=request.creditor, source="Entered by hand", by=request.user, now=request.now
    )
    # A slip that is shown on the form must not also wait among the refused rows.
    transaction.set_rollback(bool(receipt.faults))
    return receipt


def _left_out(submission: Submission, history: ApplicationHistory) -> Iterator[tuple[str, str]]:
    """The typed details that intake passed over, as it does with a feed's old or partial ones."""
    for person in (person for person in submission.applicants if not person.removed):
        stored = history.contact(person.party).details
        for group in GROUPS:
            typed = {name: getattr(person, name) for name in group if getattr(person, name) not in ("", None)}
            if all(getattr(stored, name) == value for name, value in typed.items()):
                continue
            if group[0] not in typed:
                yield (
                    f"{person.party}-{group[0]}",
                    "Fill this in too, or the fields that go with it are lost.",
                )
            elif group == CONSENT and person.email_consent and stored.email_consent is not True:
                yield (
                    f"{person.party}-consent_date",
                    "They withdrew consent. Give the later day of the new one.",
                )
            else:
                yield f"{person.party}-{group[0]}", "This was since changed. To change it back, use Amend."


def _standing(request: Visit, pk: int, *, or_successor: bool = False) -> tuple[Decision, ApplicationHistory]:
    history = ApplicationHistory.of(get_object_or_404(request.creditor.decisions, pk=pk).application_id)
    for decision in history.current_decisions:
        is_successor = or_successor and any(earlier.pk == pk for earlier in history.amended(decision))
        if decision.pk == pk or is_successor:
            return decision, history
    raise Refused("This decision was already amended or overturned. Open the one that replaced it.")


def _as_seen(version: str, history: ApplicationHistory) -> dict[str, Any]:
    """The values that the form opened with."""
    for decision, contact in product(history.decisions, history.contacts):
        if version == f"{decision.pk}-{contact.pk}":
            contacts = [row for row in history.contacts if row.pk <= contact.pk]
            applicants = {row.applicant.party: row.applicant for row in contacts}
            decisions = history.decisions[: history.arrival(decision) + 1]
            then = replace(history, contacts=contacts, applicants=applicants, decisions=decisions)
            return dict(flattened(_as_submitted(decision, then)))
    raise Refused("This form does not belong to this decision. Open it again.")


def _as_submitted(decision: Decision, history: ApplicationHistory) -> dict[str, Any]:
    """The decision in the API's shape, with each person's newest contact details."""
    record = decision.details.as_json()
    del record["joined"], record["removed"], record["reasons_by_hand"], record["extra_inputs"]
    reports, used = record.pop("reports"), record.pop("report_used")
    for name in ("outcome", "mode", "received_date", "completed_date", "decided_date", "decider"):
        record[name] = getattr(decision, name)
    record["model"] = decision.model_label
    record["applicants"] = [
        history.contact(party).details.as_json()
        | {"party": party, "reports": reports.get(party, []), "report_used": used.get(party)}
        | {"removed": party in history.removed}
        for party in history.applicants
    ]
    return record
