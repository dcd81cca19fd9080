"""Everyone outside Reasonbook, and what each of them has received. A restore does not make them forget."""

import email
import email.policy
import hashlib
import re
from collections import defaultdict
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from os import environ
from typing import Any, NamedTuple

from django.conf import settings
from django.utils import timezone

from notices.core.errors import Refused
from notices.core.models import User
from notices.delivery import webhooks
from notices.delivery.channels import collect, links, paper
from notices.demo.lender import Bank
from notices.lenders.models import Creditor, Product, ProductPolicy, Role
from notices.letters.models import NoticeStatus, State
from tests.helpers import lob
from tests.helpers.loopback import serving
from tests.helpers.services import MailServer

CHANNELS = ("email", "link", "paper", "own", "lob")  # each is also the code of a product that uses it


class Copy(NamedTuple):
    channel: str
    key: str  # by which its recipient can tell a repeat
    pdf_sha256: str = ""
    to: str = ""
    token: str = ""


class Outside:
    def __init__(self, creditor: Creditor, mail: MailServer, stack: ExitStack) -> None:
        self.creditor, self.mail = creditor, mail
        self.copies: dict[str, list[Copy]] = defaultdict(list)  # by the notice's id
        self.lob, self.receiver = stack.enter_context(lob.standing_in(self)), stack.enter_context(serving())
        environ["LOB_URL"] = "lob://?" + "&".join(f"{name}={value}" for name, value in settings.LOB.items())
        settings.ALLOWED_HOSTS.append("testserver")
        staff = {role: User.objects.get(username=role) for role in Role.values}
        self.officer, bank = staff[Role.OFFICER], Bank(creditor, staff, self.now - timedelta(days=30))
        for code in CHANNELS:
            product = Product.objects.create(creditor=creditor, code=code, name=f"Loan by {code}")
            names = {"printed_name": "Loan", "printed_name_es": "Préstamo"}
            bank.approve(ProductPolicy(product=product, live_date=bank.now.date(), delivery=code, **names))
        url = f"{self.receiver.url}/hook"
        webhooks.add_webhook(creditor=creditor, url=url, by=staff[Role.ADMINISTRATOR], now=self.now)

    @property
    def now(self) -> datetime:
        return timezone.now()

    def act(self) -> None:
        self.read_email()
        self._open_links()
        self._post_print_run()
        self._collect()
        self._scan_lobs_letters()

    def heard_sent(self) -> set[str]:
        """The ids in the webhooks that announced a sent notice."""
        sent = b" ".join(call.body for call in self.receiver.calls if b"notice.sent" in call.body)
        return set(re.findall(r"[0-9a-f-]{36}", sent.decode()))

    def read_email(self) -> None:
        while self.mail.raw:
            to, content = self.mail.raw.pop(0)
            message: Any = email.message_from_bytes(content, policy=email.policy.default)
            key = message["Message-ID"].strip()
            if pdf := next(message.iter_attachments(), None):
                copy = Copy("email", key, _sha256(pdf.get_content()), to)
            else:
                [token] = set(re.findall(r"/letter/([\w-]+)/", message.get_body(["plain"]).get_content()))
                copy = Copy("link", key, to=to, token=token)
            self.copies[key[1:].partition("@")[0]].append(copy)

    def _open_links(self) -> None:
        """Each applicant uses their first email, even if the database has been restored since."""
        for status in self._in(State.LINK_SENT):
            arrived = self.copies.get(str(status.notice.uuid))
            if arrived and (link := links.find_link(arrived[0].token)):
                answer = link.contact.details.id_last4 or link.contact.details.postal_code
                with suppress(links.Unavailable):  # a worker is checking it
                    links.open_link(link=link, answer=answer, now=self.now)

    def _post_print_run(self) -> None:
        if not paper.printable(self.creditor).exists():
            return
        who: dict[str, Any] = {"by": self.officer, "now": self.now}
        run = paper.start_run(creditor=self.creditor, **who)
        for item in paper.record_download(run=run, form="zip", **who):
            self.copies[str(item.notice.uuid)].append(Copy("paper", "", _sha256(item.letter.pdf)))
        paper.hand_over(run=run, to="The mail room", **who)
        paper.record_mailed(run=run, mailed_date=self.creditor.date_at(self.now), **who)

    def _collect(self) -> None:
        who: dict[str, Any] = {"by": "command:drill", "now": self.now}
        for status in self._in(State.TO_COLLECT):
            with suppress(Refused):  # a worker is checking it
                step = collect.collect(notice=status.notice, **who)
                assert step.letter
                self.copies[str(status.notice.uuid)].append(Copy("own", "", _sha256(step.letter.pdf)))
                collect.report(
                    notice=status.notice, collection=step.pk, result="sent", on=None, proof="", **who
                )

    def _scan_lobs_letters(self) -> None:
        for letter in self.lob.live:
            if not letter["tracking_events"]:
                self.lob.scan(letter)
                self.copies[letter["key"].partition("@")[0]].append(Copy("lob", "", _sha256(letter["pdf"])))
                self.lob.tell("in_transit", letter)

    def _in(self, state: State) -> list[NoticeStatus]:
        return list(NoticeStatus.objects.filter(state=state).select_related("notice"))


def _sha256(pdf: bytes) -> str:
    return hashlib.sha256(pdf).hexdigest()
