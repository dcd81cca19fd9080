"""The master key, which lives outside the database, and the keys derived from it."""

import base64
import hmac
import json
import os
import secrets
import tempfile
from functools import cache
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings

from notices.core.errors import Refused


class MasterKey:
    def __init__(self, text: str) -> None:
        try:
            self._secret = base64.urlsafe_b64decode(text.strip())
        except ValueError:
            self._secret = b""
        if len(self._secret) != 32:
            raise Refused("The master key must be 32 bytes in base64, as `openssl rand -base64 32` prints.")
        self.text = base64.urlsafe_b64encode(self._secret).decode()
        self.looks_typed = self._secret.isascii() or len(set(self._secret)) < 16
        self.id = self.derive("id").hex()[:16]
        self.wrapping = self.derive("wrapping")
        self.vouching = self.derive("vouching")
        self.signing = Ed25519PrivateKey.from_private_bytes(self.derive("signing"))
        self.public_key = self.signing.public_key().public_bytes_raw().hex()
        self.django_secret = self.derive("django").hex()
        self._searching = self.derive("searching")
        self._naming = self.derive("naming")

    @classmethod
    def generate(cls) -> Self:
        return cls(base64.urlsafe_b64encode(secrets.token_bytes(32)).decode())

    def derive(self, purpose: str) -> bytes:
        return HKDF(hashes.SHA256(), 32, salt=None, info=f"reasonbook {purpose}".encode()).derive(
            self._secret
        )

    def name(self, *parts: str | int) -> bytes:
        """32 bytes that look random to anyone without this key, and are the same for the same parts."""
        return hmac.digest(self._naming, json.dumps(parts).encode(), "sha256")

    def search_hash(self, text: str) -> str:
        """Hash a name or an email address so that it can be found, whatever its case and spacing."""
        return hmac.digest(self._searching, " ".join(text.casefold().split()).encode(), "sha256").hex()[:32]


def key_file() -> Path:
    return settings.REASONBOOK_HOME / "master.key"


def next_key_file() -> Path:
    """Holds the new key from before a rotation commits until it has replaced the old one."""
    return settings.REASONBOOK_HOME / "master.key.new"


def master_key_exists() -> bool:
    return bool(settings.REASONBOOK_MASTER_KEY) or key_file().exists()


@cache
def master_key() -> MasterKey:
    if not master_key_exists():
        raise Refused(
            f"There is no master key in {key_file()} or REASONBOOK_MASTER_KEY. On a new installation, run "
            "`reasonbook setup`. Otherwise restore the key, or get it back with `reasonbook recover_key`."
        )
    return MasterKey(settings.REASONBOOK_MASTER_KEY or key_file().read_text())


def write_key(key: MasterKey, path: Path) -> None:
    """The file appears whole or not at all, is on disk when this returns, and never replaces another."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as file:
        file.write(f"{key.text}\n")
        file.flush()
        os.fsync(file.fileno())
        path.hardlink_to(file.name)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def django_secret() -> str:
    return master_key().django_secret
