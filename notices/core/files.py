"""Files that a person gives, and files that a command writes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class File:
    name: str
    source: Path | bytes

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(path.name, path)


@contextmanager
def written_whole(path: Path, *, is_private: bool = True) -> Iterator[Path]:
    """Yield a draft to write to. It becomes `path` only when it is complete and on disk."""
    if path.exists() and not path.resolve().is_file():  # such as /dev/stdout
        yield path
        return
    path = path.resolve()  # a symbolic link stays, and its target is replaced
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder) / path.name
        draft.touch(0o600 if is_private else 0o666)
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
