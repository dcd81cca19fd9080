"""An installation of its own for a benchmark."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.helpers.services import Site, private_services


@contextmanager
def private_site(*, with_redis: bool = True, postgres_in: Path | None = None) -> Iterator[Site]:
    """Start the services, point this process and its children at them, and set Reasonbook up."""
    with private_services(with_redis=with_redis, postgres_in=postgres_in) as site:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="config.settings",
            REASONBOOK_HOME=str(site.folder / "home"),
            REASONBOOK_MASTER_KEY="",
            REASONBOOK_REPORT_DAYS="0",
            DATABASE_URL=site.postgres.url,
            REDIS_URL=site.redis_url,
            EMAIL_URL=site.mail.url,
            OMP_NUM_THREADS="1",
        )
        import django
        from django.utils import timezone

        django.setup()
        from notices.core.installation import install

        install(now=timezone.now())
        yield site
