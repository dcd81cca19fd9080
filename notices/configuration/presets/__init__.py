"""Ready-made set-ups for common kinds of lender. A preset and the lender's own facts make one change set.

Each preset is a TOML file beside this module. A product's `policy` has the fields of a set-up's product file,
and each `wording` lists the starter reasons whose wording comes with it.
"""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from importlib.resources import files
from typing import Any, Self

from notices.configuration.change_sets import propose_set_up
from notices.configuration.models import ChangeSet
from notices.configuration.sections import SECTIONS, Address, in_effect
from notices.core import approvals
from notices.core.errors import Hold, Refused
from notices.core.models import Proposal, User
from notices.core.rights import Right, require
from notices.core.values import Value
from notices.delivery.channels.base import CHANNELS
from notices.delivery.mailer import can_send
from notices.delivery.sample_email import send_sample
from notices.law.bureaus import nationwide_bureaus
from notices.lenders.models import Creditor, CreditorProfile, Product, ProductPolicy
from notices.letters.letter import Letter
from notices.letters.models import State
from notices.letters.samples import sample_letter
from notices.wording import starter
from notices.wording.library import STARTER, starter_reason
from notices.wording.models import Phrase, Reason, Wording
from notices.wording.models.wording import ANY

CODES = ("bank", "credit_union", "fintech", "dealer_finance")
SAMPLE_REASONS = ("excessive_obligations", "delinquent_obligations")


class PresetProduct(Value):
    policy: dict[str, Any]
    wording: tuple[str, ...] = ()
    usual: bool = True  # it is ticked to begin with


class Preset(Value):
    code: str
    title: str
    description: str
    creditor_types: tuple[str, ...]
    wording: tuple[str, ...]
    products: dict[str, PresetProduct]
    has_model: bool = False

    @property
    def summary(self) -> str:
        """The title of its change set, by which that is known for this preset's."""
        return f"the preset “{self.title}”"


@dataclass(frozen=True)
class Answers:
    """What no preset can know."""

    profile: Mapping[str, Any]
    products: Collection[str]
    bureaus: Collection[str]
    delivery: str

    @classmethod
    def of(cls, draft: ChangeSet) -> Self:
        profile, products, bureaus = (
            {"".join(part.address.key): part.after for part in draft.parts if part.address.section == section}
            for section in ("profile", "products", "bureaus")
        )
        delivery = next((policy["delivery"] for policy in products.values()), ProductPolicy().delivery)
        return cls(profile.get("", {}), list(products), list(bureaus), delivery)


@cache
def presets() -> dict[str, Preset]:
    def read(name: str) -> dict[str, Any]:
        return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))

    shared, tables = read("every_lender")["wording"], {code: read(code) for code in CODES}
    return {
        code: Preset(**table | {"code": code, "wording": [*shared, *table["wording"]]})
        for code, table in tables.items()
    }


def preset_of(change_set: ChangeSet) -> Preset | None:
    return next((preset for preset in presets().values() if preset.summary == change_set.summary), None)


def is_open_to(creditor: Creditor) -> bool:
    """A preset starts a set-up. It would undo the choices of one that is approved."""
    return not creditor.profiles.exists()


def draft_from_preset(
    *, creditor: Creditor, preset: Preset, answers: Answers, by: User, now: datetime
) -> Proposal:
    """Save the whole set-up as one draft, in place of an earlier one, and email its sample letter to `by`.

    If notices are to go by email and the mail server does not take the sample, nothing is saved.
    """
    require(by, Right.PROPOSE, creditor.pk)
    _require_open(creditor)
    if not answers.products:
        raise Refused("Choose at least one product.")
    profile = SECTIONS["profile"].instance(dict(answers.profile), creditor=creditor)
    profile.confirmed_texts = [text.key for text in profile.texts_to_confirm(now)]  # as its approver will
    if problems := approvals.problems(profile, now=now):
        raise Refused(" ".join(problems))
    try:
        letter = preset_letter(creditor, preset, answers, now)
    except Hold as hold:
        raise Refused(str(hold)) from hold
    if can_send():
        try:
            send_sample(creditor=creditor, letter=letter, sender=profile.email, by=by, now=now)
        except Refused as error:
            if CHANNELS[answers.delivery].ready_state == State.TO_EMAIL:
                raise Refused(f"{error} Fix that and try again, or choose to send on paper.") from error
    lacking = _lacking(creditor, set_up(preset, answers, creditor.date_at(now)), now)
    proposal = propose_set_up(
        creditor=creditor, wanted=lacking, summary=preset.summary, submit=False, by=by, now=now
    )
    if proposal is None:
        raise Refused("This set-up was just approved.")
    return proposal


