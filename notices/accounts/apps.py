from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "notices.accounts"

    def ready(self) -> None:
        from notices.accounts import events  # noqa: F401 (connects its receivers)
