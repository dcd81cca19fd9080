"""What a person does with an upload. The reading itself is left to a worker."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import PurePath
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from notices.core import approvals, ledger
from notices.core.background import nudge
from notices.core.errors import Refused
from notices.core.models import DataKey, Proposal, User
from notices.core.rights import Right, require
from notices.decisions.ingest import profiles
from notices.decisions.ingest.columns import input_keys
from notices.decisions.ingest.header import Header, check_names
from notices.decisions.ingest.uploads import column_matches, stored_file
from notices.decisions.ingest.uploads.upload_profile import ProfileStatus, content_of, draft_of
from notices.decisions.models import Feed, ImportProfile, RefusedRow, Upload, UploadRefusal
from notices.decisions.models.upload import FileReading
from notices.lenders.models import Creditor
from scoring import tables

State = Upload.State

MAX_MEGABYTES = 50
MAX_COLUMNS = 500
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
FIRST_ROWS = 20
KEPT_FOR = timedelta(days=7)


def receive(
    *,
    content: bytes,
    name: str,
    creditor: Creditor,
    profile: ImportProfile | None = None,
    by: User,
    now: datetime,
) -> Upload:
    """Without a `profile`, the one that fits the file is used. Under an approved one, the dry run starts."""
    require(by, Right.OPERATE, creditor.pk)
    if len(content) > MAX_BYTES:
        raise Refused(f"The file is larger than {MAX_MEGABYTES} MB. Split it, or use the ingest command.")
    upload = Upload(creditor=creditor, name=name[-150:], by=by)
    reading = _look_at(upload, content, profile, now)
    with transaction.atomic():
        _keep(upload, reading, content, now)
        if reading.profile_number and _fits(upload):
            _start(upload, State.CHECKING, by=by, now=now)
    return upload


def receive_dropped(*, upload: Upload, content: bytes | None, now: datetime) -> None:
    """Queue a file from the watched folder to be stored. One that cannot be read is kept as stopped."""
    upload.name = PurePath(upload.dropped_as).name[-150:]
    try:
        if content is None:
            raise Refused(
                f"The file is larger than {MAX_MEGABYTES} MB even when compressed, or Reasonbook has no "
                "permission to read it. It is still in the folder, unencrypted. Store it with the ingest "
                "command, and then press Discard, which deletes it."
            )
        profile = profiles.named(upload.feed.code, upload.creditor, now) if upload.feed else None
        reading = _look_at(upload, content, profile, now)
    except (Refused, tables.TableError) as error:
        reading, feed = FileReading(columns=()), upload.feed
        with suppress(Refused, tables.TableError):  # an officer may yet say how it is read
            reading = _look_at(upload, content or b"", ImportProfile(), now)
        reading, upload.feed = reading.model_copy(update={"failure": str(error)}), feed
    with transaction.atomic():
        _keep(upload, reading, content, now)
        if reading.failure:
            upload.record_failure(reading.failure, now=now)
        else:
            _start(upload, State.STORING, by=None, now=now)


def _look_at(upload: Upload, content: bytes, profile: ImportProfile | None, now: datetime) -> FileReading:
    table, profile = profiles.open_table(content, upload.name, upload.creditor, profile, now)
    if len(table.columns) > MAX_COLUMNS:
        raise Refused(
            f"The file has more than {MAX_COLUMNS} columns. Remove some, or use the ingest command."
        )
    upload.feed_id = profile.feed_id
    sound = (row for row in islice(table, FIRST_ROWS) if not row.problem)
    cells = ([row.cells.get(tables.key(column)) for column in table.columns] for row in sound)
    return FileReading(
        columns=table.columns,
        first_rows=tuple(tuple("" if cell is None else str(cell)[:80] for cell in row) for row in cells),
        profile=content_of(profile),
        profile_number=profile.number,
    )


def _keep(upload: Upload, reading: FileReading, content: bytes | None, now: datetime) -> None:
    upload.key, upload.uploaded_at = DataKey.create(), now
    upload.size = None if content is None else len(content)
    upload.encrypt(reading).save()
    if content is not None:
        stored_file.save(upload, content)
    ledger.log("upload.received", upload, by=upload.actor, now=now, bytes=upload.size)


def _fits(upload: Upload) -> bool:
    """Whether the profile leaves nothing to ask about the file's columns."""
    columns, draft = upload.reading.columns, draft_of(upload)
    has_doubts = Header(columns, draft.columns, input_keys(upload.creditor)).lookalikes
    return not has_doubts and set(draft.required_columns) <= set(map(tables.key, columns))


@transaction.atomic
def check(
    *,
    upload: Upload,
    mode: str,
    columns: Mapping[str, str] | None = None,
    changes: Mapping[str, Any] | None = None,
    product: str = "",
    day_first: bool | None = None,
    decimal_comma: bool | None = None,
    by: User,
    now: datetime,
) -> None:
    """Start a dry run, which judges every row and stores none.

    `columns` say what the file's columns stand for, and `changes` are to the profile's other fields.
    """
    upload = _locked(upload, Upload.WAITING, by)
    draft, written = ProfileStatus(upload, now).caught_up(), upload.reading.columns
    changes = column_matches.changes(written, columns or {}, draft, upload.creditor) | dict(changes or {})
    upload.mode = mode
    upload.note(product=product, day_first=day_first, decimal_comma=decimal_comma)
    _check(upload, content_of(draft) | changes, by=by, now=now)


