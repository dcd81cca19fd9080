"""Tries other values for one applicant, to find which way a field helps and which round value would pass."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from scoring.advice import Lever
from scoring.advice.rescoring import risk_of
from scoring.explainer import Explainer
from scoring.reasons import DECIMALS

Direction = Literal["", "down", "up"]

# These shares of the way are tried, toward a change of half the value and toward the end of the usual range.
STEPS = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.625, 0.75, 0.875, 1])
SIGNS = np.array([[-1], [1]])
# How far a target may lie from the applicant's value.
MAX_FALL, MAX_RISE = 0.5, 0.25  # as shares of it
MAX_POINTS = 25  # of a percentage
MAX_COUNT = 2  # a count, or a time, may always move by this much


class Trials:
    """`values` are one applicant's, in the model's order of fields."""

    def __init__(self, explainer: Explainer, values: np.ndarray) -> None:
        self._explainer, self._values = explainer, values
        self._places = explainer.model.places
        self._steps: dict[int, np.ndarray] = {}

    def amount(self, name: str) -> float | None:
        """The field's value, unless it is a category, a blank or a special code."""
        place = self._places[name]
        field, value = self._explainer.model.fields[place], float(self._values[place])
        is_amount = field.kind == "number" and not math.isnan(value) and value not in field.special_codes
        return value if is_amount else None

    def helpful_direction(self, name: str, group: Sequence[str] = ()) -> Direction:
        """The way in which some step improves the score and none worsens it, if there is just one such way.

        Whoever pays down one balance pays down its `group` too, so that move must help as well.
        """
        if self.amount(name) is None:
            return ""
        together = sorted({name, *(other for other in group if self.amount(other) is not None)})
        moves = [[name], together] if len(together) > 1 else [[name]]
        tried = [self._stepped(names, way) for way in range(2) for names in moves]
        risk = risk_of(self._explainer.model, np.column_stack([self._values, *tried]))
        change = (risk[1:] - risk[0]).round(DECIMALS).reshape(2, len(moves), -1)
        change[np.isinf(change)] = 0  # the model has no rule for that value
        down, up = (change <= 0).all(axis=(1, 2)) & (change < 0).any(axis=2).all(axis=1)
        return "" if down == up else "down" if down else "up"

    def round_target(self, name: str, lever: Lever, unit: str = "number") -> float | None:
        """The nearest round value within reach that passes with no other change."""
        start, place = self.amount(name), self._places[name]
        if start is None:
            return None
        model = self._explainer.model
        targets = np.setdiff1d(_round_values(start, lever, unit), model.fields[place].special_codes)
        targets = targets[np.argsort(np.abs(targets - start))]
        tried = np.repeat(self._values[:, np.newaxis], len(targets), axis=1)
        tried[place] = targets
        risk = risk_of(model, tried)
        scorable = np.isfinite(risk)
        passing = targets[scorable][self._explainer.passes(self._explainer.score_of(risk[scorable]))]
        return float(passing[0]) if len(passing) else None

    def _stepped(self, names: Sequence[str], way: int) -> np.ndarray:
        tried = np.repeat(self._values[:, np.newaxis], 2 * len(STEPS), axis=1)
        for place in map(self._places.__getitem__, names):
            if place not in self._steps:
                self._steps[place] = self._steps_of(place)
            tried[place] = self._steps[place][way]
        return tried

    def _steps_of(self, place: int) -> np.ndarray:
        """The values to try for one field: a row going down, and a row going up."""
        codes, start = self._explainer.model.fields[place].special_codes, self._values[place]
        usual = self._explainer.reference_values[place]
        usual = usual[~np.isnan(usual)]
        usual = np.append(usual[~np.isin(usual, codes)] if codes else usual, start)
        # Nobody pays a balance down past zero, although the reference may hold a few credit balances.
        lowest = 0 if start >= 0 else usual.min()
        below, above = (max(start + sign * abs(start) * MAX_FALL, lowest) for sign in (-1, 1))
        ends = np.array([below, lowest, above, max(_quantile(usual, 0.95), above)])
        steps = (start + (ends - start)[:, np.newaxis] * STEPS).reshape(2, -1)
        if (usual % 1 == 0).all():  # the smallest step in a count is one
            steps = SIGNS * np.ceil((SIGNS * steps).round(DECIMALS))
        return np.where(np.isin(steps, codes), start, steps) if codes else steps


def _quantile(amounts: np.ndarray, share: float) -> float:
    """`np.quantile` to the bit. That takes longer to set out than the model takes to score the trials."""
    ordered, place = np.sort(amounts), (len(amounts) - 1) * share
    low, high, part = ordered[math.floor(place)], ordered[math.ceil(place)], place % 1
    return float(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))


def _round_values(start: float, lever: Lever, unit: str) -> np.ndarray:
    """Multiples of five points of a percentage, and otherwise numbers of two significant digits."""
    sign = 1 if lever.direction == "up" else -1
    if unit in ("percent", "fraction"):
        smallest = 0.01 if unit == "fraction" else 1.0
        step, reach = 5 * smallest, MAX_POINTS * smallest
    else:
        # Only a small number that has decimals itself, such as a ratio of 1.1, gets a target with one.
        is_ratio = unit == "number" and abs(start) < 10 and not start.is_integer()
        smallest = 0.1 if is_ratio else 1.0
        step = max(smallest, 10.0 ** math.floor(math.log10(abs(start) or 1) - 1))
        reach = abs(start) * (MAX_RISE if sign > 0 else MAX_FALL)
        if unit != "money" and not is_ratio:
            reach = max(reach, MAX_COUNT)
    step = max(step, lever.step or 0)
    end = max(start - reach, min(start, 0)) if sign < 0 else start + reach
    if lever.bound is not None:
        end = max(end, lever.bound) if sign < 0 else min(end, lever.bound)
    first, last = sorted((start / step, end / step))
    values = (np.arange(math.floor(first), math.ceil(last) + 1) * step).round(DECIMALS) + 0.0
    is_within = (sign * (values - start) > 0) & (sign * (round(end, DECIMALS) - values) >= 0)
    return values[is_within & ((values / smallest).round(DECIMALS - 4) % 1 == 0)]
