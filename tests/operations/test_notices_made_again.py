"""A notice that a restored database makes again is known to the applicant and the mail log as the same."""

import csv
import stat

import pytest
from django.db import transaction

from notices.audit.access_log import access_events
from notices.core import keys, restore_guard
from notices.core.models import User
from notices.delivery.channels import links
from notices.delivery.events import find_letter
from notices.letters import identifiers
from tests.helpers.lender import outcome
from tests.helpers.sending import change, declined, link_in


def lose(lender, *decisions):
    """Send notices, and then go back to the database as it was before them."""
    with transaction.atomic():
        lender.decide(*decisions)
        transaction.set_rollback(True)
    restore_guard.pause()


@pytest.fixture
def resume(lender, run, tmp_path, clock):
    clock.follow(lender)
    User.objects.create_superuser("operator")

    def resume(**filled_in):
        run("resume_delivery", path := tmp_path / "unsent.csv")
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        rows = list(csv.DictReader(path.open()))
        with path.open("w") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(row | filled_in for row in rows)
        run("resume_delivery", path, "--confirmed-by", "operator")
        lender.work()
        return rows

    return resume


def opens(lender, email):
    link = links.find_link(link_in(email).split("/")[2])
    return links.open_link(link=link, answer="62701", now=lender.now)


@pytest.mark.parametrize("delivery", ["email", "link"])
def test_it_has_the_same_message_id_days_later_and_the_worksheet_says_whose_it_is(
    lender, mailoutbox, resume, delivery
):
    lender.set_policy(delivery=delivery)
    lose(lender, declined("A-0"), declined(name="Ann Sample", email="ann@example.com"))
    [first] = [email for email in mailoutbox if email.to == ["ann@example.com"]]
    lender.work(days=1)
    lender.decide(declined(name="Ann Sample", email="ann@example.com"))
    lender.work(days=1)
    [row] = resume()

    assert first.extra_headers["Message-ID"] == row["message_id"] == mailoutbox[2].extra_headers["Message-ID"]
    assert (row["name"], row["email"], row["channel"]) == ("Ann Sample", "ann@example.com", delivery)
    assert "62701" in row["address"]
    assert access_events(lender.creditor, "A-1").filter(name="notices.exported").exists()
    assert find_letter(first.metadata["reasonbook"]) == lender.notice("A-1").status.letter
    assert delivery == "email" or opens(lender, first)


def test_a_link_that_is_found_in_the_mail_log_works_and_is_not_emailed_again(lender, mailoutbox, resume):
    lender.set_policy(delivery="link")
    lose(lender, declined())
    lender.decide(declined())
    resume(sent_date="2026-03-10")
    [email] = mailoutbox
    assert outcome(lender.notice("A-1")) == ("link_sent", "")
    assert opens(lender, email)
    assert outcome(lender.notice("A-1")) == ("sent", "")


def test_a_link_whose_notice_followed_on_paper_is_recorded_as_sent(lender, resume):
    lender.set_policy(delivery="link")
    lose(lender, declined())
    lender.decide(declined())
    resume(sent_date="2026-03-10", channel="Paper")
    assert outcome(lender.notice("A-1")) == ("sent", "")


def test_a_link_that_went_to_another_address_does_not_open_the_notice(lender, mailoutbox, resume):
    lender.set_policy(delivery="link")
    lose(lender, declined(email="wrong@example.com"))
    lender.decide(declined(email="right@example.com"))
    resume()
    wrong, right = mailoutbox
    assert wrong.extra_headers["Message-ID"] != right.extra_headers["Message-ID"]
    assert links.find_link(link_in(wrong).split("/")[2]) is None


def test_a_letter_that_is_changed_and_changed_back_is_not_taken_for_a_repeat(lender, mailoutbox):
    lender.set_policy(delivery="link")
    notice = lender.decide(declined(email="first@example.com"))
    for email in ("second@example.com", "first@example.com"):
        change(lender, notice, email=email, email_consent=True)
        lender.work()
    assert len({email.extra_headers["Message-ID"] for email in mailoutbox}) == 3
    assert len(set(map(link_in, mailoutbox))) == 3


def test_an_id_cannot_be_worked_out_without_the_master_key(lender, monkeypatch):
    notice = lender.decide(declined())
    monkeypatch.setattr(identifiers, "master_key", keys.MasterKey.generate)
    assert identifiers.notice_uuid(notice.decision, notice.applicant, notice.kind, 1) != notice.uuid


def test_a_letter_of_an_earlier_release_keeps_the_id_that_it_was_sent_under(lender, mailoutbox, monkeypatch):
    monkeypatch.setattr("notices.letters.issuance.letter_number", lambda *_, **__: None)
    notice = lender.decide(declined())
    key = f"{notice.uuid}@{notice.status.letter_id}"
    assert mailoutbox[0].extra_headers["Message-ID"].startswith(f"<{key}.")
    assert find_letter(key) == notice.status.letter
