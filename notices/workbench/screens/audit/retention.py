"""How long records are kept, and the legal holds that keep them longer."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from notices.audit import holds
from notices.audit.models import LegalHold, RetentionPolicy
from notices.audit.retention import RetentionSchedule
from notices.core import access, approvals, masking
from notices.core.rights import Right
from notices.decisions.models import Application
from notices.decisions.references import find_application
from notices.lenders.models import Creditor, Product
from notices.workbench.edits import Edit
from notices.workbench.pages import confirm, done, log_view, page, posted, refusals
from notices.workbench.pagination import paged
from notices.workbench.routing import Menu, Visit, link, screen


class PeriodsForm(forms.ModelForm[RetentionPolicy]):
    class Meta:
        model = RetentionPolicy
        fields = ["consumer_months", "business_months"]


class HoldForm(forms.Form):
    matter = forms.CharField(
        max_length=300, help_text="The investigation, suit or request. It is kept encrypted."
    )
    product = forms.ModelChoiceField(Product.objects.none(), required=False, empty_label="Every product")
    application = forms.CharField(
        label="Only the application with this reference", required=False, max_length=80
    )

    def __init__(self, data: Any, creditor: Creditor) -> None:
        super().__init__(data)
        self.creditor = creditor
        self.fields["product"].queryset = creditor.products.all()  # type: ignore[attr-defined]

    def clean_application(self) -> Application | None:
        reference = self.cleaned_data["application"]
        application = find_application(self.creditor, reference) if reference else None
        if reference and not application:
            raise forms.ValidationError("No application has this reference.")
        return application


@screen("retention/", Right.VIEW_DECISIONS, menu=Menu("Audit", "Retention", "inventory_2", 40))
def retention(request: Visit) -> HttpResponse:
    schedule = RetentionSchedule(request.creditor, request.now)
    rows = paged(request, request.creditor.legal_holds.select_related("key", "product", "application"))
    if rows:
        held = [hold.application_id for hold in rows if hold.application_id]
        log_view(request, request.creditor, **access.of_applications(held))  # a matter often names them
    reference = request.GET.get("reference", "").strip()
    application = find_application(request.creditor, reference) if reference else None
    with masking.lifted():  # the period depends on the decision's details, and shows none of them
        term = next(schedule.terms([application.pk]), None) if application else None
    return page(
        request,
        "admin/audit/retention.html",
        title="Retention",
        lead="Personal data is kept for the longest period that applies, then purged by your operator.",
        own=RetentionPolicy.current(request.creditor, request.now),
        proposal=approvals.open_proposal(RetentionPolicy, request.creditor),
        additions=[rule for rule in schedule.additions if rule.retention_months],
        holds=rows,
        reference=reference,
        application=application,
        term=term,
    )


@screen("retention/periods/", Right.PROPOSE, post=Right.PROPOSE, under="retention")
def retention_periods(request: Visit) -> HttpResponse:
    edit = Edit(request, RetentionPolicy(creditor=request.creditor))
    draft = edit.draft()
    form = PeriodsForm(posted(request), instance=draft)
    if form.is_valid():
        with refusals(form), edit.catching_up(draft):
            proposal = approvals.propose(draft=draft, opened=edit.opened, by=request.user, now=request.now)
            return done(request, "Sent for approval.", "proposal", proposal.pk)
    if edit.merged:
        form = PeriodsForm(instance=edit.merged)
    return confirm(
        request,
        template="admin/setup/short_edit.html",
        edit=edit,
        row=edit.row,
        title="Your own retention periods",
        lead="They count once a second person approves them, and can only be longer than the law's.",
        form=form,
        button="Submit for approval",
        back=link(request, "retention"),
    )


@screen("retention/holds/new/", Right.PROPOSE, post=Right.PROPOSE, under="retention")
def place_legal_hold(request: Visit) -> HttpResponse:
    form = HoldForm(posted(request), request.creditor)
    if form.is_valid():
        with refusals(form):
            holds.place_hold(creditor=request.creditor, **form.cleaned_data, by=request.user, now=request.now)
            return done(request, "The hold is in force.", "retention")
    return confirm(
        request,
        title="Place a legal hold",
        lead="It counts at once, and also covers later applications. Notices are still sent.",
        form=form,
        button="Place the hold",
        back=link(request, "retention"),
    )


@screen("retention/holds/<int:pk>/lift/", Right.APPROVE, post=Right.APPROVE, under="retention")
def lift_legal_hold(request: Visit, pk: int) -> HttpResponse:
    hold = get_object_or_404(LegalHold, pk=pk, creditor=request.creditor, lifted_at=None)
    if request.method == "POST":
        holds.lift_hold(hold=hold, by=request.user, now=request.now)
        return done(request, "The hold is lifted.", "retention")
    log_view(request, hold.application or request.creditor)
    return confirm(
        request,
        title="Lift this legal hold?",
        lead="The next purge will destroy whatever it covered that has expired.",
        facts={"Matter": hold.matter, "Covers": hold.application or hold.product or "Every application"},
        button="Lift the hold",
        danger=True,
        back=link(request, "retention"),
    )
