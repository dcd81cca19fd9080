"""Sending through a provider's API, and its events. The provider is a server on loopback."""

import base64
import hmac
import json
import socket
from datetime import date
from importlib import import_module
from types import SimpleNamespace

import environ
import pytest
from django.apps import apps
from django.db import connection

from config.mail import mail_settings
from notices.delivery.mailer import Mailer
from notices.delivery.messages import notice_email
from notices.letters.models import NoticeStatus
from tests.helpers.lender import outcome
from tests.helpers.sending import OVERTURNED, declined, link_in, results, states

TAKEN = (
    200,
    json.dumps({"ErrorCode": 0, "Message": "OK", "MessageID": "1", "To": "avery@example.com"}).encode(),
)
INACTIVE = (
    422,
    b'{"ErrorCode": 406, "Message": "Found inactive addresses: avery@example.com. Inactive recipients"}',
)
EVENTS = {
    "deferred": {"RecordType": "Bounce", "Type": "Transient"},
    "delivered": {"RecordType": "Delivery"},
    "bounced": {"RecordType": "Bounce", "Type": "HardBounce"},
}


@pytest.fixture
def use_provider(web, settings, monkeypatch):
    def use(url):
        monkeypatch.setenv("EMAIL_URL", f"{url}&webhook_secret=us:er&api_url={web.url}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in mail_settings(environ.Env()).items():
            setattr(settings, name, value)

    return use


@pytest.fixture
def tell(web, use_provider, client):
    """Sets Postmark up, and posts its event about the last email."""
    use_provider("postmark://?server_token=t")
    web.script.append(TAKEN)

    def post(event, *, secret=b"us:er", metadata=None, **fields):
        kind = EVENTS.get(event, {"RecordType": "Bounce", "Type": event})
        body = {**kind, **fields, "Metadata": metadata or json.loads(web.calls[-1][2])["Metadata"]}
        headers = {"Authorization": "Basic " + base64.b64encode(secret).decode()} if secret else {}
        return client.post(
            "/mail-events/", body, content_type="application/json", headers=headers
        ).status_code

    return post


def test_a_deferral_makes_no_paper_duplicate_in_any_order(lender, tell, web):
    notice = lender.decide(declined())
    for event in ("deferred", "delivered", "deferred", "delivered"):
        assert tell(event) == 200
        lender.work()
        assert outcome(notice) == ("sent", "")
    lender.work(days=20)
    assert results(notice) == ["started", "accepted", "delayed", "delivered"]
    assert outcome(notice) == ("sent", "")
    sent = json.loads(web.calls[0][2])
    assert sent["TrackLinks"] == "None"
    assert {"Name": "X-PM-KeepID", "Value": "true"} in sent["Headers"]


@pytest.mark.parametrize(
    "kind", ["Transient", "DnsError", "Unknown", "AutoResponder", "ChallengeVerification", "SpamNotification"]
)
def test_a_report_that_suggests_non_delivery_sends_paper_after_three_days(lender, tell, kind):
    notice = lender.decide(declined())
    tell(kind, Details="550 4.4.7 QUEUE.Expired")
    assert notice.steps.latest("pk").detail == "550 4.4.7 QUEUE.Expired"
    lender.work(hours=71)
    assert outcome(notice) == ("sent", "")
    lender.work(hours=1)
    assert outcome(notice) == ("to_print", "email_failed")
    assert (notice.status.sent_date, notice.status.may_have_arrived) == (None, True)


def test_paper_does_not_wait_for_a_delivery_past_the_last_day_for_mailing(lender, tell):
    notice = lender.decide(declined())
    lender.work(days=16)
    tell("deferred")
    lender.work(hours=1)
    assert outcome(notice) == ("sent", "")
    lender.work(hours=23)
    assert outcome(notice) == ("to_print", "email_failed")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("delivered_at", "state"), [("15:01", "to_print"), ("15:03", "sent")])
def test_only_a_delivery_after_the_report_counts_in_whichever_order_they_come(
    lender, tell, order, delivered_at, state
):
    notice = lender.decide(declined())
    for event, fields in [
        ("delivered", {"DeliveredAt": f"2026-03-10T{delivered_at}:00Z"}),
        ("Transient", {"BouncedAt": "2026-03-10T15:02:00Z"}),
    ][::order]:
        tell(event, **fields)
    lender.work(days=3)
    assert outcome(notice)[0] == state


def test_an_upgrade_finds_the_delays_that_no_delivery_followed(lender, tell, web):
    web.script.append(TAKEN)
    lost = lender.decide(declined())
    tell("deferred")
    arrived = lender.decide(declined("A-2"))
    tell("deferred")
    tell("delivered")
    NoticeStatus.objects.update(due_at=None)  # as version 0.1 left them
    migration = import_module("notices.delivery.migrations.0003_await_delayed_emails")
    migration.await_delivery(apps, SimpleNamespace(connection=connection))
    lender.work(days=3)
    assert (outcome(lost)[0], outcome(arrived)[0]) == ("to_print", "sent")


def test_a_late_delivery_saves_the_letter_that_waits_for_print(lender, tell):
    notice = lender.decide(declined())
    tell("deferred")
    lender.work(days=4)
    tell("delivered")
    assert (*outcome(notice), notice.status.sent_date) == ("sent", "", date(2026, 3, 14))


