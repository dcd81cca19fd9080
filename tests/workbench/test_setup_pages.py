import io
from datetime import date

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from notices import law
from notices.audit.verification import verify
from notices.core import approvals
from notices.core.models import Proposal
from notices.credit_models import mappings
from notices.credit_models.models import ModelMapping
from notices.lenders.models import CreditorProfile, ProductPolicy, Role
from notices.wording import library
from notices.wording.models import BureauTable, Reason, RuleTable
from tests.helpers.lender import denial, pdf_text
from tests.helpers.visitor import Visitor, rows, text

PROFILE = {
    "legal_name": "New Bank, N.A.",
    "address": "1 Example Plaza\r\nExampleton, IL 60000",
    "phone": "1-800-555-0100",
    "email": "notices@bank.example.com",
    "colour": "#1f3a5f",
    "regime": "us",
    "creditor_type": "federal_credit_union",
    **{f"state_{key}": "no" for key in law.state_additions()},
}
POLICY = {
    "printed_name": "Auto loan",
    "variant": "plain",
    "delivery": "paper",
    "review": "none",
    **dict.fromkeys(["reason_cap", "mailing_days", "review_amount", "quiet_days"], 4),
}


def submit_profile(new, **changes):
    fingerprint = new.page.post("profile", **PROFILE | changes).context["form"].initial["fingerprint"]
    new.page.post("standard_wording", fingerprint=fingerprint, confirmed="on")
    return approvals.open_proposal(CreditorProfile, new.creditor)


def approve_all(lender):
    for proposal in Proposal.objects.filter(state="submitted").order_by("-pk"):
        approvals.approve(proposal=proposal, by=lender.approver, now=lender.now)


def test_a_lender_with_no_model_or_bureau_is_set_up_in_one_round_of_approvals(new, mailoutbox):
    assert "Next: write the profile" in text(new.page.get("setup"))
    live = POLICY | {"live_date": "2026-03-10"}
    assert "Submit the creditor's profile" in text(new.page.post("product", new.product.pk, **live))
    submit_profile(new)
    new.word("debt", "Amount of debt")
    new.page.post("product", new.product.pk, **live)
    assert "Next: send a sample" in text(new.page.get("setup"))
    new.page.post("mail_test")
    assert [message.to for message in mailoutbox] == [[new.officer.email]]
    assert "Nothing is left for you to do now" in text(new.page.get("setup"))
    approve_all(new)
    assert "Next: enter a decision" in text(new.page.get("setup"))


def test_a_profile_needs_a_type_and_an_answer_for_each_state(new):
    refused = new.page.post("profile", **PROFILE | {"state_ohio": "", "creditor_type": ""})
    assert set(refused.context["form"].errors) == {"state_ohio", "creditor_type"}
    assert not Proposal.objects.exists()


def test_the_approver_sees_the_agency_and_the_texts_that_the_author_confirmed(new):
    assert (
        b"National Credit Union Administration"
        in new.page.get("agency", creditor_type="federal_credit_union").content
    )
    proposal = submit_profile(new, state_ohio="yes", spanish="on")
    assert (proposal.state, proposal.draft.state_additions) == ("submitted", ("ohio",))
    shown = text(Visitor(new.approver, new.creditor).get("proposal", proposal.pk))
    assert "Your letters name National Credit Union Administration" in shown
    assert all(" ".join(each.text.split()) in shown for each in proposal.draft.texts_to_confirm(new.now))


def test_texts_are_not_confirmed_for_a_profile_that_changed_while_they_were_read(new):
    fingerprint = new.page.post("profile", **PROFILE).context["form"].initial["fingerprint"]
    new.page.post("profile", **PROFILE, spanish="on")
    assert "changed after" in text(new.page.post("standard_wording", fingerprint=fingerprint, confirmed="on"))
    assert approvals.open_proposal(CreditorProfile, new.creditor).draft.confirmed_texts == []


def test_a_logo_is_cleaned_kept_through_later_edits_and_can_be_removed(new):
    def logo(**changes):
        new.page.post("profile", **PROFILE, **changes)
        return approvals.open_proposal(CreditorProfile, new.creditor).draft.logo

    refused = new.page.post("profile", **PROFILE, logo_file=SimpleUploadedFile("logo.png", b"<svg/>"))
    assert "logo_file" in refused.context["form"].errors
    Image.new("RGB", (40, 20), "navy").save(jpeg := io.BytesIO(), "JPEG")
    stored = logo(logo_file=SimpleUploadedFile("logo.jpg", jpeg.getvalue()))
    assert stored.startswith("iVBOR")
    assert logo(website="bank.example.com") == stored
    assert logo(remove_logo="on") == ""


def test_a_product_is_previewed_without_being_saved_and_a_refused_one_leaves_nothing(visit, lender):
    assert "Auto loan" in text(visit().post("new_product", **POLICY, preview=""))
    assert "also uses consumer reports" in text(visit().post("new_product", **POLICY, uses_scores="on"))
    assert lender.creditor.products.count() == 1
    visit().post("new_product", **POLICY)
    product = lender.creditor.products.get(code="auto-loan")
    assert ProductPolicy.current(product, lender.now) is None
    assert "Auto loan" in pdf_text(visit().get("product_sample", product.pk).content)


