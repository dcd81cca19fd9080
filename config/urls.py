from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from notices.workbench.invitation import invitation

handler400 = "notices.operations.error_pages.bad_request"
handler500 = "notices.operations.error_pages.server_error"

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("letter/", include("notices.portal.urls")),
    path("mail-events/", include("notices.delivery.urls")),
    path("invitation/<slug:token>/", invitation, name="invitation"),
    path("api/v1/", include("notices.api.urls")),
    path("", include("notices.accounts.urls")),
    path("admin/", admin.site.urls),
]
