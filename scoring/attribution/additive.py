"""Attribution for models that add up terms: each field's term, less its average in the reference."""

from itertools import product

import numpy as np

from scoring.attribution.kernel import WEIGHTS
from scoring.frozen.base import Unscorable
from scoring.frozen.linear import Linear
from scoring.frozen.rules import Characteristic, Rules
from scoring.model import Model
from scoring.reasons import Share


class LinearAttribution:
    def __init__(self, core: Linear, reference: np.ndarray) -> None:
        self._core = core
        self._average = core.terms(reference).mean(axis=1, keepdims=True)
        self.baseline = core.intercept + float(self._average.sum())

    def explain(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._core.terms(values) - self._average, np.zeros(values.shape[1])


class RulesAttribution:
    """A PMML scorecard's characteristics, each measured from its own baseline where it declares one.

    A characteristic that reads several fields is shared among them by their Shapley values, and the gap
    between its declared baseline and the reference's average is shared equally.
    """

    def __init__(self, core: Rules, reference: np.ndarray) -> None:
        self._core = core
        self._reference = core.encode(reference)
        self._averages = [float(each.points(self._reference).mean()) for each in core.characteristics]
        self._baselines = [
            average if each.baseline is None else each.baseline
            for each, average in zip(core.characteristics, self._averages, strict=True)
        ]
        self.baseline = core.intercept + sum(self._baselines)

    def explain(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs, contributions = self._core.encode(values), np.zeros(values.shape)
        for each, average, baseline in zip(
            self._core.characteristics, self._averages, self._baselines, strict=True
        ):
            if len(each.fields) == 1:
                contributions[each.fields[0]] += each.points(inputs) - baseline
                continue
            for row in range(values.shape[1]):
                shapley = self._shapley(each, inputs, row)
                contributions[each.fields, row] += shapley + (average - baseline) / len(each.fields)
        return contributions, np.zeros(values.shape[1])

    def _shapley(self, characteristic: Characteristic, inputs: np.ndarray, row: int) -> np.ndarray:
        count, shapley = len(characteristic.fields), np.zeros(len(characteristic.fields))
        for chosen in map(np.array, product((False, True), repeat=count)):
            taken, mixed = np.array(characteristic.fields)[chosen], self._reference.copy()
            mixed[taken] = inputs[taken, row, None]
            try:
                worth = characteristic.points(mixed).mean()
            except Unscorable as error:
                raise Unscorable(error.field, row) from None
            size = len(taken)
            shapley += worth * np.where(chosen, WEIGHTS[size, count - size], -WEIGHTS[count - size, size])
        return shapley

    def coded(self, values: np.ndarray, contributions: np.ndarray, model: Model) -> list[list[Share]] | None:
        """Each characteristic's distance from its baseline, under the scorecard's own reason code."""
        if not self._core.has_own_reasons:
            return None
        inputs, shares = self._core.encode(values), [list[Share]() for _ in range(values.shape[1])]
        for each, baseline in zip(self._core.characteristics, self._baselines, strict=True):
            points, chosen = each.match(inputs)
            worst = np.array(each.fields)[(model.sign * contributions[each.fields]).argmax(axis=0)]
            for row, own in enumerate(shares):
                distance = float(model.sign * (points[row] - baseline))
                own.append(Share(model.fields[worst[row]].name, distance, each.attributes[chosen[row]].code))
        return shares
