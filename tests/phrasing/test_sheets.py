import io

import pytest
from django.core.exceptions import PermissionDenied

from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Proposal
from notices.lenders.models import Role
from notices.phrasing import library, sheets
from notices.phrasing.rulebook import Rulebook
from scoring import tables
from tests.lender import NOW, Lender

HEADER = "reason,language,situation,statement\n"


def exported(lender):
    header, *rows = sheets.export_rows(creditor=lender.creditor, now=NOW)
    return {(row[0], row[3]): dict(zip(header, row, strict=True)) for row in rows}


def saved(rows, kind="csv"):
    grid = [sheets.COLUMNS, *(list(row.values()) for row in rows.values())]
    if kind == "csv":
        return "".join(tables.write_csv(grid)).encode()
    tables.write_xlsx(grid, file := io.BytesIO())
    return file.getvalue()


def load(lender, content, by=None):
    content = content.encode() if isinstance(content, str) else content
    return sheets.import_sheet(
        source=content, name="counsel", creditor=lender.creditor, by=by or lender.officer, now=NOW
    )


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_only_changed_rows_return_and_only_as_the_importers_drafts(lender, kind):
    rows = exported(lender)
    rows["debt", "es"]["action"] = "Reduzca sus saldos."
    result = load(lender, saved(rows, kind), by=lender.approver)
    [proposal] = result.drafts
    assert (result.unchanged, proposal.state, proposal.draft.action) == (11, "draft", "Reduzca sus saldos.")
    assert Rulebook(lender.creditor, NOW).wording("debt", "es").action == ""
    with pytest.raises(Refused, match="second person"):
        approvals.approve(proposal=proposal, by=lender.approver, now=NOW)
    assert not load(lender, saved(rows, kind)).drafts


def test_a_formula_leaves_as_text_and_comes_back_unchanged(lender):
    reason = lender.reason("debt")
    library.draft_wording(reason=reason, statement="=SUM(A1)", submit=False, by=lender.officer, now=NOW)
    content = saved(exported(lender))
    assert b",'=SUM(A1)," in content
    assert not load(lender, content).drafts


def test_an_old_sheet_does_not_undo_a_later_change(lender):
    rows = exported(lender)
    lender.word("debt", "Total amount of debt")
    assert not load(lender, saved(rows)).drafts
    rows["debt", "en"]["statement"] = "Level of debt"
    with pytest.raises(sheets.SheetRefused, match="column stamp: This phrase changed after the export"):
        load(lender, saved(rows))


def test_a_column_that_is_left_out_keeps_its_text(lender):
    [proposal] = load(lender, HEADER + "DEBT,English,Any,Level of debt").drafts
    assert (proposal.draft.statement, proposal.draft.education) == ("Level of debt", "Lenders weigh this.")


def test_one_creditors_sheet_starts_anothers_library(lender):
    other = Lender("other")
    assert len(load(other, saved(exported(lender))).drafts) == 12
    assert other.creditor.reasons.get(code="pay_stub").name == "Pay stub"


def test_every_fault_names_its_row_and_column_and_nothing_is_imported(lender):
    rows = ["debt,en,high,Debt is high", "dept,en,any,A", "debt,fr,any,A", "debt,en,huge,A", "debt,en,low,"]
    with pytest.raises(sheets.SheetRefused) as refusal:
        load(lender, HEADER + "\n".join([*rows, "debt,en,high,Again"]))
    assert [fault.partition(":")[0] for fault in refusal.value.faults] == [
        "Row 3, column reason",
        "Row 4, column language",
        "Row 5, column situation",
        "Row 6, column statement",
        "Row 7, column situation",
    ]
    assert not Proposal.objects.filter(state="draft").exists()


def test_an_auditor_cannot_import(lender):
    with pytest.raises(PermissionDenied):
        load(lender, HEADER + "debt,en,any,Level of debt", by=lender.user(Role.AUDITOR))
