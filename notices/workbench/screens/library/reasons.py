"""Adding reasons, one at a time or as the starter library, and seeing all the phrases of one."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify

from notices import law
from notices.configuration.unused_reasons import is_settled
from notices.core.rights import Right
from notices.credit_models.mappings import live_uses
from notices.wording import checks, coverage, library, starter
from notices.wording.models import Reason
from notices.wording.models.wording import categories, languages
from notices.workbench.pages import confirm, done, page, posted, refusals
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.library.grid import MARKS, offered_languages
from notices.workbench.stale_forms import CurrentForm


class ReasonForm(forms.ModelForm[Reason]):
    category = forms.ChoiceField(choices=lambda: [("", "Choose a category"), *categories()])
    code = forms.SlugField(
        max_length=60,
        required=False,
        help_text="How decisions and tables name this reason. Leave it empty to make one from the name.",
    )

    class Meta:
        model = Reason
        fields = ["name", "category", "code", "use", "comes_from", "hmda_code", "scored", "sensitive"]

    def clean_code(self) -> str:
        from_name = slugify(self.cleaned_data.get("name", "")).replace("-", "_")[:60]
        code = self.cleaned_data["code"].lower() or from_name
        if self.instance.creditor.reasons.offered().filter(code=code).exists():
            raise forms.ValidationError(f"There is already a reason with the code {code}.")
        return code


class NameForm(CurrentForm):
    name = ReasonForm.base_fields["name"]
    category = ReasonForm.base_fields["category"]


class ChecksForm(CurrentForm):
    use = ReasonForm.base_fields["use"]
    comes_from = ReasonForm.base_fields["comes_from"]


class HmdaForm(CurrentForm):
    hmda_code = ReasonForm.base_fields["hmda_code"]


class StarterForm(forms.Form):
    languages = forms.MultipleChoiceField(choices=languages, widget=forms.CheckboxSelectMultiple)


class SituationForm(forms.Form):
    language = forms.ChoiceField(choices=languages)
    kind = forms.ChoiceField(
        label="Situation",
        choices=[
            ("any", "Any value"),
            ("high", "High"),
            ("low", "Low"),
            ("blank", "Blank"),
            ("value", "An exact value, such as 0"),
            ("special", "A special code"),
            ("category", "A category"),
        ],
    )
    value = forms.CharField(label="The value, code or category", max_length=100, required=False)

    def clean(self) -> dict[str, Any]:
        kind, value = self.cleaned_data.get("kind"), self.cleaned_data.get("value")
        needs_value = kind in ("value", "special", "category")
        if needs_value and not value:
            self.add_error("value", "Write it exactly as the model's input has it.")
        elif kind == "value" and not checks.SITUATION.fullmatch(f"value:{value}"):
            self.add_error("value", "Write a plain number, such as 0 or 2.5.")
        return self.cleaned_data | {"situation": f"{kind}:{value}" if needs_value else kind}


@screen("library/add/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def new_reason(request: Visit) -> HttpResponse:
    form = ReasonForm(posted(request), instance=Reason(creditor=request.creditor, use=Reason.Use.REASON))
    if form.is_valid():
        with refusals(form):
            added = library.add_reason(reason=form.instance, by=request.user, now=request.now)
            message = "The reason is added. Now write what applicants will read."
            return done(request, message, "new_phrase", added.pk, language="en", situation="any")
    return confirm(request, title="Add a reason", form=form, button="Add", back=link(request, "library"))


@screen("library/reasons/<int:pk>/rename/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def rename_reason(request: Visit, pk: int) -> HttpResponse:
    reason = get_object_or_404(request.creditor.reasons, pk=pk)
    form = NameForm(posted(request), initial={"name": reason.name, "category": reason.category})
    if form.is_valid():
        with refusals(form):
            library.rename_reason(reason=reason, by=request.user, now=request.now, **form.cleaned_data)
            return done(request, "The name and category are saved.", "reason", pk)
    return confirm(
        request,
        title="Change the name or category",
        lead=f"The code stays {reason.code}, and no letter changes.",
        form=form,
        button="Save",
        back=link(request, "reason", pk),
    )


@screen("library/reasons/<int:pk>/checks/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def reason_checks(request: Visit, pk: int) -> HttpResponse:
    reason = get_object_or_404(request.creditor.reasons, pk=pk)
    form = ChecksForm(posted(request), initial={"use": reason.use, "comes_from": reason.comes_from})
    if form.is_valid():
        with refusals(form):
            library.set_reason_checks(reason=reason, by=request.user, now=request.now, **form.cleaned_data)
            return done(request, "Saved. Unsent notices are checked again.", "reason", pk)
    return confirm(
        request,
        title=f"How “{reason}” is checked",
        lead="A letter that uses it otherwise, or does not disclose its source, is held.",
        form=form,
        button="Save",
        back=link(request, "reason", pk),
    )


@screen("library/reasons/<int:pk>/hmda/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def reason_hmda_code(request: Visit, pk: int) -> HttpResponse:
    reason = get_object_or_404(request.creditor.reasons, pk=pk)
    form = HmdaForm(posted(request), initial={"hmda_code": reason.hmda_code})
    if form.is_valid():
        with refusals(form):
            library.set_hmda_code(reason=reason, by=request.user, now=request.now, **form.cleaned_data)
            return done(request, "The HMDA code is saved.", "reason", pk)
    return confirm(
        request,
        title=f"How “{reason}” is reported under HMDA",
        lead="Later exports use this code, also for letters that were already sent. No letter changes.",
        form=form,
        button="Save",
        back=link(request, "reason", pk),
    )


@screen("library/starter/", Right.PROPOSE, post=Right.PROPOSE, under="library")
def starter_library(request: Visit) -> HttpResponse:
    form = StarterForm(posted(request), initial={"languages": offered_languages(request)})
    if form.is_valid():
        drafts = library.add_starter_drafts(
            creditor=request.creditor, by=request.user, now=request.now, **form.cleaned_data
        )
        message = f"Model-written drafts added: {len(drafts):,}." if drafts else "You already have all of it."
        return done(request, message, "library")
    return confirm(
        request,
        title="Add the starter library",
        lead="The reasons of Form C-1, with common bureau, cash-flow and business factors.",
        facts={
            "Reasons": len(starter.reasons()),
            "Written by": "A language model, apart from Form C-1's statements. No lawyer reviewed it.",
            "Arrives as": "Drafts. Nothing is printed until you approve it.",
            "Your own wording": "Stays as it is.",
            "An older edition's wording": "Gets the new edition's as a draft, unless you have edited it.",
        },
        form=form,
        button="Add as drafts",
        back=link(request, "library"),
    )


@screen("library/reasons/<int:pk>/", Right.VIEW, under="library", name="reason")
def one_reason(request: Visit, pk: int) -> HttpResponse:
    reason = get_object_or_404(request.creditor.reasons, pk=pk)
    form = SituationForm(request.GET or None)
    if form.is_valid():
        place = {name: form.cleaned_data[name] for name in ("language", "situation")}
        return redirect(link(request, "new_phrase", reason.pk, **place))
    entries = coverage.entries(request.creditor, request.now, reason=reason)
    models = live_uses(request.creditor, request.now).get(reason.code, {})
    return page(
        request,
        "admin/library/reason.html",
        title=reason.name,
        reason=reason,
        is_settled=is_settled(reason),
        form=form,
        phrases=[(entry, *MARKS[entry.status]) for _, entry in sorted(entries.items())],
        facts={
            "Code": reason.code,
            "Category": reason.get_category_display(),
            "Cited by": "Models, rules and underwriters" if reason.scored else "Rules and underwriters only",
            "Used as": reason.get_use_display(),
            "Where the fact comes from": reason.get_comes_from_display(),
            "HMDA denial code": reason.hmda_denial_code.label,
            "Live models": ", ".join(models),
            "Names a restricted basis": "Yes" if reason.sensitive else "No",
            "Languages offered": ", ".join(law.LANGUAGES[code] for code in offered_languages(request)),
        },
    )
