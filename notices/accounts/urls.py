"""Only these of allauth's pages exist. There is no signing up, and no reset by email."""

from allauth.account import views as account
from allauth.socialaccount import views as social
from django.urls import include, path
from django.views.generic import RedirectView

to_own_account = RedirectView.as_view(pattern_name="mfa_index")

urlpatterns = [
    path("admin/login/", account.login, name="account_login"),
    path("account/", include("allauth.mfa.urls")),
    path("account/sign-out/", account.logout, name="account_logout"),
    path("account/inactive/", account.account_inactive, name="account_inactive"),
    path("account/confirm/", account.reauthenticate, name="account_reauthenticate"),
    path("account/password/", account.password_change, name="account_change_password"),
    path("account/password/set/", to_own_account, name="account_set_password"),
    path("account/linked/", to_own_account, name="socialaccount_connections"),
    path("account/cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
    path("account/", include("allauth.socialaccount.providers.openid_connect.urls")),
]
