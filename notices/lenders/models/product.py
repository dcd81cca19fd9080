from collections.abc import Iterator
from datetime import datetime, timedelta
from math import ceil
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from notices.core import approvals, recovery
from notices.core.installation import is_demo
from notices.core.models import Version
from notices.lenders.models.creditor import Creditor, CreditorProfile

MAX_AGE_OF_PRICING_CUTOFF = timedelta(days=731)  # two years: 12 CFR 1022.72(b)(1)(iii)(C)
DELIVERY_CHOICES: list[tuple[str, str]] = []  # each channel adds itself, in notices.delivery.channels


def delivery_choices() -> list[tuple[str, str]]:
    return DELIVERY_CHOICES


class KeptProducts(models.Manager["Product"]):
    """A removed product has no applications. Its row stays only because its policies are records."""

    def get_queryset(self) -> models.QuerySet["Product"]:
        return super().get_queryset().filter(removed_at=None)


class Product(models.Model):
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="products")
    code = models.SlugField(help_text="How files and the API name this product.")
    name = models.CharField(max_length=80)  # for staff; it follows the policy's name in letters
    removed_at = models.DateTimeField(null=True, editable=False)

    objects = KeptProducts()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                fields=["creditor", "code"], condition=models.Q(removed_at=None), name="one_product_per_code"
            )
        ]

    def __str__(self) -> str:
        return self.name


