"""The kinds of thing in a creditor's set-up, named by codes that mean the same in every installation.

A section's fields are its model's own, so a field that is added to a version joins the set-up by itself.
"""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db import models
from django.utils.text import capfirst

from notices.audit.models import RetentionPolicy
from notices.configuration.content import Content, content_of
from notices.core import ledger
from notices.core.errors import Refused
from notices.core.models import User, Version
from notices.credit_models.models import ModelMapping, ModelVersion
from notices.decisions.models import ImportProfile
from notices.lenders.models import Creditor, CreditorProfile, Product, ProductPolicy
from notices.wording import coverage, library, starter
from notices.wording.models import BureauTable, Phrase, Reason, RuleTable, Wording
from notices.wording.origins import EDITED

Key = tuple[str, ...]


class Address(NamedTuple):
    """Such as ("products", ("auto",)), ("wording", ("income", "en", "low")) or ("profile", ())."""

    section: str
    key: Key = ()

    @property
    def title(self) -> str:
        kind = capfirst(str(SECTIONS[self.section].model._meta.verbose_name))
        return f"{kind} ({', '.join(self.key)})" if self.key else kind


@dataclass(frozen=True)
class Section:
    """One that a creditor has only one of, such as its profile. The others are built on it."""

    model: Any
    own: tuple[str, ...] = ()  # fields that each installation fills in for itself, so no file has them
    ignored: tuple[str, ...] = ()  # fields that files have, but whose change alone is no change

    @cached_property
    def fields(self) -> "list[models.Field[Any, Any]]":
        return [field for field in self.model.content_fields() if field.name != "effective_at"]

    @cached_property
    def stated_fields(self) -> "list[models.Field[Any, Any]]":
        return [field for field in self.fields if field.name not in self.own]

    def content(self, row: models.Model) -> Content:
        return content_of(row, self.fields)

    def is_same(self, one: Content, other: Content) -> bool:
        return all(one[f.name] == other[f.name] for f in self.stated_fields if f.name not in self.ignored)

    def instance(self, content: Content, **more: Any) -> Any:
        """An unsaved row. Content that was stored before a field was added gets that field's default."""
        values = {f.name: f.to_python(content[f.name]) for f in self.fields if f.name in content}
        return self.model(**values, **more)

    def versions(self, creditor: Creditor) -> models.Q:
        return models.Q(creditor=creditor)

    def key(self, version: Any) -> Key:
        return ()

    def current(self, creditor: Creditor, now: datetime) -> dict[Key, Any]:
        found = self.model.in_effect(now).filter(self.versions(creditor)).select_related()
        return {self.key(version): version for version in found}

    def subject(
        self, creditor: Creditor, key: Key, content: Content, by: User, now: datetime
    ) -> models.Model:
        """What the key names, added if the creditor lacks it."""
        return creditor

    def completed(
        self, creditor: Creditor, key: Key, before: Content | None, after: Content, now: datetime
    ) -> Content:
        """`after`, with the fields that are this installation's to fill in."""
        return after


class Profile(Section):
    def completed(
        self, creditor: Creditor, key: Key, before: Content | None, after: Content, now: datetime
    ) -> Content:
        """The approver confirms the texts that are new, so a confirmation never comes from a file."""
        confirmed = before["confirmed_texts"] if before else []
        needed = [text.key for text in self.instance(after, creditor=creditor).texts_to_confirm(now)]
        return after | {"confirmed_texts": list(dict.fromkeys([*confirmed, *needed]))}


class Coded(Section):
    """The versions of a product, a bureau or a feed."""

    def versions(self, creditor: Creditor) -> models.Q:
        return models.Q(**{f"{self.model.subject_field}__creditor": creditor})

    def key(self, version: Any) -> Key:
        return (version.subject.code,)

    def subject(
        self, creditor: Creditor, key: Key, content: Content, by: User, now: datetime
    ) -> models.Model:
        kind = self.model._meta.get_field(self.model.subject_field).related_model
        defaults = {"name": content["printed_name"]} if kind is Product else {}
        subject, is_new = kind.objects.get_or_create(creditor=creditor, code=key[0], defaults=defaults)
        if is_new:
            ledger.log(f"{self.model.subject_field}.added", subject, by=by, now=now, code=subject.code)
        return subject


