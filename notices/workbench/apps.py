from django.apps import AppConfig
from django.contrib.admin import apps


class WorkbenchConfig(AppConfig):
    name = "notices.workbench"


class AdminConfig(apps.SimpleAdminConfig):
    """Makes the workbench `django.contrib.admin.site`, and looks for no app's stock admin pages."""

    default = False
    default_site = "notices.workbench.site.Workbench"
