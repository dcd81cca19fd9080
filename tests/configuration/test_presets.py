from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPSenderRefused
from urllib.parse import urlsplit

import pytest
from django.core.mail.backends.locmem import EmailBackend

from notices import law
from notices.configuration.content import read_content
from notices.configuration.models import ChangeSet
from notices.configuration.presets import Answers, presets, set_up
from notices.configuration.sections import SECTIONS
from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Installation, Proposal
from notices.lenders import people
from notices.lenders.addresses import us_address_problems
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters.models import NoticeStatus
from notices.wording import starter
from tests.helpers.lender import Lender, denial, pdf_text
from tests.helpers.visitor import Visitor, text, typed

FACTS = {
    "legal_name": "New Bank, N.A.",
    "address": "1 Example Plaza\r\nExampleton, IL 60000",
    "phone": "1-800-555-0142",
    "email": "notices@bank.example.com",
    "colour": "#1f3a5f",
    "creditor_type": "national_bank",
    "states": ["ohio"],
    "products": ["auto-loan"],
    "bureaus": ["equifax"],
    "delivery": "email",
    "own_email": "me@bank.example.com",
}


def drafted(new):
    return approvals.open_proposal(ChangeSet, new.creditor)


@pytest.mark.parametrize("preset", presets().values(), ids=presets())
def test_a_preset_names_only_what_exists_and_words_under_half_of_the_reasons(preset):
    assert set(preset.creditor_types) <= set(law.creditor_types())
    listed = {*preset.wording, *(code for product in preset.products.values() for code in product.wording)}
    wanted = set_up(
        preset, Answers({"languages": ["en"]}, preset.products, ["equifax"], "link"), "2026-03-10"
    )
    assert {address.key[0] for address in wanted if address.section == "wording"} == listed
    assert len(listed) < len(starter.reasons()) / 2
    for address, stated in wanted.items():
        if address.section != "profile":
            assert read_content(stated, SECTIONS[address.section].stated_fields)[1] == []


def test_one_approval_goes_live_and_another_reason_is_held_until_one_more_click(new, mailoutbox):
    review = new.page.post("preset_facts", **FACTS)
    assert "Ohio" in text(review)
    assert "Value or type of collateral not sufficient" in text(review)
    assert "Length of time in business" not in text(review)
    [sample] = mailoutbox
    assert (sample.to, sample.from_email) == (
        ["me@bank.example.com"],
        '"New Bank, N.A." <notices@bank.example.com>',
    )
    assert "1-800-555-0142" in pdf_text(sample.attachments[0].content)
    new.page.post("preset_review", fingerprint=drafted(new).fingerprint)
    assert "Bank preset Waiting" in text(new.page.get("setup"))

    with pytest.raises(Refused, match="second person"):
        approvals.approve(proposal=drafted(new), confirmed=True, by=new.officer, now=new.now)
    with pytest.raises(Refused, match="confirm the letters' standard wording"):
        approvals.approve(proposal=drafted(new), by=new.approver, now=new.now)
    approvals.approve(proposal=drafted(new), confirmed=True, by=new.approver, now=new.now)
    assert CreditorProfile.current(new.creditor, new.now).state_additions == ("ohio",)
    assert [policy.printed_name for policy in ProductPolicy.in_effect(new.now)] == ["Auto loan"]
    checklist = text(new.page.get("setup"))
    assert "Wording Partly done" in checklist
    assert "Credit bureau Partly done No key factors are listed for Equifax" in checklist

    plain = {"product": "auto-loan", "model": "", "score": None, "inputs": {}, "decided_date": "2026-03-10"}
    plain["applicant"] = {"reports": [], "report_used": False}
    new.store(
        denial("A-1", reasons=["overdrafts", "insufficient_income", "savings"], **plain),
        denial(
            "A-2",
            outcome="incomplete",
            missing_items=["missing_tax_returns"],
            respond_by_date="2026-04-01",
            **plain,
        ),
    )
    new.work()
    assert list(NoticeStatus.objects.values_list("cause", flat=True)) == ["missing_wording"] * 2
    assert new.page.url("starter_wording") in new.page.get("home").text
    auditor = Visitor(new.user("auditor"), new.creditor)
    assert "Approve the wording" in text(new.page.get("home"))
    assert "Approve the wording" not in text(auditor.get("home"))
    assert "need 3 more" in text(auditor.get("setup"))
    offers = [row["offer"] for row in new.page.get("starter_wording").context["rows"]]
    assert {offer.reason.code for offer in offers} == {"overdrafts", "savings", "missing_tax_returns"}
    new.page.post("starter_wording", reason=[f"{offer.reason.code}:{offer.fingerprint}" for offer in offers])
    new.work()
    assert list(NoticeStatus.objects.values_list("state", flat=True)) == ["sent"] * 2

    assert "already approved" in text(new.page.post("preset_facts", **FACTS))
    assert drafted(new) is None


