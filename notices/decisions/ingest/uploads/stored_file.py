"""Keeps an upload's file in encrypted parts, and reads it back a part at a time."""

import io
from typing import IO, Any

from notices.core.errors import Refused
from notices.decisions.models import Upload, UploadPart

PART_BYTES = 2**18


def save(upload: Upload, content: bytes) -> None:
    for start in range(0, max(len(content), 1), PART_BYTES):
        sealed = upload.key.encrypt(content[start : start + PART_BYTES])
        UploadPart.objects.create(upload=upload, start=start, sealed=sealed)


def open_file(upload: Upload) -> IO[bytes]:
    return io.BufferedReader(_Parts(upload))


class _Parts(io.RawIOBase):
    def __init__(self, upload: Upload) -> None:
        self._upload, self._position = upload, 0
        self._start, self._part = 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_END:
            self._fetch()
            offset += self._start + len(self._part)
        elif whence == io.SEEK_CUR:
            offset += self._position
        if offset < 0:
            raise OSError("The place is before the start of the file.")
        self._position = offset
        return offset

    def readinto(self, buffer: Any, /) -> int:
        if not 0 <= self._position - self._start < len(self._part):
            self._fetch(start__lte=self._position)
        at = self._position - self._start
        piece = self._part[at : at + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)

    def _fetch(self, **among: int) -> None:
        part = self._upload.parts.filter(**among).order_by("start").last()
        if part is None:
            raise Refused("The file was discarded.")
        self._start, self._part = part.start, self._upload.key.decrypt(memoryview(part.sealed))
