"""Where something that needs approval stands: its version in effect, and its open proposal."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar, cast

from django.db import models

from notices.core.models import Proposal, Version

V = TypeVar("V", bound=Version)


@dataclass(frozen=True)
class Standing(Generic[V]):
    subject: Any
    current: V | None
    proposal: Proposal | None

    @property
    def latest(self) -> V | None:
        return cast(V, self.proposal.draft) if self.proposal else self.current

    @property
    def is_submitted(self) -> bool:
        return bool(self.proposal and self.proposal.state == Proposal.State.SUBMITTED)

    def to_edit(self) -> V | None:
        """A copy for a form to change. An open draft keeps the date on which it is to take effect."""
        if self.latest is None:
            return None
        return self.latest.revised(effective_at=self.latest.effective_at if self.proposal else None)


def standings(kind: type[V], subjects: Collection[models.Model], now: datetime) -> list[Standing[V]]:
    keys = [subject.pk for subject in subjects]
    in_effect = kind.in_effect(now).filter(**{f"{kind.subject_field}__in": keys})
    current = {getattr(version, f"{kind.subject_field}_id"): version for version in in_effect}
    proposals = Proposal.objects.filter(
        version_type=kind._meta.label_lower, subject_id__in=keys, state__in=Proposal.OPEN
    )
    by_subject = {proposal.subject_id: proposal for proposal in proposals}
    return [Standing(subject, current.get(subject.pk), by_subject.get(subject.pk)) for subject in subjects]


def standing(kind: type[V], subject: models.Model, now: datetime) -> Standing[V]:
    return standings(kind, [subject], now)[0]
