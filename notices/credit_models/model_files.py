"""What a lender states about a model, and how its files become a frozen one. It needs no database."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

import scoring
from notices.core.errors import Refused
from notices.core.files import File
from notices.core.values import Value
from scoring import tables
from scoring.errors import NeedsText
from scoring.fields import category_text, loose_name

if TYPE_CHECKING:
    import pandas as pd

REFERENCES = {
    "near-cutoff": "Applicants who only just passed",
    "all": "All applicants",
    "approved": "All applicants who passed",
    "stated": "A table of rows that the lender states",
}
SCALES = {
    "model": "The model's own: the probability of a bad outcome, or a scorecard's points",
    "probability_good": "The probability of a good outcome",
    "points": "Points: an offset, plus a factor times the log-odds of a good outcome",
}

# What a decision calls the model's score. A sample's column of that name is compared without being asked for.
SCORE_COLUMN = "score"


class ModelSettings(Value):
    """Everything about a model version that its file does not say."""

    cutoff: float
    bad: str = ""
    points: Literal["", "higher-is-better", "lower-is-better"] = ""
    rounds: int | None = None
    special_codes: dict[str, tuple[float, ...]] = {}
    amounts: dict[str, tuple[float, ...]] = {}
    missing: float | None = None
    scale: scoring.Scale = scoring.Scale()
    reference: str = "near-cutoff"
    outcome_column: str = ""
    bad_outcome: str = ""
    score_column: str = ""
    decimal_comma: bool | None = None


def read_rows(file: File, model_settings: ModelSettings) -> pd.DataFrame:
    try:
        rows = tables.read(file.source, name=file.name, decimal_comma=model_settings.decimal_comma).frame()
    except tables.TableError as error:
        raise Refused(f"{file.name}: {error}") from error
    if rows.empty:
        raise Refused(f"{file.name} has no rows under its header.")
    return rows


def read_model(
    file: File, sample: pd.DataFrame, model_settings: ModelSettings, sample_file: File
) -> scoring.Model:
    # A model that does not name its fields takes them from the sample, where the outcome is not one.
    inputs = [
        column for column in sample if tables.key(str(column)) != tables.key(model_settings.outcome_column)
    ]
    # Whether NA is a blank or a category is not known until the model is read.
    doubtful = sample[inputs].apply(_reads_as_blank).any(axis=1)
    try:
        return scoring.load(
            file.source,
            name=file.name,
            sample=sample[inputs] if doubtful.all() else sample.loc[~doubtful, inputs],
            bad=model_settings.bad or None,
            higher_is_better=model_settings.points == "higher-is-better" if model_settings.points else None,
            rounds=model_settings.rounds,
            special_codes=model_settings.special_codes,
            amounts=model_settings.amounts,
            missing=model_settings.missing,
            score_column=model_settings.score_column,
            scale=model_settings.scale,
        )
    except scoring.ModelError as error:
        # Nor is it known whether 1.10 is a number or a category's name.
        if not isinstance(error.__cause__, NeedsText):
            raise
        column = next(c for c in sample if loose_name(c) == loose_name(error.__cause__.field))
        if sample[column].dtype != float:
            raise
        written = sample.assign(**{str(column): _as_written(sample[column], sample_file)})
        return read_model(file, written, model_settings, sample_file)


def read_checked_model(
    file: File, sample: pd.DataFrame, model_settings: ModelSettings, sample_file: File
) -> scoring.Model:
    """The model, compared with the sample's own scores if it has them."""
    column = next((str(c) for c in sample if tables.key(str(c)) == SCORE_COLUMN), None)
    if model_settings.score_column or column is None or sample[column].isna().all():
        return read_model(file, sample, model_settings, sample_file)
    try:
        return read_model(
            file, sample, model_settings.model_copy(update={"score_column": column}), sample_file
        )
    except scoring.ModelError:
        # The column may be one of the model's inputs, such as a bureau's score.
        with suppress(scoring.ModelError):
            model = read_model(file, sample, model_settings, sample_file)
            if SCORE_COLUMN in map(tables.key, model.names):
                return model
        raise


