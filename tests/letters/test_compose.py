"""What each notice says, and what it must not."""

from datetime import date
from decimal import Decimal

import pytest

from notices import law
from notices.law.catalogue import catalogue
from notices.letters.compose import compose, compose_invitation
from notices.letters.facts import ReportFacts, WordedReason
from notices.letters.letter import Letter
from tests.helpers.facts import (
    GRAPHED,
    KINDS,
    NORTH,
    NOT_ADVERSE,
    PRICING_KINDS,
    RANKED,
    REASONS,
    SCORE,
    SCORED,
    SOUTH,
    TODAY,
    facts,
)

ALL_STATES = tuple(law.state_additions())


def sections(**changes):
    """Each section's words, by key."""
    letter = compose(facts(**changes))
    return {section.key: section.model_dump_json() for section in letter.sections + letter.disclosures}


def said(**changes):
    return compose(facts(**changes)).model_dump_json(exclude={"texts"})


def invitation(**changes):
    return compose_invitation(
        facts(**changes), url="https://example.com/n/abc", expires_date=date(2027, 2, 1)
    )


def test_a_denial_gives_its_reasons_in_order_then_the_disclosures():
    found = sections(reports=(SCORED,))
    assert list(found) == ["action", "reasons", "questions", "consumer_report", "credit_score", "ecoa"]
    assert found["reasons"].index("Excessive obligations") < found["reasons"].index("Limited credit")
    assert "Serious delinquency" not in found["reasons"]


@pytest.mark.parametrize("kind", KINDS)
def test_no_report_is_implied_when_none_was_used(kind):
    words = said(kind=kind, state="MA", state_additions=ALL_STATES).lower()
    assert "report" not in words
    assert "score" not in words


@pytest.mark.parametrize("kind", NOT_ADVERSE)
def test_a_letter_of_no_adverse_action_has_no_reasons_or_disclosures(kind):
    assert set(sections(kind=kind, reports=(SCORED,))) <= {"action", "offer", "answer", "questions"}


@pytest.mark.parametrize(
    ("variant", "education", "action"),
    [("plain", False, False), ("education", True, False), ("action", False, True), ("both", True, True)],
)
def test_a_variant_changes_only_what_follows_each_statement(variant, education, action):
    plain, varied = sections(reports=(SCORED,)), sections(reports=(SCORED,), variant=variant)
    reasons = varied["reasons"]
    assert varied | {"reasons": ""} == plain | {"reasons": ""}
    assert all(reason.statement in reasons for reason in REASONS)
    assert (REASONS[0].education in reasons) == education
    assert (REASONS[0].action in reasons) == ("does not guarantee" in reasons) == action


@pytest.mark.parametrize(
    ("about", "who"), [("other_applicant", "another applicant"), ("guarantor", "a guarantor")]
)
def test_a_reason_about_someone_else_says_so_and_carries_no_advice(about, who):
    theirs = WordedReason(statement="Length of employment", education="Secret", action="Secret", about=about)
    reasons = sections(reasons=(theirs,), variant="both")["reasons"]
    assert f"is about {who}, not about you" in reasons
    assert "Secret" not in reasons
    assert "suggestions" not in reasons


def test_a_letter_explains_once_that_reasons_are_about_someone_else():
    theirs = [WordedReason(statement=text, about="other_applicant") for text in ("Income", "Debts")]
    assert sections(reasons=tuple(theirs))["reasons"].count("another applicant") == 1
    mixed = sections(reasons=(*theirs, WordedReason(statement="Term")))["reasons"]
    assert mixed.count("We consider everyone") == 1
    assert "Debts (about another applicant)" in mixed
    assert "Term (" not in mixed


def test_until_the_explanation_is_confirmed_each_reason_says_whose_it_is():
    earlier = frozenset(key for key in facts().confirmed_texts if not key.startswith("all_about"))
    theirs = WordedReason(statement="Income", about="guarantor")
    assert "About a guarantor, not you: Income" in said(reasons=(theirs,), confirmed_texts=earlier)


def test_a_report_on_another_applicant_is_never_called_the_recipients():
    found = sections(other_bureaus=(SOUTH,))
    assert "That report is not about you." in found["other_report"]
    assert not {"consumer_report", "credit_score"} & found.keys()


def test_a_bureau_is_named_once_however_many_reports_it_furnished():
    assert said(reports=(ReportFacts(bureau=NORTH),) * 2, other_bureaus=(NORTH,)).count(NORTH.phone) == 1


@pytest.mark.parametrize(("cause", "words"), [("no_file", "no credit file"), ("thin_file", "too little")])
def test_no_score_keeps_the_bureau_section_and_drops_the_score_block(cause, words):
    found = sections(reports=(ReportFacts(bureau=NORTH, no_score=cause),))
    assert words in found["consumer_report"]
    assert NORTH.phone in found["consumer_report"]
    assert "credit_score" not in found