@transaction.atomic
def define_words(
    *, upload: Upload, meanings: Mapping[tuple[str, str], str], seen: str, by: User, now: datetime
) -> None:
    """Say what each (kind, word) stands for, and start the dry run again. An empty meaning is removed."""
    upload = _as_seen(upload, seen, by)
    draft = ProfileStatus(upload, now).caught_up()
    words: dict[str, dict[str, str]] = {}
    known = {(kind, word): ours for kind in draft.words for word, ours in draft.words[kind].items()}
    for (kind, word), ours in (known | dict(meanings)).items():
        if ours:
            words.setdefault(kind, {})[word] = ours
    _check(upload, content_of(draft) | {"words": words}, by=by, now=now)


def _check(upload: Upload, content: dict[str, Any], *, by: User, now: datetime) -> None:
    draft = ImportProfile(feed=Feed(creditor=upload.creditor), **content)
    if problems := draft.problems(now):
        raise Refused(" ".join(problems))
    header = Header(upload.reading.columns, draft.columns, input_keys(upload.creditor))
    check_names(header.ours.values(), draft.constants)
    found = {"notes": (), "unknown_words": (), "examples": (), "failure": ""}
    upload.note(profile=content, profile_number=ProfileStatus(upload, now).approved.number, **found)
    _start(upload, State.CHECKING, by=by, now=now)


@transaction.atomic
def propose_profile(*, upload: Upload, name: str = "", seen: str, by: User, now: datetime) -> Proposal:
    """Submit the choices of the dry run that the caller has `seen`, as a new or a changed profile."""
    upload = _as_seen(upload, seen, by)
    status, reading, draft = ProfileStatus(upload, now), upload.reading, draft_of(upload)
    if status.is_stale:
        raise Refused("The profile was changed after this dry run. Run it again.")
    if status.proposal and status.proposal.pk != reading.proposal:
        raise Refused("Another change to this profile is open. Have it approved or withdraw it first.")
    # Tomorrow's file may have no date that shows whether the month comes first.
    content = content_of(draft) | reading.conventions
    content |= column_matches.pinned(reading.columns, {}, draft, upload.creditor)
    content["constants"] = draft.constants | ({"product": reading.product} if reading.product else {})
    if upload.feed:
        draft = status.approved.revised(**content, retired=False)
        proposal = approvals.propose(draft=draft, by=by, now=now)
    else:
        draft = ImportProfile(**content)
        proposal = profiles.add_profile(creditor=upload.creditor, name=name, draft=draft, by=by, now=now)
    upload.feed = draft.feed
    upload.note(profile=content, proposal=proposal.pk).save()
    return proposal


@transaction.atomic
def store(*, upload: Upload, seen: str, by: User, now: datetime) -> None:
    """Store the rows, read exactly as in the dry run that the caller has `seen`."""
    upload = _as_seen(upload, seen, by)
    if not ProfileStatus(upload, now).may_be_stored:
        raise Refused("How a file is read shapes its letters, so a second person must approve the profile.")
    _start(upload, State.STORING, by=by, now=now)


@transaction.atomic
def discard(*, upload: Upload, by: User, now: datetime) -> None:
    close(_locked(upload, [*Upload.WAITING, State.CHECKING], by), State.DISCARDED, by=by, now=now)


@transaction.atomic
def discard_forgotten(*, now: datetime) -> int:
    """A file from the watched folder stays until a person decides, since we deleted the lender's copy."""
    waiting = Upload.objects.filter(state__in=Upload.WAITING, dropped_as="")
    old = waiting.select_for_update().filter(uploaded_at__lt=now - KEPT_FOR)
    for upload in old:
        close(upload, State.DISCARDED, by=ledger.SYSTEM, now=now)
    return len(old)


def close(upload: Upload, state: State, *, by: ledger.Actor, now: datetime) -> None:
    upload.state, upload.due_at, upload.lease = state, None, None
    upload.save()
    upload.parts.all().delete()
    DataKey.objects.filter(pk=upload.key_id).update(wrapped=None, destroyed_at=now)
    ledger.log(f"upload.{state}", upload, by=by, now=now, **upload.counts)
    nudge()  # its notices have waited for the end of the file


def refusals(upload: Upload) -> QuerySet[UploadRefusal] | QuerySet[RefusedRow]:
    """The rows to fix: those of the dry run or, once the file is stored, those still in the queue."""
    if upload.state not in (State.DONE, State.DISCARDED):
        return upload.refusals.select_related("key").order_by("line")
    # A row that was already waiting with the same faults stays in the queue under its first source.
    refused = upload.refusals
    mine = Q(source=str(upload)) | Q(reference__in=refused.exclude(reference="").values("reference"))
    mine |= Q(reference="", name_hash__in=refused.filter(reference="").values("name_hash"))
    return upload.creditor.refused_rows.filter(mine, resolved_at=None).select_related("key").order_by("pk")


def _locked(upload: Upload, states: Collection[str], by: User) -> Upload:
    require(by, Right.OPERATE, upload.creditor_id)
    upload = Upload.objects.select_for_update().get(pk=upload.pk)
    if upload.state not in states:
        raise Refused(f"That cannot be done now: the upload is marked “{upload.get_state_display()}”.")
    return upload


def _as_seen(upload: Upload, seen: str, by: User) -> Upload:
    upload = _locked(upload, [State.CHECKED], by)
    if upload.run != seen:
        raise Refused("The upload was checked again with other choices. Read the new result first.")
    return upload


def _start(upload: Upload, state: State, *, by: User | None, now: datetime) -> None:
    upload.state, upload.by, upload.counts = state, by, {}
    upload.due_at, upload.lease, upload.tries = now, None, 0
    upload.save()
    upload.refusals.all().delete()
    ledger.log(f"upload.{state}", upload, by=upload.actor, now=now, mode=upload.mode)
    nudge()
