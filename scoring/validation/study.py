"""The report's shape, and the applicants that all its sections study."""

import numpy as np
import pandas as pd

from scoring.errors import ModelError
from scoring.explainer import Explainer
from scoring.inputs import to_frame
from scoring.reasons import Groups, reason_names
from scoring.report import Section

POPULATION_ROWS = 50_000
DECLINED_ROWS = 500
# Explaining by sampling costs thousands of scores an applicant.
SAMPLED_DECLINED_ROWS = 20


def nobody_declined(title: str) -> Section:
    return Section(title, "Nobody in the population fails the cutoff, so there is nothing to measure.")


def percent(share: float) -> str:
    return f"{share:.1%}"


class Study:
    """Arrays hold a row for each field and a column for each applicant. `declined` is in random order."""

    def __init__(
        self, explainer: Explainer, population: pd.DataFrame, *, groups: Groups | None, cap: int, seed: int
    ) -> None:
        if not len(population):
            raise ModelError("A validation report needs at least one applicant.")
        self.explainer, self.model = explainer, explainer.model
        self.groups, self.cap, self._seed = groups, cap, seed
        values = self.model.values_of(population)
        kept = np.sort(self.random().permutation(values.shape[1])[:POPULATION_ROWS])
        self.population = values.take(kept, axis=1)
        self.margin = self.model.margin_of(self.population)
        self.passed = explainer.passes(explainer.score_of(self.margin))
        size = SAMPLED_DECLINED_ROWS if self.model.method == "sampled" else DECLINED_ROWS
        self.declined = self.draw(self.population[:, ~self.passed], size)
        self.count = self.declined.shape[1]
        # The arithmetic can be checked even where nobody is declined.
        self.applicants = self.frame(self.declined if self.count else self.draw(self.population, size))
        self.explanation = explainer.explain(self.applicants)
        self.cited = self.explanation.ranked(cap, groups) if self.count else []
        names = reason_names(groups, self.model.names)
        self.reason_of = [names.get(field.name, field.name) for field in self.model.fields]

    def random(self) -> np.random.Generator:
        """A fresh generator each time, so that no section's figures depend on another's draws."""
        return np.random.default_rng(self._seed)

    def draw(self, values: np.ndarray, size: int) -> np.ndarray:
        return values.take(self.random().permutation(values.shape[1])[:size], axis=1)

    def frame(self, values: np.ndarray) -> pd.DataFrame:
        return to_frame(values, self.model.fields)
