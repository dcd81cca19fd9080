"""Keeps the tables that a study ran on, encrypted and in parts, and reads them back."""

from __future__ import annotations

import json
import zlib
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from django.db.models import Min, QuerySet, Sum

from notices.core import id_sets
from notices.decisions.models import Application
from notices.studies.models import KeptInput, Study

if TYPE_CHECKING:
    import pandas as pd

ROWS_PER_PART = 50_000
ROWS_IN_FIRST_PART = 500  # a study's page shows a table's first rows, and opens a whole part to read them
REFERENCES_PER_QUERY = 5000


def as_json(frame: pd.DataFrame) -> bytes:
    days = {
        str(name): cells.dt.strftime("%Y-%m-%d") for name, cells in frame.items() if cells.dtype.kind == "M"
    }
    return frame.assign(**days).to_json(orient="split", index=False, double_precision=15).encode()


def parts(study: Study, table: str, frame: pd.DataFrame, expires_on: date | None) -> Iterator[KeptInput]:
    starts = [0, *range(ROWS_IN_FIRST_PART, len(frame), ROWS_PER_PART)] if len(frame) else []
    for start, end in pairwise([*starts, len(frame)]):
        rows = frame.iloc[start:end]
        yield KeptInput(
            study=study,
            table=table,
            rows=len(rows),
            applications=_owners(study, rows["reference"]),
            expires_on=expires_on,
            sealed=_sealed(study, as_json(rows)),
        )


def tables(study: Study, today: date) -> list[Any]:
    """Each table that is still kept, with its `table`, `count` and `until`."""
    found = _unexpired(study, today).values("table").annotate(count=Sum("rows"), until=Min("expires_on"))
    return list(found.order_by("table"))


def rows(study: Study, table: str, today: date) -> Iterator[list[Any]]:
    """The header, then every row."""
    keys = list(_unexpired(study, today).filter(table=table).order_by("pk").values_list("pk", flat=True))
    for pk in keys:
        part = _opened(study, KeptInput.objects.get(pk=pk))
        if pk == keys[0]:
            yield part["columns"]
        yield from part["data"]


def applications(inputs: QuerySet[KeptInput]) -> set[int]:
    """The ids of the applications that have a row in these parts."""
    return {pk for part in _indexed(inputs) for pk in id_sets.unpack(part.applications)}


def holding(inputs: QuerySet[KeptInput], application_ids: Collection[int]) -> list[KeptInput]:
    """The parts that have a row of any of these applications."""
    return [part for part in _indexed(inputs) if id_sets.among(part.applications, application_ids)]


def remove_rows(study: Study, part: KeptInput, application_ids: Collection[int]) -> None:
    gone = set(Application.objects.filter(pk__in=application_ids).values_list("reference", flat=True))
    content = _opened(study, part)
    column = content["columns"].index("reference")
    content["data"] = [row for row in content["data"] if row[column] not in gone]
    if not content["data"]:
        part.delete()
        return
    part.rows, part.sealed = len(content["data"]), _sealed(study, json.dumps(content).encode())
    part.applications = id_sets.pack(set(id_sets.unpack(part.applications)).difference(application_ids))
    part.save()


def _indexed(inputs: QuerySet[KeptInput]) -> Iterator[KeptInput]:
    """A part that was kept before `applications` existed gets it from its own rows, once."""
    for part in inputs.defer("sealed"):
        if not part.applications:
            content = _opened(part.study, KeptInput.objects.get(pk=part.pk))
            column = content["columns"].index("reference")
            part.applications = _owners(part.study, (row[column] for row in content["data"]))
            KeptInput.objects.filter(pk=part.pk).update(applications=part.applications)
        yield part


def _owners(study: Study, references: Iterable[str]) -> str:
    distinct, ids = list(set(references)), list[int]()
    for start in range(0, len(distinct), REFERENCES_PER_QUERY):
        batch = distinct[start : start + REFERENCES_PER_QUERY]
        ids += study.creditor.applications.filter(reference__in=batch).values_list("pk", flat=True)
    return id_sets.pack(ids)


def _sealed(study: Study, content: bytes) -> bytes:
    return study.key.encrypt(zlib.compress(content, 1))


def _opened(study: Study, part: KeptInput) -> dict[str, Any]:
    return json.loads(zlib.decompress(study.key.decrypt(part.sealed)))


def _unexpired(study: Study, today: date) -> QuerySet[KeptInput]:
    return study.inputs.exclude(expires_on__lte=today)
