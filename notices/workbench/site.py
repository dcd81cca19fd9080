"""The admin site, which serves the registered screens and no model's stock pages."""

from allauth.account.views import login
from django.contrib.admin import AdminSite
from django.contrib.auth.views import LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, path
from django.views.generic import RedirectView

from notices.lenders.roles import creditors
from notices.workbench.first_page import first_page_at
from notices.workbench.gate import guarded
from notices.workbench.routing import Visit, screens


class Workbench(AdminSite):
    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active  # roles decide who gets in, not the staff flag

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [
            path("", self.admin_view(self.first_page), name="index"),
            path("login/", login, name="login"),
            path("logout/", LogoutView.as_view(next_page="admin:login"), name="logout"),
            *(path(s.route, self.admin_view(guarded(s)), name=s.name) for s in screens().values()),
            path("<slug:creditor>/", RedirectView.as_view(pattern_name="admin:home")),
        ]

    def first_page(self, request: Visit) -> HttpResponse:
        if creditor := creditors(request.user).first():
            return first_page_at(creditor, request.user)
        return redirect("admin:new_creditor")
