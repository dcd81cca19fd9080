"""Attribution for models that add up terms: each field's term, less its average in the reference."""

import numpy as np

from scoring.frozen.linear import Linear


class LinearAttribution:
    def __init__(self, core: Linear, reference: np.ndarray) -> None:
        self._core = core
        self._average = core.terms(reference).mean(axis=1, keepdims=True)
        self.baseline = core.intercept + float(self._average.sum())

    def explain(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._core.terms(values) - self._average, np.zeros(values.shape[1])
