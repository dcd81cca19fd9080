"""The worker's part of an upload.

A batch of rows and the count of rows done commit together, so another worker carries on from the exact row.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from itertools import islice, tee

from notices.core import ledger
from notices.core.tasks import TaskRun
from notices.decisions.ingest import refusal_matching, store
from notices.decisions.ingest.files import DecisionsFile
from notices.decisions.ingest.rows import Incoming, Receipt
from notices.decisions.ingest.uploads import stored_file
from notices.decisions.ingest.uploads.upload_actions import close
from notices.decisions.ingest.uploads.upload_profile import draft_of
from notices.decisions.models import Upload, UploadRefusal
from notices.decisions.models.decision import Refusal
from notices.decisions.models.upload import UnknownWord
from notices.decisions.outcomes import ADVERSE, Mode, Outcome
from notices.decisions.schema import Submission

State = Upload.State

MAX_EXAMPLES = 4
TURN = timedelta(seconds=20)  # after which other tasks get theirs


def run_upload(run: TaskRun[Upload]) -> None:
    importer = _Importer(run)
    if run.task.state == State.CHECKING:
        importer.check()
    else:
        importer.store()


def _is_example(row: Submission, examples: Sequence[Submission]) -> bool:
    """The first rows that owe a letter, and then the first of each other outcome or number of people."""
    if row.mode == Mode.HISTORY or row.outcome not in (*ADVERSE, Outcome.INCOMPLETE):
        return False
    is_new = all((e.outcome, len(e.applicants)) != (row.outcome, len(row.applicants)) for e in examples)
    return len(examples) < (MAX_EXAMPLES if is_new else MAX_EXAMPLES // 2)


class _Importer:
    def __init__(self, run: TaskRun[Upload]) -> None:
        self.run, self.upload, self.clock = run, run.task, run.clock

    def _file(self) -> DecisionsFile:
        upload, reading = self.upload, self.upload.reading
        return DecisionsFile(
            partial(stored_file.open_file, upload),
            creditor=upload.creditor,
            name=upload.name,
            profile=draft_of(upload),
            defaults={"product": reading.product, "mode": upload.mode},
            day_first=reading.day_first,
            decimal_comma=reading.decimal_comma,
        )

    def check(self) -> None:
        """What a dry run has read so far dies with its worker, so another one starts again."""
        upload, file = self.upload, self._file()
        upload.total, upload.counts = sum(1 for _ in file.table), {}
        examples: list[Submission] = []
        with self.run.step():
            upload.refusals.all().delete()
            upload.save()
        rows, copies = tee(file)
        judged = zip(copies, self._ingest(rows, dry_run=True), strict=True)
        while batch := list(islice(judged, store.ROWS_PER_BATCH)):
            with self.run.step():
                self._count(batch)
            for row, receipt in batch:
                if receipt.status == "stored" and row.submission and _is_example(row.submission, examples):
                    examples.append(row.submission)
        unknown = sorted(file.vocabulary.unknown.items())
        upload.note(
            notes=tuple(file.notes()),
            conventions=file.table.conventions_used(),
            unknown_words=tuple(UnknownWord(kind=kind, word=word, count=n) for (kind, word), n in unknown),
            examples=tuple(examples),
        )
        with self.run.finish():
            upload.state = State.CHECKED
            upload.save()
            ledger.log("upload.checked", upload, by=ledger.SYSTEM, now=self.clock(), **upload.counts)

    def store(self) -> None:
        rows = self._file().rows(skip=self.upload.rows_done)
        turn_ends = None
        while batch := list(islice(rows, store.ROWS_PER_BATCH)):
            turn_ends = (
                turn_ends or self.clock() + TURN
            )  # passing the rows that are done may take a whole turn
            with self.run.step():
                self.upload.tries = 0  # only tries that store nothing count
                self._count(list(zip(batch, self._ingest(iter(batch), dry_run=False), strict=True)))
                if self.clock() > turn_ends:
                    self.run.requeue()
                    return
        with self.run.finish():
            close(self.upload, State.DONE, by=self.upload.actor, now=self.clock())

    def _ingest(self, rows: Iterator[Incoming], *, dry_run: bool) -> Iterator[Receipt]:
        upload = self.upload
        return store.ingest_decisions(
            rows=rows,
            creditor=upload.creditor,
            source=str(upload),
            by=upload.actor,
            now=self.clock(),
            dry_run=dry_run,
        )

    def _count(self, batch: Sequence[tuple[Incoming, Receipt]]) -> None:
        upload = self.upload
        upload.counts = dict(Counter(upload.counts) + Counter(receipt.status for _, receipt in batch))
        upload.total = max(upload.total, upload.rows_done)  # a dropped file had no dry run to count it
        UploadRefusal.objects.bulk_create(
            UploadRefusal(
                upload=upload,
                key=upload.key,
                line=row.line,
                reference=row.reference,
                name_hash=refusal_matching.name_hash(row.cells),
            ).encrypt(Refusal(cells=row.cells, faults=tuple(receipt.faults)))
            for row, receipt in batch
            if receipt.status == "refused"
        )
        upload.save()
