"""Drives a lender through the real actions in any order, and compares each result with `expected.py`."""

from hypothesis.stateful import invariant

from notices.audit.verification import verify
from notices.letters.models import NoticeStatus
from tests.helpers import pages
from tests.stateful.base import pick
from tests.stateful.rules.access import AccessRules
from tests.stateful.rules.clock import TimeRules
from tests.stateful.rules.decisions import DecisionRules
from tests.stateful.rules.delivery import DeliveryRules
from tests.stateful.rules.notices import NoticeRules
from tests.stateful.rules.second_reviews import SecondReviewRules
from tests.stateful.rules.set_up import SetUpRules


class AnyOrder(
    DecisionRules, SetUpRules, NoticeRules, SecondReviewRules, DeliveryRules, TimeRules, AccessRules
):
    """Every rule, and the promises that are checked after each step."""

    @invariant()
    def nothing_approved_is_lost(self):
        for name, subject in self.expected.set_up.items():
            kind, stored = self.subjects[name]
            for moment in [self.now, *(change.starts_at for change in subject.scheduled(self.now))]:
                version, values = kind.current(stored, moment), subject.at(moment)
                assert {field: getattr(version, field) for field in values} == values, f"at {moment}"

    @invariant()
    def nobody_is_forgotten_or_held_without_cause(self):
        if not self.is_working:
            return
        owed = self.statuses(state__in=NoticeStatus.objects.owed().values("state"))
        for status in owed:
            application = self.reader_of(status).application
            causes = self.expected.holds_of(application, self.now)
            assert status.state != "held" or status.cause in causes, (
                f"{application} is held: {status.message}"
            )
            assert status.state != "waiting"
            assert status.state != "to_email" or self.expected.pauses
        waiting = {self.reader_of(status) for status in owed}
        for someone in self.people():
            assert someone in waiting or someone.is_excused or someone.is_up_to_date, (
                f"{someone} is forgotten"
            )

    def each_count_on_home_equals_its_list(self):
        self.compare_with_lists(self.counts_on_home())

    @invariant()
    def each_count_on_home_that_moved_equals_its_list(self):
        """Opening every list after every step would be most of a run, so the others take turns."""
        counts, before = self.counts_on_home(), self.counts_before
        moved = [count for count in counts if count not in before and (before or count[-1])]
        self.compare_with_lists({*moved, pick(counts, next(self.turns)), pick(counts, next(self.turns))})
        self.counts_before = counts

    def counts_on_home(self):
        counts = pages.linked_counts(self.page("/admin/sample/home/"))
        assert len(counts) >= 8
        return counts

    def compare_with_lists(self, counts):
        for label, address, number in sorted(counts):
            assert pages.rows_listed(self.page(address)) == number, label

    @invariant()
    def verify_is_clean(self):
        assert not list(verify())
