"""The reasons that a creditor needs wording for, and has none."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.core.masking import lifted
from notices.core.models import Proposal, stored_name
from notices.credit_models.models import ModelMapping
from notices.decisions.models import CitedReason
from notices.decisions.outcomes import Outcome
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import Creditor
from notices.letters.models import NoticeStatus, State
from notices.wording.models import Reason, Wording
from notices.wording.models.wording import ANY

MAX_DECISIONS_READ = 200


def worded(creditor: Creditor, languages: Collection[str], now: datetime) -> set[str]:
    """The codes of the reasons that a letter can give in each of the languages."""
    general = Wording.in_effect(now).filter(
        phrase__reason__creditor=creditor, phrase__situation=ANY, retired=False
    )
    found = set(general.values_list("phrase__reason__code", "phrase__language"))
    return {code for code, _ in found if all((code, language) in found for language in languages)}


def needed(creditor: Creditor, languages: Collection[str], now: datetime) -> list[Reason]:
    """Those that a held notice gives, and then those that a model or a rule code leads to."""
    rulebook = Rulebook(creditor, now)
    codes = dict.fromkeys([*sorted(_held(rulebook)), *sorted(_mapped(rulebook))])
    lacking = rulebook.reasons.keys() - worded(creditor, languages, now)
    return [rulebook.reasons[code] for code in codes if code in lacking]


@lifted()  # it gives away the names of reasons, and nothing of any applicant
def _held(rulebook: Rulebook) -> set[str]:
    held = NoticeStatus.objects.filter(
        creditor=rulebook.creditor, state=State.HELD, cause=HoldCause.MISSING_WORDING
    )
    cited = CitedReason.objects.filter(reason_set__in=held.values("reason_set"))
    codes = set(cited.values_list("reason__code", flat=True).distinct())
    # What a letter asks for, and an offer's conditions, are only in the decision's encrypted part.
    decisions = rulebook.creditor.decisions.filter(
        pk__in=held.values("notice__decision"), outcome__in=[Outcome.INCOMPLETE, Outcome.COUNTEROFFER]
    )
    for decision in decisions.order_by("pk")[:MAX_DECISIONS_READ]:
        for item in (*decision.details.missing_items, *decision.details.offer_conditions):
            with suppress(Hold):  # an unknown code has a hold of its own
                codes.add(rulebook.rule(item.code).reason)
    return codes


def _mapped(rulebook: Rulebook) -> set[str]:
    drafts = Proposal.objects.filter(
        creditor_id=rulebook.creditor.pk, version_type=stored_name(ModelMapping), state__in=Proposal.OPEN
    )
    codes = rulebook.rule_table.reason_codes if rulebook.rule_table else set()
    for mapping in (*rulebook.mappings.values(), *(proposal.draft for proposal in drafts)):
        if isinstance(mapping, ModelMapping) and not mapping.retired and not mapping.malformed():
            codes |= mapping.reason_codes
    return codes
