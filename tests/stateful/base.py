"""What every rule shares: the lender, what is expected of it, and the worker.

A rule's `n` picks among whatever it can act on, so a failure prints as calls that can be pasted into a test.
"""

import os
import re
from contextlib import ExitStack
from datetime import timedelta
from itertools import count

from django.core import mail
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition

from notices.core import approvals
from notices.core.schedule import Schedule
from notices.credit_models.models import ModelMapping
from notices.decisions.rulebook_cache import forget_rulebooks
from notices.delivery.events import find_letter
from notices.lenders.models import CreditorProfile, ProductPolicy
from notices.letters.models import NoticeStatus
from notices.wording.models import Wording
from tests.helpers.clock import Clock
from tests.helpers.lender import Lender
from tests.stateful import reading
from tests.stateful.expected import (
    Expected,
)

EXAMPLES = int(os.environ.get("REASONBOOK_TEST_EXAMPLES", "5"))
SEED = int(os.environ.get("REASONBOOK_TEST_SEED", "0"))
SETTINGS = settings(
    max_examples=EXAMPLES,
    stateful_step_count=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

# Half of all choices are the first, since faults lie between actions on one application.
ANY = st.just(0) | st.integers(0, 7)
UNSENT = {"held", "to_email", "to_print"}


def pick(things, n):
    return things[n % len(things)]


def when(condition):
    return precondition(lambda self: bool(condition(self)))


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.shown = {}  # by notice, the statements that the API last gave and the newest event then
        forget_rulebooks()  # each example starts again from the same rows
        self.stack = ExitStack()
        self.stack.enter_context(transaction.atomic())
        self.stack.callback(transaction.set_rollback, True)
        self.lender = Lender.live()
        self.lender.set_policy(delivery="link", home_loan=True)
        self.stack.enter_context(Clock().running()).follow(self)
        self.creditor = self.lender.creditor
        self.model = self.creditor.model_versions.get()
        self.phrase = self.lender.reason("debt").phrases.get(language="en")
        self.subjects = {
            "profile": (CreditorProfile, self.creditor),
            "policy": (ProductPolicy, self.lender.product),
            "wording": (Wording, self.phrase),
            "mapping": (ModelMapping, self.model),
        }
        self.expected, self.numbers = Expected(), count(1)
        self.is_working, self.form, self.change_set = True, None, None
        self.overrides, self.printed, self.browser = {}, {}, None
        self.counts_before, self.turns = [], count()
        mail.outbox = []

    def teardown(self):
        self.stack.close()

    # What the rules choose among

    @property
    def now(self):
        return self.lender.now

    @property
    def today(self):
        return self.creditor.date_at(self.now)

    @property
    def officer(self):
        return {"by": self.lender.officer, "now": self.now}

    @property
    def approver(self):
        return {"by": self.lender.approver, "now": self.now}

    def kept(self):
        return [application for application in self.expected.applications if not application.is_purged]

    def not_overturned(self):
        return [application for application in self.kept() if not application.is_overturned]

    def people(self):
        return [person for application in self.kept() for person in application.people]

    def copies(self, *channels):
        return [
            c for c in self.expected.copies if c.channel in channels and not c.person.application.is_purged
        ]

    def proposed(self):
        return [name for name, subject in self.expected.set_up.items() if subject.proposed]

    def scheduled(self):
        subjects = self.expected.set_up.items()
        return [(n, change) for n, s in subjects if not s.proposed for change in s.scheduled(self.now)]

    def statuses(self, **filters):
        statuses = NoticeStatus.objects.filter(application__key__wrapped__isnull=False, **filters)
        return list(statuses.select_related("notice__applicant", "application").order_by("pk"))

    def stored(self, application):
        return self.creditor.applications.get(reference=application.reference)

    def decision(self, application):
        return self.stored(application).decisions.get(label=application.label)

    def reader_of(self, status):
        place = status.application.reference, status.notice.applicant.party
        return [p for p in self.expected.everyone if (p.application.reference, p.party) == place][-1]

    def schedule(self, name):
        return Schedule.read(*self.subjects[name], self.now)

    def proposal(self, name):
        return approvals.open_proposal(*self.subjects[name])

    # The worker

    def catch_up(self):
        """Let the worker catch up, if it runs, and check each email that it sends."""
        self.lender.now += timedelta(seconds=1)
        if self.is_working:
            self.lender.work()
        while mail.outbox:
            self.receive(mail.outbox.pop(0))

    def receive(self, message):
        issued = find_letter(re.match(r"<(.+?@\d+)\.", message.extra_headers["Message-ID"])[1])
        link = re.search(r"/letter/[\w-]+/", message.body)
        pdf, channel = (issued.pdf, "link") if link else (message.attachments[0].content, "email")
        copy = reading.read_letter(pdf, notice=issued.notice, channel=channel, expected=self.expected)
        copy.link, copy.letter, [copy.email] = link and link[0], issued.pk, message.to
        assert copy.person.consents, f"{copy.person} was emailed without consent"
        assert copy.email == copy.person.email, f"{copy.person} was emailed at {copy.email}"
        self.expected.leaves(copy, self.now)
