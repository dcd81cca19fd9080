from importlib import import_module

from django.apps import AppConfig


class LendersConfig(AppConfig):
    name = "notices.lenders"

    def ready(self) -> None:
        import_module("notices.lenders.names")  # it listens for approvals