def test_a_score_from_another_provider_is_not_attributed_to_the_bureau():
    score = SCORE.model_copy(update={"provider": "Sample Scores Inc."})
    block = sections(reports=(ReportFacts(bureau=NORTH, score=score),))["credit_score"]
    assert "Sample Scores Inc." in block
    assert "from the consumer reporting agency" not in block


@pytest.mark.parametrize(
    ("credit", "kind", "words"),
    [
        ("consumer", "denial", "why your application was denied"),
        ("consumer", "account_closed", "specific reasons for this decision"),
        ("small_business", "denial", "If your application for business credit is denied"),
        ("small_business", "limit_cut", "specific reasons for this decision"),
        ("large_business", "denial", "send a written request"),
    ],
)
def test_reasons_on_request_state_the_right_in_words_true_of_the_action(credit, kind, words):
    found = sections(credit=credit, kind=kind, reasons_on_request=True)
    assert "reasons" not in found
    assert all(
        part in found["right_to_reasons"] for part in (words, "60 days", "800-555-0100", "Example Plaza")
    )


@pytest.mark.parametrize("changes", [{"kind": "statement_of_reasons"}, {"regime": "india"}])
def test_reasons_are_printed_where_they_cannot_be_left_to_a_request(changes):
    assert REASONS[0].statement in sections(reasons_on_request=True, **changes)["reasons"]


@pytest.mark.parametrize("kind", ["account_closed", "limit_cut"])
def test_an_action_that_nobody_asked_for_shows_no_amount_requested(kind):
    assert "requested" not in said(kind=kind)


def test_a_business_is_named_in_the_address():
    letter = compose(facts(credit="small_business", business_name="Example Bakery LLC"))
    assert letter.recipient[:3] == ("Alex Example", "Example Bakery LLC", "12 Fictional Lane")


def test_a_non_bank_affiliate_names_both_agencies():
    ecoa = sections(creditor_type="large_bank_affiliate")["ecoa"]
    assert "Bureau of Consumer Financial Protection" in ecoa
    assert "Federal Trade Commission" in ecoa


def test_a_packer_names_its_regional_office():
    ecoa = sections(creditor_type="packer", agency_address="1 Sample Road")["ecoa"]
    assert "Packers and Stockyards Division Regional Office, 1 Sample Road." in ecoa


def test_a_correction_opens_by_naming_the_notice_it_replaces():
    key, words = next(iter(sections(corrects_date=date(2026, 11, 30)).items()))
    assert key == "correction"
    assert "replaces our notice of November 30, 2026" in words


def test_a_late_correction_does_not_invite_a_response_by_a_past_date():
    offer = sections(kind="counteroffer", corrects_date=date(2026, 11, 2), respond_by_date=date(2026, 12, 1))
    assert "The time to respond ended on December 1, 2026." in offer["offer"]
    assert "notify us" not in offer["offer"]


@pytest.mark.parametrize(
    ("changes", "added"),
    [
        ({"state": "CO", "automated": True}, ["colorado"]),
        ({"state": "CO"}, []),
        ({"state": "CO", "automated": True, "decided_date": date(2026, 12, 31)}, []),
        ({"state": "CA", "reports": (SCORED,)}, ["california"]),
        ({"state": "CA"}, []),
        ({"state": "MA", "reports": (SCORED,)}, ["massachusetts"]),
        ({"state": "MA", "other_bureaus": (SOUTH,)}, ["massachusetts"]),
        ({"state": "MA", "reports": (SCORED,), "credit": "small_business"}, []),
        ({"state": "NY", "reports": (SCORED,)}, ["new_york"]),
        ({"state": "OH"}, ["ohio"]),
        ({"state": "OH", "credit": "large_business"}, ["ohio"]),
        ({"state": "OH", "state_additions": ("colorado",)}, []),
        ({"state": "TX", "reports": (SCORED,), "automated": True}, []),
    ],
)
def test_a_state_adds_its_notice_only_where_its_law_applies(changes, added):
    assert [
        key for key in sections(**{"state_additions": ALL_STATES} | changes) if key in ALL_STATES
    ] == added


@pytest.mark.parametrize("language", law.LANGUAGES)
@pytest.mark.parametrize("kind", KINDS)
def test_india_gets_no_us_text(kind, language):
    everything = {"reports": (SCORED,), "outside_source": True, "state": "OH", "state_additions": ALL_STATES}
    words = said(regime="india", kind=kind, language=language, creditor_type="", **everything)
    assert not any(us in words for us in ("Federal", "Act", "Ohio", "$", "60 d"))


def test_india_gets_rupees_its_own_dates_and_a4():
    letter = compose(facts(regime="india", requested_amount=Decimal(1250000)))
    assert letter.paper == "a4"
    assert {"4 January 2027", "₹12,50,000.00"} <= {row.text for row in letter.references}


def test_a_spanish_letter_has_spanish_dates_and_offers_english():
    words = said(language="es", kind="counteroffer")
    assert all(part in words for part in ("3 de febrero de 2027", "36 meses", "this notice in English"))


