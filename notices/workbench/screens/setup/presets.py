"""Set-up from a preset: the lender's own facts beside its letter, then one review of the whole."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from notices import law
from notices.configuration import presets
from notices.configuration.models import ChangeSet
from notices.configuration.presets import Answers, Preset
from notices.core import approvals, recovery
from notices.core.errors import Hold, Refused
from notices.core.installation import is_demo
from notices.core.models import Proposal
from notices.core.rights import Right, may, runs_server
from notices.delivery.mailer import can_send
from notices.delivery.sample_email import passed_at
from notices.law.bureaus import nationwide_bureaus
from notices.lenders import people
from notices.lenders.models import CreditorProfile, ProductPolicy, Role
from notices.workbench.pages import page, posted, refusals
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.approvals.change_set import contents
from notices.workbench.screens.setup import recovery as recovery_pages
from notices.workbench.screens.setup.preview import as_pdf
from notices.workbench.screens.setup.profile import agencies_of

PROFILE = ("legal_name", "address", "phone", "email", "creditor_type", "website", "signatory", "colour")
NO_STATE = "none"


class FactsForm(forms.ModelForm[CreditorProfile]):
    states = forms.MultipleChoiceField(
        label="Which states' additions do your letters carry?",
        widget=forms.CheckboxSelectMultiple,
        help_text="An addition goes only to that state's residents. An unticked one is recorded as a no.",
        error_messages={"required": "Tick those that apply, or “None of these”."},
    )
    spanish = forms.BooleanField(label="Also write in Spanish, to applicants who ask for it", required=False)
    products = forms.MultipleChoiceField(label="What you lend", widget=forms.CheckboxSelectMultiple)
    bureaus = forms.MultipleChoiceField(
        label="The bureaus whose reports you use",
        choices=[(code, name) for code, (name, _, _) in nationwide_bureaus().items()],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="Tick none if you use no consumer reports.",
    )
    delivery = ProductPolicy._meta.get_field("delivery").formfield()
    own_email = forms.EmailField(
        label="Your own email address",
        max_length=254,
        help_text="The sample letter goes here, and so do alerts about held and overdue notices.",
    )

    class Meta:
        model = CreditorProfile
        fields = PROFILE
        labels = {"email": "Email address for notices"}
        widgets = {"colour": forms.ColorInput}

    def __init__(self, *args: Any, preset: Preset, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = {
            "creditor_type": [
                ("", "Choose"),
                *((key, law.creditor_types()[key]) for key in preset.creditor_types),
            ],
            "states": [
                *((key, each.title) for key, each in law.state_additions().items()),
                (NO_STATE, "None of these"),
            ],
            "products": [(code, product.policy["printed_name"]) for code, product in preset.products.items()],
        }
        for name, options in choices.items():
            self.fields[name].choices = options  # type: ignore[attr-defined]
            self.fields[name].required = True

    def clean_states(self) -> list[str]:
        ticked: list[str] = self.cleaned_data["states"]
        if NO_STATE in ticked and len(ticked) > 1:
            raise forms.ValidationError("Tick some states or “None of these”, but not both.")
        return ticked

    def answers(self) -> Answers:
        """Those that are valid so far."""
        data = self.cleaned_data if self.is_bound else self.initial
        profile = {name: data[name] for name in PROFILE if data.get(name)} | {
            "languages": ["en", "es"] if data.get("spanish") else ["en"],
            "state_answers": {key: key in data.get("states", ()) for key in law.state_additions()},
        }
        delivery = data.get("delivery") or ProductPolicy().delivery
        return Answers(profile, data.get("products", ()), data.get("bureaus", ()), delivery)


class SubmitForm(forms.Form):
    fingerprint = forms.CharField(widget=forms.HiddenInput)
    entered = recovery_pages.Proof.base_fields["entered"]
    colleague = forms.EmailField(
        label="Your colleague's email address",
        max_length=254,
        help_text="They are invited as an approver, because nobody approves their own change.",
    )


def open_draft(request: Visit) -> tuple[Proposal, ChangeSet, Preset] | None:
    """The set-up from a preset that is not approved yet."""
    proposal = approvals.open_proposal(ChangeSet, request.creditor)
    if proposal and isinstance(draft := proposal.draft, ChangeSet) and (preset := presets.preset_of(draft)):
        return proposal, draft, preset
    return None


@screen("setup/preset/", Right.PROPOSE, post=Right.PROPOSE, under="setup")
def preset_facts(request: Visit) -> HttpResponse:
    if not presets.is_open_to(request.creditor):
        messages.info(request, "A preset only starts a set-up, and yours is already approved.")
        return redirect(link(request, "setup"))
    preset, initial = _start(request)
    form = FactsForm(posted(request), preset=preset, initial=initial)
    is_valid = form.is_valid()  # first, because the letter shows the answers that are valid so far
    acting: dict[str, Any] = {"by": request.user, "now": request.now}
    context = {"form": form, "preset": preset, **_letter(request, preset, form.answers())}
    context["agencies"] = agencies_of(form["creditor_type"].value(), request)
    if "HX-Request" in request.headers:
        return render(request, "admin/setup/preset_letter.html", context)
    if is_valid:
        with refusals(form):
            people.set_email(user=request.user, email=form.cleaned_data["own_email"], **acting)
            presets.draft_from_preset(
                creditor=request.creditor, preset=preset, answers=form.answers(), **acting
            )
            if not (_lacks_key() and runs_server(request.user)) or recovery_pages.SHOWN in request.session:
                return redirect(link(request, "preset_review"))
            key = recovery_pages.make_key(request)
            return page(
                request,
                "admin/setup/preset_key.html",
                title="Store your recovery key",
                key=key,
                **_mail(request),
            )
    return page(
        request,
        "admin/setup/preset_facts.html",
        title="Your own facts",
        presets=presets.presets().values(),
        additions=law.state_additions().values(),
        can_send=can_send(),
        **context,
    )


@screen("setup/preset/review/", Right.PROPOSE, post=Right.PROPOSE, under="setup")
def preset_review(request: Visit) -> HttpResponse:
    if not (found := open_draft(request)):
        return redirect(link(request, "setup"))
    proposal, draft, preset = found
    if proposal.state == Proposal.State.SUBMITTED:
        return redirect(link(request, "proposal", proposal.pk))
    form = SubmitForm(posted(request), initial={"fingerprint": proposal.fingerprint})
    if not (_lacks_key() and recovery_pages.SHOWN in request.session):
        del form.fields["entered"]
    if not _must_invite(request):
        del form.fields["colleague"]
    if form.is_valid():
        if form.cleaned_data["fingerprint"] != proposal.fingerprint:
            raise Refused("This set-up changed after you opened the page. Read it again.")
        with refusals(form):
            invited = _submit(request, proposal, form.cleaned_data)
            title = "The set-up is submitted"
            return page(
                request, "admin/setup/preset_done.html", title=title, proposal=proposal, invited=invited
            )
    letter = _letter(request, preset, Answers.of(draft))
    return page(
        request,
        "admin/setup/preset_review.html",
        title="Read and submit",
        lead="This is all that your letters will say to begin with. Your colleague approves it as one.",
        form=form,
        proposal=proposal,
        contents=contents(request, draft, texts=draft.new_texts(request.now)),
        needs_key=_lacks_key() and "entered" not in form.fields,
        pdf=link(request, "preset_sample"),
        **letter,
        **_mail(request),
    )


@screen("setup/preset/sample.pdf", Right.PROPOSE, under="setup")
def preset_sample(request: Visit) -> HttpResponse:
    if not (found := open_draft(request)):
        return redirect(link(request, "setup"))
    _, draft, preset = found
    return as_pdf(_letter(request, preset, Answers.of(draft)))


def _start(request: Visit) -> tuple[Preset, dict[str, Any]]:
    """The preset that the address names, and the answers of the open draft or else that preset's."""
    found, known = open_draft(request), presets.presets()
    preset = known.get(request.GET.get("preset", "")) or (found[2] if found else known["bank"])
    initial: dict[str, Any] = {
        "legal_name": request.creditor.name,
        "products": [code for code, product in preset.products.items() if product.usual],
        "bureaus": list(nationwide_bureaus()),
        "own_email": request.user.email,
    }
    if found:
        given = Answers.of(found[1])
        initial |= {name: given.profile[name] for name in PROFILE} | {
            "states": [key for key, yes in given.profile["state_answers"].items() if yes] or [NO_STATE],
            "spanish": "es" in given.profile["languages"],
            "bureaus": given.bureaus,
            "delivery": given.delivery,
        }
        if found[2] == preset:
            initial["products"] = given.products
    return preset, initial