def test_a_doubt_that_overtakes_the_providers_answer_still_counts(lender, tell, monkeypatch):
    send = Mailer.send
    monkeypatch.setattr(Mailer, "send", lambda *args: (send(*args), tell("DnsError"))[0])
    notice = lender.decide(declined())
    lender.work(days=3)
    assert outcome(notice) == ("to_print", "email_failed")


@pytest.mark.parametrize(
    ("kind", "details"),
    [
        ("DMARCPolicy", ""),
        ("HardBounce", "550 5.7.26 No SPF"),
        ("HardBounce", "554 5.2.252 SendAsDenied"),
        ("HardBounce", "550 5.4.5 Daily sending quota exceeded"),
        ("HardBounce", "550 5.1.8 Access denied, bad outbound sender"),
    ],
)
def test_a_block_of_our_sender_goes_to_paper_and_is_no_bounce(lender, tell, kind, details):
    notice = lender.decide(declined())
    tell(kind, Details=details)
    assert (*outcome(notice), notice.status.may_have_arrived) == ("to_print", "email_failed", False)


def test_a_provider_that_refuses_the_connection_has_told_nobody(lender, tell, settings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.ANYMAIL["POSTMARK_API_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        lender.decide(declined())
        lender.decide(OVERTURNED)
    assert states(lender) == [("denial", "cancelled")]


@pytest.mark.parametrize(
    "events", [("delivered", "bounced", "bounced"), ("bounced", "delivered", "deferred")]
)
def test_a_hard_bounce_reopens_the_clock_in_any_order(lender, tell, events):
    notice = lender.decide(declined())
    for event in events:
        tell(event)
        lender.work()
    assert outcome(notice) == ("to_print", "bounced")
    assert (notice.status.sent_date, notice.status.may_have_arrived) == (None, False)


def test_a_bounce_that_overtakes_the_providers_answer_still_counts(lender, tell, monkeypatch):
    send = Mailer.send
    monkeypatch.setattr(Mailer, "send", lambda *args: (send(*args), tell("bounced"))[0])
    assert outcome(lender.decide(declined())) == ("to_print", "bounced")


def test_a_delivery_settles_a_lost_answer_without_a_second_email(lender, tell, web):
    web.script[0] = (None, b"")
    notice = lender.decide(declined())
    assert notice.status.may_have_arrived
    tell("delivered")
    lender.work(hours=1)
    assert (outcome(notice), len(web.calls)) == (("sent", ""), 1)


def test_a_bounce_makes_a_waiting_correction_needless(lender, tell):
    lender.decide(declined())
    lender.decide(OVERTURNED)
    tell("bounced")
    lender.work()
    assert states(lender) == [("denial", "cancelled"), ("reversal", "cancelled")]


def test_a_bounce_does_not_undo_an_opened_link(lender, tell, client):
    lender.set_policy(delivery="link")
    notice = lender.decide(declined())
    client.post(link_in(notice_email(notice.status.letter)), {"answer": "62701"})
    tell("bounced")
    assert (*outcome(notice), notice.status.may_have_arrived) == ("sent", "", True)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(INACTIVE, ("to_print", "bounced")), ((401, b"{}"), ("to_email", "retrying"))],
    ids=["inactive address", "wrong key"],
)
def test_only_a_refused_address_goes_to_paper_at_once(lender, tell, web, answer, expected):
    web.script[0] = answer
    notice = lender.decide(declined())
    assert (outcome(notice), notice.status.may_have_arrived) == (expected, False)


def test_an_answer_that_is_neither_yes_nor_no_does_not_count_as_sent(lender, tell, web):
    web.script[0] = (422, b'{"ErrorCode": 406, "Message": "In words that Anymail does not know"}')
    notice = lender.decide(declined())
    assert (*outcome(notice), notice.status.may_have_arrived) == ("to_email", "retrying", False)


def test_events_need_the_secret_and_one_of_our_letters(lender, tell, settings):
    notice = lender.decide(declined())
    assert (tell("bounced", secret=b""), tell("bounced", secret=b"us:other")) == (400, 400)
    assert tell("bounced", metadata={"reasonbook": f"another@{notice.status.letter_id}"}) == 200
    settings.ANYMAIL = {}
    assert tell("bounced") == 404
    assert outcome(notice) == ("sent", "")


def test_mailgun_sends_and_its_signed_failure_goes_to_paper_only_if_permanent(
    lender, web, use_provider, client
):
    use_provider("mailgun://?api_key=k&webhook_signing_key=s")
    web.script.append((200, b'{"id": "<1@example.com>", "message": "Queued. Thank you."}'))
    notice = lender.decide(declined())
    key = notice.status.letter.delivery_key
    assert f'name="v:reasonbook"\r\n\r\n{key}'.encode() in web.calls[0][2]
    signature = {"timestamp": "1", "token": "t", "signature": hmac.digest(b"s", b"1t", "sha256").hex()}
    headers = {"Authorization": "Basic " + base64.b64encode(b"us:er").decode()}
    for severity, state in [("temporary", "sent"), ("permanent", "to_print")]:
        event = {"event": "failed", "severity": severity, "user-variables": {"reasonbook": key}}
        body = {"signature": signature, "event-data": event}
        client.post("/mail-events/", body, content_type="application/json", headers=headers)
        assert outcome(notice)[0] == state
