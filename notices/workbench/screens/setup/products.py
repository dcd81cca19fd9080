"""Products: each one's policy, a sample of its letter, and going live."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils.text import slugify

from notices.core import approvals
from notices.core.models import Proposal
from notices.core.rights import Right
from notices.lenders import creditors
from notices.lenders.models import ProductPolicy
from notices.workbench.approval_status import approval_statuses
from notices.workbench.edits import Edit
from notices.workbench.pages import confirm, done, page, posted, refusals
from notices.workbench.proposals import panel
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.setup.preview import as_pdf, preview

GROUPS = {
    "The product": (
        "printed_name",
        "printed_name_es",
        "business_credit",
        "home_loan",
        "uses_reports",
        "uses_scores",
        "lowest_rate",
        "highest_rate",
    ),
    "Its notices": ("variant", "show_values", "quote_targets", "delivery", "live_date"),
    "Pricing and credit score notices": (
        "pricing_method",
        "pricing_cutoff",
        "pricing_cutoff_date",
        "pricing_tiers",
        "home_score_notice",
    ),
}
FURTHER = [
    field.name
    for field in ProductPolicy.content_fields()
    if all(field.name not in g for g in GROUPS.values())
]


class PolicyForm(forms.ModelForm[ProductPolicy]):
    code = forms.SlugField(
        max_length=50,
        required=False,
        help_text="How files and the API name this product. Leave it empty to have one made from the name.",
    )

    class Meta:
        model = ProductPolicy
        fields = [field.name for field in ProductPolicy.content_fields()]
        widgets = {
            "second_review_checklist": forms.Textarea({"rows": 5}),
            "live_date": forms.DateInput({"type": "date"}, "%Y-%m-%d"),
            "pricing_cutoff_date": forms.DateInput({"type": "date"}, "%Y-%m-%d"),
            "effective_at": forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
        }

    def groups(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in GROUPS.items()}

    def further(self) -> list[forms.BoundField]:
        return [self[name] for name in sorted(FURTHER, key=lambda name: name == "effective_at")]


@screen("setup/products/", Right.VIEW, under="setup")
def products(request: Visit) -> HttpResponse:
    rows = approval_statuses(ProductPolicy, request.creditor.products.all(), request.now)
    return page(request, "admin/setup/products.html", title="Set-up", rows=rows)


@screen("setup/products/new/", Right.PROPOSE, post=Right.PROPOSE, under="setup")
def new_product(request: Visit) -> HttpResponse:
    form = PolicyForm(posted(request), instance=ProductPolicy(live_date=request.today))
    if form.is_valid() and "preview" not in request.POST:
        code = form.cleaned_data["code"] or slugify(form.instance.printed_name)[:50] or "product"
        with refusals(form):
            creditors.add_product(
                creditor=request.creditor, code=code, policy=form.instance, by=request.user, now=request.now
            )
            return done(request, "The product is submitted for approval.", "setup")
    return _policy_page(request, form, title="Add a product")


@screen("setup/products/<int:pk>/", Right.VIEW, post=Right.PROPOSE, under="setup")
def product(request: Visit, pk: int) -> HttpResponse:
    edit = _edit(request, pk)
    draft = edit.draft()
    form = PolicyForm(posted(request), instance=draft)
    if form.is_valid() and "preview" not in request.POST:
        with refusals(form), edit.catching_up(draft):
            proposal = approvals.propose(draft=draft, opened=edit.opened, by=request.user, now=request.now)
            return done(request, "The policy is submitted for approval.", "proposal", proposal.pk)
    if edit.merged:
        form = PolicyForm(instance=edit.merged)
    found = edit.row.subject
    is_unused = not found.applications.exists()
    return _policy_page(request, form, title=found.name, row=edit.row, edit=edit, is_unused=is_unused)


@screen("setup/products/<int:pk>/remove/", Right.PROPOSE, post=Right.PROPOSE, under="setup")
def remove_product(request: Visit, pk: int) -> HttpResponse:
    found = get_object_or_404(request.creditor.products, pk=pk)
    if request.method == "POST":
        creditors.remove_product(product=found, by=request.user, now=request.now)
        return done(request, "The product is removed.", "products")
    return confirm(
        request,
        title=f"Remove {found}?",
        lead="Only a product that has no applications, and is not approved to go live, can be removed.",
        facts={"Code": found.code, "Any draft of its policy": "Is withdrawn."},
        button="Remove the product",
        back=link(request, "product", pk),
        danger=True,
    )


@screen("setup/products/<int:pk>/sample.pdf", Right.VIEW, under="setup")
def product_sample(request: Visit, pk: int) -> HttpResponse:
    return as_pdf(preview(request, policy=_edit(request, pk).opened))


@panel(ProductPolicy)
def sample_of_policy(request: Visit, proposal: Proposal) -> str:
    return render_to_string("admin/setup/sample.html", preview(request, policy=proposal.draft), request)


def _edit(request: Visit, pk: int) -> Edit[ProductPolicy]:
    found = get_object_or_404(request.creditor.products, pk=pk)
    return Edit(request, ProductPolicy(product=found, printed_name=found.name))


def _policy_page(request: Visit, form: PolicyForm, **context: Any) -> HttpResponse:
    policy = form.instance if form.instance.printed_name else None
    return page(request, "admin/setup/product.html", form=form, **preview(request, policy=policy), **context)
