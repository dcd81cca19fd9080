"""The approved tables that turn a lender's rule codes and a bureau's factor codes into Reasons."""

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from django.db import models
from pydantic import Field, TypeAdapter

from notices.core.models import Version
from notices.core.values import Value, shape_problems
from notices.lenders.addresses import us_address_problems
from notices.lenders.models import Creditor, CreditorProfile
from notices.lenders.telephones import telephone_problems
from notices.wording.distributions import read_distribution
from notices.wording.models.wording import Reason
from notices.wording.parties import Party


class RuleCode(Value):
    reason: str = Field(min_length=1)
    about: Party | None = None  # unless it is set, a joint decision must say whose the fact is


class KeyFactor(Value):
    text: str = Field(min_length=1, max_length=300)
    text_es: str = Field(default="", max_length=300)
    reason: str = ""  # needed only where the score drove the decision
    inquiries: bool = False


RULE_CODES = TypeAdapter(dict[str, RuleCode])
KEY_FACTORS = TypeAdapter(dict[str, KeyFactor])


def code_key(code: str) -> str:
    """Codes match whatever their case, and whether or not a spreadsheet dropped their leading zeros."""
    code = code.strip().casefold()
    return (code.lstrip("0") or "0") if code.isdigit() else code


def _repeats(codes: Iterable[str]) -> list[str]:
    keys = [code_key(code) for code in codes]
    return [f"The code {key} is listed twice." for key in sorted(set(keys)) if keys.count(key) > 1]


class RuleTable(Version):
    subject_field = "creditor"

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="rule_tables", editable=False)
    codes = models.JSONField(default=dict, blank=True)  # code -> RuleCode

    class Meta:
        constraints = Version.rules("creditor")

    @cached_property
    def by_code(self) -> dict[str, RuleCode]:
        return {code_key(code): rule for code, rule in RULE_CODES.validate_python(self.codes).items()}

    @property
    def reason_codes(self) -> set[str]:
        return {rule.reason for rule in self.by_code.values()}

    def problems(self, now: datetime) -> list[str]:
        return shape_problems(RULE_CODES, self.codes) or [
            *_repeats(self.codes),
            *Reason.unknown(self.creditor_id, self.reason_codes),
        ]


class Bureau(models.Model):
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="bureaus")
    code = models.SlugField(
        help_text="How decisions name this bureau. Add it twice if it supplies two scores."
    )

    class Meta:
        ordering = ["code"]
        constraints = [models.UniqueConstraint(fields=["creditor", "code"], name="one_bureau_per_code")]

    def __str__(self) -> str:
        return self.code


class BureauTable(Version):
    """A consumer reporting agency's contact details and the key factors of its score."""

    subject_field = "bureau"

    bureau = models.ForeignKey(Bureau, models.PROTECT, related_name="tables", editable=False)
    name = models.CharField(max_length=120)
    address = models.CharField(max_length=200)
    phone = models.CharField("telephone", max_length=30, help_text="Toll-free, for a nationwide agency.")
    score_provider = models.CharField(max_length=120, blank=True, help_text="If it is not the bureau itself.")
    score_distribution = models.TextField(
        max_length=600,
        blank=True,
        help_text="For the graph in a credit score disclosure, from the score's provider. Write a range and "
        "its percentage of consumers on each line: “300-499: 4.5”.",
    )
    factors = models.JSONField("key factors", default=dict, blank=True)  # code -> KeyFactor

    class Meta:
        constraints = Version.rules("bureau")

    @cached_property
    def key_factors(self) -> dict[str, KeyFactor]:
        """Each factor under its code, and under its text for feeds that send that."""
        factors = KEY_FACTORS.validate_python(self.factors)
        by_text = {code_key(factor.text): factor for factor in factors.values()}
        return by_text | {code_key(code): factor for code, factor in factors.items()}

    @property
    def reason_codes(self) -> set[str]:
        return {factor.reason for factor in self.key_factors.values() if factor.reason}

    def problems(self, now: datetime) -> list[str]:
        try:
            read_distribution(self.score_distribution)
        except ValueError as error:
            return [str(error)]
        profile = CreditorProfile.current(self.bureau.creditor, now)
        return shape_problems(KEY_FACTORS, self.factors) or [
            *telephone_problems(self.phone, [profile.country] if profile else ["US", "IN"]),
            *(us_address_problems(self.address) if profile and profile.country == "US" else ()),
            *_repeats(self.factors),
            *Reason.unknown(self.creditor_id, self.reason_codes),
        ]
