"""Shows a new recovery key once, and adopts it only when it is typed back on a page that does not show it."""

from django import forms
from django.http import HttpResponse

from notices.core import ledger, recovery
from notices.core.models import Installation
from notices.core.rights import Right
from notices.workbench.pages import done, page, refusals
from notices.workbench.routing import Visit, screen

SHOWN = "recovery_public_key"


class Proof(forms.Form):
    entered = forms.CharField(
        label="Recovery key",
        max_length=100,
        help_text="From your copy, to prove that it is right.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )


def make_key(request: Visit) -> str:
    key = recovery.new_recovery_key()
    request.session[SHOWN] = recovery.public_half(key)
    ledger.log("recovery_key.shown", Installation.objects.get(), by=request.user, now=request.now)
    return key


def prove_key(request: Visit, entered: str) -> None:
    recovery.prove(entered=entered, shown=request.session[SHOWN], by=request.user, now=request.now)
    del request.session[SHOWN]


@screen("recovery-key/", Right.VIEW, post=Right.ADMINISTER, under="setup")
def recovery_key(request: Visit) -> HttpResponse:
    step, key, form = request.POST.get("step"), "", None
    if request.method == "POST":
        recovery.require_operator(request.user)
    if step == "make":
        key = make_key(request)
    elif step in ("ask", "prove") and SHOWN in request.session:
        form = Proof(request.POST if step == "prove" else None)
        if form.is_valid():
            with refusals(form):
                prove_key(request, form.cleaned_data["entered"])
                return done(request, "The recovery key is set.", "setup")
    return page(
        request,
        "admin/setup/recovery_key.html",
        title="Recovery key",
        lead="If this server's own key is lost, only the recovery key can read a backup.",
        key=key,
        form=form,
        was_shown=SHOWN in request.session,
        has_lapsed=step in ("ask", "prove") and form is None,
        proven_at=Installation.objects.get().recovery_proven_at,
    )
