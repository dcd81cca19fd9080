from collections.abc import Iterator
from datetime import date, datetime
from zoneinfo import ZoneInfo, available_timezones

from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models

from notices import law
from notices.core.models import Version
from notices.lenders.addresses import us_address_problems
from notices.lenders.telephones import telephone_problems


def time_zones() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(available_timezones()) if "/" in name]


def creditor_types() -> list[tuple[str, str]]:
    return list(law.creditor_types().items())


def english_only() -> list[str]:
    return ["en"]


class Creditor(models.Model):
    code = models.SlugField(unique=True, help_text="How files and the API name this creditor.")
    name = models.CharField(max_length=120)
    time_zone = models.CharField(
        max_length=60,
        choices=time_zones,
        default="America/New_York",
        help_text="Deadlines end at its midnight.",
    )

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def creditor_id(self) -> int:
        return self.pk

    def date_at(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.time_zone)).date()


class CreditorProfile(Version):
    """Who the letters come from, and which law they follow."""

    class Regime(models.TextChoices):
        US = "us", "United States (ECOA and FCRA)"
        INDIA = "india", "India (written reasons)"

    subject_field = "creditor"

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="profiles", editable=False)
    legal_name = models.CharField(max_length=120)
    address = models.TextField(max_length=300, help_text="As it should be printed, one line to a line.")
    phone = models.CharField("telephone", max_length=30)
    email = models.EmailField(help_text="Notices are sent from this address, and replies come to it.")
    website = models.CharField(max_length=100, blank=True)
    signatory = models.TextField(max_length=200, blank=True, help_text="The lines under the sign-off.")
    colour = models.CharField(
        max_length=7, default="#1f3a5f", validators=[RegexValidator(r"^#[0-9a-fA-F]{6}\Z")]
    )
    logo = models.TextField(blank=True)  # a PNG in base64
    regime = models.CharField(max_length=10, choices=Regime, default=Regime.US)
    creditor_type = models.CharField(
        max_length=40, choices=creditor_types, blank=True, help_text="This picks the federal agency."
    )
    agency_address = models.CharField(
        max_length=200,
        blank=True,
        help_text="Only under the Packers and Stockyards Act: the regional office.",
    )
    languages = models.JSONField(default=english_only)
    state_answers = models.JSONField("state additions", default=dict, blank=True)  # key -> yes or no
    pricing_notices = models.BooleanField(
        "send risk-based pricing or credit score notices",
        default=False,
        help_text="This adds their wording for you to confirm. Each product's policy says which it sends.",
    )
    confirmed_texts = models.JSONField("confirmed letter wording", default=list, blank=True)

    class Meta:
        constraints = Version.rules("creditor")

    @property
    def state_additions(self) -> tuple[str, ...]:
        return tuple(sorted(key for key, applies in self.state_answers.items() if applies))

    @property
    def country(self) -> str:
        return "US" if self.regime == self.Regime.US else "IN"

    def texts_to_confirm(self, now: datetime) -> "list[law.Text]":
        return law.texts_to_confirm(
            regime=self.regime,
            creditor_type=self.creditor_type,
            state_additions=self.state_additions,
            languages=self.languages,
            pricing_notices=self.pricing_notices,
            on=self.creditor.date_at(now),
        )

    def problems(self, now: datetime) -> Iterator[str]:
        yield from telephone_problems(self.phone, [self.country])
        # 12 CFR 1002.4(e): other languages are allowed only while English is available.
        if "en" not in self.languages or not set(self.languages) <= set(law.LANGUAGES):
            yield f"Offer English, and no language but {' and '.join(law.LANGUAGES.values())}."
            return
        if self.regime == self.Regime.US:
            yield from us_address_problems(self.address)
            if not self.creditor_type:
                yield "Choose the creditor's type, which picks the federal agency."
                return
            for key, addition in law.state_additions().items():
                if key not in self.state_answers:
                    yield f"Answer yes or no to “{addition.title}”."
        if waiting := [text for text in self.texts_to_confirm(now) if text.key not in self.confirmed_texts]:
            yield f"Read and confirm the letters' standard wording ({len(waiting)} texts)."


class Role(models.TextChoices):
    OFFICER = "officer", "Compliance officer"
    APPROVER = "approver"
    MODEL_RISK = "model_risk", "Model risk"
    AUDITOR = "auditor"
    ADMINISTRATOR = "administrator"


class Membership(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "creditor", "role"], name="role_given_once")]

    def __str__(self) -> str:
        return f"{self.user}: {self.get_role_display()} at {self.creditor}"
