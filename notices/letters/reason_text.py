"""Puts cited reasons into approved words for one recipient."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, cached_property

from babel import Locale, numbers, units

from notices.decisions.models.reasons import Cited
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters.facts import WordedReason
from notices.wording import placeholders, starter
from notices.wording.models import Wording
from notices.wording.models.wording import ANY
from notices.wording.parties import is_guarantor

MONEY = {"us": ("US", "USD"), "india": ("IN", "INR")}
# Terms are quoted in months up to this many. Beyond it, people count in years.
MAX_MONTHS = 84

_locale = cache(Locale.parse)


@dataclass
class ReasonFormatter:
    party: str
    language: str
    profile: CreditorProfile
    policy: ProductPolicy
    rulebook: Rulebook
    used: list[Wording] = field(default_factory=list)

    def reason(self, cited: Cited) -> WordedReason:
        if cited.about not in (self.party, "application"):
            # The any-value statement names the factor and gives away nothing of the other person's value.
            about = "guarantor" if is_guarantor(cited.about) else "other_applicant"
            return WordedReason(statement=self.item(cited.reason), about=about)
        wordings = self.rulebook.situations(cited.reason, self.language)
        situation = cited.exact if cited.exact in wordings else cited.situation
        wording = self.rulebook.wording(cited.reason, self.language, situation)
        self.used.append(wording)
        adviser = _action_for(cited, wording, wordings)
        if adviser and adviser is not wording:
            self.used.append(adviser)
        worded = self.fill(wording, cited, action=adviser.action if adviser else "")
        if worded.fact and _needs_a_direction(cited, wording, adviser, wordings):
            return worded.model_copy(update={"better_if": cited.helps})
        return worded

    def item(self, reason: str) -> str:
        wording = self.rulebook.wording(reason, self.language)
        self.used.append(wording)
        return placeholders.fill(wording.statement, self._names)

    def fill(self, wording: Wording, cited: Cited, *, action: str | None = None) -> WordedReason:
        """`action` takes the place of the wording's own."""
        values = dict(self._names)
        action = wording.action if action is None else action
        if cited.value is not None:
            values["value"] = self._amount(cited.value, cited.unit, exact=False)
        if cited.target is not None and wording.target and _goes_its_way(cited, wording):
            # A rounded target could fall on the wrong side of the cutoff.
            values["target"] = self._amount(cited.target, cited.unit, exact=True)
            action = f"{action} {wording.target}".strip()
        label = cited.label if self.policy.show_values else None
        name = getattr(label, self.language) if label else ""
        kind, _, category = cited.situation.partition(":")
        # The model year 2019 is not the amount 2,019, but a term of 60 is still 60 months.
        is_name = kind == "category" and cited.unit == "number"
        return WordedReason(
            statement=placeholders.fill(wording.statement, values),
            education=placeholders.fill(wording.education, values),
            action=placeholders.fill(action, values),
            has_target="target" in values and self._has_confirmed("each_target_alone"),
            fact=(category if is_name else values["value"]) if name else "",
            fact_label=name,
            fact_source=label.source if label and name else "",
            further_facts=self._further_facts(cited) if name and self._has_confirmed("further_fact") else (),
            is_any_value=bool(name)
            and wording.phrase.situation == ANY
            and self._has_confirmed("scored_together"),
            about="application" if cited.about == "application" else "recipient",
        )

    def _further_facts(self, cited: Cited) -> tuple[tuple[str, str], ...]:
        return tuple(
            (name, self._amount(other.value, other.unit, exact=False))
            for other in cited.further
            if (name := getattr(other.label, self.language))
        )

    def _has_confirmed(self, text_id: str) -> bool:
        """Until the text that uses a fact is confirmed, an issued letter's facts must stay the same."""
        return text_id in self._confirmed_ids

    @cached_property
    def _confirmed_ids(self) -> set[str]:
        return {key.partition(":")[0] for key in self.profile.confirmed_texts}

    @property
    def _names(self) -> dict[str, str]:
        return {"creditor": self.profile.legal_name, "product": self.policy.name_in(self.language)}

    def _amount(self, value: float | str, unit: str, *, exact: bool) -> str:
        try:
            amount = Decimal(f"{float(value):.12g}") * (100 if unit == "fraction" else 1)
        except ValueError:
            return str(value)
        amount = amount if exact else round(amount, 2)
        country, currency = MONEY[self.profile.regime]
        locale = _locale(f"en_{country}")  # US Spanish writes numbers as US English does
        if unit == "years" and 0 < amount < 1:
            return self._duration(max(Decimal(round(amount * 12)), Decimal(1)), "months")
        if unit == "months" and amount > MAX_MONTHS:
            parts = zip(divmod(int(amount), 12), ("years", "months"), strict=True)
            return ", ".join(self._duration(Decimal(count), name) for count, name in parts if count)
        if unit in ("months", "years"):
            # Nobody says that an account has been open for 54.37 months.
            return self._duration(Decimal(int(amount)) if amount >= 10 else round(amount, 1), unit)
        if unit != "money":
            text = numbers.format_decimal(amount.normalize(), locale=locale, decimal_quantization=False)
            return text if unit == "number" else f"{text}%"
        text = numbers.format_currency(
            amount.normalize(), currency, locale=locale, decimal_quantization=False
        )
        return text.removesuffix(".00")

    def _duration(self, amount: Decimal, unit: str) -> str:
        return units.format_unit(amount.normalize(), f"duration-{unit[:-1]}", locale=f"{self.language}_US")


def _action_for(cited: Cited, own: Wording, wordings: Mapping[str, Wording]) -> Wording | None:
    """The phrase whose action prints: one that moves the value the way that helps, or else a neutral one."""
    direction = _direction(own, cited)
    if direction and direction == cited.helps:
        return own
    # A value need not be called too high for lowering it to be good advice.
    beyond = wordings.get("high" if cited.helps == "down" else "low")
    if own.phrase.situation == ANY and cited.helps and beyond and beyond.direction == cited.helps:
        return beyond
    if not direction:
        return own
    general = wordings.get(ANY)
    return general if general and general.action and not _direction(general, cited) else None


def _direction(wording: Wording, cited: Cited) -> str:
    """The way in which the action must help if it is to print.

    A first-edition action was approved for everyone, so it is dropped only if rescoring goes against it.
    """
    if wording.direction or not cited.helps:
        return wording.direction
    known = starter.first_edition_directions().get(wording.action, "")
    return "" if known == _way_to_target(cited) else known


def _needs_a_direction(
    cited: Cited, own: Wording, adviser: Wording | None, wordings: Mapping[str, Wording]
) -> bool:
    """Whether a value such as five years in a job would stand with no word of what was wrong with it."""
    if cited.helps not in ("down", "up") or own.phrase.situation != ANY or cited.sensitive:
        return False
    if adviser and _direction(adviser, cited):
        return False
    # Nobody is told that more debt or more bankruptcies would score better.
    if wordings.keys() & {"high", "low"} == {"high" if cited.helps == "up" else "low"}:
        return False
    return all(_direction(wording, cited) in ("", cited.helps) for wording in wordings.values())


def _way_to_target(cited: Cited) -> str:
    if cited.target is None:
        return ""
    return "up" if cited.target > float(cited.value or 0) else "down"


def _goes_its_way(cited: Cited, wording: Wording) -> bool:
    """A sentence about paying down must not quote a target that is higher."""
    return wording.direction in ("", _way_to_target(cited))
