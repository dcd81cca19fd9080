"""A returned letter needs attention until it is reissued, and does not go back to its address unseen."""

from datetime import date

import pytest

from notices.delivery.attention import Attention
from notices.delivery.channels import paper
from tests.helpers.pages import hidden_fields
from tests.helpers.sending import change, on_paper
from tests.helpers.visitor import text

ADVICE, WARNING = "record it and reissue", "The post returned a letter from the same address"


@pytest.fixture
def returned(lender):
    notice, officer = lender.decide(on_paper()), {"by": lender.officer, "now": lender.now}
    run = paper.start_run(creditor=lender.creditor, **officer)
    paper.record_download(run=run, form="pdf", **officer)
    paper.hand_over(run=run, to="Mail room", **officer)
    paper.record_mailed(run=run, mailed_date=date(2026, 3, 10), **officer)
    paper.record_returned(item=notice.print_items.get(), **officer)
    return notice


def reissue(officer, notice, **ticks):
    seen = hidden_fields(officer.get("corrections", notice=notice.pk))["seen"]
    officer.client.post(officer.url("corrections", notice=notice.pk), {"seen": seen, **ticks})


def test_a_reissued_return_is_no_longer_counted_or_advised(lender, visit, returned):
    officer = visit()
    assert "A-1" in text(officer.get("notices", due="bounced"))
    assert ADVICE in text(officer.get("decision", returned.decision_id))
    change(lender, returned, address="9 New Street", city="Exampleton", state="IL", postal_code="60000")
    assert WARNING not in text(officer.get("corrections", notice=returned.pk))
    reissue(officer, returned)
    assert "A-1" not in text(officer.get("notices", due="bounced"))
    assert not Attention(lender.creditor, lender.now).returned()
    page = text(officer.get("decision", returned.decision_id))
    assert ("A new notice has taken its place." in page, "reissue" in page.lower()) == (True, False)


def test_the_same_address_is_used_again_only_if_the_officer_says_so(lender, visit, returned):
    officer = visit()
    change(lender, returned, name="Avery Q. Sample")
    assert WARNING in text(officer.get("corrections", notice=returned.pk))
    reissue(officer, returned)
    assert len(lender.notices()) == 1
    reissue(officer, returned, same_address="on")
    assert len(lender.notices()) == 2


def test_a_mailing_is_said_once_in_the_notices_history(visit, returned):
    page = text(visit().get("decision", returned.decision_id))
    assert ("Mailed on 2026-03-10." in page, "Mailed: " in page) == (True, False)
