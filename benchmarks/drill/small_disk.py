"""A file system in memory for the drill's Postgres, which can be filled without harm to the machine."""

import errno
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 2 * 2**30
SLACK_BYTES = 32 * 2**20  # Postgres may begin a new log segment of 16 MB at any moment


@dataclass
class SmallDisk:
    folder: Path

    @contextmanager
    def full(self) -> Iterator[None]:
        self._resize(shutil.disk_usage(self.folder).used + SLACK_BYTES)
        filler = self.folder / "filler"
        try:
            with filler.open("wb", buffering=0) as file:
                while True:
                    file.write(bytes(2**20))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
        try:
            yield
        finally:
            filler.unlink()
            self._resize(MAX_BYTES)

    def _resize(self, size: int) -> None:
        subprocess.run(["mount", "-o", f"remount,size={size}", self.folder], check=True)


@contextmanager
def small_disk() -> Iterator[SmallDisk | None]:
    """None for a user who may not mount one."""
    with tempfile.TemporaryDirectory(prefix="reasonbook-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", f"size={MAX_BYTES},mode=755", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True, check=False).returncode:
            print("The disk will not be filled, because mounting a small one needs root.")
            yield None
            return
        try:
            yield SmallDisk(Path(folder))
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
