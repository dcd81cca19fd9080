from django.apps import AppConfig


class InsightsConfig(AppConfig):
    name = "notices.insights"

    def ready(self) -> None:
        from notices.delivery import attention
        from notices.insights import monitoring, retention
        from notices.oversight import purging

        purging.applications_purged.connect(retention.forget_applications)
        purging.limits_applied.connect(retention.apply_bureau_limit)
        attention.OTHER_CONCERNS.append(monitoring.concern)
