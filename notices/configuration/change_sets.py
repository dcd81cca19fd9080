"""Proposes many changes to a set-up as one. `notices.core.approvals` approves, rejects or withdraws it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.db import transaction

from notices.configuration.content import Content, read_content
from notices.configuration.models import ChangeSet
from notices.configuration.parts import differences
from notices.configuration.sections import SECTIONS, Address
from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.lenders.models import Creditor


@transaction.atomic
def propose_set_up(
    *,
    creditor: Creditor,
    wanted: Mapping[Address, Mapping[str, Any]],
    summary: str,
    submit: bool = True,
    by: User,
    now: datetime,
) -> Proposal | None:
    """Submit whatever in `wanted` differs from the set-up in effect, in place of any open change set.

    Each entry holds all of one thing's fields, and one that is left out has its default. If nothing differs,
    there is no proposal, and an open change set is withdrawn because it is no longer what is wanted.
    Without `submit` it is saved as a draft, whose problems are looked for when it is submitted.
    """
    require(by, Right.PROPOSE, creditor.pk)
    Creditor.objects.select_for_update(no_key=True).get(pk=creditor.pk)
    parts = differences(creditor, {address: _read(address, wanted[address]) for address in wanted}, now)
    earlier = approvals.open_proposal(ChangeSet, creditor)
    if not parts:
        if earlier:
            approvals.withdraw(proposal=earlier, by=by, now=now)
        return None
    if any(part.address.section == "models" for part in parts):
        require(by, Right.MODELS, creditor.pk)
    draft = ChangeSet.of(creditor, parts, summary)
    if earlier and earlier.state == Proposal.State.SUBMITTED and earlier.draft.reads_as(draft):
        if problems := draft.problems(now):
            raise Refused(" ".join(problems))
        return earlier
    return approvals.propose(draft=draft, submit=submit, by=by, now=now)


def _read(address: Address, stated: Mapping[str, Any]) -> Content:
    content, problems = read_content(stated, SECTIONS[address.section].stated_fields)
    if problems:
        raise Refused(f"{address.title}: {' '.join(problems)}")
    return content
