"""A private Postgres, Redis and mail server on loopback, to stop and start at will."""

import asyncio
import email
import hashlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiosmtpd.controller import Controller


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def postgres_programs() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("initdb") or max(
        map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=""
    )
    return Path(found).parent if found else None


def are_installed() -> bool:
    return bool(postgres_programs() and shutil.which("redis-server"))


class Postgres:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        folder.mkdir()
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync")

    def start(self) -> None:
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._run("pg_ctl", "start", "--wait", f"--log={self.folder / 'log'}", f"--options={options}")

    def crash(self) -> None:
        """Stop with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program: str, *arguments: str) -> None:
        command = [f"{postgres_programs()}/{program}", f"--pgdata={self.folder}", *arguments]
        subprocess.run(command, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)


class MailServer:
    """Keeps, for each Message-ID, the recipient and a hash of the attachment of every copy that arrived."""

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.raw: list[tuple[str, bytes]] = []
        self.seconds_per_message = 0.0
        self.keeps_copies, self.keeps_links = True, False

    def start(self) -> None:
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60)
        self._controller.start()

    def stop(self) -> None:
        self._controller.stop()

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        await asyncio.sleep(self.seconds_per_message)
        mark = b"X-Original-Message-ID" if self.keeps_links else b"application/pdf"
        if self.keeps_copies and mark in envelope.content:  # the rest are the officers' alerts
            self.raw.append((envelope.rcpt_tos[0], envelope.content))
        return "250 OK"

    def copies(self) -> dict[str, list[tuple[str, str]]]:
        found = defaultdict(list)
        for recipient, content in self.raw:
            message = email.message_from_bytes(content)
            pdf: Any = next(part for part in message.walk() if part.get_filename()).get_payload(decode=True)
            found[message["Message-ID"].strip()].append((recipient, hashlib.sha256(pdf).hexdigest()))
        return found


@dataclass
class Site:
    folder: Path
    postgres: Postgres
    mail: MailServer
    redis_url: str


def program(name: str) -> str:
    return str(Path(sys.executable).with_name(name))


@contextmanager
def private_services(*, with_redis: bool = True, postgres_in: Path | None = None) -> Iterator[Site]:
    if not are_installed():
        raise SystemExit(
            "This needs Postgres's initdb and redis-server. Install postgresql and redis-server."
        )
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="reasonbook-")))
        folder.chmod(0o755)
        postgres, mail, redis_port = Postgres((postgres_in or folder) / "postgres"), MailServer(), free_port()
        postgres.start()
        stack.callback(postgres.crash)
        mail.start()
        stack.callback(mail.stop)
        if with_redis:
            command = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis_port), "--save", ""]
            redis = stack.enter_context(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL))
            stack.callback(redis.terminate)
        yield Site(folder, postgres, mail, f"redis://127.0.0.1:{redis_port}/0" if with_redis else "")