def test_braces_in_a_users_text_are_printed_as_they_are():
    theirs = WordedReason(statement="{0.__class__}", about="guarantor")
    letter = compose(facts(name="{name} {", reasons=(theirs, *REASONS)))
    assert letter.salutation == "Dear {name} {,"
    assert "{0.__class__} (about a guarantor)" in letter.model_dump_json()


def test_a_letter_survives_storage_and_lists_the_texts_it_used():
    letter = compose(facts(kind="counteroffer", reports=(SCORED,), variant="both"))
    assert Letter.model_validate_json(letter.model_dump_json()) == letter
    assert {law.text(id, on=TODAY).key for id in ("ecoa_notice", "agency_occ", "subject")} <= set(
        letter.texts
    )


def test_the_subject_is_the_same_whatever_the_notice_says():
    assert {compose(facts(kind=kind)).subject for kind in KINDS} == {"An important letter from Sample Bank"}


def test_the_invitation_reveals_neither_the_outcome_nor_what_its_page_asks_for():
    (words,) = {invitation(kind=kind, reports=(SCORED,)).model_dump_json(exclude={"texts"}) for kind in KINDS}
    assert "https://example.com/n/abc" in words
    assert "February 1, 2027" in words
    assert not any(secret in words for secret in ("78000", "APP-1042", "15,000", "Personal loan", "credit"))


def test_a_lender_is_never_asked_to_confirm_a_text_that_no_letter_uses():
    others = tuple(REASONS[0].model_copy(update={"about": who}) for who in ("other_applicant", "guarantor"))
    provided = ReportFacts(bureau=NORTH, score=SCORE.model_copy(update={"provider": "Sample Scores Inc."}))
    unscored = tuple(ReportFacts(bureau=SOUTH, no_score=cause) for cause in ("no_file", "thin_file"))
    with_facts = tuple(
        REASONS[0].model_copy(
            update={"fact": "2", "fact_source": source, "has_target": True, "better_if": way}
            | {"further_facts": (("Last year", "3"),), "is_any_value": True}
        )
        for source, way in [("report", "up"), ("application", "down"), ("records", "")]
    )
    before_the_explanation = {
        text.key for text in catalogue().current_and_coming(on=TODAY) if text.id != "some_about_someone_else"
    }
    cases = [
        *({"kind": kind, "corrects_date": date(2026, 12, 1), "variant": "both"} for kind in KINDS),
        *({"creditor_type": type, "agency_address": "1 Sample Road"} for type in law.creditor_types()),
        *({"state": addition.state, "reports": (SCORED,)} for addition in law.state_additions().values()),
        *(
            {"credit": credit, "reasons_on_request": True}
            for credit in ("consumer", "small_business", "large_business")
        ),
        {"kind": "limit_cut", "reasons_on_request": True, "other_bureaus": (SOUTH,), "outside_source": True},
        {"kind": "limit_cut", "reports": (SCORED,)},
        {"kind": "deposit_refused", "reports": (SCORED,), "other_bureaus": (SOUTH,), "outside_source": True},
        {"kind": "answer", "is_credit": False},
        {"kind": "offer", "dealer_name": "Exampleton Motors", "offer_conditions": ("A co-signer",)},
        {"kind": "offer", "offer_conditions": ("A co-signer",)}
        | dict.fromkeys(["offered_amount", "offered_rate", "offered_months"]),
        *({"kind": kind, "reports": (RANKED, GRAPHED, *unscored)} for kind in PRICING_KINDS),
        {"kind": "offer", "corrects_date": date(2026, 11, 2), "respond_by_date": date(2026, 12, 1)},
        {"reasons": others, "reports": (provided, *unscored)},
        *({"reasons": (theirs,)} for theirs in others),
        {"reasons": others, "confirmed_texts": before_the_explanation},
        {"reasons": with_facts, "variant": "action", "reports": (SCORED,)},
        *(
            {
                "reasons": (with_facts[0].model_copy(update={"better_if": way}),),
                "variant": "both",
                "reports": (SCORED,),
            }
            for way in ("up", "down")
        ),
        {"reasons": REASONS[:1], "regime": "india", "reports": (SCORED,)},
    ]
    used = set()
    for language in law.LANGUAGES:
        used.update(invitation(language=language).texts)
        for case in cases:
            used.update(
                compose(facts(language=language, state_additions=ALL_STATES, automated=True, **case)).texts
            )
    assert used == {text.key for text in catalogue().current_and_coming(on=TODAY)}


@pytest.mark.parametrize("kind", ["account_closed", "limit_cut"])
def test_the_notes_under_an_accounts_reasons_speak_of_no_request(kind):
    shown = {"fact": "2", "fact_source": "records", "is_any_value": True, "has_target": True}
    reason = REASONS[0].model_copy(update=shown | {"action": "A balance of $500 may be enough."})
    words = sections(kind=kind, variant="both", reasons=(reason,))["reasons"]
    assert "not bad by itself" in words
    assert "would have been enough" in words
    assert "request" not in words
