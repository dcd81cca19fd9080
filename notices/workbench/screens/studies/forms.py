"""The forms that order each kind of study. `scoring` holds the settings' limits and defaults."""

from collections.abc import Mapping
from typing import Any, get_args

from django import forms
from django.db.models import Count, QuerySet
from pydantic import ValidationError

from notices.core.values import faults
from notices.credit_models.models import ModelVersion
from notices.decisions.models import Decision
from notices.decisions.outcomes import Mode
from notices.lenders.models import Creditor, Product
from notices.studies.models import LoanHistory, Study
from notices.wording.models import Reason
from scoring.studies.settings import Method, Sampling

SCOPE = ("product", "model_version", "first_day", "last_day")
DAY = forms.DateInput(attrs={"type": "date"})
REASON_LISTS = ("derogatory_reasons", "demographic_reasons")
METHODS = {"known_good_bad": "Known good-bad", "fuzzy": "Fuzzy augmentation"}


class Names(forms.CharField):
    def __init__(self, label: str, help_text: str = "", rows: int = 1) -> None:
        widget = forms.Textarea(attrs={"rows": rows}) if rows > 1 else forms.TextInput()
        super().__init__(label=label, help_text=help_text, required=False, max_length=50_000, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(map(str, value)) if isinstance(value, list | tuple) else value

    def clean(self, value: Any) -> list[str]:
        return [name for part in super().clean(value).replace("\n", ",").split(",") if (name := part.strip())]


class Reasons(forms.MultipleChoiceField):
    def __init__(self, label: str, help_text: str) -> None:
        widget = forms.CheckboxSelectMultiple({"class": "long"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)


class StudyForm(forms.Form):
    kind: str
    lead: str
    advanced: tuple[str, ...] = ()
    order: dict[str, Any]  # once valid, the arguments of `order_study`

    product = forms.ModelChoiceField(Product.objects.none(), required=False, empty_label="All products")
    first_day = forms.DateField(label="Applied on or after", required=False, widget=DAY)
    last_day = forms.DateField(label="Applied on or before", required=False, widget=DAY)

    def __init__(self, data: Mapping[str, Any] | None, creditor: Creditor, like: Study | None) -> None:
        """`like` is an earlier study whose settings are offered again."""
        self.creditor, self.kind_of_settings = creditor, Study.SETTINGS[self.kind]
        settings = like.options if like else self.kind_of_settings.model_construct()
        super().__init__(data, initial=dict(settings) | {name: getattr(like, name, None) for name in SCOPE})
        choices = {
            "product": creditor.products.all(),
            "model_version": creditor.model_versions.order_by("-pk"),
        }
        for name in choices.keys() & self.fields.keys():
            self.fields[name].queryset = choices[name]  # type: ignore[attr-defined]
        self.prepare()

    def prepare(self) -> None:
        pass

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name not in SCOPE}

    def clean(self) -> None:
        if self.errors:
            return
        try:
            settings = self.kind_of_settings.model_validate(self.stated())
        except ValidationError as error:
            for place, message in faults(error):
                self.add_error(next((name for name in place if name in self.fields), None), message)
        else:
            self.order = {name: self.cleaned_data.get(name) for name in SCOPE} | {"settings": settings}

    def usual(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.advanced]

    def further(self) -> list[forms.BoundField]:
        return [self[name] for name in self.advanced]


class RejectInferenceForm(StudyForm):
    kind = Study.Kind.REJECT_INFERENCE
    lead = "Estimates how declined applicants would have repaid, and builds a challenger scorecard."
    advanced = (
        *("method", "approach", "reject_odds", "reject_odds_range", "proxy_window_days", "comparable_loans"),
        *Sampling.model_fields,
        *("held_out", "seed"),
    )

    on_us_features = Names("Your own features", "Inputs stored with decisions, separated by commas.", rows=3)
    bureau_features = Names(
        "Bureau features",
        "From bureau reports, or else from decisions. With both lists you also get a scorecard for each.",
        rows=2,
    )
    derogatory_reasons = Reasons("Derogatory reasons", "Reasons that no new policy would accept.")
    demographic_reasons = Reasons("Demographic reasons", "Fixed bars, such as minimum age or location.")
    days_past_due = forms.IntegerField(
        label="Days past due that make a loan bad", required=False, help_text="Empty: from the roll rates."
    )
    months_on_book = forms.IntegerField(
        label="Within how many months on book", required=False, help_text="Empty: from the vintage curves."
    )
    method = forms.ChoiceField(
        choices=[(name, METHODS.get(name, name.replace("_", " ").capitalize())) for name in get_args(Method)],
        help_text="The method behind the challenger. The report compares them all.",
    )
    approach = forms.ChoiceField(
        choices=[("B", "B: weight up to all applicants"), ("A", "A: applicants with bureau data only")]
    )
    reject_odds = forms.FloatField(help_text="Rejects' odds of going bad, over those of look-alike loans.")
    reject_odds_range = Names("Other odds to try")
    proxy_window_days = forms.IntegerField(label="Days within which a loan elsewhere counts")
    comparable_loans = Names("Kinds of loan elsewhere that count", "Empty: all.")
    disbursed = forms.FloatField(label="Sampling weight of disbursed loans")
    proxy = forms.FloatField(label="Sampling weight of rejects with a loan elsewhere")
    non_proxy = forms.FloatField(label="Sampling weight of other rejects")
    held_out = forms.FloatField(label="Share of applicants held out for measuring")
    seed = forms.IntegerField()

    def prepare(self) -> None:
        self.initial = {**self.initial, **dict(self.initial["sampling"])}
        known = dict(
            self.creditor.reasons.filter(use__in=["", Reason.Use.REASON]).values_list("code", "name")
        )
        for name in REASON_LISTS:
            self.initial[name] = [code for code in self.initial[name] if code in known]
            ticked_first = sorted(known.items(), key=lambda reason: reason[0] not in self.initial[name])
            self.fields[name].choices = ticked_first  # type: ignore[attr-defined]
        if not (self.initial["on_us_features"] or self.initial["bureau_features"]):
            # The newest version may have an input that no loan with a known outcome was stored with.
            decisions = self.creditor.decisions.all()
            loans = decisions.filter(application__in=LoanHistory.objects.values("application"))
            version = _busiest(self.creditor, loans) or _busiest(self.creditor, decisions)
            version = version or self.creditor.model_versions.order_by("pk").last()
            self.initial["on_us_features"] = list(version.inputs) if version else []

    def stated(self) -> dict[str, Any]:
        stated = super().stated()
        sampling = {name: stated.pop(name) for name in Sampling.model_fields}
        return stated | {"sampling": sampling}


class GroupsForm(StudyForm):
    bisg = forms.BooleanField(
        label="Estimate race with BISG",
        required=False,
        help_text="From each primary applicant's surname and ZIP code. No applicant's estimate is stored.",
    )
    control_groups = Names(
        "Control groups",
        "Like race=White, sex=Male, or for BISG estimated race=White. Otherwise each attribute's largest.",
    )
    smallest_group = forms.IntegerField(help_text="No figure is shown for fewer applicants.")
    review_ratio = forms.FloatField(help_text="An approval ratio under this prompts a review.")
    confidence = forms.FloatField(label="Confidence of the intervals")

    def prepare(self) -> None:
        super().prepare()
        pairs = [f"{name}={group}" for name, group in self.initial["control_groups"].items()]
        self.initial = {**self.initial, "control_groups": pairs}

    def clean_control_groups(self) -> dict[str, str]:
        pairs = [pair.partition("=") for pair in self.cleaned_data["control_groups"]]
        if not all(attribute and group for attribute, _, group in pairs):
            raise forms.ValidationError("Write each as attribute=group.")
        return {attribute.strip().casefold(): group.strip() for attribute, _, group in pairs}


class FairLendingForm(GroupsForm):
    kind = Study.Kind.FAIR_LENDING
    lead = (
        "Compares approvals, APRs, reasons, overrides and lateness by group. "
        "Its results are prompts for review, never legal findings."
    )
    advanced = ("smallest_group", "review_ratio", "confidence", "proxy_auc")
    field_order = ["product", "first_day", "last_day", "model_version"]

    model_version = forms.ModelChoiceField(
        ModelVersion.objects.none(),
        label="Look for proxies and score gaps in",
        required=False,
        empty_label="No model",
    )
    proxy_auc = forms.FloatField(label="AUC at which an input counts as a proxy")


class ComparisonForm(StudyForm):
    kind = Study.Kind.COMPARISON
    lead = "Runs one version's past applications through its challengers, side by side. Nothing is sent."
    advanced: tuple[str, ...] = ("days_past_due", "months_on_book")
    field_order = ["model_version", "challengers"]

    model_version = forms.ModelChoiceField(
        ModelVersion.objects.none(), label="Use the applications decided by", empty_label=None
    )
    challengers = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    days_past_due = RejectInferenceForm.base_fields["days_past_due"]
    months_on_book = RejectInferenceForm.base_fields["months_on_book"]

    def prepare(self) -> None:
        super().prepare()
        labels = self.creditor.model_versions.order_by("-pk").values_list("label", flat=True)
        self.fields["challengers"].choices = [(label, label) for label in labels]  # type: ignore[attr-defined]
        if not self.initial["model_version"]:
            version = _busiest(self.creditor, self.creditor.decisions.all())
            self.initial = {**self.initial, "model_version": version and version.pk}


class AlternativeSearchForm(GroupsForm, ComparisonForm):
    kind = Study.Kind.ALTERNATIVE_SEARCH
    lead = "Compares challengers' accuracy and approval ratios by group, and keeps a record of the search."
    advanced = (*ComparisonForm.advanced, "smallest_group", "review_ratio", "confidence")

    purpose = forms.CharField(
        label="Why these models were tried",
        required=False,
        max_length=2000,
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text="It is kept with the report for good, so name no applicant.",
    )


class DriftForm(StudyForm):
    kind = Study.Kind.DRIFT
    lead = "Follows inputs, scores and reasons month by month, and checks the model's frozen reference."
    advanced = ("baseline_months", "alert_psi", "smallest_month")
    field_order = ["model_version"]

    model_version = forms.ModelChoiceField(ModelVersion.objects.none(), empty_label=None)
    baseline_months = forms.IntegerField(help_text="The first months, which the rest are compared with.")
    alert_psi = forms.FloatField(label="PSI that raises an alert")
    smallest_month = forms.IntegerField(help_text="A month with fewer applicants is not judged.")


FORMS: dict[str, type[StudyForm]] = {
    form.kind: form
    for form in (RejectInferenceForm, FairLendingForm, DriftForm, ComparisonForm, AlternativeSearchForm)
}


def _busiest(creditor: Creditor, decisions: QuerySet[Decision]) -> ModelVersion | None:
    """The registered version that made most of these decisions, leaving out those in shadow."""
    versions = ModelVersion.by_label(creditor.model_versions.all())
    counts = decisions.exclude(mode=Mode.SHADOW).values_list("model_label").annotate(count=Count("pk"))
    return next((versions[label] for label, _ in counts.order_by("-count") if label in versions), None)
