import pytest

from notices.core.errors import Hold
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters.layout import to_text
from notices.letters.models import IssuedLetter
from notices.letters.samples import sample_letter
from notices.letters.touched import Touched, touched_by
from notices.phrasing.models import Phrase, Wording
from tests.lender import NOW, Lender, denial, unscored


def words(letter):
    return " ".join(to_text(letter).split())


def draft(lender, situation="any", **texts):
    return Wording(phrase=Phrase(reason=lender.reason("debt"), language="en", situation=situation), **texts)


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_sample_can_be_shown_before_anything_is_set_up(db, language):
    text = words(sample_letter(creditor=Lender().creditor, language=language, now=NOW))
    assert "Sample Bank" in text
    assert "Sample Applicant" in text


def test_a_sample_prints_unapproved_parts_and_stores_nothing(db):
    lender = Lender()
    letter = sample_letter(
        creditor=lender.creditor,
        profile=CreditorProfile(creditor=lender.creditor, legal_name="Draft Bank", regime="india"),
        policy=ProductPolicy(product=lender.product, printed_name="Gold loan", quote_targets=True),
        wordings=[draft(lender, "high", statement="Debt of {value}", target="Aim for {target}.")],
        unit="money",
        now=NOW,
    )
    for part in ("Draft Bank", "Gold loan", "Debt of ₹12,500", "Aim for ₹9,000."):
        assert part in words(letter)
    assert not IssuedLetter.objects.exists()


def test_a_placeholder_with_no_value_is_named(lender):
    with pytest.raises(Hold, match=r"\{value\}"):
        sample_letter(
            creditor=lender.creditor, wordings=[draft(lender, statement="Debt of {value}")], now=NOW
        )


def test_a_change_touches_unsent_notices_only(lender):
    paper = {"email_consent": False}
    lender.reason("collateral")
    lender.decide(denial("SENT"), denial("P-1", applicant=paper), unscored("H-1", reasons=["collateral"]))

    def touched(code, language="en", situation="any"):
        return touched_by(reason=lender.reason(code), language=language, situation=situation, now=NOW)

    assert touched("debt") == Touched(rewritten=1)
    assert touched("debt", situation="high") == Touched(rewritten=1, is_upper_bound=True)
    assert touched("debt", "es") == touched("bankruptcy") == Touched()
    assert touched("collateral") == Touched(released=1)
