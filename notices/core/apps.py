from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CoreConfig(AppConfig):
    name = "notices.core"

    def ready(self) -> None:
        from notices.core import triggers

        # SQLite drops a table's triggers whenever a migration rebuilds it.
        post_migrate.connect(triggers.install, sender=self)
