"""The facts from which one recipient's Letter is composed.

They hold that recipient's own score and values only, so no choice made later can leak another person's.
"""

from datetime import date
from decimal import Decimal
from typing import Literal

from notices.letters.kinds import Kind
from notices.letters.letter import Letterhead, Part
from notices.wording.distributions import ScoreRange


class WordedReason(Part):
    statement: str
    education: str = ""
    action: str = ""
    has_target: bool = False  # the action ends with a value that would pass
    fact: str = ""  # the recipient's own value, such as "2 years"
    fact_label: str = ""  # such as "Time in your job"
    fact_source: Literal["", "report", "application", "records"] = ""
    further_facts: tuple[tuple[str, str], ...] = ()  # the label and value of others from the same source
    is_any_value: bool = False  # the fact stands under a statement that does not call it high or low
    better_if: Literal["", "down", "up"] = ""  # set where nothing else says what was wrong with the value
    # A reason about someone else on the application is worded with no value, direction or advice.
    about: Literal["recipient", "other_applicant", "guarantor", "application"] = "recipient"


class Bureau(Part):
    name: str
    address: str
    phone: str


class Score(Part):
    value: int
    low: int
    high: int
    date: date
    provider: str = ""  # when it is not the bureau itself
    key_factors: tuple[str, ...]  # in order: at most four, or five when one is inquiries
    percentile: int | None = None  # of consumers who score lower
    distribution: tuple[ScoreRange, ...] = ()


class ReportFacts(Part):
    bureau: Bureau
    score: Score | None = None
    no_score: Literal["", "no_file", "thin_file"] = ""


class Facts(Part):
    kind: Kind
    regime: Literal["us", "india"] = "us"
    credit: Literal["consumer", "small_business", "large_business"] = "consumer"
    language: str = "en"
    variant: Literal["plain", "education", "action", "both"] = "plain"
    large_print: bool = False

    letterhead: Letterhead
    signatory: tuple[str, ...] = ()
    creditor_type: str = ""  # a key of law.creditor_types(); it picks the federal agency
    agency_address: str = ""  # for the one agency whose regional address the creditor supplies
    state_additions: tuple[str, ...] = ()  # the keys of those that the creditor switched on
    confirmed_texts: frozenset[str] = frozenset()

    letter_date: date
    decided_date: date
    reference: str
    product: str
    business_name: str = ""
    dealer_name: str = ""
    is_credit: bool = True  # false of a membership or a deposit account
    requested_amount: Decimal | None = None
    automated: bool = False  # a model or rules decided, or materially shaped the decision
    corrects_date: date | None = None  # the date of the notice that this one replaces

    name: str
    address: tuple[str, ...]
    state: str = ""

    reasons: tuple[WordedReason, ...] = ()
    reasons_on_request: bool = False  # state the right to reasons in place of the reasons
    reports: tuple[ReportFacts, ...] = ()  # the recipient's own
    other_bureaus: tuple[Bureau, ...] = ()  # furnished a report on someone else on the application
    outside_source: bool = False
    affiliate_source: bool = False

    offered_amount: Decimal | None = None  # a counteroffer's amount, or the limit after a cut
    offered_rate: Decimal | None = None  # annual percentage rate, in percent
    offered_months: int | None = None
    offer_conditions: tuple[str, ...] = ()  # approved statements
    offer_condition_text: str = ""  # the lender's own words, which a second person must release
    automatic_reinstatement: bool = False
    respond_by_date: date | None = None  # to accept an offer, or to supply what is missing
    effective_date: date | None = None  # of a closure or a cut
    missing_items: tuple[str, ...] = ()  # approved statements of what the applicant must supply

    request_date: date | None = None  # when the request that this answers was received
    answer: str = ""
