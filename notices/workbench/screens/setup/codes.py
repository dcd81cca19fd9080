"""The lender's rule codes, and its bureaus with their key factors."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.text import slugify

from notices import law
from notices.core import approvals
from notices.core.errors import Refused
from notices.core.rights import Right
from notices.wording import code_tables
from notices.wording.code_tables import Entry, keyed
from notices.wording.models import BureauTable, RuleTable
from notices.wording.parties import PARTIES, party_label
from notices.wording.suggestions import suggest_reason
from notices.workbench.approval_status import approval_statuses
from notices.workbench.edits import Edit
from notices.workbench.pages import confirm, done, page
from notices.workbench.routing import Visit, link, screen
from notices.workbench.rows import Row, Rows, reason_choices


class RuleRow(Row):
    code = forms.CharField(max_length=100)
    reason = forms.ChoiceField()
    about = forms.ChoiceField(
        label="Whose fact it is",
        required=False,
        choices=[("", "As each decision says"), *((party, party_label(party)) for party in PARTIES)],
    )


class FactorRow(Row):
    code = forms.CharField(max_length=100)
    text = forms.CharField(label="The bureau's text", max_length=300)
    text_es = forms.CharField(label="In Spanish", max_length=300, required=False)
    reason = forms.ChoiceField(required=False)
    inquiries = forms.BooleanField(label="About inquiries", required=False)


class BureauForm(forms.ModelForm[BureauTable]):
    code = forms.SlugField(
        max_length=50,
        required=False,
        help_text="How decisions name this bureau. Leave it empty to have one made from the name.",
    )

    class Meta:
        model = BureauTable
        fields = ["name", "address", "phone", "score_provider", "score_distribution"]


@screen("setup/rules/", Right.VIEW, post=Right.PROPOSE, under="setup")
def rule_table(request: Visit) -> HttpResponse:
    edit = Edit(request, RuleTable(creditor=request.creditor))
    reasons = list(request.creditor.reasons.offered())
    names = {reason.code: reason.name for reason in reasons}
    rows = Rows(
        request,
        RuleRow,
        _listed(edit.opened.codes),
        columns=code_tables.RULE_COLUMNS,
        reasons=reason_choices(reasons),
        arrange=lambda read, shown: [
            e if "reason" in e else e | {"reason": suggest_reason(e["code"], names)} for e in read
        ],
    )
    if (entries := rows.entries()) is not None:
        try:
            draft = edit.draft(codes=keyed(entries, "code"))
            with edit.catching_up(draft):
                proposal = approvals.propose(
                    draft=draft, opened=edit.opened, by=request.user, now=request.now
                )
                return done(request, "The rule codes are submitted for approval.", "proposal", proposal.pk)
        except Refused as error:
            rows.problems.append(str(error))
    if edit.merged:
        rows.show(_listed(edit.merged.codes))
    return page(request, "admin/setup/rule_table.html", title="Set-up", row=edit.row, edit=edit, rows=rows)


@screen("setup/bureaus/", Right.VIEW, under="setup")
def bureaus(request: Visit) -> HttpResponse:
    rows = approval_statuses(BureauTable, request.creditor.bureaus.all(), request.now)
    taken = {row.subject.code for row in rows}
    suggested = {code: name for code, (name, *_) in law.nationwide_bureaus().items() if code not in taken}
    return page(request, "admin/setup/bureaus.html", title="Set-up", rows=rows, suggested=suggested)


@screen("setup/bureaus/new/", Right.PROPOSE, post=Right.PROPOSE, under="setup")
def new_bureau(request: Visit) -> HttpResponse:
    name, address, phone = law.nationwide_bureaus().get(request.GET.get("like", ""), ("", "", ""))
    draft = BureauTable(name=name, address=address, phone=phone)
    return _edit_bureau(request, draft, title="Add a bureau", is_suggested=bool(name))


@screen("setup/bureaus/<int:pk>/", Right.VIEW, post=Right.PROPOSE, under="setup")
def bureau(request: Visit, pk: int) -> HttpResponse:
    found = get_object_or_404(request.creditor.bureaus, pk=pk)
    edit = Edit(request, BureauTable(bureau=found))
    return _edit_bureau(request, edit.draft(), edit, title=edit.opened.name or found.code, row=edit.row)


@screen("setup/bureaus/<int:pk>/remove/", Right.PROPOSE, post=Right.PROPOSE, under="setup")
def remove_bureau(request: Visit, pk: int) -> HttpResponse:
    found = get_object_or_404(request.creditor.bureaus, pk=pk)
    if request.method == "POST":
        code_tables.remove_bureau(bureau=found, by=request.user, now=request.now)
        return done(request, "The bureau is removed.", "bureaus")
    return confirm(
        request,
        title=f"Remove the bureau {found}?",
        lead="Only a bureau that was never approved can be removed. Its draft is withdrawn.",
        button="Remove the bureau",
        back=link(request, "bureau", pk),
        danger=True,
    )


def _edit_bureau(
    request: Visit, draft: BureauTable, edit: Edit[BureauTable] | None = None, **context: Any
) -> HttpResponse:
    reasons = reason_choices(list(request.creditor.reasons.offered()), blank="None")
    rows = Rows(
        request, FactorRow, _listed(draft.factors), columns=code_tables.FACTOR_COLUMNS, reasons=reasons
    )
    data = request.POST if rows.is_saving else None
    form = BureauForm(data, instance=draft, initial=request.POST.dict())
    if (entries := rows.entries()) is not None and form.is_valid():
        try:
            draft.factors = keyed(entries, "code")
            if edit is None:
                code = form.cleaned_data["code"] or slugify(draft.name)[:50] or "bureau"
                code_tables.add_bureau(
                    creditor=request.creditor, code=code, table=draft, by=request.user, now=request.now
                )
                return done(request, "The bureau is submitted for approval.", "setup")
            with edit.catching_up(draft):
                proposal = approvals.propose(
                    draft=draft, opened=edit.opened, by=request.user, now=request.now
                )
                return done(request, "The bureau is submitted for approval.", "proposal", proposal.pk)
        except Refused as error:
            rows.problems.append(str(error))
    if edit and edit.merged:
        form = BureauForm(instance=edit.merged)
        rows.show(_listed(edit.merged.factors))
    if edit:
        del form.fields["code"]
    return page(request, "admin/setup/bureau.html", form=form, rows=rows, edit=edit, **context)


def _listed(table: dict[str, Entry]) -> list[Entry]:
    return [{"code": code, **entry} for code, entry in sorted(table.items())]
