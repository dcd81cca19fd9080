"""Reads a letter beside its row. It goes by the printed words, and rescores with the lender's estimator."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pypdf import PdfReader

from benchmarks.letter_models import Case
from notices.decisions.models.reasons import Cited, Source
from notices.letters import absurdity, layout
from notices.letters.facts import WordedReason
from notices.letters.models import IssuedLetter

ABSURD = "An absurd reason"
TWICE = "The same reason twice"
VOICES = "Mixed voices"
WRONG_WAY = "Advice that points the wrong way"
SILLY = "A silly target"
FAILS = "A target that fails when rescored"
NOT_ALONE = "Several targets, and no word that each would do alone"
WRONG_VALUE = "A value that is not the recipient's"
LOST = "A principal reason lost"
SIGNATURE = "The signature is not on page 1"
FAULTS = (ABSURD, TWICE, VOICES, WRONG_WAY, SILLY, FAILS, NOT_ALONE, WRONG_VALUE, LOST, SIGNATURE)

_MOVES = {
    -1: re.compile(
        r"pay(ing)? (\w+ )?(down|off)|balances down|smaller (amount|loan)|shorter|wait a while"
        r"|counts less as|owing less|by its due|catch up|baje |saldar|monto menor|más corto|espere un tiempo"
        r"|only when you need|solo cuando lo necesite|pesa menos con|cada cuenta a tiempo",
        re.IGNORECASE,
    ),
    1: re.compile(r"have a bill, pay more|keeping old|un saldo, pague más|dejar abiertas", re.IGNORECASE),
}
_YEARS = re.compile(r"(\d+) (?:years|años)(?:, (\d+))?")
_NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")


@dataclass
class Reading:
    case: Case
    row: dict[str, Any]
    letter: IssuedLetter

    def __post_init__(self) -> None:
        self.facts, self.text = self.letter.content.facts, layout.to_text(self.letter.content.letter)
        self.findings = self.letter.reason_set.findings if self.letter.reason_set else None
        cited = self.findings.cited if self.findings else ()
        self.reasons = list(zip(cited, self.facts.reasons, strict=True))
        self.scored = [(entry, worded) for entry, worded in self.reasons if entry.source == Source.MODEL]
        self.targets = [(entry, self._target(worded)) for entry, worded in self.scored if worded.has_target]
        self.pages = PdfReader(io.BytesIO(self.letter.pdf)).pages

    @property
    def rests_on_absent_inquiries(self) -> bool:
        """Whether, in any words, a reason comes from an inquiry count of someone with none in 12 months."""
        topics = self.case.topics
        return self._has_no_inquiries and any(
            topics[entry.field] == topics[self.case.recent_inquiries] for entry, _ in self.scored
        )

    @property
    def _has_no_inquiries(self) -> bool:
        return self.row.get(self.case.recent_inquiries) == 0

    def faults(self) -> set[str]:
        found = {fault for entry, worded in self.scored for fault in self._reason_faults(entry, worded)}
        found |= {
            fault for entry, target in self.targets for fault in self._target_faults(entry.field, target)
        }
        topics = [self.case.topics[entry.field] for entry, _ in self.scored]
        says_alone = re.search(r"Any\s+one\s+of|Una\s+sola", self.text)
        signatory = self.letter.content.letter.closing[-1]
        checks = {
            TWICE: len(set(topics)) < len(topics),
            VOICES: absurdity.mixes_voices([worded.statement for _, worded in self.reasons]),
            NOT_ALONE: len(self.targets) > 1 and not says_alone,
            LOST: self._loses_a_reason(),
            SIGNATURE: not self.facts.large_print and signatory not in self.pages[0].extract_text(),
        }
        return found | {fault for fault, is_found in checks.items() if is_found}

    def _reason_faults(self, cited: Cited, worded: WordedReason) -> Iterator[str]:
        name, value, case = cited.field, self.row[cited.field], self.case
        if self._has_no_inquiries and absurdity.speaks_of_inquiries(
            f"{worded.statement} {worded.fact_label}"
        ):
            yield ABSURD
        # A time that the case does not know to be one counts as ample, so that it is not passed unread.
        years = (value or 0) / case.years[name] if name in case.years else math.inf
        if absurdity.calls_ample_time_short(worded.statement, years=years):
            yield ABSURD
        if name in case.money and value is not None:
            requested = self.row["requested_amount"]
            if absurdity.calls_ample_money_low(worded.statement, amount=value, requested=requested):
                yield ABSURD
        if worded.fact and isinstance(value, int | float):
            is_own = cited.about in ("application", self.letter.notice.applicant.party)
            if not is_own or abs(self._shown(worded, name) - value) >= (1 if name in case.years else 0.01):
                yield WRONG_VALUE
        for sign, words in _MOVES.items():
            says_so = words.search(worded.action) or worded.better_if == ("up" if sign > 0 else "down")
            if says_so and self._hurts(name, sign):
                yield WRONG_WAY

    def _target_faults(self, name: str, target: float) -> Iterator[str]:
        if absurdity.is_silly_target(
            value=self.row[name],
            target=target,
            is_request=name == self.case.requested,
            is_percent=name in self.case.percents,
        ):
            yield SILLY
        if self._risk({name: target}) > self.case.cutoffs[self.row["model"]]:
            yield FAILS

    def _hurts(self, name: str, sign: int) -> bool:
        """Whether moving the input by a third, alone or with the rest of its topic, worsens the score."""
        topic = [other for other, topic in self.case.topics.items() if topic == self.case.topics[name]]
        amounts = {other: self.row[other] for other in topic if self.row[other] is not None}
        moved = {n: v + sign * max(round(v / 3), int(v >= 1 or sign > 0)) for n, v in amounts.items()}
        return (
            name not in moved
            or max(self._risk({name: moved[name]}), self._risk(moved)) > self._risk({}) + 1e-9
        )

    def _loses_a_reason(self) -> bool:
        """The model's reasons must be its most adverse topics, in order, until the letter has four."""
        if not (self.findings and self.findings.scoring and self.scored):
            return False
        totals: dict[str, float] = defaultdict(float)
        for name, contribution in self.findings.scoring.contributions.items():
            totals[self.case.topics[name]] += contribution
        floor = sum(total for total in totals.values() if total > 0) / 100
        principal = sorted((topic for topic in totals if totals[topic] >= floor), key=lambda t: -totals[t])
        room = 4 - (len(self.reasons) - len(self.scored))
        return [self.case.topics[entry.field] for entry, _ in self.scored] != principal[:room]

    def _shown(self, worded: WordedReason, name: str) -> float:
        if self.case.years.get(name) == 12 and (time := _YEARS.match(worded.fact)):
            return 12 * int(time[1]) + int(time[2] or 0)
        found = _NUMBER.search(worded.fact)
        is_months_for_years = self.case.years.get(name) == 1 and re.search("month|mes", worded.fact)
        return float(found[0].replace(",", "")) / (12 if is_months_for_years else 1) if found else 0

    def _target(self, worded: WordedReason) -> float:
        return float(_NUMBER.findall(worded.action)[-1].replace(",", ""))

    def _risk(self, changes: dict[str, float]) -> float:
        estimator = self.case.estimators[self.row["model"]]
        inputs = {name: (self.row | changes)[name] for name in estimator.feature_names_in_}
        frame = pd.DataFrame([{n: float("nan") if v is None else v for n, v in inputs.items()}])
        texts = {name: object for name, kind in self.case.sample.dtypes.items() if kind.kind == "O"}
        return float(estimator.predict_proba(frame.astype(texts))[0, 1])
