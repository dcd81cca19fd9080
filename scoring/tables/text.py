"""A text file, gzipped or not, as lines that can be read again and again in flat memory."""

import gzip
import io
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import IO, cast

from scoring.tables import limits
from scoring.tables.cells import TableError

Source = Path | bytes | Callable[[], IO[bytes]]  # a function opens the file afresh each time

# What US lenders' systems write. Among all code pages, one accented name is too little to choose by.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]
_WINDOWS = "Windows-1252"

UNREADABLE = "This line is not in the encoding of the rest of the file. Export the whole file again as UTF-8."


def open_bytes(source: Source) -> IO[bytes]:
    if isinstance(source, Path):
        return source.open("rb")
    return io.BytesIO(source) if isinstance(source, bytes) else source()


def is_readable(text: str) -> bool:
    """False where decoding had to keep a byte that it could not make sense of."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class TextFile:
    def __init__(self, source: Source, *, size: int, gzipped: bool) -> None:
        self._source = source
        self._gzipped = gzipped
        if gzipped:
            self._check_unpacking(limits.unpacked_bytes(size, ceiling=limits.FILE_BYTES))
        self.encoding = self._detect_encoding()
        # A fault that stops the reading must refuse the file before any of its rows is used.
        deque(self.lines(), maxlen=0)

    def lines(self) -> Iterator[str]:
        """A byte that does not fit the encoding is kept as a surrogate, which `is_readable` finds."""
        with self._open() as raw, io.TextIOWrapper(raw, self.encoding, "surrogateescape", "") as text:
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
                yield _strictly_windows(line) if self.encoding == _WINDOWS else line.removeprefix("\ufeff")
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
        import chardet

        # Plain ASCII says nothing about the encoding, so the sample is the first line with anything else.
        with self._open() as file:
            lines = iter(partial(file.readline, limits.LINE_CHARACTERS), b"")
            sample = next(filterfalse(bytes.isascii, lines), b"")
            sample += file.read(-len(sample) % 4)  # the rest of a line ending in UTF-32
        if encoding := chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]:
            return encoding.replace("utf", "UTF").removesuffix("-SIG")
        raise TableError("This is not a table that can be read. Save it as CSV in UTF-8, or as Excel.")


def _strictly_windows(line: str) -> str:
    """Windows-1252 decodes nearly any bytes, so a line of UTF-8 would pass with JosÃ© for José."""
    if line.isascii():
        return line
    raw = line.encode(_WINDOWS, "surrogateescape")
    is_utf8 = is_readable(raw.decode(errors="surrogateescape"))
    return raw.decode("ascii", "surrogateescape") if is_utf8 else line
