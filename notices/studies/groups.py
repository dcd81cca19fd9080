"""Gathers what tells a study each applicant's groups: demographic data, and names and ZIP codes for BISG."""

import pandas as pd

from notices.core.errors import Refused
from notices.decisions.addresses import is_in_us
from notices.decisions.models import Contact
from notices.studies.inputs import Growing
from notices.studies.models import Demographics
from notices.studies.stored import Case
from scoring.studies.settings import GroupSettings


class Groups:
    def __init__(self, settings: GroupSettings) -> None:
        self.bisg = settings.bisg
        self._demographics = Growing(reference=object, attribute=str, group=str, probability=float)
        self._applicants = Growing(reference=object, name=object, postal_code=str, business=bool)

    def add(self, cases: dict[int, Case]) -> None:
        stored = Demographics.objects.filter(application__in=cases).values_list("application", "sealed")
        self._demographics.add(
            [
                (cases[pk].reference, attribute, group, probability)
                for pk, sealed in stored.order_by("application")
                for attribute, shares in cases[pk].decrypt(sealed).items()
                for group, probability in shares.items()
            ]
        )
        contacts = Contact.objects.filter(application__in=cases, applicant__party="primary").order_by("pk")
        newest, rows = dict(contacts.values_list("application", "sealed")), []
        for pk, case in cases.items():
            details = case.decrypt(newest[pk]) if pk in newest else {}
            # Many countries' postal codes have five digits too.
            postal_code = details.get("postal_code") if is_in_us(details.get("country", "")) else None
            rows.append(
                (case.reference, details.get("name") if self.bisg else None, postal_code, case.business)
            )
        self._applicants.add(rows)

    def frames(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The demographics and the applicants. Never keep the second: no estimate or name is stored."""
        demographics = self._demographics.frame()
        if demographics.empty and not self.bisg:
            raise Refused(
                "None of these applications has demographic data. Add it under Study data, or have the study "
                "estimate race with BISG."
            )
        return demographics, self._applicants.frame()
