"""Personal data is encrypted under a data key of its own application, upload or print run.

Only the wrapped key can change, so records stay fixed while their key is rewrapped or destroyed.
"""

import os
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar, overload

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.keywrap import aes_key_unwrap, aes_key_wrap
from django.db import models
from pydantic import TypeAdapter

from notices.core import masking
from notices.core.errors import Refused
from notices.core.keyring import NONCE_BYTES, wrapping_key
from notices.core.keys import master_key
from notices.core.values import STORED

T = TypeVar("T")


class Purged(Refused):
    """The data key was destroyed when the retention period ended."""

    key_id: int | None = None


class DataKey(models.Model):
    wrapped = models.BinaryField(null=True)
    master_key_id = models.CharField(max_length=16)
    destroyed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Data key {self.pk}"

    @classmethod
    def generate(cls) -> Self:
        """Return a new key, not yet saved."""
        master = master_key()
        return cls(wrapped=aes_key_wrap(master.wrapping, os.urandom(32)), master_key_id=master.id)

    @classmethod
    def create(cls) -> Self:
        key = cls.generate()
        key.save()
        return key

    def unwrap(self) -> bytes:
        if self.wrapped is None:
            error = Purged("This personal data was purged at the end of its retention period.")
            error.key_id = self.pk
            raise error
        return aes_key_unwrap(wrapping_key(self.master_key_id), bytes(self.wrapped))

    @cached_property
    def _cipher(self) -> AESGCM:
        return AESGCM(self.unwrap())

    def encrypt(self, plain: bytes) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, plain, None)

    def decrypt(self, sealed: bytes | memoryview) -> bytes:
        cipher = self._cipher  # first, so that what was purged is not offered as masked
        if masking.is_on():
            raise masking.Masked
        return cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)


class SearchHash(models.Model):
    """A keyed hash of a name or email address, by which an application can be found."""

    key = models.ForeignKey(DataKey, models.CASCADE, related_name="search_hashes")
    digest = models.CharField(max_length=32, db_index=True)

    def __str__(self) -> str:
        return self.digest


class Decrypted(Generic[T]):
    """Names and types an Encrypted row's encrypted part, and decrypts it on first use."""

    def __init__(self, kind: type[T]) -> None:
        self._kind = kind

    def __set_name__(self, model: "type[Encrypted]", name: str) -> None:
        self.name = name
        model.decrypted = self

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)

    @overload
    def __get__(self, row: None, model: Any = None) -> Self: ...
    @overload
    def __get__(self, row: "Encrypted", model: Any = None) -> T: ...
    def __get__(self, row: "Encrypted | None", model: Any = None) -> Self | T:
        if row is None:
            return self
        value = vars(row)[self.name] = self.adapter.validate_json(row.key.decrypt(row.sealed), context=STORED)
        return value


class Encrypted(models.Model):
    """A row with an encrypted part, which a subclass declares with `Decrypted` and fills with `encrypt`."""

    decrypted: ClassVar[Any]  # the subclass's Decrypted

    key = models.ForeignKey(DataKey, models.PROTECT, related_name="+", editable=False, db_index=False)
    sealed = models.BinaryField()

    class Meta:
        abstract = True

    def encrypt(self, value: Any) -> Self:
        part = type(self).decrypted
        # Defaults are written out, so that changing one later cannot change what a stored row says.
        self.sealed = self.key.encrypt(part.adapter.dump_json(value, warnings="error"))
        vars(self)[part.name] = value
        return self