def test_rule_codes_are_imported_for_checking_then_edited_and_approved(visit, lender):
    file = SimpleUploadedFile("rules.csv", b"Rule;Reason\n007;Missed payments\nbankruptcy;\n")
    form = visit().post("rule_table", **rows(), action="import", file=file).context["rows"].formset
    assert form.initial == [
        {"code": "007", "reason": "missed_payments"},
        {"code": "bankruptcy", "reason": "bankruptcy"},
    ]
    assert approvals.open_proposal(RuleTable, lender.creditor) is None
    twice = rows(*form.initial, {"code": "007", "reason": "debt"})
    assert "007 is listed twice" in text(visit().post("rule_table", **twice))
    visit().post("rule_table", **twice, **{"form-0-DELETE": "on"})
    approve_all(lender)
    codes = RuleTable.current(lender.creditor, lender.now).codes
    assert codes == {"007": {"reason": "debt"}, "bankruptcy": {"reason": "bankruptcy"}}


def test_a_nationwide_bureau_is_suggested_and_keeps_what_was_typed_through_an_import(visit, lender):
    details = {
        name: visit().get("new_bureau", like="equifax").context["form"][name].value()
        for name in ("name", "address")
    }
    details["phone"] = "1-800-555-0142"
    file = SimpleUploadedFile("factors.csv", b"code,description,inquiries\n08,Too many inquiries,yes\n")
    page = visit().post("new_bureau", **details, **rows(), action="import", file=file)
    assert page.context["form"]["phone"].value() == "1-800-555-0142"
    visit().post("new_bureau", **details, **rows(*page.context["rows"].formset.initial))
    approve_all(lender)
    table = BureauTable.current(lender.creditor.bureaus.get(code="equifax"), lender.now)
    assert table.factors == {"08": {"text": "Too many inquiries", "inquiries": True}}


def test_an_invitation_is_shown_once_and_emailed_only_through_a_mail_server(
    visit, lender, settings, mailoutbox
):
    admin = visit(lender.user(Role.ADMINISTRATOR))
    link = admin.post("people", email="new@example.com", roles="approver").context["invited"]["link"]
    assert link in mailoutbox[0].body
    assert link not in admin.get("people").content.decode()
    settings.MAIL_SERVER_SET = False
    assert "It was not emailed" in text(admin.post("people", email="next@example.com", roles="auditor"))
    assert len(mailoutbox) == 1


def test_a_deactivated_person_is_signed_out_at_once(visit, lender):
    officer = visit()
    visit(lender.user(Role.ADMINISTRATOR)).post("person", lender.officer.pk, active="no")
    assert "login" in officer.get("setup").redirect_chain[-1][0]


def test_an_auditor_reads_the_set_up_and_changes_nothing(visit, lender):
    auditor = visit(lender.user(Role.AUDITOR))
    assert auditor.get("setup").status_code == 200
    for name in ("starter_wording", "profile", "rule_table"):
        assert auditor.get(name).status_code == 200
        assert auditor.post(name).status_code == 403
    assert auditor.get("people").status_code == auditor.get("new_model").status_code == 403


def test_a_product_that_was_never_approved_is_removed_and_its_code_is_free_again(visit, lender):
    visit().post("new_product", **POLICY)
    product = lender.creditor.products.get(code="auto-loan")
    proposal = approvals.open_proposal(ProductPolicy, product)
    approvals.comment(proposal=proposal, text="Is this right?", by=lender.approver, now=lender.now)
    assert visit().url("remove_product", product.pk) in visit().get("product", product.pk).content.decode()
    assert "The product is removed" in text(visit().post("remove_product", product.pk))
    assert list(lender.creditor.products.all()) == [lender.product]
    assert visit().get("proposal", proposal.pk).status_code == 404
    assert "Auto loan" not in text(visit().get("approvals", show="closed"))
    assert list(verify()) == []
    assert "is submitted" in text(visit().post("new_product", **POLICY))


def test_a_product_that_is_live_or_has_an_application_stays(visit, lender):
    assert "approved to go live" in text(visit().post("remove_product", lender.product.pk))
    visit().post("new_product", **POLICY)
    lender.store(denial(product="auto-loan"))
    used = lender.creditor.products.get(code="auto-loan")
    assert "has applications" in text(visit().post("remove_product", used.pk))
    assert approvals.open_proposal(ProductPolicy, used)


def test_a_first_profile_is_refused_on_its_own_page_before_the_texts_are_read(new):
    assert "“abc” is not a telephone number" in text(new.page.post("profile", **PROFILE | {"phone": "abc"}))
    assert "No font can print" in text(new.page.post("profile", **PROFILE | {"legal_name": "王 Bank"}))
    assert not Proposal.objects.exists()


def test_a_trial_model_leaves_the_step_optional_and_can_be_discarded(new):
    trial = new.register("v1")
    assert "Model Optional No model is live. Map the inputs of v1" in text(new.page.get("setup"))
    for _ in range(2):
        assert not new.page.post("discard_model", trial.pk).context["rows"]
    assert "v1" not in text(new.page.get("setup"))
    approvals.propose(draft=ModelMapping(model_version=trial), submit=False, by=new.officer, now=new.now)
    assert new.page.get("models").context["rows"]


def test_the_checklist_calls_no_step_done_that_is_not(lender, visit):
    assert "Model Done Live: v1" in text(visit().get("setup"))
    version = lender.creditor.model_versions.get()
    assert "Retire it instead" in text(visit().post("discard_model", version.pk))
    retirement = mappings.retire(version=version, by=lender.officer, now=lender.now)
    approvals.approve(proposal=retirement, by=lender.approver, now=lender.now)
    unworded = Reason(creditor=lender.creditor, code="other", name="Other", category="income")
    library.add_reason(reason=unworded, by=lender.officer, now=lender.now)
    lender.set_policy(live_date=date(2026, 4, 1))

    shown = text(visit().get("setup"))
    assert "Model Optional No model is live" in shown
    assert "Wording Partly done Reasons with approved wording: 6 of 7" in shown
    assert "Product Waiting The first goes live on" in shown