def _reads_as_blank(cells: pd.Series, categories: tuple[str, ...] = ()) -> pd.Series:
    return cells.isin([cell for cell in cells.unique() if cell and tables.is_blank(cell, known=categories)])


def _as_written(cells: pd.Series, file: File) -> pd.Series:
    import pandas as pd

    column = tables.key(str(cells.name))
    rows = tables.read(file.source, name=file.name)
    return pd.Series([row.cells.get(column) for row in rows], dtype=object)


def _with_its_words(cells: pd.Series, file: File) -> pd.Series:
    """A column with no other text was read as numbers, which made a blank of every NA in it."""
    written = _as_written(cells, file)
    return cells.astype(object).mask(_reads_as_blank(written), written)


def scorable(model: scoring.Model, rows: pd.DataFrame, file: File) -> pd.DataFrame:
    """The rows, once the model has scored them. NA or NULL is a blank unless the model has that category."""
    from scoring.inputs import locate

    rows = rows.copy()
    try:
        places = locate(tuple(rows.columns), tuple(field.name for field in model.fields))
        for field, column in zip(model.fields, rows.columns[list(places)], strict=True):
            if rows[column].dtype == float and field.declared_as == "text":
                rows[column] = _as_written(rows[column], file)
            elif rows[column].dtype == float and any(map(tables.is_blank, field.categories)):
                rows[column] = _with_its_words(rows[column], file)
            rows[column] = rows[column].mask(_reads_as_blank(rows[column], field.categories))
        model.margin(rows)
    except scoring.InputError as error:
        place = "" if error.row is None else f", row {error.row + 1} under the header"
        raise Refused(f"{file.name}{place}: {error}") from error
    return rows


def read_reference(
    file: File | None, model: scoring.Model, model_settings: ModelSettings
) -> str | pd.DataFrame:
    if file is None:
        return model_settings.reference
    return scorable(model, read_rows(file, model_settings), file)


def bad_outcomes(sample: pd.DataFrame, model_settings: ModelSettings) -> pd.Series | None:
    """1 where an account went bad, 0 where it did not, and a blank where that is not known.

    The bad outcome is stated apart from the model's bad class: one slip in both would pass every check.
    """
    if not model_settings.outcome_column:
        return None
    name = next((c for c in sample if tables.key(str(c)) == tables.key(model_settings.outcome_column)), None)
    if name is None:
        likely = ", ".join([str(c) for c in sample if sample[c].nunique() == 2][:10]) or "none"
        raise Refused(
            f"The sample has no column {model_settings.outcome_column}. These have two values: {likely}."
        )
    labels = sample[name].dropna().map(lambda value: (category_text(value) or "").casefold())
    stated = category_text(model_settings.bad_outcome)
    is_bad = labels.isin([stated.casefold()] if stated else ["1", "true", "yes", "y", "bad"])
    if is_bad.all() or not is_bad.any():
        raise Refused(f"The column {name} needs both good and bad outcomes. Say which of its values is bad.")
    if not stated and is_bad.mean() > 0.5:
        raise Refused(f"Most accounts would be bad, going by {name}. Say which of its values is bad.")
    return is_bad.astype(float).reindex(sample.index)


def special_codes(entries: list[str], what: str = "special codes") -> dict[str, tuple[float, ...]]:
    """Read entries such as `months_since_late=-9,-8`."""
    codes: dict[str, tuple[float, ...]] = {}
    for entry in filter(None, map(str.strip, entries)):
        field, _, listed = (part.strip() for part in entry.rpartition("="))
        try:
            values = tuple(map(float, listed.split(",")))
        except ValueError:
            values = ()
        if not (field and values and all(map(math.isfinite, values))):
            raise Refused(f"Write {what} like months_since_late=-9,-8, not like “{entry[:80]}”.")
        codes[field] = codes.get(field, ()) + values
    return codes
