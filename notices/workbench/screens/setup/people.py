"""Who works at this creditor, in which roles, and who is invited."""

from itertools import groupby
from operator import attrgetter

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import capfirst

from notices.core.models import User
from notices.core.rights import Right
from notices.lenders import people as actions
from notices.lenders.models import Role
from notices.lenders.roles import RIGHTS
from notices.workbench.pages import done, page, posted, refusals
from notices.workbench.routing import Menu, Visit, link, screen


class Roles(forms.Form):
    roles = forms.MultipleChoiceField(
        choices=Role.choices, widget=forms.CheckboxSelectMultiple, required=False
    )


class Invite(Roles):
    email = forms.EmailField(max_length=254)
    field_order = ["email", "roles"]


@screen("people/", Right.ADMINISTER, post=Right.ADMINISTER, menu=Menu("Set-up", "People", "group", 60))
def people(request: Visit) -> HttpResponse:
    creditor, start = request.creditor, {"roles": [Role.APPROVER]}
    form, invited = Invite(posted(request), initial=start), None
    if form.is_valid():
        with refusals(form):
            about = {
                "creditor": creditor,
                "email": form.cleaned_data["email"],
                "by": request.user,
                "now": request.now,
            }
            address = actions.invite(roles=form.cleaned_data["roles"], **about)
            # The link is shown in this response only: a redirect would have to keep it somewhere.
            invited = {
                "email": about["email"],
                "link": address,
                "emailed": actions.email_invitation(link=address, **about),
            }
            form = Invite(initial=start)
    members = creditor.memberships.select_related("user").order_by("user__username", "role")
    return page(
        request,
        "admin/setup/people.html",
        title="People",
        lead="Roles apply to this creditor only. Whatever their roles, nobody approves their own change.",
        form=form,
        invited=invited,
        members=[
            (user, [m.get_role_display() for m in held])
            for user, held in groupby(members, attrgetter("user"))
        ],
        invitations=creditor.invitations.order_by("email"),
        rights=[(role.label, capfirst("; ".join(r for r in Right if r in RIGHTS[role]))) for role in Role],
        valid_days=actions.VALID_FOR.days,
    )


@screen("people/<int:pk>/", Right.ADMINISTER, post=Right.ADMINISTER, under="people")
def person(request: Visit, pk: int) -> HttpResponse:
    creditor = request.creditor
    user = get_object_or_404(User.objects.filter(memberships__creditor=creditor).distinct(), pk=pk)
    if "active" in request.POST:
        active = request.POST["active"] == "yes"
        actions.set_active(user=user, creditor=creditor, active=active, by=request.user, now=request.now)
        return done(request, f"The account is {'active again' if active else 'deactivated'}.", "people")
    held = list(creditor.memberships.filter(user=user).values_list("role", flat=True))
    form = Roles(posted(request), initial={"roles": held})
    if form.is_valid():
        with refusals(form):
            roles = form.cleaned_data["roles"]
            actions.set_roles(user=user, creditor=creditor, roles=roles, by=request.user, now=request.now)
            return done(request, "The roles are saved.", "people")
    obstacle = actions.account_obstacle(user, by=request.user)
    return page(
        request, "admin/setup/person.html", title=str(user), person=user, form=form, obstacle=obstacle
    )


@screen("people/invitations/<int:pk>/withdraw/", Right.ADMINISTER, post=Right.ADMINISTER, under="people")
def withdraw_invitation(request: Visit, pk: int) -> HttpResponse:
    invitation = get_object_or_404(request.creditor.invitations, pk=pk)
    if request.method != "POST":
        return redirect(link(request, "people"))
    actions.withdraw(invitation=invitation, by=request.user, now=request.now)
    return done(request, "The invitation is withdrawn.", "people")
