"""Stores decisions in batches. A row that is refused waits in a queue and never stops the others."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from itertools import islice

from django.db.models import QuerySet

from notices.core import ledger
from notices.core.background import nudge
from notices.core.inserts import deferred_writes
from notices.core.locks import locking
from notices.core.models import DataKey, Record
from notices.core.models.encryption import Purged
from notices.core.queries import compiled, together
from notices.core.rights import Right, require
from notices.decisions import contacts
from notices.decisions.history import ApplicationHistory
from notices.decisions.ingest import refused, rules
from notices.decisions.ingest.accepted_rows import Accepted, AcceptedRows
from notices.decisions.ingest.rows import Incoming, Receipt, RowRefused
from notices.decisions.models import Applicant, Application, ApplicationWork, Contact, Decision
from notices.decisions.models.decision import Fault
from notices.decisions.models.reference_key import reference_key
from notices.decisions.outcomes import ADVERSE, UNDECIDED, Mode, Outcome
from notices.decisions.references import in_any_spelling
from notices.decisions.rulebook import Rulebook
from notices.decisions.schema import ApplicantDetails, ContactDetails, Submission
from notices.lenders.models import Creditor, Product
from notices.wording.parties import PEOPLE
from scoring.tables import key

ROWS_PER_BATCH = 500
ROWS_AHEAD_OF_BULK = 10  # a batch this small is somebody waiting, and goes before any backlog
INTAKE_VERSION = 2  # how files' cells are read


def ingest_decisions(
    *,
    rows: Iterable[Incoming],
    creditor: Creditor,
    source: str,
    by: ledger.Actor,
    now: datetime,
    dry_run: bool = False,
    rulebook: Rulebook | None = None,
    before_commit: Callable[[list[Receipt]], object] = lambda receipts: None,
) -> Iterator[Receipt]:
    """Yield a receipt for each row, in order, only after that row is committed.

    `before_commit` is called with each batch's receipts, while its applications are locked.
    """
    require(by, Right.OPERATE, creditor.pk)
    remaining = iter(rows)
    chunks = iter(lambda: list(islice(remaining, ROWS_PER_BATCH)), [])
    if dry_run:
        yield from _rehearse(chunks, creditor, now)
        return

    for chunk in chunks:
        with deferred_writes():
            receipts = _store(chunk, Batch(creditor, now, rulebook), source, by)
            before_commit(receipts)
        yield from receipts


def _rehearse(chunks: Iterable[list[Incoming]], creditor: Creditor, now: datetime) -> Iterator[Receipt]:
    """Each batch starts from the database, and from the earlier rows that name its applications."""
    with closing(AcceptedRows()) as earlier:
        batch = None
        for chunk in chunks:
            if batch:
                earlier.add(batch.accepted)
            batch = Batch(creditor, now)
            yield from batch.read(chunk, batch.known(chunk), after=earlier.about(_references(chunk)))


def _references(chunk: Sequence[Incoming]) -> set[str]:
    return {text for row in chunk for text in (row.reference, row.literal_reference) if text}


@compiled
def _named(creditor: int, references: set[str]) -> QuerySet[Application]:
    return Application.objects.filter(in_any_spelling(references), creditor=creditor).only("product")


def lock_references(creditor: Creditor, references: set[str]) -> set[int]:
    """Lock the references in every spelling, and then the applications that they name. Return those.

    Otherwise two requests could each store a new application, as app-1 and APP-1, and both send a notice.
    Whoever needs an application's lock before storing a decision must take it here, to keep this order.
    """
    spellings = locking(f"reference {creditor.pk} {reference_key(text)}" for text in references)
    *_, found = together(*spellings, _named.statement(creditor.pk, references))
    if known := {application.pk for application in found}:
        ApplicationWork.lock(known)
    return known


def _store(chunk: list[Incoming], batch: "Batch", source: str, by: ledger.Actor) -> list[Receipt]:
    known = lock_references(batch.creditor, _references(chunk))
    receipts = batch.read(chunk, known)
    priority = (
        ApplicationWork.Priority.NOW if len(chunk) <= ROWS_AHEAD_OF_BULK else ApplicationWork.Priority.BULK
    )
    batch.save(by=by, priority=priority)
    waiting = refused.update_queue(
        chunk, receipts, creditor=batch.creditor, source=source, by=by, now=batch.now
    )
    histories = {each.application.pk: each for similar in batch.histories.values() for each in similar}
    for receipt in receipts:
        if receipt.decision:
            receipt.history = history = histories[receipt.decision.application_id]
            history.is_new = history.application.pk not in known
            history.has_refused_rows = reference_key(history.application.reference) in waiting
    return receipts


@dataclass
class Batch:
    """Judges rows against their applications in memory, and then writes what is new in a few queries."""

    creditor: Creditor
    now: datetime
    given_rulebook: Rulebook | None = None
    histories: dict[str, list[ApplicationHistory]] = field(default_factory=dict)  # by `reference_key`
    accepted: list[Accepted] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.rulebook = self.given_rulebook or Rulebook(self.creditor, self.now)
        self.products, self.models = self.rulebook.products, self.rulebook.models

    @cached_property
    def live_dates(self) -> dict[int, date | None]:
        return {product: policy.live_date for product, policy in self.rulebook.policies.items()}

    @cached_property
    def extra_inputs(self) -> dict[int, set[str]]:
        """By model version, the keys of the inputs that are kept for challengers."""
        return {pk: set(map(key, each.extra_inputs)) for pk, each in self.rulebook.mappings.items()}

    def known(self, chunk: Sequence[Incoming]) -> set[int]:
        """The keys of the applications that these rows may name."""
        return {application.pk for application in _named(self.creditor.pk, _references(chunk))}

    def read(
        self, chunk: Sequence[Incoming], known: Collection[int], *, after: Iterable[Accepted] = ()
    ) -> list[Receipt]:
        """`after` are the rows that a dry run accepted before these, and did not store."""
        for history in ApplicationHistory.read(Application.objects.filter(pk__in=known)) if known else ():
            self._remember(history)
        for earlier in after:
            with suppress(RowRefused, Purged):  # someone may have stored another decision meanwhile
                self._accept(0, *earlier)
        last_consents = {
            (reference_key(row.reference), person.party): place
            for place, row in enumerate(chunk)
            for person in (row.submission.applicants if row.submission else ())
            if person.email_consent
        }
        receipts = []
        for place, row in enumerate(chunk):
            if row.is_skipped:
                receipts.append(Receipt(row.line, row.reference, "skipped"))
                continue
            faults = row.faults
            try:
                reference = reference_key(row.reference)
                consent_later = {p for p in PEOPLE if last_consents.get((reference, p), 0) > place}
                if stored := self._stored_literally(row, consent_later):
                    receipts.append(Receipt(row.line, row.reference, "repeat", stored))
                    continue
                if submission := row.submission:
                    # The first release may have stored this application as ="007", say.
                    if reference not in self.histories and self._from_first_release(row):
                        submission = submission.model_copy(update={"reference": row.literal_reference})
                    receipts.append(self._accept(row.line, submission, consent_later))
                    if receipts[-1].status != "repeat":
                        self.accepted.append((submission, consent_later))
                    continue
            except RowRefused as refusal:
                faults = [refusal.fault]
            except Purged as error:
                faults = [Fault(field="reference", message=f"{error} Use a new reference.")]
            receipts.append(Receipt(row.line, row.reference, "refused", faults=faults))
        return receipts

    def _remember(self, history: ApplicationHistory) -> None:
        self.histories.setdefault(reference_key(history.application.reference), []).append(history)

    def _from_first_release(self, row: Incoming) -> bool:
        similar = self.histories.get(reference_key(row.literal_reference), [])
        return any(not decision.intake_version for history in similar for decision in history.decisions)

    def _stored_literally(self, row: Incoming, consent_later: Collection[str]) -> Decision | None:
        """The decision that the first release made of this very row, whose cells may now read differently."""
        for submission in row.literal_readings() if self._from_first_release(row) else ():
            with suppress(RowRefused):
                history = self._history(submission)
                stored = history.decision(rules.label_of(submission, history))
                if stored is None or stored.intake_version:
                    continue
                model = self.models.get(submission.model)
                rules.check_repeat(
                    stored, submission, model, self.live_dates.get(history.application.product_id)
                )
                removed = rules.removed_after(submission, history, stored=stored)
                if not self._contact_changes(submission, history, removed, replayed=True):
                    rules.check_withdrawals(submission, history, handled=consent_later)
                    return stored
        return None

    def _accept(self, line: int, submission: Submission, consent_later: Collection[str]) -> Receipt:
        """Every check comes before the first change, so a refused row leaves no trace in its history.

        `consent_later` are the parties who consent to email in a later row of the same batch.
        """
        history = self._history(submission)
        model = self.models.get(submission.model)
        extra = {}
        if model:
            extra = rules.extra_inputs(submission.inputs, model, self.extra_inputs.get(model.pk, ()))
            submission = submission.with_inputs(rules.declared_inputs(submission.inputs, model))
        label = rules.label_of(submission, history)
        submission = rules.with_own_target(submission, history)
        stored = history.decision(label)
        removed = rules.removed_after(submission, history, stored=stored)
        if stored:
            rules.check_repeat(stored, submission, model, self.live_dates.get(history.application.product_id))
        else:
            if model:
                rules.check_inputs(submission, model)
            supersedes = rules.superseded_by(submission, history)
            rules.check_new(submission, history, self.creditor.date_at(self.now))
        changes = {}
        if not rules.accompanies_real(submission, history):
            changes = self._contact_changes(submission, history, removed, replayed=stored is not None)
            if stored:
                rules.check_withdrawals(submission, history, handled={*changes, *consent_later})

        if not history.decisions:
            self._remember(history)
        application = history.application
        joined = tuple(party for party in changes if history.applicants and party not in history.people)
        for party, details in changes.items():
            applicant = history.applicants.setdefault(party, Applicant(application=application, party=party))
            history.contacts.append(
                Contact(
                    application=application, applicant=applicant, key=application.key, recorded_at=self.now
                ).encrypt(details)
            )
        if stored:
            return Receipt(line, submission.reference, "updated" if changes else "repeat", stored)
        decision = Decision(
            application=application,
            creditor=self.creditor,
            label=label,
            supersedes=supersedes,
            outcome=submission.outcome,
            mode=submission.mode,
            received_date=submission.received_date,
            completed_date=submission.completed_date,
            decided_date=submission.decided_date,
            decider=submission.decider,
            model_label=model.label if model else submission.model,
            state=history.contact("primary").details.state_code,
            recorded_at=self.now,
            intake_version=INTAKE_VERSION,
            key=application.key,
        ).encrypt(
            submission.details.model_copy(
                update={"joined": joined, "removed": removed, "extra_inputs": extra}
            )
        )
        history.decisions.append(decision)
        return Receipt(line, submission.reference, "stored", decision)

    def _history(self, submission: Submission) -> ApplicationHistory:
        history = rules.same_application(
            submission, self.histories.get(reference_key(submission.reference), [])
        )
        if history is None:
            application = Application(
                creditor=self.creditor,
                product=self._product(submission.product),
                reference=submission.reference,
                key=DataKey.generate(),
                recorded_at=self.now,
            )
            return ApplicationHistory(application)
        if submission.product and self._product(submission.product) != history.application.product:
            raise RowRefused("product", f"This application is for “{history.application.product.code}”.")
        return history

    def _product(self, code: str) -> Product:
        if not code:
            approved = [product for product in self.products.values() if product.pk in self.live_dates]
            if len(candidates := approved or list(self.products.values())) == 1:
                return candidates[0]
        if code.casefold() not in self.products:
            raise RowRefused(
                "product", f"Name one of the products: {', '.join(self.products) or 'there are none'}."
            )
        return self.products[code.casefold()]

    def _contact_changes(
        self, submission: Submission, history: ApplicationHistory, removed: Collection[str], *, replayed: bool
    ) -> dict[str, ContactDetails]:
        starts_afresh = rules.follows_only_shadows(submission, history)
        given = {} if history.applicants and not starts_afresh else {"primary": ApplicantDetails()}
        given |= {p.party: p for p in submission.applicants if not p.removed and p.party not in removed}
        # With no address on record, a removed person's links stop working and no letter can reach them.
        changes = {
            party: ContactDetails(name=history.contact(party).details.name)
            for party in removed
            if party not in history.removed
        }
        for party, person in given.items():
            details, names = person.contact, history.names_of(party)
            earlier = [contact.details for contact in history.contacts_of(party)]
            if starts_afresh:
                details = contacts.without_stale_consent(earlier, details)
                if [details] != earlier[-1:]:
                    changes[party] = details
                continue
            # Another name under the same reference is more likely another person than a new spelling.
            is_renamed = names and details.name and details.name.casefold() not in names
            if is_renamed and not (submission.supersedes or party in history.removed):
                raise RowRefused(
                    "name", "This reference belongs to someone else. To correct a name, amend it."
                )
            if is_renamed and contacts.is_reached_elsewhere(earlier[-1], details):
                earlier = []  # another person, whose notice must not go to the first one's addresses
            elif party in history.removed:
                earlier, details = [], details.model_copy(update={"name": details.name or earlier[-1].name})
            details = contacts.without_stale_consent(earlier, details)
            details = contacts.merged(earlier, details, erase=person.erase, replayed=replayed)
            if not earlier or details != earlier[-1]:
                changes[party] = details
        return changes

    def save(self, *, by: ledger.Actor, priority: int) -> None:
        histories = [history for similar in self.histories.values() for history in similar]
        new = [history for history in histories if history.application.pk is None]
        applicants = [row for history in histories for row in history.applicants.values() if row.pk is None]
        new_contacts = [row for history in histories for row in history.contacts if row.pk is None]
        decisions = [row for history in histories for row in history.decisions if row.pk is None]
        changed = {row.application_id for rows in (new_contacts, decisions) for row in rows} - {None}

        records: dict[str, Sequence[Record]] = {
            "application.received": [history.application for history in new],
            "applicant.added": applicants,
            "contact.recorded": new_contacts,
            "decision.recorded": decisions,
        }
        keys = [history.application.key for history in new]
        hashes = [row for contact in new_contacts for row in contacts.search_hashes(contact)]
        work = [
            ApplicationWork(
                application=history.application,
                creditor=self.creditor,
                priority=priority,
                due_at=self.now if self._needs_work(history) else None,
            )
            for history in new
        ]
        ledger.add_each(records, [*keys, *hashes, *work], by=by, now=self.now)
        if changed:
            ApplicationWork.reopen(changed, now=self.now, priority=priority)
        elif new:
            nudge()

    def _needs_work(self, history: ApplicationHistory) -> bool:
        policy = self.rulebook.policies.get(history.application.product_id)
        outcomes = {decision.outcome for decision in history.decisions if decision.mode != Mode.HISTORY}
        always = {*ADVERSE, *UNDECIDED, Outcome.REPRICED}
        return bool(outcomes if policy and policy.sends_score_notices else outcomes & always)
