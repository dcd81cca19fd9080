"""`serve` and its worker as real processes, while the network hangs and processes are killed."""

import asyncio
import socket
from threading import Event
from urllib.parse import urlsplit

import psutil
import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from notices.credit_models.model_reports import order_report
from notices.credit_models.models import ModelVersion, ReportOrder
from notices.delivery.models import WebhookCall
from notices.delivery.webhooks import add_webhook
from notices.lenders.roles import Role
from notices.letters.models import NoticeStatus
from notices.pipeline.management.commands.work import SMALL_BACKLOG
from tests.helpers.lender import Lender, unscored
from tests.helpers.processes import Processes, is_listening, wait_for
from tests.helpers.services import MailServer


class HesitantMailServer(MailServer):
    """It does not answer for slow@example.com until it is told to, nor for anyone until enough wait."""

    def __init__(self):
        super().__init__()
        self.is_hesitating, self.may_answer = Event(), Event()
        self.waits_for_connections = self.at_once = self.most_at_once = 0

    async def handle_DATA(self, server, session, envelope):
        while envelope.rcpt_tos == ["slow@example.com"] and not self.may_answer.is_set():
            self.is_hesitating.set()
            await asyncio.sleep(0.05)
        self.at_once += 1
        self.most_at_once = max(self.most_at_once, self.at_once)
        await asyncio.sleep(0.02)
        while self.most_at_once < self.waits_for_connections:
            await asyncio.sleep(0.02)
        self.at_once -= 1
        return await super().handle_DATA(server, session, envelope)


@pytest.fixture
def mail():
    server = HesitantMailServer()
    server.start()
    yield server
    server.stop()


@pytest.fixture
def site(transactional_db, tmp_path, mail):
    if connection.vendor != "sqlite":
        pytest.skip("test_production.py runs the lanes on Postgres")
    processes = Processes(
        tmp_path,
        DATABASE_URL=f"sqlite:///{connection.settings_dict['NAME']}",
        EMAIL_URL=mail.url,
        REASONBOOK_MASTER_KEY=settings.REASONBOOK_MASTER_KEY,
        REASONBOOK_MEMORY_MB="600",
        REASONBOOK_PDF_ENGINE="typst",
        REASONBOOK_PRIVATE_WEBHOOKS="true",
    )
    yield processes
    mail.may_answer.set()
    processes.stop()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_notices_go_whatever_hangs_or_dies_and_nothing_outlives_serve(site, mail, settings, capfd):
    settings.REASONBOOK_PRIVATE_WEBHOOKS = True
    lender = Lender.live(now=timezone.now())
    today = str(lender.creditor.date_at(lender.now))

    def store(name):
        dates = {"completed_date": today, "decided_date": today}
        lender.store(unscored(name, rules=["debt"], applicant={"email": f"{name}@example.com"}, **dates))
        return NoticeStatus.objects.filter(application__reference=name, state="sent").exists

    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        add_webhook(creditor=lender.creditor, url=url, by=lender.user(Role.ADMINISTRATOR), now=lender.now)
        port = urlsplit(site.serve()).port
        slow_is_sent = store("slow")
        wait_for(mail.is_hesitating.is_set, "the mail server to hang")
        wait_for(store("first"), "a notice behind a mail server that hangs")
        wait_for(WebhookCall.objects.exclude(lease=None).exists, "the webhook to hang")
        order_report(version=ModelVersion.objects.get(), by="test", now=lender.now)
        wait_for(ReportOrder.objects.exclude(lease=None).exists, "the validation")
        wait_for(store("second"), "a notice behind a webhook and a validation")
        assert not slow_is_sent()
    mail.may_answer.set()
    wait_for(slow_is_sent, "the slow notice")

    serve = psutil.Process(site.started[0].pid)
    worker = next(child for child in serve.children() if "work" in child.cmdline())
    orphans = worker.children()
    worker.kill()
    wait_for(lambda: not any(map(is_alive, orphans)), "the worker's own children to end")
    wait_for(store("third"), "a new worker")
    assert "was killed by signal 9" in capfd.readouterr().err

    family = serve.children(recursive=True)
    serve.kill()
    wait_for(lambda: not any(map(is_alive, family)), "the children to end")
    assert not is_listening(port)
    assert sorted(to for to, _ in mail.raw) == [
        f"{n}@example.com" for n in ("first", "second", "slow", "third")
    ]


def test_a_backlog_goes_out_once_each_over_no_more_connections_than_the_limit(site, mail):
    lender = Lender.live(now=timezone.now())
    today = str(lender.creditor.date_at(lender.now))
    count = SMALL_BACKLOG + 1
    lender.store(
        *(unscored(f"A-{n}", rules=["debt"], completed_date=today, decided_date=today) for n in range(count))
    )
    mail.waits_for_connections = 3
    site.environment["REASONBOOK_MAIL_CONNECTIONS"] = "4"  # one of which is kept for urgent notices
    assert "Nothing more is due" in site.run("work", "--until-idle", "--processes=2")
    assert [len(copies) for copies in mail.copies().values()] == [1] * count
    assert mail.most_at_once == 3
