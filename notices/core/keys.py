"""The master key, which lives outside the database, and the keys derived from it."""

import base64
import hmac
import os
import secrets
from functools import cache
from pathlib import Path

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
        self.id = self.derive("id").hex()[:16]
        self.wrapping = self.derive("wrapping")
        self.signing = Ed25519PrivateKey.from_private_bytes(self.derive("signing"))
        self._searching = self.derive("searching")

    def derive(self, purpose: str) -> bytes:
        return HKDF(hashes.SHA256(), 32, salt=None, info=f"reasonbook {purpose}".encode()).derive(
            self._secret
        )

    def search_hash(self, text: str) -> str:
        """Hash a name or an email address so that it can be found, whatever its case and spacing."""
        return hmac.digest(self._searching, " ".join(text.casefold().split()).encode(), "sha256").hex()[:32]


def key_file() -> Path:
    return settings.REASONBOOK_HOME / "master.key"


def master_key_exists() -> bool:
    return bool(settings.REASONBOOK_MASTER_KEY) or key_file().exists()


@cache
def master_key() -> MasterKey:
    if not master_key_exists():
        raise Refused(
            f"There is no master key in {key_file()} or REASONBOOK_MASTER_KEY. On a new installation, run "
            "`reasonbook setup`. Otherwise restore the key: the stored data cannot be read without it."
        )
    return MasterKey(settings.REASONBOOK_MASTER_KEY or key_file().read_text())


def trusted_public_keys() -> list[str]:
    """The keys, in hex, whose signatures are this installation's own. They never come from the database."""
    return [master_key().signing.public_key().public_bytes_raw().hex()]


def create_master_key() -> None:
    with os.fdopen(os.open(key_file(), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(base64.urlsafe_b64encode(secrets.token_bytes(32)) + b"\n")
        file.flush()
        os.fsync(file.fileno())


def django_secret() -> str:
    return master_key().derive("django").hex()
