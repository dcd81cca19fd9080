"""Whatever a real mail server does, each notice comes to the right end."""

import sys
from concurrent.futures import wait
from datetime import date, timedelta
from threading import Event

import environ
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import EmailMessage

from config.mail import mail_settings
from notices.core import background
from notices.credit_models.models import ModelVersion
from notices.delivery import email_queue, mailer
from notices.delivery.connection_limit import ConnectionLimit
from notices.delivery.mailer import Mailer
from notices.letters.models import Pause
from notices.letters.notice_actions import pause_sending
from notices.pipeline.process import process_due
from tests.helpers.later_decisions import confirm_all
from tests.helpers.lender import outcome
from tests.helpers.sending import OVERTURNED, change, declined, results, states


def test_deferrals_and_a_lost_answer_are_tried_again_under_one_message_id(lender, smtp):
    smtp.script += ["defer_recipient", "ask_to_sign_in", "defer", "drop"]
    notice = lender.decide(declined())
    assert (*outcome(notice), notice.status.may_have_arrived) == ("to_email", "retrying", False)
    for minutes in (1, 2, 4):
        tries = len(results(notice))
        lender.work(seconds=minutes * 60 - 1)
        assert len(results(notice)) == tries
        lender.work(seconds=1)
    assert (*outcome(notice), notice.status.may_have_arrived) == ("to_email", "retrying", True)
    lender.work(minutes=8)
    assert (*outcome(notice), notice.status.sent_date) == ("sent", "", date(2026, 3, 10))
    assert results(notice)[1::2] == ["deferred", "deferred", "deferred", "unknown", "accepted"]
    assert (len(smtp.seen), len({message["Message-ID"] for message in smtp.seen})) == (3, 1)
    assert next(smtp.kept[-1].iter_attachments()).get_content() == notice.status.letter.pdf


@pytest.mark.parametrize("answer", ["refuse", "refuse_recipient"])
def test_a_refusal_goes_to_paper_and_spares_the_rest_of_the_batch(lender, smtp, answer):
    smtp.script.append(answer)
    lender.decide(declined(), declined("A-2"))
    found = sorted((*outcome(n), n.status.may_have_arrived) for n in [lender.notice(), lender.notice("A-2")])
    assert found == [("sent", "", True), ("to_print", "bounced", False)]


@pytest.mark.parametrize(
    ("answer", "is_bounce"),
    [
        ("RCPT 550 5.1.10 RESOLVER.ADR.RecipientNotFound; Recipient not found by SMTP address lookup", True),
        ("RCPT 552 5.2.2 The recipient's inbox is out of storage space", True),
        ("RCPT 550 Unrouteable address", True),
        ("RCPT 450 4.1.1 Recipient address rejected: unverified address", False),
        ("RCPT 554 5.7.1 <avery@example.com>: Relay access denied", False),
        ("RCPT 554 5.7.1 <avery@example.com>: Recipient address rejected: Access denied", False),
        ("RCPT 550 5.1.0 <notices@bank.example.com>: Sender address rejected: User unknown", False),
        ("RCPT 550 Unrouteable address. Sender verify failed", False),
        ("RCPT 550 Relay not permitted from 10.5.1.1", False),
        ("DATA 554 5.2.252 SendAsDenied; notices@bank.example.com not allowed to send", False),
        ("DATA 554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException", False),
        ("DATA 550 5.4.5 Daily user sending limit exceeded", False),
        ("DATA 554 Message rejected: Email address is not verified", False),
        ("drop_early", False),
    ],
)
def test_only_a_refusal_of_the_recipient_is_a_bounce(smtp, answer, is_bounce):
    smtp.script.append(answer)
    with Mailer() as sender:
        result, _ = sender.send(EmailMessage("Notice", "", "notices@bank.example.com", ["avery@example.com"]))
    assert result == ("refused" if is_bounce else "deferred")


