"""Changing a person's contact details, or their consent to email."""

from datetime import date
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from pydantic import ValidationError

from notices import law
from notices.core.rights import Right
from notices.decisions.contacts import ADDRESS, GROUPS, change_contact
from notices.decisions.dossier import Dossier
from notices.decisions.schema import ContactDetails
from notices.workbench.pages import confirm, done, log_view, posted, refusals
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.decisions.detail import own_decision


class ContactForm(forms.Form):
    name = forms.CharField()
    address = forms.CharField(label="Street address", required=False)
    address2 = forms.CharField(label="Apartment or suite", required=False)
    city = forms.CharField(required=False)
    state = forms.CharField(required=False)
    postal_code = forms.CharField(required=False)
    country = forms.CharField(required=False, help_text="Leave empty for the United States.")
    email = forms.EmailField(required=False)
    language = forms.ChoiceField(choices=law.LANGUAGES.items(), required=False)
    large_print = forms.BooleanField(required=False)
    email_consent = forms.NullBooleanField(
        label="Consent to notices by email",
        required=False,
        widget=forms.Select(
            choices=[("", "No change"), ("true", "They gave it"), ("false", "They withdrew it")]
        ),
    )
    consent_date = forms.DateField(
        label="When", required=False, widget=forms.DateInput({"type": "date"}), help_text="Today, if empty."
    )
    consent_evidence = forms.CharField(label="Evidence", required=False, help_text="Such as a form's number.")

    def __init__(self, data: Any, current: ContactDetails, today: date) -> None:
        shown = current.model_dump(include={*ADDRESS, "name", "email", "large_print"})
        language = current.language if current.language in law.LANGUAGES else "en"
        super().__init__(data, initial={**shown, "language": language})
        self.today = today

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        # A blank erases nothing, so an emptied field would seem saved and would not be.
        if "email" in self.changed_data and not given["email"]:
            self.add_error(
                "email", "Give another address. To stop emails, record that consent was withdrawn."
            )
        if set(ADDRESS) & set(self.changed_data) and not given["address"]:
            self.add_error("address", "Give the whole postal address, with its street.")
        if given["email_consent"] and not given["consent_evidence"]:
            self.add_error("consent_evidence", "Say what shows that they consented.")
        if given["consent_date"] and given["consent_date"] > self.today:
            self.add_error("consent_date", "This date is in the future.")
        if given["email_consent"] is None and (given.get("consent_date") or given.get("consent_evidence")):
            self.add_error("email_consent", "Say whether they gave it or withdrew it.")
        changed = [name for group in GROUPS if set(group) & set(self.changed_data) for name in group]
        try:
            self.details = ContactDetails(**{name: given[name] for name in changed if name in given})
        except ValidationError as error:
            for fault in error.errors():
                self.add_error(str(fault["loc"][0]), fault["msg"].removeprefix("Value error, "))


@screen("decisions/<int:pk>/people/<int:person>/", Right.OPERATE, post=Right.OPERATE, under="decisions")
def contact(request: Visit, pk: int, person: int) -> HttpResponse:
    application = own_decision(request, pk).application
    applicant = get_object_or_404(application.applicants, pk=person)
    current = Dossier.of(application.pk).contact(applicant.party)
    form = ContactForm(posted(request), current.details, request.today)
    if form.is_valid():
        with refusals(form):
            change_contact(
                application=application,
                party=applicant.party,
                details=form.details,
                by=request.user,
                now=request.now,
            )
            return done(request, "The details are saved. Unsent notices will use them.", "decision", pk)
    log_view(request, current)
    return confirm(
        request,
        template="admin/decisions/contact.html",
        title="Contact details and consent",
        lead=f"{applicant} on {application}. The earlier details are kept.",
        entry=form,
        button="Save",
        back=link(request, "decision", pk),
    )
