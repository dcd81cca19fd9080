"""The applicant's page shows one person their own notice, and nobody anything else."""

import tomllib
from datetime import date
from importlib.resources import files

import pytest
from django.test import Client

from notices.decisions.models import ApplicantRequest
from notices.letters import notice_actions
from notices.letters.models import Pause
from tests.helpers.lender import REPORT, outcome, person
from tests.helpers.pages import hidden_fields
from tests.helpers.sending import OVERTURNED, declined, link_in, states


@pytest.fixture
def send(lender, mailoutbox, clock):
    clock.follow(lender)
    lender.set_policy(delivery="link")

    def send(decision=None):
        lender.decide(decision or declined())
        return link_in(mailoutbox[-1])

    return send


@pytest.fixture
def client():
    return Client(enforce_csrf_checks=True, headers={"Origin": "null"})


def answer(client, url, text="62701"):
    return client.post(url, {"answer": text}, follow=True).text


def test_only_the_right_answer_shows_the_notice_and_stops_the_clock(lender, send, client):
    url = send()
    assert "Avery" not in client.get(url).text
    assert client.get(url + "notice.pdf").status_code == 303
    assert "does not match" in answer(client, url, "62702")
    assert outcome(lender.notice()) == ("link_sent", "")
    lender.work(days=2)
    page = answer(client, url, " 62701-1234 ")
    assert all(words in page for words in ("Amount of debt", "Lenders weigh this.", "Check your records."))
    status = lender.notice().status
    assert (status.state, status.channel, status.sent_date) == ("sent", "link", date(2026, 3, 12))
    assert client.get(url + "notice.pdf").content == status.letter.pdf
    client.post(url + "close/")
    assert "Avery" not in client.get(url).text


