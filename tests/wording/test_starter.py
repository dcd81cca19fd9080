import re
from dataclasses import asdict
from importlib.resources import files

import pytest

from notices.wording import library, starter
from notices.wording.checks import check_wording, reading_grade
from notices.wording.models import Wording

# 12 CFR part 1002, Appendix C, Form C-1, Part I, in its order.
FORM_C1 = [
    "Credit application incomplete",
    "Insufficient number of credit references provided",
    "Unacceptable type of credit references provided",
    "Unable to verify credit references",
    "Temporary or irregular employment",
    "Unable to verify employment",
    "Length of employment",
    "Income insufficient for amount of credit requested",
    "Excessive obligations in relation to income",
    "Unable to verify income",
    "Length of residence",
    "Temporary residence",
    "Unable to verify residence",
    "No credit file",
    "Limited credit experience",
    "Poor credit performance with us",
    "Delinquent past or present credit obligations with others",
    "Collection action or judgment",
    "Garnishment or attachment",
    "Foreclosure or repossession",
    "Bankruptcy",
    "Number of recent inquiries on credit bureau report",
    "Value or type of collateral not sufficient",
]

REASONS = starter.reasons()


def phrases(reason, language):
    return {phrase.situation: phrase for phrase in reason.phrases if phrase.language == language}


def test_there_are_sixty_reasons_besides_the_items_for_incomplete_applications():
    assert sum(reason.use == "reason" for reason in REASONS) >= 60


def test_codes_and_names_are_unique_and_codes_are_lower_snake_case():
    assert (
        len({reason.code for reason in REASONS}) == len({reason.name for reason in REASONS}) == len(REASONS)
    )
    assert all(re.fullmatch(r"[a-z]+(_[a-z]+)*", reason.code) for reason in REASONS)


def test_every_file_is_a_category_with_reasons():
    stems = {
        file.name.removesuffix(".toml") for file in files(starter).iterdir() if file.name.endswith(".toml")
    }
    assert stems == set(starter.CATEGORIES) == {reason.category for reason in REASONS}


def test_the_reasons_of_form_c1_keep_the_forms_own_words():
    found = [(reason.form_c1, phrases(reason, "en")["any"].statement) for reason in REASONS if reason.form_c1]
    assert sorted(found) == list(enumerate(FORM_C1, start=1))


@pytest.mark.parametrize("language", ["en", "es"])
def test_no_two_reasons_read_the_same(language):
    statements = [phrase.statement for reason in REASONS for phrase in phrases(reason, language).values()]
    assert len(set(statements)) == len(statements)


@pytest.mark.parametrize("reason", REASONS, ids=lambda reason: reason.code)
class TestEachReason:
    def test_is_worded_alike_in_both_languages(self, reason):
        english, spanish = phrases(reason, "en"), phrases(reason, "es")
        assert "any" in english
        assert english.keys() == spanish.keys()
        for situation, phrase in english.items():
            other = spanish[situation]
            assert bool(phrase.target) == bool(other.target)
            for part in ("statement", "education", "action"):
                assert "" != getattr(phrase, part) != getattr(other, part) != ""

    def test_has_true_words_for_a_blank_if_a_model_can_score_it(self, reason):
        assert ("blank" in phrases(reason, "en")) == reason.scored

    def test_passes_every_check_without_a_warning(self, reason):
        for phrase in reason.phrases:
            assert check_wording(**asdict(phrase), scored=reason.scored) == [], phrase

    def test_reads_at_eighth_grade_or_easier(self, reason):
        for phrase in reason.phrases:
            text = f"{phrase.statement}. {phrase.education} {phrase.action} {phrase.target}"
            assert reading_grade(text, phrase.language) <= 8, text


def test_every_statement_of_a_reason_starts_by_naming_the_factor():
    for (code, language, situation), phrase in starter.phrases().items():
        if (code, situation) != ("recent_inquiries", "value:0"):
            assert phrase.statement.partition(": ")[0] == starter.phrases()[code, language, "any"].statement


def test_wording_that_can_reach_someone_with_no_recent_inquiries_does_not_speak_of_them():
    for (code, _, situation), phrase in starter.phrases().items():
        if code == "credit_inquiries" or (code, situation) == ("recent_inquiries", "value:0"):
            assert not re.search("inquir|consulta|wait|espere", f"{phrase.statement} {phrase.action}")


def test_an_action_kept_from_the_first_edition_has_the_same_direction():
    known = starter.first_edition_directions()
    assert all(known.get(p.action, p.direction) == p.direction for p in starter.phrases().values())


def test_any_value_advice_assumes_no_direction():
    assert not any(phrase.direction for phrase in starter.phrases().values() if phrase.situation == "any")


def test_a_new_edition_is_offered_as_drafts_and_only_in_place_of_an_older_ones_words(lender):
    def offer():
        return library.add_starter_drafts(
            creditor=lender.creditor, languages=["en"], by=lender.officer, now=lender.now
        )

    older = lender.word("savings", "Amount of savings", origin=library.STARTER)
    lender.word("deposits", "Amount of deposits", origin=f"{library.STARTER}, edited")
    drafted = {(p.draft.phrase.reason.code, p.draft.phrase.situation) for p in offer()}
    assert ("savings", "any") in drafted
    assert not drafted & {("deposits", "any"), ("income", "any")}
    assert Wording.current(older.phrase, lender.now) == older
    assert offer() == []


def test_any_value_statements_can_be_shown_to_a_co_applicant():
    for reason in REASONS:
        if reason.use == "reason":
            assert not re.search(r"\byour?\b", phrases(reason, "en")["any"].statement, re.IGNORECASE)
            assert not re.search(r"\busted\b", phrases(reason, "es")["any"].statement, re.IGNORECASE)


def test_a_spanish_finding_of_high_or_low_has_the_gender_of_its_factor():
    feminine = ("Proporción", "Deuda", "Antigüedad", "Variación")
    for phrase in starter.phrases().values():
        if ending := re.search(r": (?:muy )?(?:alt|baj|cort|larg)([oa])s?$", phrase.statement):
            assert (ending[1] == "a") == phrase.statement.startswith(feminine), phrase.statement