def _lacking(
    creditor: Creditor, wanted: dict[Address, Mapping[str, Any]], now: datetime
) -> dict[Address, Mapping[str, Any]]:
    """A preset only adds. What the creditor has already approved, named or removed stays so."""
    present, own = in_effect(creditor, now), {reason.code: reason for reason in creditor.reasons.all()}
    removed = {code for code, reason in own.items() if reason.removed_at}
    lacking = {
        address: content
        for address, content in wanted.items()
        if address not in present
        and not (address.section in ("reasons", "wording") and address.key[0] in removed)
    }
    for entry in starter.reasons():
        if own and entry.code not in own:
            lacking[Address("reasons", (entry.code,))] = entry.fields | {
                "name": starter_reason(creditor, entry).name
            }
    return lacking


def _require_open(creditor: Creditor) -> None:
    if not is_open_to(creditor):
        raise Refused("This creditor's profile is approved, so change its set-up from the checklist.")
    earlier = approvals.open_proposal(ChangeSet, creditor)
    if earlier and isinstance(earlier.draft, ChangeSet) and not preset_of(earlier.draft):
        raise Refused(f"“{earlier}” is open. Have it approved or withdraw it first.")
    if approvals.open_proposal(CreditorProfile, creditor):
        raise Refused("A draft of the profile is open. Withdraw it, or carry on from the checklist.")


def set_up(preset: Preset, answers: Answers, today: date) -> dict[Address, Mapping[str, Any]]:
    """Every starter reason is there, so a decision that gives one without wording lacks only that."""
    wanted: dict[Address, Mapping[str, Any]] = {Address("profile"): answers.profile}
    worded = set(preset.wording)
    for code in answers.products:
        product = preset.products[code]
        wanted[Address("products", (code,))] = product.policy | {
            "delivery": answers.delivery,
            "live_date": today,
            "uses_reports": bool(answers.bureaus),
            "uses_scores": bool(answers.bureaus),
        }
        worded.update(product.wording)
    for code in answers.bureaus:
        name, address, phone = nationwide_bureaus()[code]
        wanted[Address("bureaus", (code,))] = {"name": name, "address": address, "phone": phone}
    for reason in starter.reasons():
        wanted[Address("reasons", (reason.code,))] = reason.fields
    for place, phrase in starter.phrases().items():
        if place[0] in worded and phrase.language in answers.profile["languages"]:
            wanted[Address("wording", place)] = phrase.content | {"origin": STARTER}
    return wanted


def preset_letter(creditor: Creditor, preset: Preset, answers: Answers, now: datetime) -> Letter:
    """A sample under the answers, with stand-ins for any that are missing. It may raise Hold."""
    wanted = set_up(preset, answers, creditor.date_at(now))
    policy = next((content for address, content in wanted.items() if address.section == "products"), None)
    wordings = [
        Wording(phrase=Phrase(reason=Reason(code=code)), **starter.phrases()[code, "en", ANY].content)
        for code in SAMPLE_REASONS
    ]
    return sample_letter(
        creditor=creditor,
        profile=SECTIONS["profile"].instance(dict(answers.profile), creditor=creditor),
        policy=ProductPolicy(product=Product(creditor=creditor), **policy) if policy else None,
        wordings=wordings,
        now=now,
    )
