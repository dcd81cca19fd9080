import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
application = get_wsgi_application()

from notices.core.installation import check_ready_or_exit  # noqa: E402 (models need the loaded apps)

check_ready_or_exit()
