"""Writes the ledger: an event in the transaction of each change, and signed checkpoints over the events.

Writers never touch the chain, so they do not queue behind one another.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, TypeVar

from django.db import models, transaction

from notices.core import restore_guard
from notices.core.errors import Refused
from notices.core.inserts import assign_keys, insert
from notices.core.keyring import STALE, vouching_keys
from notices.core.keys import MasterKey, master_key
from notices.core.models import Checkpoint, Event, Installation, Record, User, stored_name

SYSTEM = "system"
EVENTS_PER_CHECKPOINT = 1000

Actor = User | str  # a person, or the name of a key, a command or the system
R = TypeVar("R", bound=Record)


def actor_name(by: Actor) -> str:
    return str(by) if isinstance(by, str) else f"user:{by.username}"


def event(
    name: str,
    subject: models.Model,
    *,
    by: Actor,
    now: datetime,
    creditor_id: int | None = None,
    **details: Any,
) -> Event:
    """Describe a change to `subject`, without saving. `details` must hold nothing personal."""
    entry = Event(
        name=name,
        at=now,
        actor=actor_name(by),
        creditor_id=creditor_id or getattr(subject, "creditor_id", None),
        application_id=getattr(subject, "application_id", None),
        subject_type=stored_name(subject),
        subject_id=subject.pk,
        subject_digest=subject.digest() if isinstance(subject, Record) else "",
        data=json.dumps(details, sort_keys=True, default=str) if details else "",
    )
    entry.mac = entry.mac_under(master_key().vouching)
    return entry


def log(name: str, subject: models.Model, *, by: Actor, now: datetime, **details: Any) -> None:
    insert([event(name, subject, by=by, now=now, **details)])


def add(name: str, record: R, *, by: Actor, now: datetime, **details: Any) -> R:
    """Save a new record together with its event."""
    return add_all(name, [record], by=by, now=now, **details)[0]


def add_all(name: str, records: Sequence[R], *, by: Actor, now: datetime, **details: Any) -> Sequence[R]:
    add_each({name: records}, by=by, now=now, **details)
    return records


def add_each(
    records: Mapping[str, Sequence[Record]],
    unlogged: Iterable[models.Model] = (),
    /,
    *,
    by: Actor,
    now: datetime,
    **details: Any,
) -> None:
    """Save records by their events' names, with the events and any new rows that need none, all at once."""
    named = [(name, row) for name, rows in records.items() for row in rows]
    if rows := [*(row for _, row in named), *unlogged]:
        with transaction.atomic(savepoint=False):
            assign_keys(rows)
            insert([*rows, *(event(name, row, by=by, now=now, **details) for name, row in named)])


def statement(checkpoint: Checkpoint) -> bytes:
    """What a checkpoint's signature covers. The next checkpoint holds its SHA-256."""
    leaves = hashlib.sha256(checkpoint.leaves).hexdigest()
    sealed_at = int(checkpoint.sealed_at.timestamp())
    return (
        f"reasonbook checkpoint 1\n{checkpoint.number}\n{checkpoint.previous}\n{leaves}\n{sealed_at}".encode()
    )


def leaf(entry: Event) -> bytes:
    return entry.pk.to_bytes(8) + bytes.fromhex(entry.digest())


def unsigned() -> Iterator[Event]:
    rest = waiting = Event.objects.filter(checkpoint=None).order_by("pk")
    while batch := list(rest[:EVENTS_PER_CHECKPOINT]):
        yield from batch
        if len(batch) < EVENTS_PER_CHECKPOINT:
            return
        rest = waiting.filter(pk__gt=batch[-1].pk)


def seal(*, now: datetime, key: MasterKey | None = None) -> int:
    """Sign every event that is not yet under a checkpoint; return how many.

    One that was written without the master key is never signed, and `verify` names it.
    """
    total, vouching = 0, [key.vouching] if key else vouching_keys()
    while count := _seal_batch(key or master_key(), vouching, now):
        total += count
    return total


@transaction.atomic
def _seal_batch(key: MasterKey, vouching: Sequence[bytes], now: datetime) -> int:
    installation = Installation.objects.select_for_update().get()  # one sealer at a time
    if installation.master_key_id != key.id:
        raise Refused(STALE)
    # Events commit out of id order, so "after the last sealed id" would skip some for ever.
    events = list(islice((e for e in unsigned() if e.is_vouched_for(vouching)), EVENTS_PER_CHECKPOINT))
    if not events:
        return 0
    restore_guard.keep_rollback_in_view(installation)
    last = Checkpoint.objects.order_by("number").last()
    signer = key.signing
    checkpoint = Checkpoint(
        number=last.number + 1 if last else 1,
        previous=hashlib.sha256(statement(last)).hexdigest() if last else "",
        leaves=b"".join(map(leaf, events)),
        sealed_at=now.replace(microsecond=0),
        public_key=signer.public_key().public_bytes_raw().hex(),
    )
    checkpoint.signature = signer.sign(statement(checkpoint)).hex()
    checkpoint.save()
    transaction.on_commit(lambda: restore_guard.mark_progress(installation, checkpoint))
    return Event.objects.filter(pk__in=[entry.pk for entry in events]).update(checkpoint=checkpoint)
