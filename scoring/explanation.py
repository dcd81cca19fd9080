"""The result of explaining a batch of applicants."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from scoring.errors import ModelError
from scoring.reasons import Factor, Groups, Share, rank_shares, reason_names
from scoring.situations import Situations


@dataclass(frozen=True, eq=False)
class Explanation:
    """For each applicant, `baseline` plus its row of `contributions` is its `margin`.

    A positive contribution is toward decline. `error` is the largest standard error among an applicant's
    contributions, and zero when they are exact.
    """

    contributions: pd.DataFrame
    baseline: float
    margin: np.ndarray
    score: np.ndarray
    passed: np.ndarray
    error: np.ndarray
    _values: np.ndarray = field(repr=False)
    _situations: Situations = field(repr=False)
    _coded: list[list[Share]] | None = field(repr=False)
    _known: tuple[str, ...] = field(repr=False)

    def reasons(self, cap: int | None = 4, groups: Groups | None = None) -> list[list[str]]:
        """The names of each applicant's principal reasons, worst first."""
        return [[factor.name for factor in factors] for factors in self._rank(cap, groups, ())]

    def ranked(
        self, cap: int | None = 4, groups: Groups | None = None, keep: Collection[str] = ()
    ) -> list[list[Factor]]:
        """Each applicant's principal reasons with their situations. No cap or floor drops one in `keep`."""
        ranked = self._rank(cap, groups, keep)
        position = {name: index for index, name in enumerate(self.contributions.columns.tolist())}
        cited = [(position[factor.field], row) for row, factors in enumerate(ranked) for factor in factors]
        situations = iter(self._situations.describe(self._values, self.margin, cited))
        members: dict[str, list[int]] = {}
        for member, name in reason_names(groups, self._known).items():
            if member in position:
                members.setdefault(name, []).append(position[member])

        def described(factor: Factor, row: int) -> Factor:
            situation, group = next(situations), members.get(factor.name, ())
            if any(self._situations.belies(situation, index, self._values[index, row]) for index in group):
                return factor
            return replace(factor, situation=situation)

        return [[described(factor, row) for factor in factors] for row, factors in enumerate(ranked)]

    def _rank(self, cap: int | None, groups: Groups | None, keep: Collection[str]) -> list[list[Factor]]:
        fields, names = self.contributions.columns.tolist(), reason_names(groups, self._known)
        # A misspelt sensitive field would otherwise lose its protection in silence.
        if unknown := sorted(set(keep) - set(fields)):
            raise ModelError(f"The model has no field named {', '.join(unknown)}.")
        rows = self._coded or (map(Share, fields, row) for row in self.contributions.to_numpy().tolist())
        return [rank_shares(shares, names=names, cap=cap, keep=keep) for shares in rows]
