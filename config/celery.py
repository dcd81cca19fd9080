"""The Celery application: `celery -A config worker` and `celery -A config beat`."""

import os
from typing import Any

from celery import Celery
from celery.signals import setup_logging

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
# Django's checks would import every page, which no worker shows. It makes its own: `check_ready_or_exit`.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

app = Celery("reasonbook", include=["notices.pipeline.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@setup_logging.connect
def keep_djangos_logging(**_: Any) -> None:
    """With no receiver here, Celery adds handlers of its own, which log exceptions' messages."""
