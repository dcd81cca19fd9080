"""Where a person starts at a creditor, on signing in or on accepting its invitation."""

from django.http import HttpResponse
from django.shortcuts import redirect

from notices.configuration.models import ChangeSet
from notices.core import approvals
from notices.core.models import User
from notices.lenders.models import Creditor


def first_page_at(creditor: Creditor, user: User) -> HttpResponse:
    # Whoever was invited to approve a new creditor's set-up has nothing else to do yet.
    set_up = None if creditor.profiles.exists() else approvals.open_proposal(ChangeSet, creditor)
    if set_up and not approvals.obstacle(set_up, user):
        return redirect("admin:proposal", creditor.code, set_up.pk)
    return redirect("admin:home", creditor.code)
