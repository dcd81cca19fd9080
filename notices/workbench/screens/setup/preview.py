"""The sample letter that set-up shows beside a profile or a policy."""

from typing import Any

from django.http import HttpResponse

from notices.core.errors import Hold, Refused
from notices.letters import layout
from notices.letters.samples import sample_letter
from notices.wording.models import Wording
from notices.wording.models.wording import ANY
from notices.workbench.pages import download
from notices.workbench.routing import Visit

REASONS_SHOWN = 2


def preview(request: Visit, **drafts: Any) -> dict[str, Any]:
    """The `letter` under a `profile` or `policy`, or else the `hold` that a real one would meet."""
    approved = Wording.in_effect(request.now).filter(
        phrase__reason__creditor=request.creditor, phrase__language="en", phrase__situation=ANY, retired=False
    )
    wordings = list(approved.select_related("phrase__reason").order_by("pk")[:REASONS_SHOWN])
    try:
        return {
            "letter": sample_letter(creditor=request.creditor, wordings=wordings, now=request.now, **drafts)
        }
    except Hold as hold:
        return {"hold": hold}


def as_pdf(shown: dict[str, Any]) -> HttpResponse:
    try:
        if "hold" in shown:
            raise shown["hold"]
        return download(layout.to_pdf(shown["letter"]), "sample-letter.pdf", "application/pdf", inline=True)
    except Hold as hold:
        raise Refused(str(hold)) from hold
