"""What the master key vouches for: the keys that came before it, and the recovery key's public half.

It is kept in the database under authenticated encryption, so nobody without the master key can add to it.
"""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db.models import QuerySet

from notices.core.errors import Refused
from notices.core.keys import MasterKey, master_key
from notices.core.models.site import Installation
from notices.core.queries import compiled
from notices.core.values import Value

NONCE_BYTES = 12
STALE = "The master key was rotated after this process started. Start it again with the new key."


class FormerKey(Value):
    id: str
    public_key: str
    wrapping: str  # for a data key that a process still running wrote during the rotation
    vouching: str  # likewise, for an event


class Keyring(Value):
    former: tuple[FormerKey, ...] = ()  # the newest first
    recovery_public_key: str = ""

    def sealed(self, master: MasterKey) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + AESGCM(master.derive("keyring")).encrypt(nonce, self.model_dump_json().encode(), None)


def keyring() -> Keyring:
    installation = Installation.objects.get()
    if installation.master_key_id != master_key().id:
        raise Refused(STALE)
    if not (sealed := bytes(installation.keyring)):
        return Keyring()
    cipher = AESGCM(master_key().derive("keyring"))
    try:
        return Keyring.model_validate_json(cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None))
    except (InvalidTag, ValueError) as error:
        raise Refused("The database's list of earlier keys was edited. Restore it from a backup.") from error


def key_is_stale() -> bool:
    return bool(_under_another_key(master_key().id))


@compiled
def _under_another_key(master_key_id: str) -> QuerySet[Installation]:
    return Installation.objects.exclude(master_key_id=master_key_id).only("pk")


def wrapping_key(master_key_id: str) -> bytes:
    if master_key_id == master_key().id:
        return master_key().wrapping
    for former in keyring().former:
        if former.id == master_key_id:
            return bytes.fromhex(former.wrapping)
    raise Refused("This record's data key was wrapped by a master key that this installation never had.")


def vouching_keys() -> list[bytes]:
    """The keys under which an event that is not yet signed may have been written, newest first."""
    return [master_key().vouching, *(bytes.fromhex(former.vouching) for former in keyring().former)]


def trusted_public_keys() -> list[str]:
    """The keys, in hex and newest first, whose signatures are this installation's own."""
    return [master_key().public_key, *(former.public_key for former in keyring().former)]
