"""Cuts an input into classes of about equal weight, or into its categories. Blanks are a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scoring.errors import InputError
from scoring.fields import Field, category_text
from scoring.inputs import UNSEEN_TEXT, to_frame, to_values

# Text among this many distinct numbers is a slip in a numeric column, not one more category.
_MANY_NUMBERS = 20


@dataclass(frozen=True, eq=False)
class Classing:
    """A number's class counts the `edges` at or under it. Rare and unseen categories share one class."""

    field: Field
    edges: np.ndarray

    @property
    def blank(self) -> int:
        """The last class."""
        return len(self.edges) + len(self.field.categories) + 1

    def classes(self, cells: pd.Series) -> np.ndarray:
        values = _values(cells, self.field)
        if self.field.kind == "number":
            classes = np.searchsorted(self.edges, values, side="right")
        else:
            classes = np.where(values >= 0, values, self.blank - 1)
        return np.where(np.isnan(values), self.blank, classes).astype(np.int16)


def classing(cells: pd.Series, weight: np.ndarray, *, most: int) -> Classing:
    """About `most` classes, learnt from the cells that have weight."""
    field = Field(str(cells.name))
    values = _numbers(cells, field)
    if values is None:
        totals = pd.Series(weight, index=cells.to_numpy()).groupby(level=0, sort=False).sum()
        totals = totals[totals > 0].groupby(category_text).sum()
        common = tuple(sorted(totals.nlargest(most).index))
        return Classing(Field(field.name, "category", categories=common), np.empty(0))
    used = ~np.isnan(values) & (weight > 0)
    if not used.any():
        return Classing(field, np.empty(0))
    distinct, place = np.unique(values[used], return_inverse=True)
    own = np.bincount(place, weight[used])
    reached = np.cumsum(own)
    cuts = np.searchsorted(reached, reached[-1] * np.arange(1, most) / most, side="right")
    # A value that fills a class alone, such as zero arrears, is also cut off from the values above it.
    cuts = np.union1d(cuts, np.flatnonzero(own >= reached[-1] / most) + 1)
    return Classing(field, distinct[cuts[(cuts > 0) & (cuts < len(distinct))]])


def typed_frame(values: np.ndarray, fields: Sequence[Field]) -> pd.DataFrame:
    """A model's inputs with its categories marked as such, even those spelt in digits."""
    categories = (field for field in fields if field.kind == "category")
    kinds = {field.name: pd.CategoricalDtype([*field.categories, UNSEEN_TEXT]) for field in categories}
    return to_frame(values, fields).astype(kinds)


def _values(cells: pd.Series, field: Field) -> np.ndarray:
    return to_values(cells.to_frame(field.name), [field])[0]


def _numbers(cells: pd.Series, field: Field) -> np.ndarray | None:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    try:
        return _values(cells, field)
    except InputError:
        numeric = pd.to_numeric(cells.dropna().drop_duplicates(), errors="coerce").notna()
        if numeric.all() or (numeric.sum() > _MANY_NUMBERS and numeric.mean() > 0.5):
            raise
        return None
