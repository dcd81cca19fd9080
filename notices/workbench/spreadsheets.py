"""Tables that people take from a page or give to one."""

import io
from collections.abc import Iterable, Sequence

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse

from notices.workbench.pages import download
from notices.workbench.routing import Visit
from scoring import tables

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class TableField(forms.FileField):
    def __init__(self, *, label: str, megabytes: int) -> None:
        super().__init__(label=label, help_text=f"CSV, Excel or JSON Lines, up to {megabytes} MB.")
        self.megabytes = megabytes

    def validate(self, value: UploadedFile) -> None:
        super().validate(value)
        if (value.size or 0) > self.megabytes * 1024 * 1024:
            raise forms.ValidationError(f"The file is larger than {self.megabytes} MB. Split it.")


def spreadsheet(request: Visit, rows: Iterable[Sequence[object]], name: str) -> HttpResponse:
    """A workbook to download, or CSV if the request has `format=csv`."""
    if request.GET.get("format") == "csv":
        # Without the byte-order mark, Excel reads accents in the machine's own code page.
        return download("".join(tables.write_csv(rows)).encode("utf-8-sig"), f"{name}.csv", "text/csv")
    tables.write_xlsx(rows, file := io.BytesIO())
    return download(file.getvalue(), f"{name}.xlsx", XLSX)