class Products(Coded):
    def versions(self, creditor: Creditor) -> models.Q:
        return models.Q(product__creditor=creditor, product__removed_at=None)


class ImportProfiles(Coded):
    def current(self, creditor: Creditor, now: datetime) -> dict[Key, Any]:
        carried = [ImportProfile.before_approval(feed) for feed in creditor.feeds.all() if feed.carried_over]
        return {self.key(profile): profile for profile in carried} | super().current(creditor, now)


class Mappings(Coded):
    def key(self, version: Any) -> Key:
        return (version.subject.label,)

    def subject(
        self, creditor: Creditor, key: Key, content: Content, by: User, now: datetime
    ) -> models.Model:
        if version := ModelVersion.by_label(creditor.model_versions.all()).get(key[0]):
            return version
        raise Refused(f"The model {key[0]} is not registered here. Register it first, with add_model.")


class Wordings(Section):
    def versions(self, creditor: Creditor) -> models.Q:
        return models.Q(phrase__reason__creditor=creditor, phrase__reason__removed_at=None)

    def key(self, version: Any) -> Key:
        return version.phrase.reason.code, version.phrase.language, version.phrase.situation

    def subject(self, creditor: Creditor, key: Key, content: Content, by: User, now: datetime) -> Phrase:
        code, language, situation = key
        if not (reason := creditor.reasons.filter(code=code).first()):
            raise Refused(f"There is no reason with the code “{code}”.")
        return library.phrase_for(reason=reason, language=language, situation=situation, by=by, now=now)

    def completed(
        self, creditor: Creditor, key: Key, before: Content | None, after: Content, now: datetime
    ) -> Content:
        """Mark edited words, or a later edition of the starter library would offer to replace them."""
        origin, words = after["origin"].removesuffix(EDITED), [after[name] for name in coverage.CONTENT]
        if before and words == [before[name] for name in coverage.CONTENT]:
            return after | {"origin": before["origin"]}
        if origin == library.STARTER:
            text = starter.phrases().get(key)  # type: ignore[arg-type]
            is_edited = words != [getattr(text, name, None) for name in coverage.CONTENT]
        else:
            is_edited = bool(origin and before and before["origin"].removesuffix(EDITED) == origin)
        return after | {"origin": origin + EDITED} if is_edited else after


class Reasons(Section):
    """A reason has no versions. The library changes it in place."""

    @cached_property
    def fields(self) -> "list[models.Field[Any, Any]]":
        return [
            f for f in Reason._meta.concrete_fields if f.name not in ("id", "creditor", "code", "removed_at")
        ]

    def current(self, creditor: Creditor, now: datetime) -> dict[Key, Any]:
        return {(reason.code,): reason for reason in creditor.reasons.offered()}


# In the order in which they are approved: each may name only what comes before it.
SECTIONS: dict[str, Section] = {
    "profile": Profile(CreditorProfile, own=("confirmed_texts",)),
    "reasons": Reasons(Reason),
    "wording": Wordings(Wording, ignored=("origin",)),
    "rule-codes": Section(RuleTable),
    "bureaus": Coded(BureauTable),
    "products": Products(ProductPolicy),
    "models": Mappings(ModelMapping),
    "import-profiles": ImportProfiles(ImportProfile),
    "retention": Section(RetentionPolicy),
}


def in_effect(creditor: Creditor, now: datetime) -> dict[Address, Any]:
    """Each reason, and each version that is in effect."""
    return {
        Address(name, key): row
        for name, section in SECTIONS.items()
        for key, row in sorted(section.current(creditor, now).items())
    }


def scheduled(creditor: Creditor, now: datetime) -> list[tuple[Address, Version]]:
    """The approved changes whose dates are still ahead."""
    return [
        (Address(name, section.key(version)), version)
        for name, section in SECTIONS.items()
        if issubclass(section.model, Version)
        for version in section.model.objects.filter(section.versions(creditor), effective_at__gt=now)
        .exclude(section.model.was_replaced())
        .exclude(proposal__purpose="call_off")
        .order_by("effective_at")
    ]
