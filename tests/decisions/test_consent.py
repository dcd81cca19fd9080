"""A repeated row that says no to email is a withdrawal, an old file or refused. It is never just dropped."""

import pytest

from notices.decisions.ingest.refused import dismiss
from notices.decisions.models import Contact, RefusedRow
from notices.decisions.schema import ContactDetails
from tests.helpers.contacts import change, contact, faults
from tests.helpers.lender import denial, outcome, unscored


def no(**details):
    return denial(applicant={"email_consent": False, **details})


def test_a_first_withdrawal_needs_no_date(lender):
    lender.store(denial())
    assert lender.submit(no())[0].status == "updated"
    assert lender.submit(denial())[0].status == "repeat"
    assert contact().email_consent is False


@pytest.mark.parametrize("day", [None, "2026-03-09"], ids=["undated", "dated like the consent"])
def test_a_withdrawal_that_may_be_an_old_file_is_refused_and_nothing_is_emailed(lender, mailoutbox, day):
    lender.store(no(consent_date=day))
    lender.store(denial(applicant={"consent_date": "2026-03-09"}))
    [receipt] = lender.submit(no(consent_date=day))
    assert (receipt.status, faults(receipt)) == ("refused", ["email_consent"])
    assert "consent_date" in receipt.faults[0].message
    lender.work()
    assert (outcome(lender.notice()), mailoutbox) == (("held", "refused_row"), [])

    lender.store(no(consent_date="2026-03-10"))
    lender.work()
    assert (outcome(lender.notice()), mailoutbox) == (("to_print", ""), [])


def test_an_old_file_that_was_refused_changes_nothing_once_dismissed(lender, mailoutbox):
    lender.store(no())
    change(lender, email_consent=True)
    lender.submit(no())
    lender.work()
    dismiss(row=RefusedRow.objects.get(), by=lender.officer, now=lender.now)
    lender.work()
    assert (contact().email_consent, outcome(lender.notice()), len(mailoutbox)) == (True, ("sent", ""), 1)


def test_a_refusal_dated_before_the_consent_is_an_old_file(lender):
    lender.store(no(consent_date="2026-03-02"))
    change(lender, email_consent=True)
    assert lender.submit(no(consent_date="2026-03-02"))[0].status == "repeat"
    assert contact().email_consent is True


def test_a_file_that_says_no_and_then_yes_may_be_sent_again(lender):
    waiting = unscored(outcome="pending", decided_date=None, applicant={"email_consent": False})
    lender.store(waiting, denial())
    assert [receipt.status for receipt in lender.submit(waiting, denial())] == ["repeat", "repeat"]
    assert contact().email_consent is True


def test_a_row_with_other_news_is_no_old_file_so_its_withdrawal_counts(lender):
    lender.store(no())
    change(lender, email_consent=True)
    lender.store(no(address="9 New Road"))
    assert (contact().address, contact().email_consent) == ("9 New Road", False)


def test_a_withdrawal_in_doubt_stops_an_email_that_is_ready_to_go(lender, mailoutbox, monkeypatch):
    lender.store(no())
    change(lender, email_consent=True)
    with monkeypatch.context() as no_sender:
        no_sender.setattr("notices.delivery.email_queue.can_send", lambda: False)
        lender.work()
    assert outcome(lender.notice()) == ("to_email", "")
    lender.submit(no())
    lender.work()
    assert (outcome(lender.notice()), mailoutbox) == (("held", "refused_row"), [])


def test_a_stored_email_address_opens_even_if_it_would_now_be_refused(lender, monkeypatch):
    lender.store(denial(applicant={"email": "avery@example.com"}))
    monkeypatch.setattr("email_validator.SPECIAL_USE_DOMAIN_NAMES", ["example.com"])
    with pytest.raises(ValueError, match="not an email address"):
        ContactDetails(email="avery@example.com")
    assert Contact.objects.get().details.email == "avery@example.com"