class ProductPolicy(Version):
    """How a product's notices are worded and sent."""

    class Variant(models.TextChoices):
        PLAIN = "plain", "Reasons only"
        EDUCATION = "education", "Reasons, and why each matters"
        ACTION = "action", "Reasons, and what to do"
        BOTH = "both", "Reasons, why each matters, and what to do"

    class Review(models.TextChoices):
        NONE = "none", "No review"
        ALL = "all", "Every notice"
        SAMPLE = "sample", "A sample"
        NEW_MODEL = "new_model", "The first notices from each new model"

    class PricingMethod(models.TextChoices):
        NONE = "", "No pricing notices"
        DISCLOSURE = "disclosure", "Credit score disclosure to everyone"
        PROXY = "proxy", "Pricing notice below a cutoff score"
        TIER = "tier", "Pricing notice outside the top price tiers"
        FLAG = "flag", "Pricing notice where the decision says so"

    subject_field = "product"

    product = models.ForeignKey(Product, models.PROTECT, related_name="policies", editable=False)
    printed_name = models.CharField("name in letters", max_length=80)
    printed_name_es = models.CharField("name in Spanish letters", max_length=80, blank=True)
    live_date = models.DateField(
        "live from", null=True, blank=True, help_text="Earlier decisions wait for an officer to confirm them."
    )
    business_credit = models.BooleanField(default=False)
    home_loan = models.BooleanField(
        default=False, help_text="The credit is secured by one to four units of residential real property."
    )
    uses_reports = models.BooleanField("uses consumer reports", default=True)
    uses_scores = models.BooleanField("uses credit scores", default=True)
    bureau_factors_are_reasons = models.BooleanField(
        "take reasons from a bureau score's key factors",
        default=False,
        help_text="Where such a score drove the decision, its factors are cited in the bureau's order.",
    )
    variant = models.CharField("notices give", max_length=10, choices=Variant, default=Variant.BOTH)
    reason_cap = models.PositiveSmallIntegerField(
        "most reasons", default=4, validators=[MinValueValidator(1), MaxValueValidator(10)]
    )
    quote_targets = models.BooleanField(
        default=False, help_text="Advice may quote a value with which the same model would have passed."
    )
    show_values = models.BooleanField(
        "show the applicant's values",
        default=True,
        help_text="Under a reason, print the recipient's own value where the model's mapping labels it.",
    )
    reasons_on_request = models.BooleanField(
        default=False, help_text="State the right to ask for the reasons, in place of the reasons."
    )
    combined_counteroffer = models.BooleanField(
        default=True, help_text="A counteroffer gives the reasons at once, so no notice follows if it lapses."
    )
    lowest_rate = models.FloatField(
        "lowest APR, %",
        null=True,
        blank=True,
        validators=[MinValueValidator(0)],
        help_text="A counteroffer outside the product's range of rates is held.",
    )
    highest_rate = models.FloatField(
        "highest APR, %", null=True, blank=True, validators=[MinValueValidator(0)]
    )
    pricing_method = models.CharField(
        "risk-based pricing",
        max_length=10,
        choices=PricingMethod,
        blank=True,
        help_text="It applies to decisions that arrive from then on. Every method includes account reviews.",
    )
    pricing_cutoff = models.PositiveSmallIntegerField(
        "cutoff score for pricing notices",
        null=True,
        blank=True,
        help_text="About 40% of the consumers to whom you grant this credit score higher.",
    )
    pricing_cutoff_date = models.DateField(
        "cutoff score calculated on", null=True, blank=True, help_text="Recalculate it every two years."
    )
    pricing_tiers = models.CharField(
        "price tiers", max_length=200, blank=True, help_text="Best first, with commas: A, B, C, D."
    )
    home_score_notice = models.BooleanField(
        "send the home loan score notice",
        default=False,
        help_text="Every home loan applicant whose score is used is owed it, unless someone else gives it.",
    )
    delivery = models.CharField(
        max_length=10,
        choices=delivery_choices,
        default="link",
        help_text="Email needs the applicant's recorded consent. Without it the notice goes on paper.",
    )
    mailing_days = models.PositiveSmallIntegerField(
        default=5, validators=[MaxValueValidator(20)], help_text="Days needed to print and mail a letter."
    )
    review = models.CharField("review before sending", max_length=10, choices=Review, default=Review.NONE)
    review_amount = models.PositiveSmallIntegerField(
        "how many to review",
        default=10,
        help_text="The percentage for a sample, or the number for a new model.",
    )
    second_review_percent = models.PositiveSmallIntegerField(
        "second review, % of adverse decisions",
        null=True,
        blank=True,
        validators=[MaxValueValidator(100)],
        help_text="100 for all. Each waits for someone who had no part in it. Leave it empty for none.",
    )
    second_review_checklist = models.TextField(
        max_length=4000, blank=True, help_text="One statement on each line. To agree, a reviewer ticks all."
    )
    quiet_days = models.PositiveSmallIntegerField(
        "alert after days without decisions", default=3, help_text="0 turns the alert off."
    )

    class Meta:
        verbose_name_plural = "product policies"
        constraints = Version.rules("product")

    def name_in(self, language: str) -> str:
        return self.printed_name_es if language == "es" and self.printed_name_es else self.printed_name

    @property
    def sends_score_notices(self) -> bool:
        return bool(self.pricing_method or self.home_score_notice)

    @property
    def tiers(self) -> list[str]:
        return [name for tier in self.pricing_tiers.split(",") if (name := " ".join(tier.casefold().split()))]

    @property
    def top_tiers(self) -> list[str]:
        """12 CFR 1022.72(b)(2). No count of seven tiers makes 30% to 40%, so there more people are told."""
        count = len(self.tiers)
        return self.tiers[: 1 if count <= 4 else min(ceil(count * 3 / 10), count * 4 // 10)]

    @property
    def checklist(self) -> list[str]:
        lines = (line.strip() for line in self.second_review_checklist.splitlines())
        return list(dict.fromkeys(filter(None, lines)))

    def inactive(self) -> Self:
        return self.revised(live_date=None)

    def problems(self, now: datetime) -> Iterator[str]:
        if self.uses_scores and not self.uses_reports:
            yield "A product that uses credit scores also uses consumer reports."
        if self.lowest_rate and self.highest_rate is not None and self.lowest_rate > self.highest_rate:
            yield "The lowest APR is above the highest."
        if self.second_review_percent and not self.checklist:
            yield "A second review needs a checklist of at least one line."
        if self.review == self.Review.SAMPLE and not 1 <= self.review_amount <= 100:
            yield "A sample is between 1 and 100 percent."
        profile = CreditorProfile.current(self.product.creditor, now) or self._submitted_profile()
        if self.live_date and profile is None:
            yield "Submit the creditor's profile before going live."
        if self.live_date and not (recovery.is_set() or is_demo()):
            yield "Set a recovery key before going live. It is a step of the set-up checklist."
        if self.reasons_on_request and profile and profile.regime != profile.Regime.US:
            yield "Under India's rule the reasons are always given in writing."
        if self.sends_score_notices:
            yield from self._pricing_problems(profile, now)

    def _pricing_problems(self, profile: CreditorProfile | None, now: datetime) -> Iterator[str]:
        profiles = filter(None, (profile, self._submitted_profile()))
        if not any(each.pricing_notices and each.regime == each.Regime.US for each in profiles):
            yield "Switch on pricing and credit score notices in the creditor's profile first, under US law."
        if self.business_credit or not self.uses_reports:
            yield "Pricing and credit score notices are for consumer credit that uses consumer reports."
        if self.home_score_notice and not self.home_loan:
            yield "The home loan score notice is only for a home loan."
        by_score = self.pricing_method in (self.PricingMethod.DISCLOSURE, self.PricingMethod.PROXY)
        if (by_score or self.home_score_notice) and not self.uses_scores:
            yield "These notices are for a product that uses credit scores."
        if self.pricing_method == self.PricingMethod.PROXY:
            today = self.product.creditor.date_at(now)
            if not (self.pricing_cutoff and self.pricing_cutoff_date) or self.pricing_cutoff_date > today:
                yield "Give the cutoff score for pricing notices, and the day on which it was calculated."
            elif self.live_date and today - self.pricing_cutoff_date > MAX_AGE_OF_PRICING_CUTOFF:
                yield "The cutoff score for pricing notices is over two years old. Calculate it again."
        if self.pricing_method == self.PricingMethod.TIER and not 2 <= len(set(self.tiers)) == len(
            self.tiers
        ):
            yield "List at least two price tiers, and each only once."

    def _submitted_profile(self) -> CreditorProfile | None:
        """Lets one approver take a whole set-up at a sitting. Notices still wait for the profile."""
        proposal = approvals.open_proposal(CreditorProfile, self.product.creditor)
        draft = proposal.draft if proposal and proposal.state == proposal.State.SUBMITTED else None
        return draft if isinstance(draft, CreditorProfile) else None