def test_a_queue_that_meets_our_daily_limit_is_emailed_once_the_limit_lifts(lender, smtp):
    smtp.script += ["DATA 550 5.4.5 Daily user sending limit exceeded"] * 2
    notice = lender.decide(declined(), declined("A-2"))
    assert (*outcome(notice), notice.status.may_have_arrived) == ("to_email", "retrying", False)
    lender.work(days=1)
    assert [lender.notice(name).status.channel for name in ("A-1", "A-2")] == ["email", "email"]


def test_a_slow_answer_is_awaited_under_a_lease_that_no_other_worker_can_take(lender, smtp, monkeypatch):
    assert mailer.ANSWER_TIMEOUT >= 10 * 60  # RFC 5321, 4.5.3.2.6
    monkeypatch.setattr(mailer, "TIMEOUT", 1)
    smtp.delay = 1.5
    smtp.script.append("slow")
    taken = []

    def a_minute_passes(futures, timeout):
        lender.now += timedelta(minutes=1)
        taken.extend(email_queue.claim(now=lender.now)[1])
        return wait(futures, 0.15)

    monkeypatch.setattr(mailer, "wait", a_minute_passes)
    lender.store(declined())
    process_due(lambda: lender.now)
    began = lender.now
    email_queue.send_due(lambda: lender.now)
    assert lender.now - began > timedelta(minutes=5)
    assert (taken, len(smtp.kept)) == ([], 1)
    assert results(lender.notice()) == ["started", "accepted"]


def test_emails_claimed_behind_one_that_hangs_are_left_to_other_connections(lender, smtp, monkeypatch):
    smtp.script.extend(["accept", "slow"])
    taken = []

    def another_connection_looks(futures, timeout):
        if len(smtp.kept) == 2 and not all(future.done() for future in futures):
            taken.extend(email_queue.claim(now=lender.now)[1])
        return wait(futures, 0.1 if len(smtp.kept) else None)

    monkeypatch.setattr(mailer, "wait", another_connection_looks)
    lender.store(declined(), declined("A-2"), declined("A-3"))
    lender.work()
    assert (len(taken), len(smtp.kept)) == (1, 2)


@pytest.mark.parametrize(("quick_seconds", "wants_no_more"), [(600, True), (0, False)])
def test_only_a_slow_server_gets_more_connections(lender, smtp, monkeypatch, quick_seconds, wants_no_more):
    monkeypatch.setattr(email_queue, "QUICK_ANSWER_SECONDS", quick_seconds)
    monkeypatch.setitem(background.kept_up_at, background.Lane.EMAIL, 0)
    lender.decide(declined())
    assert bool(background.kept_up_at[background.Lane.EMAIL]) == wants_no_more


def test_a_worker_that_is_told_to_stop_finishes_only_the_email_in_hand(lender, smtp, monkeypatch):
    lender.store(declined(), declined("A-2"))
    process_due(lambda: lender.now)
    monkeypatch.setattr(background, "stopping", Event())
    during_first_send(monkeypatch, background.stopping.set)
    email_queue.send_due(lambda: lender.now)
    assert (len(smtp.kept), len(email_queue.claim(now=lender.now)[1])) == (1, 1)


@pytest.mark.parametrize("answer", ["RCPT 421 4.7.0 Too many connections", "DATA 432 4.3.2 Limit exceeded"])
def test_a_server_that_allows_fewer_connections_costs_no_email_a_try(lender, smtp, monkeypatch, answer):
    monkeypatch.setattr(email_queue, "connection_limit", ConnectionLimit())
    smtp.script.append(answer)
    with email_queue.connection_limit.slot(lender.now):  # another connection is busy
        notice = lender.decide(declined())
        assert (*outcome(notice), notice.status.tries) == ("to_email", "", 0)
    lender.work()
    assert results(notice) == ["started", "deferred", "started", "accepted"]


def test_a_server_that_is_too_busy_for_one_connection_is_tried_later(lender, smtp):
    smtp.script.append("RCPT 421 4.3.2 Shutting down")
    assert outcome(lender.decide(declined())) == ("to_email", "retrying")


