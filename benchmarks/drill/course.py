"""Streams the decisions, causes each fault in its turn, and then judges what everyone received."""

import csv
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from io import StringIO

from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from benchmarks.drill.faults import Faults, Workers, end_leases
from benchmarks.drill.outside import CHANNELS, Outside
from benchmarks.drill.small_disk import SmallDisk
from benchmarks.workload import Workload
from notices.core.models import User
from notices.decisions.ingest.files import DecisionsFile
from notices.decisions.ingest.store import ingest_decisions
from notices.decisions.models import ApplicationWork
from notices.delivery.channels import links
from notices.delivery.models import DeliveryStep, Mailing, Result, WebhookCall
from notices.demo import applicants
from notices.letters.models import NoticeStatus, State
from notices.pipeline.worker import work_until_idle
from tests.helpers.services import Site

PATIENCE = 180  # seconds with no progress before the drill fails
SECONDS_FOR_A_LEASE = 8  # with no progress, after which its worker is taken to be dead
QUEUES = (ApplicationWork, NoticeStatus, Mailing, WebhookCall)


def run(site: Site, disk: SmallDisk | None, *, count: int, rounds: int, seed: int) -> list[str]:
    """Return what went wrong, which should be nothing."""
    with ExitStack() as stack:
        drill = Drill(site, count, stack)
        faults = Faults(site, disk, drill.workers, drill.outside, feed=drill.feed, chance=random.Random(seed))
        plan = [fault for _ in range(rounds) for fault in faults.one_round()]
        # Two faults come between the backup and the restore, each with decisions of its own.
        middle = max(len(plan) // 2 - 1, 0)
        plan[middle : middle + 2] = [drill.back_up, *plan[middle : middle + 2], drill.restore_the_backup]
        drill.portion = max(count // (len(plan) + rounds + 1), 1)
        drill.feed()
        try:
            for fault in plan:
                drill.wait_for(lambda: drill.sent() > drill.stored - drill.portion, "notices to be sent")
                fault()
            drill.store(len(drill.rows))
            drill.wait_for(lambda: drill.sent() >= len(drill.expected), "the last notices")
            drill.wait_for(lambda: not WebhookCall.objects.exclude(due_at=None).exists(), "the webhooks")
        except TimeoutError as error:
            print("The workers' log ends:", drill.workers.log.read_text()[-6000:])
            return [str(error), *drill.judge()]
        drill.workers.kill_all()
        times = Counter(fault.__name__.replace("_", " ") for fault in plan if fault != drill.back_up)
        print(f"{count:,} decisions, {len(drill.expected):,} recipients, seed {seed}")
        print("Faults:", ", ".join(f"{name} {number}" for name, number in sorted(times.items())))
        return list(drill.judge())


class Drill:
    portion: int

    def __init__(self, site: Site, count: int, stack: ExitStack) -> None:
        workload = Workload()
        self.site, self.creditor, self.stored = site, workload.creditor, 0
        self.outside, self.workers = Outside(self.creditor, site.mail, stack), Workers(site)
        site.mail.keeps_links = True
        stack.callback(self.workers.kill_all)
        # The set-up's own work, such as validating its models, is no part of the drill. Doing it here also
        # compiles the tree kernel once, where each worker would do so for itself.
        work_until_idle()
        self.workers.keep_running()
        records = workload.denials(count, joint_every=11)
        for number, record in enumerate(records):
            record["product"] = CHANNELS[number % len(CHANNELS)]
        applicants.write(records, site.folder / "drill.csv")
        self.rows = list(DecisionsFile(site.folder / "drill.csv", creditor=self.creditor))
        self.expected = Counter(
            (row["reference"], row["product"], row[name])
            for row in records
            for name in row
            if name.endswith("email")
        )
        self.before_restore: Counter[str] = Counter()  # emails whose tries the restored database never saw

    def feed(self) -> None:
        self.store(self.stored + self.portion)

    def store(self, until: int) -> None:
        """Each request repeats part of the one before, as a client does that missed an answer."""
        rows, by = self.rows[max(0, self.stored - 5) : until], "command:drill"
        list(ingest_decisions(rows=rows, creditor=self.creditor, source="drill", by=by, now=timezone.now()))
        self.stored = min(until, len(self.rows))

    def sent(self) -> int:
        return NoticeStatus.objects.filter(state=State.SENT).count()

    def wait_for(self, condition: Callable[[], bool], what: str) -> None:
        """The drill skips the wait before a retry, and that for a lease that is left with no progress."""
        progress, progressed_at = None, time.monotonic()
        skipped_at = progressed_at
        while not condition():
            self.workers.keep_running()
            self.outside.act()
            time.sleep(0.25)
            now = timezone.now()
            queues = [model.objects.filter(due_at__gt=now) for model in QUEUES]
            for queue in queues:
                queue.filter(lease=None, tries__lt=5).update(due_at=now)
            before, progress = progress, (self.sent(), ApplicationWork.objects.exclude(due_at=None).count())
            if progress != before:
                skipped_at = progressed_at = time.monotonic()
            elif time.monotonic() > progressed_at + PATIENCE:
                raise TimeoutError(f"It gave up waiting for {what}.")
            elif time.monotonic() > skipped_at + SECONDS_FOR_A_LEASE:
                skipped_at = time.monotonic()
                for queue in queues:
                    queue.update(due_at=now)

    def back_up(self) -> None:
        self.feed()
        _command("backup", self.site.folder / "backup.zip")

    def restore_the_backup(self) -> None:
        """As docs/operating.md says. The operator overlooks every other email, and all of Lob's letters."""
        self.workers.kill_all()
        self.outside.read_email()
        self.before_restore.update({uuid: len(copies) for uuid, copies in self.outside.copies.items()})
        with connection.cursor() as cursor:
            cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        connection.close()
        _command("restore", self.site.folder / "backup.zip")
        end_leases(*QUEUES)
        until, self.stored = self.stored, 0
        self.store(until)
        self.wait_for(lambda: not ApplicationWork.objects.exclude(due_at=None).exists(), "the letters")

        _command("resume_delivery", path := self.site.folder / "unsent.csv")
        with path.open(newline="") as file:
            rows = list(csv.DictReader(file))
        found = 0
        for number, row in enumerate(rows):
            if copy := next(iter(self.outside.copies.get(row["notice"], ())), None):
                found += 1
                if copy.key and copy.key != row["message_id"]:
                    raise SystemExit(
                        f"{row['reference']} is listed under another Message-ID than it went by."
                    )
                if copy.channel in ("paper", "own") or (copy.key and number % 2):
                    row["sent_date"] = str(self.creditor.date_at(timezone.now()))
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        _command(
            "resume_delivery", path, "--confirmed-by", User.objects.create_superuser("operator").username
        )
        print(f"After the restore, {found:,} of the {len(rows):,} notices in unsent.csv had already gone.")

    def judge(self) -> Iterator[str]:
        self.outside.read_email()
        copies, heard = dict(self.outside.copies), self.outside.heard_sent()
        starts = Counter(DeliveryStep.objects.filter(result=Result.STARTED).values_list("notice", flat=True))
        reached, channels, repeats = Counter[tuple[str, str, str]](), Counter[str](), 0
        for status in NoticeStatus.objects.select_related("application", "notice", "letter"):
            reference, uuid = status.application.reference, str(status.notice.uuid)
            arrived = copies.pop(uuid, [])
            if status.state != State.SENT or not arrived:
                yield f"{reference} is {status.state} {status.cause}, and {len(arrived)} copies arrived"
                continue
            first, last = arrived[0], arrived[-1]
            to = first.to or links.contact_on_record(status.notice).details.email
            reached[reference, first.channel, to] += 1
            channels[first.channel] += 1
            repeats += len(arrived) - 1
            if len({(copy.channel, copy.key, copy.to, copy.token) for copy in arrived}) > 1:
                yield f"{reference} arrived under more than one Message-ID, link or channel"
            if len(arrived) > (starts[status.pk] + self.before_restore[uuid] if first.key else 1):
                yield f"More copies of {reference} arrived than tries were recorded"
            is_new = len(arrived) > self.before_restore[uuid]  # a letter that is drawn again has other bytes
            if is_new and last.pdf_sha256 and status.letter and last.pdf_sha256 != status.letter.pdf_sha256:
                yield f"What arrived for {reference} is not the issued letter"
            if uuid not in heard:
                yield f"No webhook said that {reference} was sent"
        if reached != self.expected or copies:
            yield "The notices are not exactly one for each decision and recipient, by its product's channel"
        print(
            f"Delivered: {reached.total():,}.", ", ".join(f"{name} {channels[name]:,}" for name in CHANNELS)
        )
        print(f"Repeats under the same Message-ID: {repeats}")
        for command in ("verify", "replay"):
            try:
                print(f"{command}: {_command(command)}")
            except CommandError as error:
                yield f"{command} failed: {error}"


def _command(*arguments: object) -> str:
    call_command(*map(str, arguments), stdout=(output := StringIO()))
    return output.getvalue().strip()
