"""The page behind an invitation's link. It is the one workbench page that needs no sign-in."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from notices.core.errors import Refused
from notices.core.models import User
from notices.lenders import people
from notices.workbench.first_page import first_page_at
from notices.workbench.pages import refusals


class NewAccount(UserCreationForm[User]):
    first_name = forms.CharField(max_length=150, help_text="Your name is shown beside what you approve.")
    last_name = forms.CharField(max_length=150)

    class Meta:
        model = User
        fields = ["first_name", "last_name", "username"]
        help_texts = {"username": ""}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 12 characters, and not a common password."
        self.fields["password2"].help_text = ""
        self.fields["username"].widget.attrs.pop("autofocus", None)


@never_cache
@sensitive_post_parameters()
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    def show(status: int = 200, **context: Any) -> HttpResponse:
        return render(request, "admin/setup/invitation.html", context, status=status)

    try:
        found = people.invitation_for(token, now=timezone.now())
    except Refused as error:
        return show(410, gone=error)
    data = request.POST if request.method == "POST" else None
    if isinstance(request.user, User):
        form = forms.Form(data)
        if form.is_valid():
            with refusals(form):
                return first_page_at(
                    people.accept(token=token, user=request.user, now=timezone.now()), request.user
                )
        return show(invitation=found, form=form)
    account = NewAccount(data, initial={"username": found.email})
    if account.is_valid():
        with refusals(account):
            people.accept(token=token, user=account.save(commit=False), now=timezone.now())
            return perform_login(request, account.instance)
    return show(invitation=found, form=account)