def test_one_unanswered_email_spares_the_rest_of_the_batch_the_wait(lender, smtp, monkeypatch):
    monkeypatch.setattr(mailer, "ANSWER_TIMEOUT", 0.1)
    smtp.script.append("slow")
    lender.decide(declined(), declined("A-2"))
    assert sorted(results(lender.notice(name))[1] for name in ("A-1", "A-2")) == ["deferred", "unknown"]


def test_email_that_is_still_failing_on_the_last_day_for_mailing_goes_to_paper(lender, smtp):
    smtp.script += ["defer"] * 5
    notice = lender.decide(declined())
    lender.work(days=16)
    assert outcome(notice) == ("to_email", "retrying")
    lender.work(days=1)
    assert outcome(notice) == ("to_print", "email_failed")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("defer", [("denial", "cancelled")]), ("drop", [("denial", "cancelled"), ("reversal", "held")])],
)
def test_an_overturned_denial_is_corrected_only_if_it_may_have_arrived(lender, smtp, answer, expected):
    smtp.script.append(answer)
    lender.decide(declined())
    lender.decide(OVERTURNED)
    assert states(lender) == expected


def during_first_send(monkeypatch, happen):
    send = Mailer.send

    def interrupted(self, message):
        monkeypatch.setattr(Mailer, "send", send)
        happen()
        return send(self, message)

    monkeypatch.setattr(Mailer, "send", interrupted)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("defer", [("denial", "cancelled"), ("reversal", "cancelled")]),
        ("accept", [("denial", "sent"), ("reversal", "held")]),
    ],
)
def test_a_denial_overturned_in_mid_send_follows_the_servers_answer(
    lender, smtp, monkeypatch, answer, expected
):
    smtp.script.append(answer)
    during_first_send(monkeypatch, lambda: (lender.store(OVERTURNED), process_due(lambda: lender.now)))
    lender.decide(declined())
    assert states(lender) == expected


@pytest.mark.parametrize(
    ("later", "answer", "expected"),
    [
        (OVERTURNED, "accept", [("denial", "sent"), ("reversal", "sent")]),
        (OVERTURNED, "refuse", [("denial", "cancelled"), ("reversal", "cancelled")]),
        (
            declined() | {"rules": ["income"], "decision_id": "2", "supersedes": "1"},
            "accept",
            [("denial", "sent")] * 2,
        ),
    ],
)
def test_no_correction_overtakes_the_denial_that_a_slow_server_is_still_taking(
    lender, smtp, monkeypatch, later, answer, expected
):
    def correct_on_another_connection():
        lender.decide(later)
        confirm_all(lender)
        assert (states(lender)[-1][1], smtp.seen) == ("to_email", [])

    smtp.script.append(answer)
    during_first_send(monkeypatch, correct_on_another_connection)
    lender.decide(declined() | {"decision_id": "1"})
    lender.work(minutes=1)
    assert states(lender) == expected
    sent = [notice.status.letter.pdf for notice in lender.notices() if notice.status.sent_date]
    assert [next(message.iter_attachments()).get_content() for message in smtp.kept] == sent


def test_a_withdrawal_does_not_wait_for_ever_behind_a_worker_that_died(lender, smtp, monkeypatch):
    during_first_send(monkeypatch, sys.exit)
    with pytest.raises(SystemExit):
        lender.decide(declined())
    lender.decide(OVERTURNED)
    confirm_all(lender)
    lender.work(minutes=13)
    assert states(lender) == [("denial", "cancelled"), ("reversal", "sent")]


def test_a_denial_that_is_overturned_after_a_connection_claimed_it_does_not_leave(lender, smtp, monkeypatch):
    claim = email_queue.claim

    def claim_and_overturn(**options):
        monkeypatch.setattr(email_queue, "claim", claim)
        claimed = claim(**options)
        lender.store(OVERTURNED)
        return claimed

    monkeypatch.setattr(email_queue, "claim", claim_and_overturn)
    lender.decide(declined())
    assert (states(lender), smtp.seen) == ([("denial", "cancelled")], [])


