from django.urls import path
from drf_spectacular.views import SpectacularAPIView

from notices.api import intake

app_name = "api"
urlpatterns = [
    path("decisions/", intake.Decisions.as_view(), name="decisions"),
    path("contacts/", intake.Contacts.as_view(), name="contacts"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
]
