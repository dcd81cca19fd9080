"""`load`: any supported model in, one frozen Model out, or a refusal that gives the cause."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import pandas as pd
from pydantic import ValidationError

from scoring.archive import first_fault
from scoring.errors import ModelError
from scoring.model import Model
from scoring.readers import files
from scoring.readers.parity import freeze
from scoring.readers.reading import Options


def load(
    source: Any,
    *,
    sample: Any = None,
    bad: Any = None,
    name: str | None = None,
    higher_is_better: bool | None = None,
    rounds: int | None = None,
    special_codes: Mapping[str, Sequence[float]] | None = None,
) -> Model:
    """Freeze a fitted estimator, or read a model's file from a path or from bytes.

    sample: applicants on which the frozen scores are compared with the original library's.
    bad: the class that means a bad outcome. Every classifier needs it.
    name: the file's name, when `source` is bytes.
    higher_is_better: the direction of a model that gives points. A points table defaults to True.
    rounds: how many boosting rounds the lender scores with, where that differs from its library's default.
    special_codes: by field, values that are codes and not amounts, such as -9 for "no record".
    """
    if sample is not None and not isinstance(sample, pd.DataFrame):
        sample = pd.DataFrame(sample).rename(columns=lambda c: f"x{c}" if isinstance(c, int) else c)
    options = Options(sample, bad, higher_is_better, rounds, dict(special_codes or {}))
    if isinstance(source, str | PathLike | bytes | bytearray | memoryview):
        return files.read(source, name or "", options)
    from scoring.readers import live

    try:
        return freeze(live.read(source, options), options)
    except ValidationError as error:
        raise ModelError(f"The model cannot be frozen: {first_fault(error)}.") from error
