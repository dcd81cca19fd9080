"""Whatever shapes a notice exists as numbered versions, each approved by a second person."""

import hashlib
import json
from collections.abc import Iterable
from datetime import datetime
from functools import cache, cached_property
from typing import Any, ClassVar, Self, cast

from django.apps import apps
from django.conf import settings
from django.core import serializers
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from notices.core.errors import Refused
from notices.core.models.encryption import Decrypted, Encrypted
from notices.core.models.record import Record, stored_name
from notices.core.models.site import User
from notices.core.rights import Right


class Proposal(models.Model):
    """A draft of a Version on its way to approval."""

    class State(models.TextChoices):
        DRAFT = "draft"
        SUBMITTED = "submitted", "Awaiting approval"
        APPROVED = "approved"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    class Purpose(models.TextChoices):
        EDIT = "edit"
        CALL_OFF = "call_off"  # restates what came before a scheduled version, so that it never starts
        KEEP = "keep"  # restates a scheduled version, on top of a change that was approved after it

    OPEN = (State.DRAFT, State.SUBMITTED, State.REJECTED)

    creditor_id = models.BigIntegerField()
    version_type = models.CharField(max_length=60)
    subject_id = models.BigIntegerField()
    title = models.CharField(max_length=300)
    content = models.TextField()
    state = models.CharField(max_length=10, choices=State)
    # Everyone who edited the draft, since none of them may approve it. Unedited starter wording has none.
    authors = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="proposals")
    last_author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    updated_at = models.DateTimeField()
    takes_effect_at = models.DateTimeField(null=True, db_index=True)  # set while an approved change is ahead
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.EDIT)
    based_on = models.PositiveIntegerField(
        null=True
    )  # the number of the version that its author started from

    class Meta:
        indexes = [models.Index(fields=["creditor_id", "state"], name="proposal_by_state")]
        constraints = [
            models.UniqueConstraint(
                fields=["version_type", "subject_id"],
                condition=models.Q(state__in=["draft", "submitted", "rejected"]),
                name="one_open_proposal_per_subject",
            )
        ]

    def __str__(self) -> str:
        return self.title

    @cached_property
    def draft(self) -> "Version":
        """The proposed version, unsaved."""
        [row] = json.loads(self.content)
        row["model"] = Version.kinds()[self.version_type]._meta.label
        draft = cast(Version, next(serializers.deserialize("python", [row])).object)
        draft.based_on = self.based_on
        return draft

    @property
    def progress(self) -> str:
        """Its state, as the end of a sentence."""
        unfinished = {"draft": "has not been submitted", "submitted": "awaits approval"}
        return unfinished.get(self.state, f"was {self.state}")

    def objections(self) -> "list[Comment]":
        """Of a rejected proposal: the approver's comment, and any that came after it."""
        if self.state != self.State.REJECTED:
            return []
        since = self.comments.filter(written_at__gte=self.updated_at)
        return list(since.select_related("author", "key").order_by("pk"))

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.content.encode()).hexdigest()


class Comment(Record, Encrypted):
    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="comments")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    written_at = models.DateTimeField()
    text = Decrypted(str)  # a comment on an override may speak of the applicant

    def __str__(self) -> str:
        return f"Comment on {self.proposal}"


