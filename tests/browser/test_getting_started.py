"""The path of docs/getting-started.md, from `reasonbook setup` to a delivered notice, with its cost counted.

Every page that either person loads is counted, and every box that they type in, tick or choose from.
The browser does the counting, so no step can be left out of it.
"""

import io
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pytest
from django.core.management import call_command
from django.utils import timezone
from playwright.sync_api import expect

from notices.core.models import Event, Proposal
from notices.letters.models import NoticeStatus
from notices.pipeline.worker import work_until_idle
from tests.helpers.lender import pdf_text
from tests.helpers.signing_in import PASSWORD, code

pytestmark = pytest.mark.usefixtures("guarded")

MAX_PAGE_LOADS, MAX_FIELDS = 20, 25
DECISIONS = """\
reference,product,outcome,received_date,decided_date,reasons,report_used,\
name,address,city,state,postal_code,email,email_consent
A-1,auto-loan,denied,{today},{today},insufficient_income,no,\
Avery Sample,12 Fictional Way,Springfield,IL,62701,avery@example.com,yes
"""


class Effort:
    def __init__(self, page):
        self.pages, self.fields = [], set()
        page.on("load", lambda page: self.pages.append(urlsplit(page.url).path))
        page.expose_function("touched", lambda name: self.fields.add((len(self.pages), name)))
        page.add_init_script(
            "addEventListener('input', ({target: box}) =>"
            " touched(box.name + (box.type == 'checkbox' ? box.value : '')), true)"
        )


def fill(tab, values):
    for label, value in values.items():
        tab.page.get_by_label(label, exact=True).fill(value)


def enrol_a_phone(tab):
    fill(tab, {"Authenticator code": code(tab.page.locator("code").inner_text())})
    tab.press("Turn it on")
    tab.press("Continue")


def give_the_facts(tab):
    fill(tab, {"Name": "First Example Bank"})
    tab.page.get_by_label("Credit union", exact=True).check()
    tab.press("Add the creditor")
    fill(tab, {"Address": "1 Example Plaza\nExampleton, IL 60000", "Telephone": "1-800-555-0142"})
    fill(tab, {"Email address for notices": "notices@bank.example.com"})
    tab.page.get_by_label("Creditor type").select_option("federal_credit_union")
    tab.page.get_by_label("None of these").check()
    tab.page.get_by_label("Delivery").select_option("email")
    fill(tab, {"Your own email address": "officer@bank.example.com"})
    for words in ("1 Example Plaza", "1-800-555-0142", "National Credit Union Administration"):
        expect(tab.page.locator(".letter")).to_contain_text(words)
    tab.press("Email me this letter and continue")


def approve(tab, invitation):
    tab.open(urlsplit(invitation).path)
    fill(tab, {"First name": "Sample", "Last name": "Approver"})
    fill(tab, {"Password": PASSWORD, "Password confirmation": PASSWORD})
    tab.press("Create my account")
    enrol_a_phone(tab)
    assert tab.page.evaluate("document.body.scrollHeight") < 6000
    tab.page.get_by_label("I have read the standard wording").check()
    tab.press("Approve")


def upload_a_denial(tab):
    tab.open("upload", "first-example-bank")
    content = DECISIONS.format(today=timezone.localdate(timezone=ZoneInfo("America/New_York"))).encode()
    file = {"name": "decisions.csv", "mimeType": "text/csv", "buffer": content}
    tab.page.locator("input[type=file]").set_input_files(file)
    tab.press("Upload")
    tab.press("Start the dry run")
    work_until_idle()
    tab.press("Store the rows")
    work_until_idle()


def test_two_people_get_from_setup_to_a_delivered_notice_with_one_approval(tab, mailoutbox):
    effort, browser = Effort(tab.page), tab.page.context
    call_command("setup", stdout=(said := io.StringIO()))
    tab.open("/")
    fill(tab, {"Username": "admin", "Password": said.getvalue().split()[-1]})
    tab.press("Sign in")
    enrol_a_phone(tab)

    give_the_facts(tab)
    [sample] = mailoutbox
    assert sample.to == ["officer@bank.example.com"]
    key = tab.page.get_by_label("Your recovery key").input_value()
    tab.press("I have stored it")
    fill(tab, {"Recovery key": key, "Your colleague's email address": "approver@example.com"})
    tab.press("Submit for approval")
    invitation, officer = tab.page.get_by_label("The link for").input_value(), browser.cookies()

    browser.clear_cookies()
    approve(tab, invitation)
    browser.clear_cookies()
    browser.add_cookies(officer)  # back at the first person's window, whose page links to the upload
    upload_a_denial(tab)

    [email] = [message for message in mailoutbox if message.to == ["avery@example.com"]]
    letter = pdf_text(email.attachments[0].content)
    for words in ("First Example Bank", "Auto loan", "Income insufficient", "National Credit Union"):
        assert words in letter
    assert NoticeStatus.objects.get().state == "sent"
    # The parts of a change set are never submitted or approved by themselves.
    submitted = Event.objects.filter(name="proposal.submitted").values("subject_id")
    assert [row.state for row in Proposal.objects.filter(pk__in=submitted)] == ["approved"]
    print(f"{len(effort.pages)} page loads and {len(effort.fields)} fields")
    assert len(effort.pages) <= MAX_PAGE_LOADS, effort.pages
    assert len(effort.fields) <= MAX_FIELDS, effort.fields
