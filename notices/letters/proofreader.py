"""Reads a finished letter against its facts, and names those that contradict each other or cannot be.

What it finds is unlikely and not impossible, so a second person may release the hold. A finding's message is
stored unencrypted, and so quotes no score, rate or amount.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from notices import law
from notices.decisions import clocks
from notices.decisions.models import Decision
from notices.decisions.models.reasons import Cited
from notices.decisions.schema import ConsumerReport
from notices.lenders.models import ProductPolicy
from notices.letters.facts import Facts
from notices.letters.kinds import Term
from notices.letters.letter import Letter
from notices.wording.models import Reason
from notices.wording.parties import party_label

# Promotions go as low as 0.9% or 0.99%. A fraction such as 0.1299 is lower, or has more decimals.
LOWEST_PROMOTION = Decimal("0.5")
# Only small loans cost three digits a year. On a large one, 599 is 5.99 without its point.
MAX_RATE, MAX_RATE_OF_SMALL_LOAN, SMALL_LOAN = 100, 800, 10_000
USES: dict[str, str] = {
    Reason.Use.REASON: "a reason for a decision",
    Reason.Use.MISSING_ITEM: "an item for the applicant to supply",
    Reason.Use.CONDITION: "a condition of an offer",
}
ANOTHER_TIME_ZONE = timedelta(days=1)
CITES_A_REPORT = re.compile(
    r"\b(on|in|from) (your|the) (credit|consumer) (bureau )?(report|file)|\ben (su|el) informe de crédito",
    re.I,
)
NO_ACCESS = re.compile(r"freez|frozen|\block|congel|bloque", re.I)  # then the lender had no report
# What accents become when read as Windows-1252: José is JosÃ© if it was UTF-8, and JosŽ if it was Mac Roman.
GARBLED = re.compile(
    r"[ÂÃ][¡-¿\u2018“]|[a-z][ÃŽŠŒ]|[A-Z]Ž[a-z]|[Ÿ‡‰ƒ„†€¿¾§\u201a\u02c6\u02dc\u2039\u203a]"
    r"|[a-z][\u2013\u2014][a-z]"  # Mac Roman's ñ and ó become dashes
    r"|[^\Waeiou]\u2019([ao]s?|[a-z]*[ae]z)\b|[a-z]\u2019n\b"  # the í of García or Martín an apostrophe
    r"|[a-z]\u2019[bcgq][a-z]{2}|\b[A-Z]\u2019[cg][a-z]*r\b"  # as in Aníbal or Víctor
    r"|[a-z][™•“”…][a-z]|[a-z]\u2018(?![aeiou])"  # ô, ï, ì, î and ë become marks
    r"|œ(?![iu])|[^\Waeiouy]š[^\Waeiouy]"  # Raúl is Raœl, and Björn is Bjšrn
    r"|[A-Z][çêîò][A-Z]|[A-Z]{2}[çêîò]|\b[çêîò][A-Za-z]"  # Á, Í, Ó and Ú become small letters
    r"|\b[OD]Õ|[a-z]Õs\b"  # and the apostrophe of O'Brien a capital
)


class Finding(NamedTuple):
    key: str  # a release covers only the findings that it names
    message: str


@dataclass(frozen=True)
class Proofreader:
    letter: Letter
    facts: Facts
    decision: Decision
    received_date: date | None
    cited: Sequence[Cited]
    missing_items: Sequence[Reason]
    conditions: Sequence[Reason]
    reasons: Mapping[str, Reason]
    policy: ProductPolicy

    def findings(self) -> list[Finding]:
        found = [*self._uses(), *self._sources(), *self._scores(), *self._offer(), *self._dates()]
        return list(dict.fromkeys([*found, *self._recipient(), *self.time_to_respond()]))

    def _recipient(self) -> Iterator[Finding]:
        # A business may be called John's, but a person called Sol's is Solís in Mac Roman.
        is_possessive = self.facts.credit == "consumer" and re.search(r"\u2019s\b", self.letter.recipient[0])
        if is_possessive or any(GARBLED.search(line) for line in self.letter.recipient):
            yield Finding("garbled", "The name or address looks garbled, as if read in the wrong encoding.")

    def _uses(self) -> Iterator[Finding]:
        for reason in (self.reasons[cited.reason] for cited in self.cited):
            if reason.use not in ("", Reason.Use.REASON):
                message = f"“{reason}” is given as a reason, but it is {USES[reason.use]}."
                yield Finding(f"use:{reason.code}", message)
        for reason in self.missing_items:
            if reason.use not in ("", Reason.Use.MISSING_ITEM):
                message = f"The applicant is asked to supply “{reason}”, but it is {USES[reason.use]}."
                yield Finding(f"use:{reason.code}", message)
        # An offer may well depend on proof of income.
        for reason in self.conditions:
            if reason.use == Reason.Use.REASON:
                message = f"“{reason}” is given as a condition of the offer, but it is {USES[reason.use]}."
                yield Finding(f"condition:{reason.code}", message)

    def _sources(self) -> Iterator[Finding]:
        # A report on a business is no consumer report, and India has no such disclosure.
        if self.facts.regime != "us" or self.facts.credit != "consumer":
            return
        names_outside_source = any(section.key == "outside_source" for section in self.letter.disclosures)
        for cited in self.cited:
            reason, reports = self.reasons[cited.reason], self._reports_on(cited.about)
            if clash := _clash_with_reports(reason, cited, reports, names_outside_source):
                message = f"The reason “{reason}” {clash} ({party_label(cited.about).lower()})."
                yield Finding(f"source:{reason.code}:{cited.about}", message)
        # A reason that may come from anywhere can still have wording that names a report.
        statements = (reason.statement for reason in self.facts.reasons)
        cites = any(CITES_A_REPORT.search(text) and not NO_ACCESS.search(text) for text in statements)
        if cites and not self._reports_on("application"):
            yield Finding("wording", "A reason's wording cites a credit report, but the decision names none.")

    def _reports_on(self, party: str) -> list[ConsumerReport]:
        everyone = self.decision.details.reports.items()
        return [
            report for person, theirs in everyone if party in (person, "application") for report in theirs
        ]

    def _scores(self) -> Iterator[Finding]:
        if not any(section.key == "credit_score" for section in self.letter.disclosures):
            return
        for report in self._reports_on("application"):
            if report.score is None:
                continue
            if report.no_score in ("no_file", "thin_file"):
                message = f"The report from “{report.bureau}” has a score, and also a cause for having none."
                yield Finding(f"score:{report.bureau}", message)
            if report.score_date and report.score_date > self.facts.decided_date + ANOTHER_TIME_ZONE:
                message = f"The score from “{report.bureau}” is dated after the decision that used it."
                yield Finding(f"score_date:{report.bureau}", message)

    def _offer(self) -> Iterator[Finding]:
        facts = self.facts
        states_rate = facts.kind.rules.makes_offer or Term.NEW_RATE in facts.kind.rules.terms
        if states_rate and facts.offered_rate is not None and (fault := self._rate_fault(facts.offered_rate)):
            yield Finding("rate", fault)
        if not facts.kind.rules.makes_offer:
            return
        if facts.offer_condition_text:
            message = "A condition is in free text, which nobody has approved. Read it in the "
            message += f"{law.LANGUAGES[facts.language]} letter before you release the hold."
            yield Finding(f"condition_text:{facts.language}", message)
        if facts.offered_amount == 0:
            yield Finding("offer", "The counteroffer is for an amount of zero.")
        has_other_terms = facts.offered_rate is not None or facts.offered_months is not None
        has_conditions = facts.offer_conditions or facts.offer_condition_text
        if facts.offered_amount == facts.requested_amount and not (has_other_terms or has_conditions):
            yield Finding(
                "offer", "The letter refuses the amount requested, and offers the very same amount."
            )

    def _rate_fault(self, rate: Decimal) -> str:
        lowest, highest = self.policy.lowest_rate, self.policy.highest_rate
        if lowest is not None and float(rate) < lowest:
            return f"The offered APR is below the product's lowest, {lowest:g}%."
        if highest is not None and float(rate) > highest:
            return f"The offered APR is above the product's highest, {highest:g}%."
        if lowest is None and 0 < rate < 1 and (rate < LOWEST_PROMOTION or rate != round(rate, 2)):
            return "The offered APR is under 1%, as if it were a fraction. Give 12.99% as 12.99."
        is_small = (self.facts.offered_amount or self.facts.requested_amount or 0) <= SMALL_LOAN
        limit = MAX_RATE_OF_SMALL_LOAN if is_small else MAX_RATE
        if highest is None and rate > limit:
            return f"The offered APR is over {limit}%. If that is usual, set the product's range of rates."
        return ""

    def _dates(self) -> Iterator[Finding]:
        facts, decided = self.facts, self.decision.decided_date
        in_order = [
            ("received", self.received_date, "completed", self.decision.completed_date),
            ("received", self.received_date, "decided", decided),
            ("decided", decided, "in effect", facts.effective_date),
        ]
        for first, first_date, second, second_date in in_order:
            if first_date and second_date and second_date < first_date:
                message = f"It was {second} on {second_date}, before it was {first} on {first_date}."
                yield Finding(f"order:{first}:{second}", message)

    def time_to_respond(self) -> Iterator[Finding]:
        facts = self.facts
        # A correction may follow long after the first notice, which gave its reader time to respond.
        awaits_response = facts.kind.rules.awaits_response and not facts.corrects_date
        respond_by = facts.respond_by_date
        if awaits_response and respond_by and respond_by < facts.letter_date + clocks.TO_RESPOND:
            days = clocks.TO_RESPOND.days
            message = f"An answer is due by {respond_by}, so a letter sent now leaves under {days} days."
            yield Finding("respond_by", message)


def _clash_with_reports(
    reason: Reason, cited: Cited, reports: Sequence[ConsumerReport], names_outside_source: bool
) -> str:
    if cited.label and cited.label.source == "report" and not reports:
        return "rests on an input that is mapped to a credit report, but the decision names none"
    if reason.comes_from == Reason.ComesFrom.ANYWHERE:
        return ""
    if reason.comes_from == Reason.ComesFrom.OUTSIDE and names_outside_source:
        return ""
    if not reports:
        source = "a consumer report"
        source += " or another outside source" if reason.comes_from == Reason.ComesFrom.OUTSIDE else ""
        return f"can only come from {source}, but the decision names none"
    if reason.comes_from == Reason.ComesFrom.NO_FILE:
        has_file = all(report.score is not None or report.no_score == "thin_file" for report in reports)
        return "says that there is no credit file, but the bureau has one" if has_file else ""
    # A model reads an absent file as blanks or zeros, and that is truly what counted against the applicant.
    if not cited.field and all(report.no_score == "no_file" for report in reports):
        return "comes from a credit file, but the bureau says that it has none"
    return ""
