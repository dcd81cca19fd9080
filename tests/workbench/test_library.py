import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from notices.core import approvals
from notices.core.models import Event, Proposal
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import Role
from notices.wording import library
from notices.wording.models import Phrase, Wording
from tests.helpers.lender import Lender, denial
from tests.helpers.visitor import text, typed


@pytest.fixture
def debt(lender):
    return Phrase.objects.get(reason__code="debt", language="en")


def edit(officer, phrase, **changes):
    """Send the editor's form as it opens, with `changes`."""
    return officer.post("phrase", phrase.pk, **(typed(officer.get("phrase", phrase.pk)) | changes))


def shown(response):
    return {line.reason.code: line for lines in response.context["groups"].values() for line in lines}


def test_the_grid_tells_approved_from_drafted_and_missing(lender, visit):
    for code, situation in [("debt", "high"), ("collateral", "any")]:
        draft = {"situation": situation, "statement": "Value of the pledge", "submit": False}
        library.draft_wording(reason=lender.reason(code), by=lender.officer, now=lender.now, **draft)
    lines = shown(visit().get("library"))
    assert [cell.text for cell in lines["debt"].cells[:5]] == [
        "Approved",
        "Draft",
        "Missing",
        "Missing",
        "Approved",
    ]
    assert set(shown(visit().get("library", show="live"))) == {"debt", "income", "missed_payments"}
    assert set(shown(visit().get("library", show="gaps"))) == {"collateral"}


def test_a_new_reason_leads_to_its_first_wording_and_a_code_is_used_once(visit):
    officer, form = visit(), {"name": "Time at address", "category": "debts", "comes_from": "anywhere"}
    assert "English · Any value" in text(officer.post("new_reason", **form))
    assert "already a reason with the code time_at_address" in text(officer.post("new_reason", **form))


def test_the_starter_library_arrives_as_labelled_drafts(lender, visit):
    assert "Model-written starter drafts" in text(visit().post("starter_library", languages=["en"]))
    assert Wording.objects.count() == 12


def test_typing_shows_checks_and_the_letter_and_saves_nothing(visit, debt):
    officer = visit()
    url = officer.url("phrase_preview", debt.reason_id, language="en", situation="low")
    page = officer.client.post(url, {"statement": "<b>Internal policy</b>"}).content.decode()
    assert "callout bad" in page
    assert "&lt;b&gt;Internal policy" in page.partition('class="letter"')[2]
    assert not Phrase.objects.filter(situation="low").exists()


def test_faulty_wording_can_be_saved_but_not_submitted(visit, debt):
    assert "is not a placeholder" in text(edit(visit(), debt, statement="Debt of {oops}", submit=""))
    assert approvals.open_proposal(Wording, debt) is None
    edit(visit(), debt, statement="Debt of {oops}")
    assert approvals.open_proposal(Wording, debt).state == "draft"


def test_dated_wording_starts_at_the_creditors_midnight_and_joins_the_history(lender, visit, debt):
    lender.decide(denial(applicant={"email_consent": False}))
    page = edit(visit(), debt, statement="Level of debt", effective_date="2026-04-01", submit="")
    assert text(page).count("1 unsent notice") == 1
    version = approvals.approve(
        proposal=approvals.open_proposal(Wording, debt), by=lender.approver, now=lender.now
    )
    assert version.effective_at.isoformat() == "2026-04-01T00:00:00-04:00"
    assert Rulebook(lender.creditor, lender.now).wording("debt", "en").statement == "Amount of debt"
    assert b"<del>Amount</del><ins>Level</ins>" in visit().get("phrase", debt.pk).content


def test_one_author_does_not_overwrite_another_unseen(lender, visit, debt):
    opened = typed(visit().get("phrase", debt.pk))
    edit(visit(lender.approver), debt, statement="Level of debt")
    assert "Someone changed this" in text(visit().post("phrase", debt.pk, **opened | {"statement": "Debts"}))


def test_retiring_needs_a_second_person(lender, visit, debt):
    assert "Notices that need it are held" in text(visit().get("retire_phrase", debt.pk))
    visit().post("retire_phrase", debt.pk)
    assert approvals.open_proposal(Wording, debt).draft.retired
    assert not Wording.current(debt, lender.now).retired


def test_a_special_code_gets_a_phrase_of_its_own(visit, debt):
    officer = visit()
    editor = officer.get("reason", debt.reason_id, language="en", kind="special", value="-9")
    officer.client.post(editor.redirect_chain[-1][0], {"statement": "No record of debts"})
    assert Proposal.objects.get(state="draft").draft.phrase.situation == "special:-9"


def test_the_sheet_goes_out_and_comes_back(visit):
    def send(content):
        return text(visit().post("phrase_sheet", file=SimpleUploadedFile("counsel.csv", content)))

    sheet = visit().get("phrase_sheet_file", format="csv").content
    assert "Row 2, column language" in send(sheet.replace(b",en,", b",fr,"))
    assert "Submitted for approval: 1. Unchanged rows skipped: 11." in send(
        sheet.replace(b"Amount of debt", b"Debt level")
    )


def test_an_auditor_only_reads_and_another_creditors_phrase_is_not_found(lender, visit, debt):
    auditor = visit(lender.user(Role.AUDITOR))
    assert "Save draft" not in text(auditor.get("phrase", debt.pk))
    assert auditor.post("phrase", debt.pk, statement="Debts").status_code == 403
    theirs = Lender("other").word("debt", "Amount of debt").phrase
    assert visit().get("phrase", theirs.pk).status_code == 404


def test_a_reason_is_renamed_on_the_record_and_keeps_its_code(lender, visit):
    reason = lender.reason("debt")
    page = text(
        visit().post("rename_reason", reason.pk, name="Money owed", category=reason.category, code="x")
    )
    assert "Money owed" in page
    assert lender.reason("debt").name == "Money owed"
    assert Event.objects.get(name="reason.renamed").details["before"]["name"] == reason.name