def test_a_refused_sample_stops_a_set_up_that_sends_by_email_but_not_one_on_paper(new, monkeypatch):
    def refuse(self, messages):
        raise SMTPSenderRefused(553, b"Sender is not yours", "notices@bank.example.com")

    monkeypatch.setattr(EmailBackend, "send_messages", refuse)
    assert "Sender is not yours" in text(new.page.post("preset_facts", **FACTS))
    assert not Proposal.objects.exists()
    assert "did not take your sample" in text(new.page.post("preset_facts", **FACTS | {"delivery": "paper"}))


@pytest.mark.parametrize(
    "error",
    [
        SMTPRecipientsRefused({"me@bank.example.com": (550, b"5.7.1 Relaying\ndenied")}),
        SMTPDataError(550, b"5.7.1 Relaying denied"),
    ],
)
def test_a_refusal_is_shown_as_the_mail_server_wrote_it(new, monkeypatch, error):
    def refuse(self, messages):
        raise error

    monkeypatch.setattr(EmailBackend, "send_messages", refuse)
    assert "not sent: 550 5.7.1 Relaying denied. Fix" in text(new.page.post("preset_facts", **FACTS))


def test_a_zip_code_that_lost_a_digit_is_refused(new):
    answer = new.page.post("preset_facts", **FACTS | {"address": "14 Main Street\r\nPeoria, IL 6160"})
    assert "“6160” is not a ZIP code" in text(answer)
    assert not Proposal.objects.exists()
    for ending in ("IL 616022", "IL 61602-123", "MA 2108"):
        assert list(us_address_problems(f"1 Example Plaza, Exampleton, {ending}"))
    for ending in (
        "IL 61602",
        "IL 61602-1234",
        "IL 61602 1234",
        "Illinois",
        "PO BOX 12",
        "CO 12\nVail, CO 81657",
    ):
        assert not list(us_address_problems(f"1 Example Plaza, {ending}"))


def test_a_creditors_type_can_be_chosen_without_reading_the_others():
    labels = law.creditor_types()
    assert not [label for label in labels.values() if label.startswith("Other")]
    assert labels["federal_credit_union"] == "Federal credit union (assets of $10 billion or less)"


def test_an_invited_account_comes_to_the_set_up_and_a_rejection_leads_back_to_the_answers(
    new, client, settings
):
    settings.MAIL_SERVER_SET = False
    new.page.post("preset_facts", **FACTS)
    new.page.post("preset_review", fingerprint=drafted(new).fingerprint)
    colleague, pk = Lender("another").approver, drafted(new).pk
    invitation = people.invite(
        creditor=new.creditor,
        email="a@example.com",
        roles=["approver"],
        by=new.user("administrator"),
        now=new.now,
    )
    client.force_login(colleague)
    assert client.post(urlsplit(invitation).path).url == new.page.url("proposal", pk)

    approvals.reject(proposal=drafted(new), note="The street is misspelt.", by=new.approver, now=new.now)
    page = text(new.page.get("proposal", pk))
    assert page.index("Change your answers") < page.index("is misspelt") < page.index("Submit for approval")


def test_wrong_facts_send_no_sample_and_save_nothing(new, mailoutbox):
    for change in ({"states": []}, {"states": ["ohio", "none"]}, {"phone": "555"}, {"products": []}):
        assert new.page.post("preset_facts", **FACTS | change).context["form"].errors
    assert not mailoutbox
    assert not Proposal.objects.exists()


def test_the_answers_come_back_to_be_changed_and_a_stale_review_submits_nothing(new, settings):
    settings.MAIL_SERVER_SET = False
    review = new.page.post("preset_facts", **FACTS)
    assert "every notice will go on paper" in text(review)
    again = typed(new.page.get("preset_facts"))
    assert (again["phone"], again["states"], again["products"]) == ("1-800-555-0142", "ohio", "auto-loan")
    new.page.post("preset_facts", **again | {"phone": "1-800-555-0143"})
    assert "changed after you opened" in text(new.page.post("preset_review", **typed(review)))

    Installation.objects.update(recovery_proven_at=None)
    refused = new.page.post("preset_review", fingerprint=drafted(new).fingerprint)
    assert text(refused).count("Set a recovery key before going live") == 1
    assert drafted(new).state == "draft"
