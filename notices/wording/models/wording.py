from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Self

from django.db import models

from notices import law
from notices.core.models import Record, Version
from notices.lenders.models import Creditor
from notices.wording import checks, hmda, starter
from notices.wording.cautions import cautions

ANY = "any"


def categories() -> list[tuple[str, str]]:
    return list(starter.CATEGORIES.items())


def languages() -> list[tuple[str, str]]:
    return list(law.LANGUAGES.items())


def situation_label(situation: str) -> str:
    kind, _, value = situation.partition(":")
    labels = {
        "any": "Any value",
        "special": f"Special code {value}",
        "category": f"Category “{value}”",
        "value": f"Exactly {value}",
    }
    return labels.get(kind, kind.capitalize())


class ReasonQuerySet(models.QuerySet["Reason"]):
    def offered(self) -> Self:
        """Those that may be chosen from now on. A removed one stays, because history may name it."""
        return self.filter(removed_at=None)


class Reason(models.Model):
    class Use(models.TextChoices):
        REASON = "reason", "A reason for a decision"
        MISSING_ITEM = "missing_item", "A missing item that the applicant must supply"
        CONDITION = "condition", "A condition of a counteroffer"
        EITHER = "", "Any of these"

    class ComesFrom(models.TextChoices):
        ANYWHERE = "anywhere", "It may come from the application or our own records"
        REPORT = "report", "Only a consumer report"
        OUTSIDE = "outside", "Only a consumer report or another outside source"
        NO_FILE = "no_file", "A bureau's answer that it has no file on the person"

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="reasons")
    code = models.SlugField(max_length=60, help_text="How decisions and tables name this reason.")
    name = models.CharField(max_length=120, help_text="For staff. Applicants see only approved wording.")
    category = models.CharField(max_length=40, choices=categories)
    scored = models.BooleanField(
        "a model's input may map to it",
        default=True,
        help_text="If so, its any-value wording may not say that something is high or low.",
    )
    sensitive = models.BooleanField(
        default=False, help_text="It names a prohibited or restricted basis that was really used."
    )
    use = models.CharField("used as", max_length=12, choices=Use, blank=True)
    comes_from = models.CharField(
        "where the fact comes from",
        max_length=10,
        choices=ComesFrom,
        default=ComesFrom.ANYWHERE,
        help_text="A letter that gives this reason and does not disclose its source is held.",
    )
    hmda_code = models.PositiveSmallIntegerField(
        "HMDA denial code",
        null=True,
        blank=True,
        choices=hmda.DenialCode,
        help_text="Leave it empty for the usual code of this reason or its category.",
    )
    removed_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = ReasonQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["creditor", "code"], name="one_reason_per_code")]

    def __str__(self) -> str:
        return self.name

    @property
    def hmda_denial_code(self) -> hmda.DenialCode:
        return hmda.DenialCode(self.hmda_code or hmda.usual_code(self.code, self.category))

    @classmethod
    def unknown(cls, creditor_id: int, codes: Iterable[str]) -> Iterator[str]:
        """A problem for each of `codes` that names none of the creditor's reasons."""
        known = set(cls.objects.offered().filter(creditor_id=creditor_id).values_list("code", flat=True))
        return (f"There is no reason with the code “{code}”." for code in sorted(set(codes) - known))


class Phrase(Record):
    """The place in the library for one reason, in one language, for one situation."""

    reason = models.ForeignKey(Reason, models.PROTECT, related_name="phrases")
    language = models.CharField(max_length=5, choices=languages)
    situation = models.CharField(max_length=120, default=ANY)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["reason", "language", "situation"], name="one_phrase_per_situation"
            )
        ]

    def __str__(self) -> str:
        return f"{self.reason} ({self.get_language_display()}, {self.situation_label.lower()})"

    @property
    def creditor_id(self) -> int:
        return self.reason.creditor_id

    @property
    def situation_label(self) -> str:
        return situation_label(self.situation)


class Wording(Version):
    """One approved version of a phrase."""

    class Direction(models.TextChoices):
        NEUTRAL = "", "Neither way"
        DOWN = "down", "Down"
        UP = "up", "Up"

    subject_field = "phrase"
    never_inherited = ("retired",)  # retiring today's wording does not retire next July's

    phrase = models.ForeignKey(Phrase, models.PROTECT, related_name="versions", editable=False)
    statement = models.TextField(help_text="The specific reason, as the law requires it.")
    education = models.TextField("why it matters", blank=True)
    action = models.TextField("what to do", blank=True)
    direction = models.CharField(
        "the action moves the value",
        max_length=4,
        choices=Direction,
        blank=True,
        default="",
        help_text="An action that moves it prints only where that way helps the applicant's score.",
    )
    target = models.TextField(
        blank=True, help_text="Follows the action only when {target} alone would have passed the cutoff."
    )
    retired = models.BooleanField(default=False)
    origin = models.CharField(max_length=100, blank=True)  # the starter library, a sheet, a generator

    class Meta:
        constraints = Version.rules("phrase")

    @property
    def title(self) -> str:
        return f"{'Retire' if self.retired else 'Wording'}: {self.phrase}"

    def inactive(self) -> Self:
        return self.revised(retired=True)

    def review(self) -> "list[checks.Problem]":
        found = checks.check_wording(
            statement=self.statement,
            education=self.education,
            action=self.action,
            target=self.target,
            direction=self.direction,
            situation=self.phrase.situation,
            language=self.phrase.language,
            scored=self.phrase.reason.scored,
            sensitive=self.phrase.reason.sensitive,
        )
        return [*found, *cautions(origin=self.origin, situation=self.phrase.situation)]

    def problems(self, now: datetime) -> list[str]:
        return [] if self.retired else [problem.message for problem in self.review() if problem.blocking]
