from django.apps import AppConfig


class DeliveryConfig(AppConfig):
    name = "notices.delivery"

    def ready(self) -> None:
        from notices.delivery import events, paper, webhooks  # noqa: F401 (connects their receivers)
