"""A LIME-style baseline (Ribeiro, Singh and Guestrin, 2016), with the usual settings for tables.

Each field is drawn on its own from a background and described by whether it falls in the applicant's
quartile or category. A ridge regression of risk on those matches, weighted by nearness, gives the weights.
"""

import numpy as np

from scoring.fields import Field
from scoring.validation.study import Study

DRAWS = 5_000
KERNEL_WIDTH = 0.75
RIDGE = 1.0


def local_weights(study: Study, applicants: np.ndarray, background: np.ndarray) -> np.ndarray:
    """For each applicant and field, how much risk goes with having that applicant's value."""
    random, fields = study.random(), study.model.fields
    drawn = np.array([random.choice(row, DRAWS) for row in background])
    risk = study.model.margin_of(drawn)
    bins = np.array([_bins(*each) for each in zip(fields, np.hstack([drawn, applicants]), strict=True)]).T
    penalty = RIDGE * np.eye(len(fields))
    weights = []
    for own in bins[DRAWS:]:
        alike = bins[:DRAWS] == own
        nearness = np.exp(-(~alike).sum(axis=1) / (2 * KERNEL_WIDTH**2 * len(fields)))
        centred = alike - nearness @ alike / nearness.sum()
        weighted = centred.T * nearness
        weights.append(np.linalg.solve(weighted @ centred + penalty, weighted @ risk))
    return np.array(weights)


def _bins(field: Field, values: np.ndarray) -> np.ndarray:
    """Quartiles of the drawn amounts. A category, a special code or a blank is a bin of its own."""
    amount = ~np.isnan(values) & ~np.isin(values, field.special_codes) & (field.kind == "number")
    bins = 4 + np.unique(values, return_inverse=True)[1]
    drawn = values[:DRAWS][amount[:DRAWS]]
    if len(drawn):
        bins[amount] = np.quantile(drawn, [0.25, 0.5, 0.75]).searchsorted(values[amount])
    return bins
