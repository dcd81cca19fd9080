"""The last step of a model, read but not yet joined to the preprocessing before it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scoring.frozen.encoded import Column
from scoring.model import Units
from scoring.readers.flows import Flow, settle
from scoring.readers.reading import Reading


@dataclass
class Predictor:
    family: str
    flows: Sequence[Flow]
    build: Callable[[Sequence[Column]], Any]
    units: Units
    sign: int
    original: Callable[[Any], np.ndarray] | str
    notes: Sequence[str] = ()

    def reading(self, names: Sequence[str]) -> Reading:
        fields, columns, labels = settle(names, self.flows)
        core = self.build(columns)
        return Reading(self.family, fields, core, self.units, self.sign, self.original, labels, self.notes)
