"""The words of one letter: its texts in the recipient's language, and its dates and amounts.

Every text passes through here and is remembered, so that none reaches a letter unconfirmed.
"""

from datetime import date
from decimal import Decimal
from functools import lru_cache

from babel.dates import format_date
from babel.numbers import format_currency, format_percent
from babel.units import format_unit

from notices import law
from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.letters.facts import Facts
from notices.letters.letter import Fields, Labelled, Paragraph

NAMED_IN_A_HOLD = 5
# These speak of "our credit decision", so a letter about a membership or a deposit account has its own.
NOT_CREDIT_TEXTS = {
    "consumer_report": "consumer_report_not_credit",
    "consumer_report_any_action": "consumer_report_not_credit",
    "other_report": "other_report_not_credit",
    "credit_score": "credit_score_not_credit",
    "credit_score_from_provider": "credit_score_not_credit",
    "outside_source": "outside_source_not_credit",
    "opening_answer": "opening_answer_not_credit",
    "heading_consumer_report": "heading_consumer_report_not_credit",
}


_format_date = lru_cache(maxsize=256)(format_date)  # a day's letters share a few dates


class LetterTexts:
    def __init__(self, facts: Facts) -> None:
        if facts.language not in law.LANGUAGES:
            known = " or ".join(law.LANGUAGES.values())
            raise Hold(
                HoldCause.UNCONFIRMED_TEXT, f"There are no standard texts in this language. Choose {known}."
            )
        self._facts = facts
        self._used: dict[str, law.Text] = {}
        in_india = facts.regime == "india"
        self._locale = "en_IN" if in_india and facts.language == "en" else f"{facts.language}_US"
        self._currency = "INR" if in_india else "USD"

    def use(self, text: law.Text) -> str:
        self._used[text.key] = text
        return text.text

    def unfilled(self, id: str) -> str:
        if not self._facts.is_credit:
            id = NOT_CREDIT_TEXTS.get(id, id)
        try:
            return self.use(law.text(id, language=self._facts.language, on=self._facts.letter_date))
        except LookupError as error:
            raise Hold(HoldCause.UNCONFIRMED_TEXT, f"{error} Check the date of the notice.") from error

    def confirmed_or(self, id: str, earlier_id: str) -> str:
        """A newer text's id once the lender has confirmed it. Until then the earlier one serves."""
        text = law.text(id, language=self._facts.language, on=self._facts.letter_date)
        return id if text.key in self._facts.confirmed_texts else earlier_id

    def say(self, id: str, **blanks: object) -> str:
        return self.unfilled(id).format(**blanks)

    def paragraph(self, id: str, **blanks: object) -> Paragraph:
        return Paragraph(text=self.say(id, **blanks))

    def paragraphs(self, id: str, **blanks: object) -> tuple[Paragraph, ...]:
        return tuple(Paragraph(text=line.format(**blanks)) for line in self.unfilled(id).splitlines())

    def rows(self, **text_by_label_id: str) -> tuple[Labelled, ...]:
        """A row for each text that is not blank."""
        return tuple(Labelled(label=self.say(id), text=text) for id, text in text_by_label_id.items() if text)

    def fields(self, **text_by_label_id: str) -> tuple[Fields, ...]:
        """One block of rows, or none if every text is blank."""
        rows = self.rows(**text_by_label_id)
        return (Fields(rows=rows),) if rows else ()

    def day(self, day: date | None) -> str:
        return "" if day is None else _format_date(day, "long", locale=self._locale)

    def money(self, amount: Decimal | None) -> str:
        return "" if amount is None else format_currency(amount, self._currency, locale=self._locale)

    def rate(self, percent: Decimal | None) -> str:
        if percent is None:
            return ""
        return format_percent(percent / 100, "#,##0.00%", locale=self._locale, decimal_quantization=False)

    def months(self, count: int | None) -> str:
        return "" if count is None else format_unit(count, "duration-month", locale=self._locale)

    def confirmed_keys(self) -> tuple[str, ...]:
        """The key of every text used so far. Holds if the lender has yet to confirm any of them."""
        waiting = [
            text.id
            for key, text in self._used.items()
            if not text.checked and key not in self._facts.confirmed_texts
        ]
        if waiting:
            named = ", ".join(waiting[:NAMED_IN_A_HOLD])
            more = f" and {len(waiting) - NAMED_IN_A_HOLD} more" if len(waiting) > NAMED_IN_A_HOLD else ""
            raise Hold(
                HoldCause.UNCONFIRMED_TEXT,
                f"Read and confirm the creditor's standard texts for letters in "
                f"{law.LANGUAGES[self._facts.language]}: {named}{more}.",
            )
        return tuple(self._used)
