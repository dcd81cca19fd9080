import io
from datetime import UTC, date, datetime

import pytest
from django.core.exceptions import PermissionDenied
from openpyxl import load_workbook

from notices.core import approvals
from notices.core.errors import Refused
from notices.core.models import Proposal, stored_name
from notices.decisions.rulebook import Rulebook
from notices.lenders.models import Role
from notices.wording import library, sheets
from notices.wording.models import Wording
from scoring import tables
from tests.helpers.lender import NOW, Lender

JULY = datetime(2026, 7, 1, 4, tzinfo=UTC)  # midnight in New York
HEADER = "reason,language,situation,statement\n"


def exported(lender):
    header, *rows = sheets.export_rows(creditor=lender.creditor, now=NOW)
    return {(row[0], row[3]): dict(zip(header, row, strict=True)) for row in rows}


def saved(rows, kind="csv"):
    grid = [list(next(iter(rows.values()))), *(list(row.values()) for row in rows.values())]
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
    with pytest.raises(
        sheets.SheetRefused, match=r"stamp: This phrase changed .* reads “Total amount of debt"
    ):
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


def approve(lender, proposal):
    if proposal.state == "draft":
        approvals.submit(proposal=proposal, by=lender.officer, now=NOW)
    return approvals.approve(proposal=proposal, by=lender.approver, now=NOW)


def debt_on(lender, moment):
    return Rulebook(lender.creditor, moment).wording("debt", "en").statement


@pytest.mark.parametrize("sheet", ["csv", "xlsx", "from before the column existed"])
def test_an_edit_of_scheduled_wording_keeps_its_start_date(lender, sheet):
    lender.word("debt", "Total debt", effective_at=JULY)
    row = exported(lender)["debt", "en"]
    assert (row["statement"], row["takes_effect"], row["status"]) == ("Total debt", "2026-07-01", "Scheduled")
    row["statement"] = "Total amount of debt"
    if sheet.startswith("from"):
        del row["takes_effect"]
        row["stamp"] = row["stamp"][:13]
    approve(lender, *load(lender, saved({1: row}, "xlsx" if sheet == "xlsx" else "csv")).drafts)
    assert (debt_on(lender, NOW), debt_on(lender, JULY)) == ("Amount of debt", "Total amount of debt")


def test_counsel_can_move_or_erase_a_start_date(lender):
    lender.word("debt", "Total debt", effective_at=JULY)
    stale = exported(lender)["debt", "en"]
    approve(lender, *load(lender, saved({1: stale | {"takes_effect": date(2026, 8, 1)}}, "xlsx")).drafts)
    assert debt_on(lender, JULY) == "Amount of debt"
    assert debt_on(lender, JULY.replace(month=8)) == "Total debt"
    assert not load(lender, saved({1: stale})).drafts
    with pytest.raises(sheets.SheetRefused, match=r"date changed after the export\. It is now 2026-08-01"):
        load(lender, saved({1: stale | {"takes_effect": ""}}))
    row = exported(lender)["debt", "en"]
    for wrong in ("soon", "2025-08-01"):
        with pytest.raises(sheets.SheetRefused, match="Row 2, column takes_effect"):
            load(lender, saved({1: row | {"takes_effect": wrong}}))
    approve(lender, *load(lender, saved({1: row | {"takes_effect": ""}})).drafts)
    assert debt_on(lender, NOW) == "Total debt"


@pytest.mark.parametrize("state", ["is being retired", "was retired"])
def test_a_sheet_neither_overwrites_a_retirement_nor_revives_its_phrase(lender, state):
    rows, phrase = exported(lender), lender.reason("debt").phrases.get(language="en")
    retirement = library.retire(phrase=phrase, by=lender.officer, now=NOW)
    if state == "was retired":
        approve(lender, retirement)
    assert not load(lender, saved(rows)).drafts
    rows["debt", "en"]["statement"] = "Level of debt"
    with pytest.raises(sheets.SheetRefused, match=f"column statement: This phrase {state}"):
        load(lender, saved(rows))
    assert Proposal.objects.filter(version_type=stored_name(Wording)).latest("pk").draft.retired


def test_a_name_and_a_category_changed_on_one_row_are_saved(lender):
    rows = exported(lender)
    rows["debt", "en"] |= {"reason_name": "Total owed", "category": "Income"}
    result = load(lender, saved(rows))
    assert (result.drafts, result.unchanged, result.renamed) == ([], 11, [lender.reason("debt")])
    assert (lender.reason("debt").name, lender.reason("debt").category) == ("Total owed", "income")
    assert not load(lender, saved(rows)).renamed


@pytest.mark.parametrize(
    ("english", "spanish", "fault"),
    [
        ({"reason_name": "RequiredNotice"}, {"reason_name": "Owing"}, "changes this to something else"),
        ({"reason_name": "income"}, {}, "already has the name “Income”"),
        ({"category": "Sundries"}, {}, "column category: Choose one of"),
    ],
)
def test_a_name_or_category_that_cannot_be_saved_refuses_the_sheet(lender, english, spanish, fault):
    rows = exported(lender)
    rows["debt", "en"] |= english
    rows["debt", "es"] |= spanish
    with pytest.raises(sheets.SheetRefused, match=fault):
        load(lender, saved(rows))


def test_an_old_sheet_does_not_undo_a_later_rename(lender):
    rows = exported(lender)
    library.rename_reason(
        reason=lender.reason("debt"), name="RequiredNotice", category="debts", by=lender.officer, now=NOW
    )
    assert not load(lender, saved(rows)).renamed
    rows["debt", "en"]["reason_name"] = "Owing"
    with pytest.raises(sheets.SheetRefused, match=r"changed after the export\. Here it is “RequiredNotice”"):
        load(lender, saved(rows))


def test_the_workbook_is_wide_enough_to_read_and_wraps_long_sentences():
    sentence = "Lenders weigh how much you owe. " * 8
    tables.write_xlsx([["language", "education"], ["en", sentence]], file := io.BytesIO())
    sheet = load_workbook(file).active
    assert [sheet.column_dimensions[column].width for column in "AB"] == [10, 62]
    assert (sheet["B2"].alignment.wrap_text, sheet["A2"].alignment.vertical) == (True, "top")
