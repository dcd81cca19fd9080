"""Emailing a sample letter to yourself, to try the mail server."""

from django.http import HttpResponse

from notices.core.errors import Refused
from notices.core.rights import Right
from notices.delivery.sample_email import send_sample
from notices.letters.samples import sample_profile
from notices.workbench.pages import confirm, done
from notices.workbench.routing import Visit, link, screen
from notices.workbench.screens.setup.preview import preview


@screen("setup/mail-test/", Right.PROPOSE, post=Right.PROPOSE, under="setup")
def mail_test(request: Visit) -> HttpResponse:
    shown, sender = preview(request), sample_profile(request.creditor, request.now).email
    if request.method == "POST":
        if not sender or "hold" in shown:
            raise Refused(str(shown.get("hold", "Write the profile first. It has the address to send from.")))
        send_sample(
            creditor=request.creditor, letter=shown["letter"], sender=sender, by=request.user, now=request.now
        )
        return done(request, "The mail server took the sample letter. Check that it arrives.", "setup")
    return confirm(
        request,
        title="Email yourself a sample letter",
        lead="It is about a fictional applicant, and goes through the same mail server as a notice.",
        facts={
            "From": sender or "No profile yet",
            "To": request.user.email or "You have no email address yet",
        },
        letter=shown.get("letter"),
        button="Send the sample",
        back=link(request, "setup"),
    )
