"""gunicorn's settings: `gunicorn -c python:config.gunicorn config.wsgi`, which `reasonbook serve` runs."""

import gc
import os
from typing import Any

import django
from django.conf import settings
from django.utils import timezone

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

worker_class = "gthread"
threads = 8
timeout = 300
graceful_timeout = 10
logconfig_dict = {
    **settings.LOGGING,
    "loggers": {
        **settings.LOGGING["loggers"],
        "gunicorn.error": {"level": "WARNING", "handlers": [], "propagate": True},
        # Its lines hold whole addresses, with their tokens. Reasonbook logs each request's route instead.
        "gunicorn.access": {"level": "ERROR", "handlers": [], "propagate": False},
    },
}


def on_starting(server: Any) -> None:
    django.setup()
    from notices.core.installation import check_ready_or_exit

    for address in server.cfg.address:
        check_ready_or_exit(bind=address[0] if isinstance(address, tuple) else "localhost")


def post_worker_init(worker: Any) -> None:
    from notices.api.warm_up import warm_up

    # In one of the threads that serve requests, since each has its own connection to the database.
    worker.tpool.submit(warm_up, now=timezone.now()).result()
    # What is loaded by now stays for good, and a request's own objects are freed as it ends.
    gc.collect()
    gc.freeze()
