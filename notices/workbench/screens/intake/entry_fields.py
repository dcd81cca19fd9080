"""The entry form's fields, under a Submission's names. The Submission does the checking."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from django import forms

from notices import law
from notices.credit_models import trials
from notices.decisions.models import Override
from notices.decisions.outcomes import ADVERSE, NOT_CREDIT, ON_ACCOUNT, Mode, Outcome
from notices.decisions.reasons.overrides import ByHand
from notices.decisions.rulebook import Rulebook
from notices.wording import starter
from notices.wording.models import Reason
from notices.wording.parties import party_label

Fields = dict[str, forms.Field]

# Each list of codes: its title, what one is called, and the outcomes that call for it.
CODE_LISTS: dict[str, tuple[str, str, set[Outcome]]] = {
    "reasons": ("The underwriter's reasons, most important first", "Reason", ADVERSE - NOT_CREDIT),
    "rules": ("Knockout rules that fired", "Rule", ADVERSE - NOT_CREDIT),
    "score_reasons": ("Ranked codes from your own model", "Code", set()),
    "missing_items": ("What the applicant must supply", "Item", {Outcome.INCOMPLETE}),
    "offer_conditions": ("Conditions of the offer", "Condition", {Outcome.COUNTEROFFER}),
}
# What a list's codes may be used as, where they are not reasons.
USES = {
    "missing_items": [Reason.Use.MISSING_ITEM],
    "offer_conditions": [Reason.Use.CONDITION, Reason.Use.MISSING_ITEM],
}
APPLICATIONS = set(Outcome) - ON_ACCOUNT - NOT_CREDIT - {Outcome.REPRICED, Outcome.OVERTURNED}
TERMS = {
    "dealer_name": APPLICATIONS - {Outcome.INCREASE_REFUSED},
    "requested_amount": APPLICATIONS,
    "offered_amount": {Outcome.COUNTEROFFER, Outcome.LIMIT_CUT},
    "offered_rate": {Outcome.COUNTEROFFER, Outcome.RATE_RAISED},
    "offered_months": {Outcome.COUNTEROFFER},
    "offer_condition_text": {Outcome.COUNTEROFFER},
    "respond_by_date": {Outcome.COUNTEROFFER, Outcome.INCOMPLETE},
    "effective_date": {*ON_ACCOUNT, Outcome.REPRICED},
    "price_tier": {Outcome.APPROVED, Outcome.ACCEPTED},
    "worse_terms": {Outcome.APPROVED, Outcome.ACCEPTED},
    "closing_date": {Outcome.APPROVED, Outcome.ACCEPTED},
    "withdrawal_statement": {Outcome.WITHDRAWN},
    "acceptance_statement": {Outcome.CREDIT_ELSEWHERE},
    "automatic_reinstatement": {Outcome.LINE_FROZEN, Outcome.LIMIT_CUT},
}
# Choosing one of these changes which other fields there are.
REDRAWS = {"hx-post": "", "hx-vals": '{"add": ""}'}


class CodesField(forms.CharField):
    def to_python(self, value: Any) -> Any:
        return [code.strip() for code in (super().to_python(value) or "").split(";") if code.strip()]


def _text(label: str, help_text: str = "") -> forms.Field:
    widget = forms.TextInput({"autocomplete": "off"})  # these are not the officer's own details
    return forms.CharField(label=label, required=False, help_text=help_text, widget=widget)


def _day(label: str, help_text: str = "", *, latest: date | None = None) -> forms.Field:
    def is_past(day: date) -> None:
        if latest and day > latest:
            raise forms.ValidationError("This is in the future.")

    widget = forms.DateInput({"type": "date"})
    return forms.DateField(
        label=label, required=False, help_text=help_text, widget=widget, validators=[is_past]
    )


def _choice(label: str, choices: Any, blank: str = "", **options: Any) -> forms.Field:
    """Required, unless there is a name for choosing nothing."""
    choices = [("", blank or "Choose"), *choices]
    return forms.ChoiceField(label=label, choices=choices, required=not blank, **options)


def _tick(label: str) -> forms.Field:
    return forms.BooleanField(label=label, required=False)


def _yes_or_no(label: str, help_text: str = "") -> forms.Field:
    widget = forms.Select(choices=[("", "Not stated"), (True, "Yes"), (False, "No")])
    return forms.NullBooleanField(label=label, help_text=help_text, widget=widget)


def _amount(label: str, help_text: str = "") -> forms.Field:
    return forms.DecimalField(label=label, required=False, help_text=help_text)


def _whole(label: str) -> forms.Field:
    return forms.IntegerField(label=label, required=False)


def decision(rulebook: Rulebook) -> Fields:
    today = rulebook.creditor.date_at(rulebook.now)
    return {
        "reference": forms.CharField(help_text="Your number for the application."),
        "product": _choice("Product", rulebook.creditor.products.values_list("code", "name")),
        "outcome": _choice("Outcome", Outcome.choices, widget=forms.Select(REDRAWS)),
        "received_date": _day("Received", latest=today),
        "completed_date": _day("Complete", "The 30 days run from here, or else from receipt.", latest=today),
        "decided_date": _day("Decided", latest=today),
        "decider": _text("Decided by"),
        "mode": forms.ChoiceField(choices=Mode.choices),
        "decision_id": _text("Decision id", "Only for a second decision with the same outcome."),
    }


def terms() -> Fields:
    return {
        "dealer_name": _text("Dealer or broker", "If one sent you the application. The letter names it."),
        "requested_amount": _amount("Amount requested"),
        "offered_amount": _amount("Amount offered, or new limit"),
        "offered_rate": _amount("APR offered, or new APR, in percent"),
        "offered_months": _whole("Months offered"),
        "offer_condition_text": _text(
            "A condition in your own words", "An approver must release the letter."
        ),
        "respond_by_date": _day("Respond by"),
        "effective_date": _day("Takes effect"),
        "price_tier": _text("Price tier"),
        "worse_terms": _yes_or_no("Materially less favorable terms", "For a risk-based pricing notice."),
        "closing_date": _day("Closing or first transaction"),
        "withdrawal_statement": _text("How the applicant withdrew", "Silence is no withdrawal."),
        "acceptance_statement": _text("How you know that they took other credit"),
        "automatic_reinstatement": _tick("We restore a home equity line without being asked"),
    }


def business() -> Fields:
    return {
        "business_name": _text("Business name"),
        "business_revenue": _amount("Gross revenue", "In the last fiscal year."),
        "trade_credit": _tick("Trade credit or factoring"),
    }


def sources() -> Fields:
    return {
        "outside_source": _tick("An outside source other than a bureau was used"),
        "affiliate_source": _tick("An affiliate's information was used"),
    }


def code(rulebook: Rulebook, kind: str, label: str, parties: Sequence[str]) -> Fields:
    fit = ["", *USES.get(kind, [Reason.Use.REASON])]
    reasons = {code: r for code, r in rulebook.reasons.items() if r.use in fit and not r.removed_at}
    groups = {
        name: [(reason.code, reason.name) for reason in reasons.values() if reason.category == key]
        for key, name in starter.CATEGORIES.items()
    }
    if kind == "rules" and rulebook.rule_table:
        rules = {c: rule for c, rule in rulebook.rule_table.codes.items() if rule["reason"] in reasons}
        groups = {"Your rules": [(c, f"{c}: {reasons[rules[c]['reason']]}") for c in rules], **groups}
    whose = [(party, party_label(party)) for party in (*parties, "application")]
    return {
        "code": _choice(label, [group for group in groups.items() if group[1]], "None"),
        "about": _choice(f"{label} is about", whose, "Not stated"),
    }


def reasons_by_hand(by_hand: ByHand, rulebook: Rulebook) -> Fields:
    versions = {
        "Approved": by_hand.override,
        "Awaiting approval": by_hand.proposal and by_hand.proposal.draft,
    }
    listed = " ".join(
        f"{state}: {'; '.join(rulebook.reasons[entry.code].name for entry in version.details.reasons)}."
        for state, version in versions.items()
        if isinstance(version, Override)
    )
    choices = [("keep", "Keep them"), ("drop", "Drop them")]
    unsaid = "Keep, or ask if the grounds change"
    return {"reasons_by_hand": _choice("Reasons entered by hand", choices, unsaid, help_text=listed)}


def removal() -> Fields:
    help_text = "They get no further letter, and their links stop working."
    return {"removed": forms.BooleanField(label="Remove this person", required=False, help_text=help_text)}


def model(rulebook: Rulebook) -> Fields:
    labels = [(version.label, version.label) for version in trials.kept(rulebook.creditor)]
    return {
        "model": _choice("Model version", labels, "No model", widget=forms.Select(REDRAWS)),
        "score": forms.FloatField(label="The model's score", required=False),
        "cutoff": forms.FloatField(label="Cutoff used", required=False),
        "cutoff_segment": _text("Segment, if it has its own cutoff"),
        "missed_tier": _text("Price tier that a counteroffer missed"),
        "referred": _tick("The score sent it to an underwriter"),
    }


def inputs(kinds: Mapping[str, str]) -> Fields:
    return {
        name: forms.FloatField(label=name, required=False)
        if kind == "number"
        else forms.CharField(label=name, required=False, empty_value=None)
        for name, kind in kinds.items()
    }


def person() -> Fields:
    return {
        "name": _text("Name"),
        "address": _text("Street address"),
        "address2": _text("Second line"),
        "city": _text("City"),
        "state": _text("State"),
        "postal_code": _text("Postal code"),
        "country": _text("Country", "Leave empty for the United States."),
        "language": _choice("Language", law.LANGUAGES.items(), "Not stated"),
        "large_print": _yes_or_no("Large print"),
        "email": _text("Email address"),
        "email_consent": _yes_or_no("Consents to email", "Without consent the notice goes on paper."),
        "consent_date": _day("Date of consent"),
        "consent_evidence": _text("Evidence of consent"),
        "id_last4": _text("Last four digits of ID", "Asked for on the applicant's page."),
        "report_used": _yes_or_no("A consumer report was used", "If so, add it below."),
    }


def report(rulebook: Rulebook) -> Fields:
    no_score = [("no_file", "No file"), ("thin_file", "Too little history"), ("not_used", "Score not used")]
    bureaus = [(table.bureau.code, table.name) for table in rulebook.bureaus.values()]
    return {
        "bureau": _choice("Bureau", bureaus, "None"),
        "score": _whole("Credit score"),
        "score_date": _day("Date of score"),
        "percentile": _whole("Percentage of consumers who score lower"),
        "score_low": _whole("Lowest possible score"),
        "score_high": _whole("Highest possible score"),
        "key_factors": CodesField(
            label="Key factors", required=False, help_text="The bureau's codes in order, such as 10; 18."
        ),
        "no_score": _choice("If there is no score, why", no_score, "There is a score"),
        "score_failed": _tick("This score itself drove the decision"),
    }
