from notices.core import approvals
from notices.wording import library
from notices.wording.models import Wording
from notices.wording.starter_offers import approve_offers, offers
from tests.helpers.visitor import text


def test_starter_wording_never_replaces_a_persons_words_even_from_a_stale_page(lender):
    offered = offers(lender.creditor, ["en"], lender.now)
    assert "bankruptcy" not in offered
    assert {phrase.situation for phrase in offered["income"].phrases} == {"low", "value:0", "blank"}
    acting = {"by": lender.officer, "now": lender.now}
    own = library.draft_wording(
        reason=lender.reason("income"), situation="low", statement="Low pay", **acting
    )

    seen = {code: offered[code].fingerprint for code in ("income", "garnishment")}
    assert list(approve_offers(creditor=lender.creditor, seen=seen, languages=["en"], **acting)) == ["income"]
    assert [w.statement for w in Wording.objects.filter(origin=library.STARTER)] == [
        "Garnishment or attachment"
    ]
    assert approvals.open_proposal(Wording, own.draft.phrase).draft.statement == "Low pay"


def test_a_new_edition_is_shown_against_the_old_words_and_replaces_them(lender, visit):
    lender.word("garnishment", "Wages were garnished", origin=library.STARTER)
    page = visit().get("starter_wording", show="public_records")
    assert "New edition" in text(page)
    assert "Wages were garnished" in text(page)
    [offer] = [row["offer"] for row in page.context["rows"] if row["editions"]]
    visit().post("starter_wording", reason=f"garnishment:{offer.fingerprint}")
    phrase = lender.reason("garnishment").phrases.get(language="en")
    assert Wording.current(phrase, lender.now).statement == "Garnishment or attachment"