def _submit(request: Visit, proposal: Proposal, data: dict[str, str]) -> dict[str, Any] | None:
    """Returns the invitation, if one was made."""
    if "entered" in data:
        recovery_pages.prove_key(request, data["entered"])
    about: dict[str, Any] = {"creditor": request.creditor, "by": request.user, "now": request.now}
    with transaction.atomic():
        approvals.submit(proposal=proposal, by=request.user, now=request.now)
        if not (email := data.get("colleague")):
            return None
        address = people.invite(email=email, roles=[Role.APPROVER], **about)
    return {
        "email": email,
        "link": address,
        "emailed": people.email_invitation(email=email, link=address, **about),
    }


def _letter(request: Visit, preset: Preset, answers: Answers) -> dict[str, Any]:
    try:
        return {"letter": presets.preset_letter(request.creditor, preset, answers, request.now)}
    except Hold as hold:
        return {"hold": hold}


def _mail(request: Visit) -> dict[str, Any]:
    return {"can_send": can_send(), "mailed_at": passed_at(request.creditor)}


def _lacks_key() -> bool:
    return not (recovery.is_set() or is_demo())


def _must_invite(request: Visit) -> bool:
    creditor = request.creditor
    approvers = creditor.memberships.filter(role=Role.APPROVER, user__is_active=True).exclude(
        user=request.user
    )
    invited = (row for row in creditor.invitations.all() if people.is_usable(row, now=request.now))
    has_one = approvers.exists() or any(Role.APPROVER in row.roles for row in invited)
    return not has_one and may(request.user, Right.ADMINISTER, creditor.pk)
