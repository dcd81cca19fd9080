"""A text file, gzipped or not, as lines that can be read again and again in flat memory."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from scoring.tables import limits
from scoring.tables.cells import TableError

# What US lenders' systems write. Among all code pages, one accented name is too little to choose by.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLE_BYTES = 4 * limits.MB

UNREADABLE = "This line holds characters that cannot be read. Save the file as UTF-8."


def open_bytes(source: Path | bytes) -> IO[bytes]:
    return io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")


def is_readable(text: str) -> bool:
    """False where decoding had to keep a byte that it could not make sense of."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class TextFile:
    def __init__(self, source: Path | bytes, *, size: int, gzipped: bool) -> None:
        self._source = source
        self._gzipped = gzipped
        if gzipped:
            self._check_unpacking(limits.unpacked_bytes(size, ceiling=limits.FILE_BYTES))
        self._encoding = self._detect_encoding()

    def lines(self) -> Iterator[str]:
        with self._open() as raw, io.TextIOWrapper(raw, self._encoding, "surrogateescape", "") as text:
            for number in range(1, limits.LINES + 2):
                try:
                    line = text.readline(limits.LINE_CHARACTERS + 1)
                except UnicodeError:
                    raise TableError(
                        f"The text is damaged after line {number - 1}. Export it again."
                    ) from None
                if not line:
                    return
                if len(line) > limits.LINE_CHARACTERS:
                    raise TableError(f"Line {number} is longer than {limits.LINE_CHARACTERS:,} characters.")
                yield line.removeprefix("\ufeff")
        raise TableError(f"The file has more than {limits.LINES:,} lines. Split it.")

    @contextmanager
    def _open(self) -> Iterator[IO[bytes]]:
        with open_bytes(self._source) as file:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if self._gzipped else file

    def _check_unpacking(self, allowed: int) -> None:
        """Unpack once and keep nothing, so that a cut-off file is refused before any of its rows is used."""
        try:
            with self._open() as file:
                while file.read(limits.MB):
                    if file.tell() > allowed:
                        raise TableError(
                            f"The file unpacks to more than {allowed // limits.MB:,} MB. Split it."
                        )
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise TableError("The compressed file is damaged or cut short. Export it again.") from None

    def _detect_encoding(self) -> str:
        import charset_normalizer

        with self._open() as file:
            sample = file.read(_SAMPLE_BYTES + 1)
        end = min(len(sample), _SAMPLE_BYTES)
        # A sample that stops inside a character would rule out the right encoding.
        while 0 < end < len(sample) and sample[end] >= 0x80:
            end -= 4
        # Codes and punctuation make a table look like noise, so nothing is ruled out for its looks.
        matches = charset_normalizer.from_bytes(
            sample[:end], cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False
        )
        possible = {name for match in matches for name in match.could_be_from_charset}
        if not possible:
            raise TableError("This is not a table that can be read. Save it as CSV in UTF-8, or as Excel.")
        return min(possible, key=_ENCODINGS.index)
