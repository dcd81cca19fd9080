"""The demo's bank with a stream of denials that all go by email. Import it after `django.setup()`."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from notices.core.models import Installation
from notices.demo import applicants, credit_models, lender


class Workload:
    def __init__(self) -> None:
        loans = credit_models.read_loans()
        self.models = first, second = credit_models.train(loans)
        self.population = loans
        self._failing = loans[(first.risk(loans) > first.cutoff) & (second.risk(loans) > second.cutoff)]
        with transaction.atomic():
            Installation.objects.update(is_demo=True)
            self.creditor = lender.set_up(
                loans=loans, models=self.models, now=timezone.now() - timedelta(days=60)
            )

    def denials(self, count: int, *, prefix: str = "LOAD", joint_every: int = 0) -> list[applicants.Row]:
        today = self.creditor.date_at(timezone.now())
        rows = applicants.decisions(loans=self._failing, models=self.models, count=count, today=today)
        for number, row in enumerate(rows, 1):
            row.update(reference=f"{prefix}-{number}", product="personal", email_consent="yes")
            row.update(received_date=today, completed_date=today, decided_date=today)
            if joint_every and number % joint_every == 0:
                applicants.add_co_applicant(row)
                row.update(co_applicant_email_consent="yes")
        return rows
