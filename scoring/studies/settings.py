"""Each study's settings. They round-trip through JSON and import nothing heavy, so a form can check them."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Method = Literal["approved_only", "known_good_bad", "fuzzy", "hard_cutoff", "parcelling", "reweighting"]
Odds = Annotated[float, Field(ge=0.1, le=100)]
Share = Annotated[float, Field(gt=0, le=1)]


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Sampling(_Settings):
    """How much of each group's weight goes into training, so that rejects do not drown the known loans."""

    disbursed: Share = 1.0
    proxy: Share = 0.5
    non_proxy: Share = 0.1


class RejectInferenceSettings(_Settings):
    on_us_features: tuple[str, ...] = Field((), description="Inputs from the lender's own data")
    bureau_features: tuple[str, ...] = Field((), description="Inputs from the credit bureau")
    demographic_reasons: tuple[str, ...] = Field((), description="Reasons such as age or location")
    derogatory_reasons: tuple[str, ...] = Field(
        ("bankruptcy", "collection_or_judgment", "foreclosure_or_repossession", "garnishment"),
        description="Severe bureau flags that no change of policy would accept",
    )
    days_past_due: int | None = Field(None, ge=1, le=360, description="Empty: taken from the roll rates")
    months_on_book: int | None = Field(None, ge=1, le=60, description="Empty: taken from the vintage curve")
    proxy_window_days: int = Field(90, ge=1, le=730, description="How soon a loan elsewhere must be opened")
    comparable_loans: tuple[str, ...] = Field(
        (), description="Kinds of loan elsewhere that count. Empty: all"
    )
    retention_months: int = Field(6, ge=1, le=120, description="How long after consent bureau data is used")
    approach: Literal["A", "B"] = Field(
        "B", description="B weights the base up to all applicants; A does not"
    )
    method: Method = Field("fuzzy", description="The method behind the resulting model")
    sampling: Sampling = Sampling()
    reject_odds: Odds = Field(1.0, description="Rejects' odds of going bad, over those of look-alike loans")
    reject_odds_range: tuple[Odds, ...] = Field(
        (1.0, 2.0, 4.0), max_length=8, description="Other odds to try"
    )
    held_out: float = Field(0.3, ge=0.05, le=0.5, description="The share of applicants kept for measuring")
    seed: int = Field(0, ge=0, lt=2**32)

    @property
    def features(self) -> tuple[str, ...]:
        return self.on_us_features + self.bureau_features

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if not self.features:
            raise ValueError("Name at least one on-us or bureau feature.")
        if twice := sorted({name for name in self.features if self.features.count(name) > 1}):
            raise ValueError(f"These features are named twice: {', '.join(twice)}.")
        if both := sorted(set(self.demographic_reasons) & set(self.derogatory_reasons)):
            raise ValueError(f"These reasons are both demographic and derogatory: {', '.join(both)}.")
        return self


class GroupSettings(_Settings):
    control_groups: dict[str, str] = Field({}, description="By attribute. Otherwise its largest group")
    bisg: bool = Field(False, description="Also estimate race and ethnicity from names and ZIP codes")
    smallest_group: int = Field(30, ge=5, description="No figure is shown for fewer applicants")
    confidence: float = Field(0.95, ge=0.5, lt=1)
    review_ratio: Share = Field(0.8, description="An approval ratio under this prompts a review")


class FairLendingSettings(GroupSettings):
    proxy_auc: float = Field(
        0.65, gt=0.5, le=1, description="An input that predicts a group this well is flagged"
    )
    sample_size: int = Field(
        50_000, ge=100, description="The most applicants used for proxies and score gaps"
    )
    seed: int = Field(0, ge=0, lt=2**32)


class ComparisonSettings(_Settings):
    challengers: tuple[str, ...] = Field((), min_length=1, max_length=7, description="The versions' labels")
    days_past_due: int | None = Field(None, ge=1, le=360, description="Empty: taken from the roll rates")
    months_on_book: int | None = Field(None, ge=1, le=60, description="Empty: taken from the vintage curve")


class AlternativeSearchSettings(GroupSettings, ComparisonSettings):
    """A comparison that also gives approval ratios by group."""

    purpose: str = Field("", max_length=2000, description="Why these models were tried, for the record")


class DriftSettings(_Settings):
    baseline_months: int = Field(
        3, ge=1, le=60, description="The first months, which the rest are compared with"
    )
    alert_psi: float = Field(
        0.25, gt=0, description="A PSI over this raises an alert, unless chance explains it"
    )
    smallest_month: int = Field(50, ge=10, description="A month with fewer applicants is not judged")