class Version(Record):
    subject_field: ClassVar[str]  # the foreign key to what this is a version of
    proposing_right: ClassVar[Right] = Right.PROPOSE
    has_parts: ClassVar[bool] = False  # it holds drafts of other subjects
    never_inherited: ClassVar[
        tuple[str, ...]
    ] = ()  # fields that a later version does not take from an earlier

    based_on: int | None = None  # of a draft: the number of the version that it was made from

    number = models.PositiveIntegerField(editable=False)
    proposal = models.OneToOneField(Proposal, models.PROTECT, related_name="+", editable=False)
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", editable=False
    )
    approver = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", editable=False)
    approved_at = models.DateTimeField(editable=False)
    effective_at = models.DateTimeField(
        "takes effect", blank=True, help_text="Leave empty to take effect on approval."
    )

    class Meta:
        abstract = True

    @staticmethod
    @cache
    def kinds() -> "dict[str, type[Version]]":
        """Every kind of version, by its stored name."""
        return {stored_name(model): model for model in apps.get_models() if issubclass(model, Version)}

    @staticmethod
    def rules(subject_field: str, prefix: str = "%(class)s") -> list[models.BaseConstraint]:
        """The constraints of every version table."""
        return [
            models.UniqueConstraint(fields=[subject_field, "number"], name=f"{prefix}_numbered_once"),
            models.CheckConstraint(
                condition=models.Q(author=None) | ~models.Q(author=models.F("approver")),
                name=f"{prefix}_has_second_person",
            ),
        ]

    @classmethod
    def in_effect(cls, now: datetime) -> "models.QuerySet[Self]":
        """Each subject's newest version that has taken effect."""
        started = cls._default_manager.filter(effective_at__lte=now)
        same_subject = {cls.subject_field: models.OuterRef(cls.subject_field)}
        return started.exclude(
            models.Exists(started.filter(number__gt=models.OuterRef("number"), **same_subject))
        )

    @classmethod
    def was_replaced(cls) -> models.Exists:
        """A condition on versions: another took this one's place before it could take effect."""
        replacements = cls._default_manager.filter(
            **{cls.subject_field: models.OuterRef(cls.subject_field)},
            number__gt=models.OuterRef("number"),
            approved_at__lt=models.OuterRef("effective_at"),
            effective_at__lte=models.OuterRef("effective_at"),
        )
        return models.Exists(replacements)

    @classmethod
    def current(cls, subject: models.Model, now: datetime) -> Self | None:
        started = cls._default_manager.filter(effective_at__lte=now, **{cls.subject_field: subject})
        return started.order_by("-number").first()

    @classmethod
    def content_fields(cls) -> "list[models.Field[Any, Any]]":
        """The fields that an author fills in."""
        return [f for f in cls._meta.concrete_fields if f.editable and not f.primary_key]

    @property
    def subject(self) -> models.Model:
        return getattr(self, self.subject_field)

    @property
    def creditor_id(self) -> int:
        return self.subject.creditor_id  # type: ignore[attr-defined]

    @property
    def title(self) -> str:
        return f"{str(self._meta.verbose_name).capitalize()}: {self.subject}"

    def revised(self, **changes: Any) -> Self:
        """A draft of the next version: this one's content, with `changes`."""
        draft = type(self)(**{**self.content(), self.subject_field: self.subject, **changes})
        draft.based_on = self.number or self.based_on
        return draft

    def content(self) -> dict[str, Any]:
        """What its author filled in, apart from the date."""
        return {f.name: getattr(self, f.name) for f in self.content_fields() if f.name != "effective_at"}

    def serialized(self) -> str:
        """This draft as a proposal stores it."""
        [row] = serializers.serialize("python", [self])
        return json.dumps([row | {"model": stored_name(self)}], cls=DjangoJSONEncoder, ensure_ascii=False)

    def reads_as(self, other: "Version") -> bool:
        return self.content() == other.content()

    def inactive(self) -> Self:
        """A draft under which no notice goes out, to stand in for a first version that is called off."""
        raise Refused("Nothing comes before this version, so it cannot be called off or postponed.")

    def other_authors(self) -> Iterable[User]:
        """Those who did not write this draft, but whose work it would put into effect."""
        return ()

    def needs_confirming(self, now: datetime) -> str:
        """What its approver must read and confirm, if anything."""
        return ""

    def approve_parts(self, proposal: Proposal, by: User, now: datetime) -> None:
        """A draft that has parts approves them all here, or raises Refused and approves none."""

    def problems(self, now: datetime) -> Iterable[str]:
        """What forbids approving this draft, in words for its author."""
        return ()
