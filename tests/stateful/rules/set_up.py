"""Proposing, approving and scheduling changes to the set-up."""

from contextlib import nullcontext, suppress
from datetime import timedelta

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import rule

from notices.configuration import unused_reasons
from notices.configuration.change_sets import propose_set_up
from notices.configuration.presets import Answers, draft_from_preset, presets
from notices.configuration.sections import SECTIONS, Address
from notices.core import approvals
from notices.core.errors import Refused
from notices.credit_models import mappings, trials
from notices.lenders import creditors
from notices.lenders.models import ProductPolicy
from notices.pipeline.impact import impact_of
from notices.wording import code_tables, library
from notices.wording.models import BureauTable, Reason
from notices.wording.starter_offers import approve_offers, offers
from tests.stateful.base import ANY, Machine, pick, when

FIELDS = {
    "signatory": "profile",
    "phone": "profile",
    "printed_name": "policy",
    "delivery": "policy",
    "statement": "wording",
}
FIELD = st.sampled_from(list(FIELDS))


class SetUpRules(Machine):
    def new_value(self, name, shown):
        if name == "delivery":
            return {"link": "email", "email": "paper", "paper": "link"}[shown.delivery]
        n = next(self.numbers)
        return {
            "signatory": f"Signatory {n}",
            "phone": f"1-800-555-01{n % 90:02}",
            "printed_name": f"Personal loan in edition {n}",
            "statement": f"Amount of debt in edition {n}",
        }[name]

    @rule(name=FIELD)
    def open_a_form(self, name):
        self.form = name, self.schedule(FIELDS[name]).to_edit(self.proposal(FIELDS[name]))

    @when(lambda self: self.form)
    @rule(days_ahead=st.sampled_from([0, 0, 3, 20]))
    def submit_the_form(self, days_ahead):
        """The form may be stale. If it is taken all the same, it must undo nothing."""
        (name, opened), self.form = self.form, None
        subject = self.expected.set_up[FIELDS[name]]
        if name == "delivery" and subject.proposed and name in subject.proposed.values:
            return  # it could come round to the old value, which is no change
        values = {name: self.new_value(name, opened)} | ({"retired": False} if name == "statement" else {})
        starts_at = self.now + timedelta(days=days_ahead) if days_ahead else None
        with suppress(approvals.Stale):
            draft = opened.revised(**values, effective_at=starts_at)
            approvals.propose(draft=draft, opened=opened, **self.officer)
            subject.propose(values, starts_at)
            return
        assert self.form_was_overtaken(name, opened)

    def form_was_overtaken(self, name, opened):
        latest = self.schedule(FIELDS[name]).to_edit(self.proposal(FIELDS[name]))
        return (latest.content(), latest.effective_at) != (opened.content(), opened.effective_at)

    @rule(
        name=FIELD, days_ahead=st.sampled_from([0, 0, 3, 20]), approved=st.sampled_from([True, True, False])
    )
    def edit(self, name, days_ahead, approved):
        """Another officer's form stays open meanwhile."""
        other = self.form
        self.open_a_form(name)
        self.submit_the_form(days_ahead)
        self.form = other
        if approved:
            self.approve(self.proposed().index(FIELDS[name]))

    @rule(names=st.sets(FIELD, max_size=3))
    def apply_a_set_up(self, names):
        """It takes the place of the open change set, and never of a person's draft."""
        addresses = {
            "profile": Address("profile"),
            "policy": Address("products", ("loan",)),
            "wording": Address("wording", ("debt", "en", "any")),
        }
        values, before, wanted = {}, {}, {}
        for name in sorted(names):
            subject = FIELDS[name]
            current = self.schedule(subject).current
            values.setdefault(subject, {})[name] = self.new_value(name, current)
            before[subject] = self.expected.set_up[subject].at(self.now)
            fields = SECTIONS[addresses[subject].section].stated_fields
            wanted[addresses[subject]] = {f.name: getattr(current, f.name) for f in fields} | values[subject]
        is_blocked = bool(values.keys() & self.proposed())
        with pytest.raises(Refused) if is_blocked else nullcontext():
            proposal = propose_set_up(creditor=self.creditor, wanted=wanted, summary="Files", **self.officer)
            self.change_set = proposal and (proposal, values, before)

    @when(lambda self: self.change_set)
    @rule()
    def approve_the_set_up(self):
        """All of it, or none if any part was overtaken."""
        (proposal, values, before), subjects = self.change_set, self.expected.set_up
        if any(subjects[n].proposed or subjects[n].at(self.now) != before[n] for n in values):
            with pytest.raises(Refused):
                approvals.approve(proposal=proposal, **self.approver)
            return
        approvals.approve(proposal=proposal, **self.approver)
        for name, changed in values.items():
            subjects[name].propose(changed, None)
            subjects[name].approve(self.now)
        self.change_set = None
        self.catch_up()

    @rule(approved=st.booleans(), restored=st.booleans())
    def add_a_reason_by_mistake(self, approved, restored):
        n = next(self.numbers)
        reason = Reason(creditor=self.creditor, code=f"mistkae_{n}", name=f"Mistake {n}", category="debts")
        library.add_reason(reason=reason, **self.officer)
        unused_reasons.correct_reason(
            reason=reason, code=f"mistake_{n}", scored=False, sensitive=False, **self.officer
        )
        draft = library.draft_wording(
            reason=reason, statement="Length of residence", submit=False, **self.officer
        )
        assert not approvals.submit_all(proposals=[draft], **self.officer)
        if approved:
            approvals.approve(proposal=draft, **self.approver)
            approvals.approve_all(
                proposals=library.retire_all(reason=reason, **self.officer), **self.approver
            )
        unused_reasons.remove_reason(reason=reason, **self.officer)
        if restored:
            unused_reasons.restore_reason(reason=reason, **self.officer)
        assert self.creditor.reasons.offered().filter(code=f"mistake_{n}").exists() == restored
        self.catch_up()

    @rule()
    def try_to_remove_what_letters_need(self):
        if not self.expected.set_up["mapping"].at(self.now)["retired"]:
            with pytest.raises(Refused):
                unused_reasons.remove_reason(reason=self.phrase.reason, **self.officer)
        with pytest.raises(Refused):
            creditors.remove_product(product=self.lender.product, **self.officer)

    @rule(approved=st.booleans())
    def add_a_product_and_a_bureau_by_mistake(self, approved):
        policy = ProductPolicy(printed_name="Mistake")
        table = BureauTable(name="Mistake", address="P.O. Box 2", phone="1-800-555-0198")
        proposal = creditors.add_product(
            creditor=self.creditor, code="mistake", policy=policy, **self.officer
        )
        code_tables.add_bureau(creditor=self.creditor, code="mistake", table=table, **self.officer)
        if approved:
            approvals.approve(proposal=proposal, **self.approver)
        creditors.remove_product(product=policy.product, **self.officer)
        code_tables.remove_bureau(bureau=table.bureau, **self.officer)
        assert list(self.creditor.products.all()) == [self.lender.product]
        self.catch_up()

    @rule(code=st.sampled_from(["garnishment", "overdrafts"]))
    def approve_starter_wording_twice(self, code):
        """The second time is from a stale page. No letter gives these reasons, so none may change."""
        if offer := offers(self.creditor, ["en"], self.now).get(code):
            asked = {"creditor": self.creditor, "seen": {code: offer.fingerprint}, "languages": ["en"]}
            assert approve_offers(**asked, **self.officer) == {}
            assert list(approve_offers(**asked, **self.approver)) == [code]
            self.catch_up()

    @rule()
    def start_again(self):
        """Neither a preset nor discarding a trial may touch what was approved."""
        answers = Answers({}, ["auto-loan"], [], "paper")
        with pytest.raises(Refused, match="profile is approved"):
            draft_from_preset(
                creditor=self.creditor, preset=presets()["bank"], answers=answers, **self.officer
            )
        with pytest.raises(Refused, match="stays on record"):
            trials.discard(version=self.model, **self.officer)

    def retirable(self):
        subjects = self.expected.set_up
        names = ["wording"] if subjects["wording"].at(self.now)["retired"] else ["mapping", "wording"]
        return [name for name in names if not subjects[name].proposed]

    @when(retirable)
    @rule(n=ANY)
    def retire_or_revive(self, n):
        name = pick(self.retirable(), n)
        subject = self.expected.set_up[name]
        is_retired = subject.at(self.now)["retired"]
        if is_retired:
            approvals.propose(draft=self.schedule(name).current.revised(retired=False), **self.officer)
        elif name == "mapping":
            mappings.retire(version=self.model, **self.officer)
        else:
            library.retire(phrase=self.phrase, **self.officer)
        subject.propose({"retired": not is_retired}, None)
        self.approve(self.proposed().index(name))

    @when(Machine.proposed)
    @rule(n=ANY)
    def approve(self, n):
        name = pick(self.proposed(), n)
        self.expected.set_up[name].approve(self.now)
        self.approve_as_previewed(self.proposal(name))

    def approve_as_previewed(self, proposal):
        draft = proposal.draft
        is_at_once = self.is_working and (draft.effective_at or self.now) <= self.now
        before, impact = self.prospects(), impact_of(draft=draft, now=self.now)
        approvals.approve(proposal=proposal, **self.approver)
        self.catch_up()
        if is_at_once:
            after = self.prospects()
            touched = {key: (old, after[key]) for key, old in before.items() if after[key] != old}
            assert impact.total == len(touched), f"The preview said {impact}, and this changed: {touched}"

    def prospects(self):
        """Of each notice: why it is held, or else what it says and how it goes."""
        found = {}
        for status in self.statuses():
            if status.cause in ("contradiction", "missing_terms"):
                found[status.pk] = "its own facts"  # an offer that has run out meanwhile is held for that
            elif status.state == "held":
                found[status.pk] = status.message
            elif status.letter:
                facts = status.letter.content.facts
                by_paper = status.state in ("to_print", "printing") or status.channel == "paper"
                found[status.pk] = (
                    (facts.letterhead.phone, facts.signatory, facts.product),
                    [reason.statement for reason in facts.reasons],
                    "paper" if by_paper else status.letter.policy.delivery,
                )
            else:
                found[status.pk] = None
        return found

    @when(Machine.proposed)
    @rule(n=ANY)
    def withdraw(self, n):
        name = pick(self.proposed(), n)
        approvals.withdraw(proposal=self.proposal(name), **self.officer)
        self.expected.set_up[name].proposed = None

    @when(Machine.scheduled)
    @rule(n=ANY)
    def call_off_a_scheduled_change(self, n):
        name, change = pick(self.scheduled(), n)
        [version] = [v for v in self.schedule(name).ahead if v.effective_at == change.starts_at]
        approvals.approve(proposal=approvals.call_off(version=version, **self.officer), **self.approver)
        self.expected.set_up[name].approved.remove(change)
        self.catch_up()
