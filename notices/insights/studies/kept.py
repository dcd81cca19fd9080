"""Keeps the tables that a study ran on, encrypted and in parts, and reads them back."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Any

from django.db.models import Min, QuerySet, Sum

from notices.insights.models import KeptInput, Study

if TYPE_CHECKING:
    import pandas as pd

ROWS_PER_PART = 50_000


def as_json(frame: pd.DataFrame) -> bytes:
    days = {
        str(name): cells.dt.strftime("%Y-%m-%d") for name, cells in frame.items() if cells.dtype.kind == "M"
    }
    return frame.assign(**days).to_json(orient="split", index=False, double_precision=15).encode()


def parts(study: Study, table: str, frame: pd.DataFrame, expires_on: date | None) -> Iterator[KeptInput]:
    for start in range(0, len(frame), ROWS_PER_PART):
        rows = frame.iloc[start : start + ROWS_PER_PART]
        sealed = study.key.encrypt(zlib.compress(as_json(rows), 1))
        yield KeptInput(study=study, table=table, rows=len(rows), expires_on=expires_on, sealed=sealed)


def tables(study: Study, today: date) -> list[Any]:
    """Each table that is still kept, with its `table`, `count` and `until`."""
    found = _unexpired(study, today).values("table").annotate(count=Sum("rows"), until=Min("expires_on"))
    return list(found.order_by("table"))


def rows(study: Study, table: str, today: date) -> Iterator[list[Any]]:
    """The header, then every row."""
    keys = list(_unexpired(study, today).filter(table=table).order_by("pk").values_list("pk", flat=True))
    for pk in keys:
        part = json.loads(zlib.decompress(study.key.decrypt(KeptInput.objects.get(pk=pk).sealed)))
        if pk == keys[0]:
            yield part["columns"]
        yield from part["data"]


def _unexpired(study: Study, today: date) -> QuerySet[KeptInput]:
    return study.inputs.exclude(expires_on__lte=today)
