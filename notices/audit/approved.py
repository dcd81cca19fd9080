"""Who approved what, as of any date, read from the fixed versions themselves."""

import heapq
from collections.abc import Iterator
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

from django.db.models import Exists, F, OuterRef, Q

from notices.core.errors import Refused
from notices.core.models import Proposal, Version
from notices.core.values import Value
from notices.lenders.models import Creditor
from notices.wording.coverage import PARTS
from notices.wording.models import Wording


class Approval(Value):
    proposal: int
    kind: str
    title: str
    sentences: list[str]  # of wording: its statement, and then each other part that it has
    version: int
    authors: list[str]  # none for starter wording that nobody edited
    approver: str
    approved_at: datetime
    effective_at: datetime
    replaced: bool  # before it took effect, so that it never did
    in_effect: bool
    self_approved: bool


def authors_of(version: Version) -> list[str]:
    """Everyone who edited it. A model's first mapping also counts whoever registered the model."""
    return sorted(user.username for user in {version.author, *version.proposal.authors.all()} if user)


def approvals_as_of(
    *,
    creditor: Creditor,
    day: date,
    kind: str = "",
    only: str = "",
    reason: str = "",
    text: str = "",
    before: int | None = None,
) -> Iterator[Approval]:
    """Everything approved by the end of `day`, newest proposal first.

    `only` is "in_effect" or "self_approved". `before` is a cursor: the last `proposal` already seen.
    `reason` is a code, and keeps only that reason's wording. `text` is looked for in titles and sentences.
    """
    if kind not in ("", *Version.kinds()):
        raise Refused(f"The kind must be one of: {', '.join(Version.kinds())}.")
    moment = datetime.combine(day, time.max, ZoneInfo(creditor.time_zone))
    wanted = Q(proposal__creditor_id=creditor.pk, approved_at__lte=moment)
    wanted &= {"": Q(), "in_effect": Q(in_effect_then=True), "self_approved": Q(self_approved=True)}[only]
    wanted &= Q(proposal__lt=before) if before else Q()
    streams = [
        _approvals(model, wanted & _matching(model, reason, text), moment)
        for label, model in Version.kinds().items()
        if kind in ("", label) and (model is Wording or not reason)
    ]
    return heapq.merge(*streams, key=lambda approval: -approval.proposal)


def _matching(model: type[Version], reason: str, text: str) -> Q:
    searched = ["proposal__title", *(PARTS if model is Wording else ())]
    has_text = Q(*((f"{name}__icontains", text) for name in searched if text), _connector=Q.OR)
    return has_text & Q(phrase__reason__code=reason.lower()) if reason else has_text


def _approvals(model: type[Version], wanted: Q, moment: datetime) -> Iterator[Approval]:
    authorship = Proposal.authors.through.objects.filter(
        proposal=OuterRef("proposal"), user=OuterRef("approver")
    )
    versions = model._default_manager.annotate(
        replaced=model.was_replaced(),
        in_effect_then=Exists(model.in_effect(moment).filter(pk=OuterRef("pk"))),
        self_approved=Q(author__isnull=False, author=F("approver")) | Q(Exists(authorship)),
    )
    rows = versions.filter(wanted).select_related("proposal", "author", "approver").defer("proposal__content")
    for row in rows.prefetch_related("proposal__authors").order_by("-proposal").iterator(chunk_size=100):
        yield Approval(
            proposal=row.proposal_id,
            kind=str(model._meta.verbose_name).capitalize(),
            title=row.proposal.title,
            sentences=[text for part in PARTS if model is Wording and (text := getattr(row, part))],
            version=row.number,
            authors=authors_of(row),
            approver=row.approver.username,
            approved_at=row.approved_at,
            effective_at=row.effective_at,
            replaced=row.replaced,
            in_effect=row.in_effect_then,
            self_approved=row.self_approved,
        )
