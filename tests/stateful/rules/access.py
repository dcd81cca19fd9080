"""Looking at personal data, which must be logged."""

import io
import tempfile
from pathlib import Path

from django.core.management import call_command
from django.test import Client
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from notices.api.keys import create_key
from notices.audit.access_log import access_events
from notices.core import tasks
from notices.core.models import Event
from notices.letters.models import NoticeStatus
from notices.studies.quarterly.orders import order_report
from notices.studies.quarterly.quarter import Quarter
from notices.studies.quarterly.report_task import make_report
from tests.helpers.visitor import Visitor
from tests.stateful import reading
from tests.stateful.base import ANY, Machine, pick, when


class AccessRules(Machine):
    def logged(self, look):
        """Whoever is named in what `look` returns must gain an entry in their access log."""
        newest = Event.objects.latest("pk").pk
        content = look()
        for application in {someone.application for someone in reading.people_in(content, self.expected)}:
            entries = access_events(self.creditor, application.reference).filter(pk__gt=newest)
            assert entries.exists(), f"A look at {application.reference} is not in its access log"
        return content

    def page(self, address):
        self.browser = self.browser or Visitor(self.lender.officer, self.creditor).client

        def look():
            response = self.browser.get(address, follow=True)
            assert response.status_code < 500, address
            return response.getvalue()

        return self.logged(look).decode("latin-1")

    @when(Machine.kept)
    @rule(n=ANY)
    def look_at_an_application(self, n):
        """Its page, and each page and file about it that this links to."""
        page = self.page(f"/admin/sample/decisions/{self.decision(pick(self.kept(), n)).pk}/")
        for address in reading.links_in(page):
            self.page(address)

    @when(Machine.kept)
    @rule(n=ANY)
    def read_reasons_by_api(self, n):
        reference = pick(self.kept(), n).reference
        _, key = create_key(
            creditor=self.creditor, name="Screen", scopes=["notices"], by="test", now=self.lender.now
        )
        answer = Client().get(f"/api/v1/decisions/{reference}/", headers={"Authorization": f"Bearer {key}"})
        for notice in answer.json()["notices"]:
            if notice["reasons"]:
                self.shown[notice["id"]] = (
                    [reason["statement"] for reason in notice["reasons"]],
                    Event.objects.latest("pk").pk,
                )

    @invariant()
    def a_letter_says_what_was_shown_or_the_change_is_recorded(self):
        for uuid, (statements, then) in self.shown.items():
            status = NoticeStatus.objects.get(notice__uuid=uuid)
            if status.state == "sent" and status.letter and status.application.key.wrapped:
                printed = status.letter.content.letter.model_dump_json()
                changes = Event.objects.filter(
                    name="reasons.changed", application_id=status.application_id, pk__gt=then
                )
                assert all(statement in printed for statement in statements) or changes.exists()

    @when(lambda self: not self.creditor.quarterly_reports.exists())  # once, since it is slow
    @rule()
    def make_the_quarterly_report(self):
        quarter, officer = Quarter.of(self.creditor.date_at(self.lender.now)), self.lender.officer
        report = order_report(creditor=self.creditor, quarter=quarter, by=officer, now=self.lender.now)
        tasks.run_next(self.creditor.quarterly_reports.all(), make_report, lambda: self.lender.now)
        page = self.page(f"/admin/sample/reports/{report.pk}/")
        assert "What needs attention" in page
        assert not list(reading.people_in(page.encode("latin-1"), self.expected))

    @rule(command=st.sampled_from(["export", "evidence", "replay"]))
    def run_a_command(self, command):
        with tempfile.TemporaryDirectory() as folder:
            arguments = {"export": [folder], "evidence": [f"{folder}/pack.zip"], "replay": []}[command]

            def look():
                call_command(command, *arguments, stdout=io.StringIO())
                return [file.read_bytes() for file in Path(folder).iterdir()]

            if self.kept():
                self.logged(look)
