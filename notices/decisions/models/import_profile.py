"""How the files of one of a lender's systems are read."""

from datetime import datetime
from typing import Annotated, Self

from django.db import models
from pydantic import Field, TypeAdapter

from notices.core.models import Version
from notices.core.values import shape_problems
from notices.decisions.ingest import columns, constants, words
from notices.lenders.models import Creditor
from notices.wording.parties import PARTIES, party_label
from scoring.tables import key

Text = Annotated[str, Field(max_length=300)]
SHAPES: dict[str, TypeAdapter] = {
    "columns": TypeAdapter(dict[Text, Text]),
    "required_columns": TypeAdapter(list[Text]),
    "words": TypeAdapter(dict[words.Kind, dict[Text, Text]]),
    "constants": TypeAdapter(dict[Text, Text]),
}


class Feed(models.Model):
    """A source of decisions files. Its code is the name of its import profile."""

    creditor = models.ForeignKey(Creditor, models.PROTECT, related_name="feeds")
    code = models.SlugField("name")
    # Column names that were saved before profiles needed approval. They serve until its first version.
    carried_over = models.JSONField(default=dict, editable=False)

    class Meta:
        ordering = ["code"]
        constraints = [models.UniqueConstraint(fields=["creditor", "code"], name="one_feed_per_code")]

    def __str__(self) -> str:
        return self.code


class ImportProfile(Version):
    class Days(models.TextChoices):
        WEEKDAYS = "weekdays", "Monday to Friday"
        AFTER_WEEKDAYS = "after_weekdays", "Tuesday to Saturday"
        EVERY_DAY = "every_day", "Every day"

    subject_field = "feed"

    feed = models.ForeignKey(Feed, models.PROTECT, related_name="profiles", editable=False)
    columns = models.JSONField(default=dict, blank=True)  # the key of a lender's column -> our name
    # A file is recognised by these. With none, the profile serves any file that no other one fits.
    required_columns = models.JSONField(default=list, blank=True)
    words = models.JSONField(default=dict, blank=True)  # a kind of word -> the lender's word -> ours
    constants = models.JSONField(default=dict, blank=True)  # our column -> its value where a row has none
    reasons_about = models.CharField(
        "whose a joint application's reasons are",
        max_length=20,
        blank=True,
        choices=[(party, party_label(party)) for party in PARTIES],
    )
    shared_address = models.BooleanField("others with no address live with the applicant", default=False)
    shared_report = models.BooleanField(
        "others' scores have the applicant's bureau, range and date", default=False
    )
    day_first = models.BooleanField(
        "dates", null=True, blank=True, choices=[(False, "Month first"), (True, "Day first")]
    )
    decimal_comma = models.BooleanField(
        "numbers", null=True, blank=True, choices=[(False, "Decimal point"), (True, "Decimal comma")]
    )
    expected_by = models.TimeField(
        "a file is late after",
        null=True,
        blank=True,
        help_text="For the watched folder, in your time zone. Leave it empty for no alert.",
    )
    expected_on = models.CharField("a file is expected", max_length=20, choices=Days, default=Days.WEEKDAYS)
    retired = models.BooleanField(default=False)

    class Meta:
        constraints = Version.rules("feed")

    @classmethod
    def before_approval(cls, feed: Feed) -> Self:
        return cls(feed=feed, columns=feed.carried_over)

    def inactive(self) -> Self:
        return self.revised(retired=True)

    @property
    def reason_codes(self) -> set[str]:
        return set(self.words.get("reason", {}).values())

    def problems(self, now: datetime) -> list[str]:
        misshapen = [
            f"{name} / {problem}"
            for name, shape in SHAPES.items()
            for problem in shape_problems(shape, getattr(self, name))
        ]
        if misshapen:
            return misshapen
        unkeyed = [name for name in (*self.columns, *self.required_columns) if name != key(name)]
        return [
            *(f"Write the column “{name}” as “{key(name)}”." for name in unkeyed),
            *columns.unknown_names(self.columns.values(), self.feed.creditor),
            *words.problems(self.words, self.feed.creditor),
            *constants.problems(self.constants, self.feed.creditor),
        ]
