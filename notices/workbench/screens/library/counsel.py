"""The library as a spreadsheet for counsel, out and back."""

from django import forms
from django.http import HttpResponse

from notices.core.rights import Right
from notices.wording import sheets
from notices.workbench.pages import done, page, posted
from notices.workbench.routing import Visit, screen
from notices.workbench.spreadsheets import TableField, spreadsheet
from scoring.tables import TableError

MAX_FAULTS_SHOWN = 100


class SheetForm(forms.Form):
    file = TableField(label="The returned sheet", megabytes=10)


@screen("library/sheet/", Right.VIEW, post=Right.PROPOSE, under="library")
def phrase_sheet(request: Visit) -> HttpResponse:
    form = SheetForm(posted(request), request.FILES or None)
    faults = []
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            result = sheets.import_sheet(
                source=file.read(),
                name=file.name,
                creditor=request.creditor,
                submit="drafts" not in request.POST,
                by=request.user,
                now=request.now,
            )
        except sheets.SheetRefused as refusal:
            faults = refusal.faults
        except TableError as error:
            faults = [str(error)]
        else:
            return _imported(request, result)
    return page(
        request,
        "admin/library/sheet.html",
        title="Sheet for counsel",
        lead="Send the wording out as a spreadsheet, and take the changes back for approval.",
        form=form,
        faults=faults[:MAX_FAULTS_SHOWN],
        more=max(0, len(faults) - MAX_FAULTS_SHOWN),
    )


def _imported(request: Visit, result: sheets.Imported) -> HttpResponse:
    unsubmitted = len(result.drafts) - result.submitted
    counts = {
        "Submitted for approval": result.submitted,
        "Drafts made" if "drafts" in request.POST else "Kept as drafts, for failing a check": unsubmitted,
        "Reasons with a new name or category": len(result.renamed),
    }
    message = "".join(f"{label}: {count:,}. " for label, count in counts.items() if count)
    message += f"Unchanged rows skipped: {result.unchanged:,}."
    if unsubmitted:
        return done(request, message, "approvals", show="drafts")
    return done(request, message, "library", show="open" if result.drafts else "")


@screen("library/sheet/download/", Right.VIEW, under="library")
def phrase_sheet_file(request: Visit) -> HttpResponse:
    rows = sheets.export_rows(creditor=request.creditor, now=request.now)
    return spreadsheet(request, rows, f"{request.creditor.code}-wording-{request.today}")