@pytest.mark.parametrize(("covers_it", "state"), [(True, "to_email"), (False, "sent")])
def test_a_pause_stops_an_email_that_a_connection_has_claimed(lender, smtp, monkeypatch, covers_it, state):
    claim = email_queue.claim
    only = None if covers_it else ModelVersion.objects.get()  # the denial is a rule's, so no model gave it

    def claim_and_pause(**options):
        monkeypatch.setattr(email_queue, "claim", claim)
        claimed = claim(**options)
        pause = Pause(creditor=lender.creditor, model_version=only, note="A wrong phrase")
        pause_sending(pause=pause, by="test", now=lender.now)
        return claimed

    monkeypatch.setattr(email_queue, "claim", claim_and_pause)
    assert outcome(lender.decide(declined())) == (state, "")


def test_a_refusal_of_the_old_address_does_not_stop_email_to_the_new(lender, smtp, monkeypatch):
    def move():
        change(lender, lender.notice(), email="new@example.com")
        process_due(lambda: lender.now)

    smtp.script.append("refuse")
    during_first_send(monkeypatch, move)
    assert outcome(lender.decide(declined())) == ("sent", "")
    assert [message["To"] for message in smtp.kept] == ["new@example.com"]
    assert smtp.seen[0]["Message-ID"] != smtp.seen[1]["Message-ID"]


def test_the_watchdog_leaves_an_email_that_is_being_sent(lender, smtp, monkeypatch):
    smtp.script.append("defer")
    notice = lender.decide(declined())
    lender.now += timedelta(days=17)
    during_first_send(monkeypatch, lambda: email_queue.print_what_cannot_wait(now=lender.now))
    email_queue.send_due(lambda: lender.now)
    assert (*outcome(notice), notice.status.paper_only) == ("sent", "", False)


def test_a_server_that_offers_no_tls_gets_nothing_where_tls_is_required(lender, smtp, settings):
    settings.EMAIL_USE_TLS = True
    assert outcome(lender.decide(declined())) == ("to_email", "retrying")
    assert not smtp.seen


@pytest.mark.parametrize(
    ("url", "is_encrypted"),
    [
        ("smtp://mail.example.com", True),
        ("smtp://mail.example.com:25?EMAIL_USE_TLS=0", True),
        ("smtp+ssl://mail.example.com", True),
        ("smtp://127.0.0.1:2525", False),
    ],
)
def test_tls_is_required_beyond_loopback(monkeypatch, url, is_encrypted):
    monkeypatch.setenv("EMAIL_URL", url)
    found = mail_settings(environ.Env())
    assert bool(found.get("EMAIL_USE_TLS") or found.get("EMAIL_USE_SSL")) == is_encrypted


@pytest.mark.parametrize(
    ("url", "starts_with_tls"),
    [
        ("smtps://mail.example.com:465", True),
        ("smtp://mail.example.com:465", True),
        ("smtps://mail.example.com:2465", True),
        ("smtps://mail.example.com:587", False),
    ],
)
def test_tls_comes_first_on_a_port_that_expects_it(monkeypatch, url, starts_with_tls):
    monkeypatch.setenv("EMAIL_URL", url)
    found = mail_settings(environ.Env())
    assert (bool(found.get("EMAIL_USE_SSL")), found["EMAIL_USE_TLS"]) == (
        starts_with_tls,
        not starts_with_tls,
    )


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("consolemail://", "must start with"),
        ("postmark://?server_token=t", "lacks webhook_secret"),
        ("mailgun://?api_key=k&webhook_secret=a:b", "lacks webhook_signing_key"),
        ("mailgun://?api_key=k&webhook_signing_key=&webhook_secret=a:b", "lacks webhook_signing_key"),
        ("postmark://?server_token=t&webhook_secret=short", "user:password"),
        ("postmark://?server_token=t&webhook_secret=a:b&api_url=http://api.example.com/", "https"),
    ],
)
def test_an_unsafe_email_url_stops_start_up(monkeypatch, url, message):
    monkeypatch.setenv("EMAIL_URL", url)
    with pytest.raises(ImproperlyConfigured, match=message):
        mail_settings(environ.Env())
