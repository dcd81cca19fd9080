"""A decision as the lender states it. The API, files and the entry form all arrive as a Submission."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from email_validator import EmailNotValidError, validate_email
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    GetPydanticSchema,
    ValidationInfo,
    field_validator,
    model_validator,
)

from notices.core.values import STORED, Value
from notices.decisions import addresses
from notices.decisions.outcomes import Mode, Outcome
from notices.lenders.models import Creditor
from notices.wording.parties import Party, Person

OTHER_WORDS = {
    **dict.fromkeys(["declined", "decline", "deny", "rejected", "reject"], "denied"),
    "approve": "approved",
    "counter_offer": "counteroffer",
    "coapplicant": "co_applicant",
    **dict.fromkeys(["english", "eng"], "en"),
    **dict.fromkeys(["spanish", "español", "espanol", "spa", "esp"], "es"),
}


def _one_line(text: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    if not text.isprintable() and any(unicodedata.category(char) in ("Cc", "Cs") for char in text):
        raise ValueError("Remove the control character")
    return text


def plain_word(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    word = re.sub(r"[\s-]+", "_", text.strip().casefold())
    return OTHER_WORDS.get(word, word)


def _plausible(day: date) -> date:
    if not 1970 <= day.year <= 2200:
        raise ValueError("The year must be between 1970 and 2200")
    return day


def day_of(moment: datetime, creditor: Creditor) -> date:
    """Databases write a plain date as midnight in UTC, which in America is the day before."""
    return creditor.date_at(moment) if moment.tzinfo and moment.time() != time.min else moment.date()


def _without_time(text: Any, info: ValidationInfo) -> Any:
    if isinstance(info.context, Creditor) and isinstance(text, str) and ":" in text:
        with suppress(ValueError, OverflowError):
            return day_of(datetime.fromisoformat(text), info.context)
    return text


Word = BeforeValidator(plain_word)
Short = Annotated[str, Field(max_length=80), AfterValidator(_one_line)]
Line = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
Day = Annotated[date, BeforeValidator(_without_time), AfterValidator(_plausible)]
Money = Annotated[Decimal, Field(ge=0, le=10**13)]


class Code(Value):
    """A rule's code or a reason's, and whose fact it is. `CODE` and `CODE@co_applicant` are short forms."""

    code: Annotated[Line, Field(min_length=1)]
    about: Annotated[Party, Word] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        code, _, about = value.partition("@")
        return {"code": code, "about": about or None}


_OrText = GetPydanticSchema(
    get_pydantic_json_schema=lambda code, of: {"anyOf": [of(code), {"type": "string"}]}
)
Codes = Annotated[tuple[Annotated[Code, _OrText], ...], Field(max_length=30)]


class ConsumerReport(Value):
    """One consumer report that was used, with its score."""

    bureau: Annotated[Short, Field(min_length=1)]
    score: int | None = None
    score_low: int | None = None
    score_high: int | None = None
    score_date: Day | None = None
    percentile: int | None = Field(
        default=None,
        ge=0,
        le=100,
        description="The percentage of consumers who score lower, from the bureau.",
    )
    key_factors: tuple[Line, ...] = Field(
        default=(), max_length=10, description="The bureau's codes, in order."
    )
    no_score: Annotated[Literal["", "no_file", "thin_file", "not_used"], Word] = ""
    score_failed: bool = Field(default=False, description="This score itself drove the decision.")


class ContactDetails(Value):
    name: Line = ""
    email: Line = ""
    address: Line = ""
    address2: Line = ""
    city: Short = ""
    country: Short = ""
    state: Short = ""
    postal_code: Short = ""
    language: Annotated[Short, Word] = ""
    large_print: bool | None = None
    email_consent: bool | None = Field(default=None, description="False withdraws an earlier consent.")
    consent_date: Day | None = None
    consent_evidence: Line = ""
    id_last4: str = Field(default="", description="Four digits, asked for on the applicant's page.")

    @field_validator("id_last4")
    @classmethod
    def _four_digits(cls, text: str) -> str:
        if not re.fullmatch(r"(\d{4})?", text):
            raise ValueError("Give exactly four digits")
        return text

    @field_validator("email")
    @classmethod
    def _email(cls, text: str, info: ValidationInfo) -> str:
        if info.context == STORED:  # it must still open if a later version of the library would refuse it
            return text
        try:
            return text and str(
                validate_email(text, check_deliverability=False, allow_smtputf8=False).ascii_email
            )
        except EmailNotValidError:
            raise ValueError("This is not an email address") from None

    @field_validator("language")
    @classmethod
    def _language(cls, text: str) -> str:
        return text.partition("_")[0]

    @property
    def is_in_us(self) -> bool:
        return addresses.is_in_us(self.country)

    @property
    def state_code(self) -> str:
        """The two-letter code of a US state, however it was written; otherwise nothing."""
        return addresses.us_state(country=self.country, state=self.state, postal_code=self.postal_code)


class ContactUpdate(ContactDetails):
    """New details for one person. A blank leaves the stored value, unless `erase` names its field."""

    party: Annotated[Person, Word] = "primary"
    erase: tuple[Annotated[Short, Word], ...] = Field(
        default=(), max_length=30, description="Contact fields whose stored values are to be erased."
    )

    @field_validator("erase")
    @classmethod
    def _erasable(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if not set(names) <= ContactDetails.model_fields.keys():
            raise ValueError(f"Name only these fields: {', '.join(ContactDetails.model_fields)}")
        if given := [name for name in names if info.data.get(name) not in ("", None)]:
            raise ValueError(f"Give a value for {given[0]} or erase it, not both")
        return names

    @property
    def contact(self) -> ContactDetails:
        return ContactDetails.model_construct(
            **{name: getattr(self, name) for name in ContactDetails.model_fields}
        )


class ApplicantDetails(ContactUpdate):
    removed: bool | None = Field(
        default=None, description="True takes this person off the application, and false puts them back."
    )
    report_used: bool | None = Field(default=None, description="False says that no report on them was used.")
    reports: tuple[ConsumerReport, ...] = Field(default=(), max_length=5)

    @field_validator("removed")
    @classmethod
    def _not_the_primary(cls, removed: bool | None, info: ValidationInfo) -> bool | None:
        if removed and info.data.get("party") == "primary":
            raise ValueError("The primary applicant cannot be removed. Amend their details instead")
        return removed


class DecisionData(Value):
    """What was asked for, what was decided and why."""

    business_name: Line = ""
    business_revenue: Money | None = Field(default=None, description="Gross revenue in the last fiscal year.")
    trade_credit: bool = False
    dealer_name: Line = Field(default="", description="The dealer or broker that sent you the application.")
    requested_amount: Money | None = None
    offered_amount: Money | None = Field(
        default=None, description="The counteroffer, or the limit after a cut."
    )
    offered_rate: Decimal | None = Field(default=None, ge=0, le=10_000, description="The APR, in percent.")
    offered_months: int | None = Field(default=None, gt=0, le=1200)
    offer_conditions: Codes = Field(default=(), description="Of a counteroffer: codes such as `co_signer`.")
    offer_condition_text: Line = Field(
        default="", description="A further condition in your own words. A second person must approve it."
    )
    respond_by_date: Day | None = None
    effective_date: Day | None = None
    price_tier: Short = Field(default="", description="Of an approval: the tier that set its price.")
    worse_terms: bool | None = Field(
        default=None, description="Of an approval: its terms are materially less favorable than your best."
    )
    closing_date: Day | None = Field(default=None, description="Of consummation, or the first transaction.")
    missing_items: Codes = ()
    withdrawal_statement: Line = Field(default="", description="When and how the applicant withdrew.")
    acceptance_statement: Line = Field(
        default="", description="How you know that the applicant accepted or used another creditor's offer."
    )
    automatic_reinstatement: bool = Field(
        default=False, description="You restore a frozen or reduced home equity line without being asked."
    )

    score: float | None = Field(default=None, description="The model's score. A bureau's goes in `reports`.")
    cutoff: float | None = None
    cutoff_segment: Short = Field(default="", description="The segment whose approved cutoff applied.")
    missed_tier: Short = Field(default="", description="Of a counteroffer: the price tier that was missed.")
    referred: bool = Field(default=False, description="The score sent the application to an underwriter.")
    inputs: dict[Line, float | Line | None] = Field(default={}, max_length=2000)
    contributions: dict[Line, float] = Field(
        default={},
        max_length=2000,
        description="By code, positive toward decline, for a model you cannot share.",
    )
    score_reasons: Codes = Field(default=(), description="Ranked codes from a model that you cannot share.")
    rules: Codes = Field(default=(), description="The knockout rules that fired.")
    reasons: Codes = Field(default=(), description="The underwriter's reasons, in order.")
    outside_source: bool = False
    affiliate_source: bool = False
    reasons_by_hand: Annotated[Literal["", "keep", "drop"], Word] = Field(
        default="", description="In an amendment: what becomes of reasons that were entered by hand."
    )


Metadata = Annotated[
    dict[Annotated[Short, Field(min_length=1)], Line],
    Field(max_length=50, description="Your own notes. They are kept encrypted, and change no notice."),
]


class DecisionDetails(DecisionData):
    """The encrypted part of a stored decision."""

    reports: dict[Person, tuple[ConsumerReport, ...]] = {}
    report_used: dict[Person, bool] = {}
    extra_inputs: dict[str, float | str | None] = {}  # kept for challengers, and never part of a reason
    metadata: Metadata = {}
    joined: tuple[str, ...] = ()  # the parties that this decision added to an existing application
    removed: tuple[str, ...] = ()  # the parties that this decision or an earlier one took off it


class Submission(DecisionData):
    reference: Annotated[Short, Field(min_length=1)]
    outcome: Annotated[Outcome, Word]
    product: Short = Field(default="", description="May be left out where the creditor has only one.")
    decision_id: Short = Field(
        default="", description="Unique within the application; the outcome by default."
    )
    supersedes: Short = Field(default="", description="The `decision_id` that this amends or overturns.")
    mode: Annotated[Mode, Word] = Mode.LIVE
    received_date: Day | None = None
    completed_date: Day | None = None
    decided_date: Day | None = None
    decider: Short = ""
    model: Short = ""
    applicants: tuple[ApplicantDetails, ...] = Field(default=(), max_length=6)
    metadata: Metadata = {}

    @field_validator("applicants")
    @classmethod
    def _distinct(cls, applicants: tuple[ApplicantDetails, ...]) -> tuple[ApplicantDetails, ...]:
        if len({applicant.party for applicant in applicants}) < len(applicants):
            raise ValueError("Give each person a different `party`")
        return applicants

    @property
    def details(self) -> DecisionDetails:
        people = [person for person in self.applicants if not person.removed]
        return DecisionDetails.model_construct(
            **{name: getattr(self, name) for name in DecisionData.model_fields},
            metadata=self.metadata,
            reports={person.party: person.reports for person in people if person.reports},
            report_used={p.party: p.report_used for p in people if p.report_used is not None},
        )

    def with_inputs(self, inputs: dict[str, Any]) -> Self:
        return self.model_copy(update={"inputs": inputs})