def test_every_answer_is_private_and_runs_no_script(send, client):
    url = send(declined(name="<script>Avery"))
    pages = [client.get(url), client.post(url, {"answer": "62701"}, follow=True), client.get("/letter/none/")]
    for response in [*pages, client.get(url + "notice.pdf")]:
        assert (response["Cache-Control"], response["Referrer-Policy"]) == ("no-store", "no-referrer")
    for response in pages:
        assert response["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in response["Content-Security-Policy"]
        assert "<script" not in response.text
    assert pages[-1].status_code == 404


def test_the_last_four_digits_are_asked_in_the_letters_language(send, client):
    url = send(declined(id_last4="0042", language="es"))
    assert "Últimos cuatro" in client.get(url).text
    assert "No coincide" in answer(client, url, "62701")
    assert "Su nivel de deuda" in answer(client, url, "0042")


def test_guesses_are_limited_by_the_hour_and_in_all(lender, send, client):
    url = send()
    for refusal in ("Too many tries", "Too many tries", "is locked"):
        for _ in range(5):
            assert "does not match" in answer(client, url, "00000")
        assert refusal in answer(Client(), url)
        lender.work(hours=1)
    assert "too many wrong answers" in answer(client, url)
    lender.work(days=17)
    assert outcome(lender.notice()) == ("to_print", "link_unopened")


def test_an_expired_link_is_renewed_only_to_the_address_on_record(lender, send, client, mailoutbox):
    url = send()
    answer(client, url)
    lender.work(days=31)
    assert "has expired" in answer(client, url)
    for _ in range(5):
        client.post(url + "renew/", {"email": "other@example.com"})
    lender.work()
    assert [email.to for email in mailoutbox] == [["avery@example.com"]] * 4
    assert "Amount of debt" in answer(client, link_in(mailoutbox[-1]))


def test_opening_the_link_takes_a_waiting_letter_out_of_print(lender, send, client):
    url = send()
    lender.work(days=17)
    answer(client, url)
    assert outcome(lender.notice()) == ("sent", "")


def test_a_paused_changing_or_cancelled_notice_is_never_shown(lender, send, client):
    url = send()
    pause = notice_actions.pause_sending(
        pause=Pause(creditor=lender.creditor, note="Checking"), by="test", now=lender.now
    )
    assert "not available" in answer(client, url)
    notice_actions.resume_sending(pause=pause, by=lender.officer, now=lender.now)
    lender.store(OVERTURNED)
    assert "not available" in answer(client, url)
    lender.work()
    assert "not available" in answer(client, url)
    assert states(lender) == [("denial", "cancelled")]


def test_a_plain_notice_is_explained_but_never_with_another_persons_facts(lender, send, client, mailoutbox):
    lender.set_policy(variant="plain")
    lender.word("bankruptcy", "Bankruptcy", education="Courts keep this record.", action="Read the docket.")
    other = person(party="co_applicant", name="Blake Sample", email="blake@example.com")
    people = [person(), {**other, "reports": [{**REPORT, "score": 587}]}]
    send({**declined(), "applicants": people, "rules": ["debt@primary", "bankruptcy@co_applicant"]})
    mine, theirs = (link_in(email) for email in sorted(mailoutbox, key=lambda email: email.to))
    page = answer(client, mine).partition("<main>")[2].replace(mine, "")
    assert all(words in page for words in ("More about the reasons", "Lenders weigh this.", "612"))
    assert not [words for words in ("587", "Blake", "Courts keep", "Read the docket") if words in page]
    assert client.get(theirs + "notice.pdf").status_code == 303


def test_a_request_opens_one_case_with_its_own_clock(lender, send, client):
    url = send()
    client.post(url + "ask/", {"kind": "review"})
    assert not ApplicantRequest.objects.exists()
    answer(client, url)
    assert "was not sent" in client.post(url + "ask/", {"kind": "source"}).text
    assert "was not sent" in client.post(url + "ask/", {"kind": "review", "text": "a" * 2001}).text
    for _ in range(2):
        page = client.post(url + "ask/", {"kind": "correction", "text": "I paid it."}, follow=True).text
        assert "will answer by April 9, 2026" in page
        assert "was not sent" not in page
    assert ApplicantRequest.objects.get().text == "I paid it."


def test_asking_for_reasons_brings_a_statement_that_closes_the_case(lender, send, client, mailoutbox):
    lender.set_policy(reasons_on_request=True)
    url = send()
    assert "Amount of debt" not in answer(client, url)
    client.post(url + "ask/", {"kind": "reasons"})
    lender.work()
    assert ApplicantRequest.objects.filter(answer=None).exists()
    assert "Amount of debt" in answer(Client(), link_in(mailoutbox[-1]))
    assert "have answered it" in client.get(url).text


def test_the_form_closes_after_sixty_days(lender, send, client, mailoutbox):
    url = send()
    answer(client, url)
    lender.work(days=60)
    client.post(url + "renew/")
    lender.work()
    url = link_in(mailoutbox[-1])
    assert "until May 9, 2026" in answer(client, url)
    lender.work(days=1)
    client.post(url + "ask/", {"kind": "review"})
    assert not ApplicantRequest.objects.exists()


def ask(client, url, kind, text=""):
    return client.post(url + "ask/", {"kind": kind, "text": text}, follow=True)


def test_a_request_sent_after_the_visit_has_ended_goes_with_the_next_right_answer(lender, send, client):
    url, text = send(), 'My "debt" is paid.\r\n<Call> me.'
    answer(client, url)
    client.cookies.clear()
    page = ask(client, url, "correction", text)
    assert "has not been sent yet" in page.text
    page = client.post(url, hidden_fields(page) | {"answer": "00000"})
    assert "Avery" not in page.text
    assert not ApplicantRequest.objects.exists()
    page = client.post(url, hidden_fields(page) | {"answer": "62701"}, follow=True)
    assert "will answer by April 9, 2026" in page.text
    assert ApplicantRequest.objects.get().text == 'My "debt" is paid.\n<Call> me.'


def test_a_request_that_the_page_cannot_take_is_handed_back_and_said_to_be_unsent(lender, send, client):
    url = send()
    answer(client, url)
    lender.work(days=31)
    page = ask(client, url, "review", "I have a new job.").text
    assert all(words in page for words in ("has expired", "was not sent", "I have a new job."))


def test_a_second_request_of_a_kind_is_kept_with_a_clock_of_its_own(lender, send, client):
    url = send()
    answer(client, url)
    ask(client, url, "correction", "My income is wrong.")
    lender.work(days=2)
    assert 'value="correction"' in client.get(url).text
    ask(client, url, "correction", "So is my address.")
    assert [(case.text, case.deadline) for case in ApplicantRequest.objects.order_by("pk")] == [
        ("My income is wrong.", date(2026, 4, 9)),
        ("So is my address.", date(2026, 4, 11)),
    ]


def test_an_empty_correction_is_asked_for_again_and_uses_up_nothing(send, client):
    url = send()
    answer(client, url)
    page = ask(client, url, "correction", " \r\n").text
    assert "Tell us what is wrong" in page
    assert 'value="correction" required checked' in page
    assert not ApplicantRequest.objects.exists()


def test_one_link_cannot_flood_the_queue_and_is_told_so(send, client, monkeypatch):
    monkeypatch.setattr("notices.portal.views.MAX_OPEN_REQUESTS", 2)
    url = send()
    answer(client, url)
    pages = [ask(client, url, "review", f"Point {number}").text for number in range(3)]
    assert ["was not sent" in page for page in pages] == [False, False, True]
    assert ("Point 2" in pages[2], ApplicantRequest.objects.count()) == (True, 2)


def test_in_spanish_a_request_is_never_called_what_the_denied_application_is():
    words = tomllib.loads(files("notices.portal").joinpath("words.toml").read_text(encoding="utf-8"))
    requests = [text["es"] for text in words.values() if "request" in text["en"].lower()]
    assert len(requests) > 3
    assert not [text for text in requests if "solicitud" in text.lower()]
