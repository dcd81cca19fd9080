"""The result of explaining a batch of applicants."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from scoring.errors import ModelError
from scoring.inputs import Records, as_frame, locate
from scoring.model import Model
from scoring.reasons import Factor, Groups, Share, rank_shares, reason_names
from scoring.report import Chart, Series
from scoring.situations import Situations

if TYPE_CHECKING:
    import shap


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """For each applicant, `baseline` plus its row of `contributions` is its `margin`.

    A positive contribution is toward decline. `error` is the largest standard error among an applicant's
    contributions, and zero when they are exact.
    """

    baseline: float
    margin: np.ndarray
    score: np.ndarray
    passed: np.ndarray
    error: np.ndarray
    input_values: np.ndarray  # as the model reads them, with a column for each applicant
    _contributions: np.ndarray
    _situations: Situations
    _coded: list[list[Share]] | None
    _model: Model
    _names: pd.Index
    _given: pd.DataFrame | Records

    def __repr__(self) -> str:
        shown = ("contributions", "baseline", "margin", "score", "passed", "error")
        return f"Explanation({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    @cached_property
    def contributions(self) -> pd.DataFrame:
        index = None if isinstance(self._given, Records) else self._given.index
        return pd.DataFrame(self._contributions, index=index, columns=self._names)

    def to_dicts(self) -> list[dict[str, float]]:
        """Each applicant's contributions, by field."""
        return [dict(zip(self._model.places, row, strict=True)) for row in self._contributions.tolist()]

    @property
    def inputs(self) -> pd.DataFrame:
        """The applicants' values, with the rows and columns of `contributions`."""
        given, names = as_frame(self._given, self._model.fields), self._names
        return given.iloc[:, list(locate(tuple(given), tuple(names)))].set_axis(names, axis=1)

    def reasons(self, cap: int | None = 4, groups: Groups | None = None) -> list[list[str]]:
        """The names of each applicant's principal reasons, worst first."""
        names = reason_names(groups, self._model.names)
        return [[factor.name for factor in factors] for factors in self._rank(cap, names, ())]

    def ranked(
        self, cap: int | None = 4, groups: Groups | None = None, keep: Collection[str] = ()
    ) -> list[list[Factor]]:
        """Each applicant's principal reasons with their situations. No cap or floor drops one in `keep`."""
        names, position = reason_names(groups, self._model.names), self._model.places
        ranked = self._rank(cap, names, keep)
        cited = [(position[factor.field], row) for row, factors in enumerate(ranked) for factor in factors]
        situations = iter(self._situations.describe(self.input_values, self.margin, cited))
        members: dict[str, list[int]] = {}
        for member, name in names.items():
            if member in position:
                members.setdefault(name, []).append(position[member])

        def described(factor: Factor, row: int) -> Factor:
            situation, group = next(situations), members.get(factor.name, ())
            if any(
                self._situations.belies(situation, index, self.input_values[index, row]) for index in group
            ):
                return factor
            return replace(factor, situation=situation)

        return [[described(factor, row) for factor in factors] for row, factors in enumerate(ranked)]

    def to_shap(self) -> "shap.Explanation":
        """The same contributions, for shap's plots."""
        import shap

        names = self.contributions.columns.tolist()
        return shap.Explanation(
            values=self.contributions.to_numpy(),
            base_values=np.full(len(self.contributions), self.baseline),
            data=self.inputs.infer_objects().to_numpy(),
            feature_names=names,
        )

    def waterfall(self, row: int = 0, *, fields: int = 10) -> Chart:
        """How the applicant at this position gets from the baseline to their margin, largest step first."""
        steps = self.contributions.iloc[row].sort_values(key=abs, ascending=False, kind="stable")
        inputs = self.inputs.iloc[row]
        labels = [f"{name} = {_shown(inputs[name])}" for name in steps.index[:fields]]
        values = steps.iloc[:fields].tolist()
        if len(steps) > fields:
            labels.append(f"{len(steps) - fields} more")
            values.append(float(steps.iloc[fields:].sum()))
        title = (
            f"From the baseline of {self.baseline:.4g} to {self.baseline + steps.sum():.4g}, toward decline,"
        )
        series = [Series("Contribution", values)]
        return Chart(
            "waterfall", "Field", title, labels, series, "number", format="+.3f", start=self.baseline
        )

    def summary(self, *, fields: int = 15) -> Chart:
        """The fields that move these applicants' scores most, by their mean push each way."""
        names = self.contributions.abs().mean().nlargest(fields).index
        largest = self.contributions[names]
        series = [
            Series("Toward decline", largest.clip(lower=0).mean().tolist()),
            Series("Toward approval", largest.clip(upper=0).mean().tolist()),
        ]
        return Chart("bar", "Field", "Mean contribution", names.tolist(), series, "number", format="+.3f")

    def _rank(self, cap: int | None, names: Mapping[str, str], keep: Collection[str]) -> list[list[Factor]]:
        fields = self._model.places
        # A misspelt sensitive field would otherwise lose its protection in silence.
        if unknown := sorted(set(keep) - set(fields)):
            raise ModelError(f"The model has no field named {', '.join(unknown)}.")
        rows = self._coded or (map(Share, fields, row) for row in self._contributions.tolist())
        return [rank_shares(shares, names=names, cap=cap, keep=keep) for shares in rows]


def _shown(value: object) -> str:
    return "blank" if pd.isna(value) else f"{value:,.6g}" if isinstance(value, float) else str(value)
