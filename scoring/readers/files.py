"""Reads a model's file."""

from pathlib import Path
from typing import Any

from scoring.model import Model
from scoring.readers import xgboost
from scoring.readers.parity import freeze
from scoring.readers.reading import Options


def read(source: Any, name: str, options: Options) -> Model:
    data = bytes(source) if isinstance(source, bytes | bytearray | memoryview) else Path(source).read_bytes()
    if data.startswith(b"{"):
        return freeze(xgboost.read_file(data, options, binary=False), options)
    return Model.from_bytes(data)
