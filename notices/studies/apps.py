from django.apps import AppConfig


class StudiesConfig(AppConfig):
    name = "notices.studies"
    label = "insights"  # its tables and released migrations go by this

    def ready(self) -> None:
        from notices.audit import purges
        from notices.delivery import attention
        from notices.studies import reference_checks, retention
        from notices.studies.quarterly import orders

        purges.applications_purged.connect(retention.forget_applications)
        purges.limits_applied.connect(retention.apply_bureau_limit)
        attention.OTHER_CONCERNS.extend([reference_checks.concern, orders.concern])
