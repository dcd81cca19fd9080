"""The container of a frozen model or explainer: an uncompressed zip of one JSON header and flat arrays.

The same content always gives the same bytes. Nothing in it is code, and reading it allocates no more
than the file's own size.
"""

import io
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
from pydantic import ValidationError
from pydantic_core import from_json

from scoring.errors import ModelError

VERSION = 1
MAX_BYTES = 256 * 2**20
MAX_HEADER_BYTES = 32 * 2**20
_TYPES = {"f8": "<f8", "i4": "<i4", "u1": "u1"}


def pack(kind: str, header: str, arrays: Mapping[str, np.ndarray]) -> bytes:
    members = {"format": f"reasonbook {kind} {VERSION}".encode(), "header.json": header.encode()}
    for name, array in sorted(arrays.items()):
        suffix = array.dtype.str[1:]
        members[f"{name}.{suffix}"] = array.astype(_TYPES[suffix]).tobytes()
    if len(members["header.json"]) > MAX_HEADER_BYTES or sum(map(len, members.values())) > MAX_BYTES:
        raise ModelError(f"The frozen {kind} would be over the limit of {MAX_BYTES // 2**20} MB.")
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system = 3  # Windows would otherwise write other bytes.
            archive.writestr(entry, data)
    return buffer.getvalue()


def unpack(kind: str, data: bytes) -> tuple[dict, dict[str, np.ndarray]]:
    with refusing_damage(kind), zipfile.ZipFile(io.BytesIO(data)) as archive:
        entries = archive.infolist()
        if any(entry.compress_type for entry in entries) or sum(e.file_size for e in entries) > len(data):
            raise ValueError("it has been repacked")
        *found, version = archive.read("format").decode().split()
        if found != ["reasonbook", kind]:
            raise ModelError(f"This file is not a frozen {kind}.")
        if int(version) != VERSION:
            raise ModelError(f"This {kind} is in format {int(version)}. Upgrade Reasonbook to read it.")
        if archive.getinfo("header.json").file_size > MAX_HEADER_BYTES:
            raise ValueError("its header is too large")
        arrays = {}
        for entry in entries[2:]:
            name, suffix = entry.filename.split(".")
            arrays[name] = np.frombuffer(archive.read(entry), _TYPES[suffix]).astype(suffix)
        return dict(from_json(archive.read("header.json"))), arrays


@contextmanager
def refusing_damage(what: str) -> Iterator[None]:
    """Report whatever goes wrong in parsing someone else's file as a plain refusal."""
    try:
        yield
    except ModelError:
        raise
    except ValidationError as error:
        raise ModelError(f"The {what} is damaged: {first_fault(error)}.") from error
    except Exception as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise ModelError(f"The {what} is damaged or cut short: {cause[:200].rstrip('.')}.") from error


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "value_error":
        return first["msg"].removeprefix("Value error, ")[:200]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}"[:200]
