"""The catalogue of texts: complete in each language, dated, and honest about what was checked."""

import string
from datetime import date

import pytest

from notices import law
from notices.law.catalogue import Catalogue, catalogue

TODAY = date(2027, 1, 4)
TEXTS = list(catalogue().current_and_coming(on=TODAY))

AMENDED = """
[defaults]
id = "notice"
scope = "us"
citation = "Sample Act 1"
source = "Sample"
checked = true

[[text]]
effective_date = 2028-01-01
en = "New words."

[[text]]
effective_date = 2020-01-01
en = "Old words."
es = "Palabras antiguas."
"""


@pytest.fixture
def amended(tmp_path):
    file = tmp_path / "texts.toml"
    file.write_text(AMENDED)
    return Catalogue([file])


def blanks(text):
    return {name for _, name, _, _ in string.Formatter().parse(text.text) if name}


def to_confirm(**changes):
    creditor = {"regime": "us", "creditor_type": "other", "state_additions": (), "languages": ["en"]}
    return law.texts_to_confirm(**(creditor | {"on": TODAY} | changes))


def test_a_letter_gets_the_wording_in_force_on_its_date(amended):
    assert amended.in_force("notice", language="en", on=date(2027, 12, 31)).text == "Old words."
    assert amended.in_force("notice", language="en", on=date(2028, 1, 1)).text == "New words."
    with pytest.raises(LookupError, match="2019-12-31"):
        amended.in_force("notice", language="en", on=date(2019, 12, 31))


def test_a_changed_wording_has_a_new_key(amended):
    keys = [text.key for text in amended.current_and_coming(on=TODAY)]
    assert len(set(keys)) == 3


def test_a_superseded_wording_needs_no_confirming(amended):
    later = amended.current_and_coming(on=date(2028, 1, 1))
    assert [text.text for text in later if text.language == "en"] == ["New words."]


def test_every_english_text_has_a_translation_of_the_same_date_and_blanks():
    for english in TEXTS:
        if english.language == "en" and english.scope != "agency":
            spanish = law.text(english.id, language="es", on=english.effective_date)
            assert spanish.effective_date == english.effective_date, english.id
            assert blanks(spanish) == blanks(english), english.id


def test_only_cited_english_wording_counts_as_checked():
    for text in TEXTS:
        if text.checked:
            assert text.language == "en"
            assert text.citation.startswith("12 CFR")
            assert "model" not in text.source.lower()


def test_a_lender_confirms_only_what_its_letters_could_use():
    texts = to_confirm(creditor_type="federal_credit_union", state_additions=["ohio"])
    ids = {text.id for text in texts}
    assert {"agency_ncua", "ohio", "subject", "heading_ecoa"} <= ids
    assert not ids & {"ecoa_notice", "agency_sec", "colorado", "india_report", "english_on_request"}
    assert {text.language for text in texts} == {"en"}


def test_the_spanish_of_a_checked_text_needs_confirming():
    assert "ecoa_notice" in {text.id for text in to_confirm(languages=["es"])}


def test_a_lender_in_india_confirms_no_us_text():
    texts = to_confirm(regime="india", creditor_type="federal_credit_union", state_additions=["ohio"])
    assert {text.scope for text in texts} == {"all", "india"}


def test_a_text_can_be_confirmed_before_it_takes_effect():
    assert "colorado" in {text.id for text in to_confirm(state_additions=["colorado"], on=date(2026, 12, 1))}
