"""Reads a fitted estimator, with any pipeline of preprocessing in front of it."""

from typing import Any

import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from scoring.errors import ModelError
from scoring.readers import scikit, xgboost
from scoring.readers.flows import Flow
from scoring.readers.predictor import Predictor
from scoring.readers.preprocessing import Flows, follow, kind_of
from scoring.readers.reading import Options, Reading

_SEARCHES = ("sklearn.GridSearchCV", "sklearn.RandomizedSearchCV")


def read(estimator: Any, options: Options) -> Reading:
    kind = kind_of(estimator)
    if kind == "xgboost.Booster":
        return xgboost.read_booster(estimator, options)
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        raise ModelError(f"This {type(estimator).__name__} has not been fitted.") from None
    except (TypeError, AttributeError):
        raise ModelError(f"A {type(estimator).__name__} is neither a model nor a model's file.") from None
    *steps, last = _flatten(estimator)
    first = (*steps, last)[0]
    stored = getattr(first, "feature_names_in_", None)
    names = options.names(stored, first.n_features_in_)
    flows = [Flow(name) for name in names]
    for step in steps:
        flows = follow(step, flows)

    def prepare(frame: pd.DataFrame) -> Any:
        rows: Any = _with_unused(frame, names, options)
        rows.columns = range(len(names)) if stored is None else list(stored)
        for step in steps:
            rows = step.transform(rows)
        return rows

    predictor = _read_last(last, flows, options, sparse=_gives_sparse(steps))
    reading = predictor.reading(names)
    if callable(output := predictor.original):
        reading.original = lambda frame: output(prepare(frame))
    return reading


def _flatten(estimator: Any) -> list[Any]:
    if kind_of(estimator) in _SEARCHES:
        return _flatten(estimator.best_estimator_)
    if kind_of(estimator) == "sklearn.Pipeline":
        return [
            part
            for _, step in estimator.steps
            if step not in (None, "passthrough")
            for part in _flatten(step)
        ]
    return [estimator]


def _read_last(estimator: Any, flows: Flows, options: Options, *, sparse: bool) -> Predictor:
    kind = kind_of(estimator)
    if kind.startswith("xgboost."):
        return xgboost.read_estimator(estimator, flows, options, sparse=sparse)
    return scikit.read(estimator, flows, options)


def _gives_sparse(steps: list[Any]) -> bool:
    sparse = False
    for step in steps:
        if kind_of(step) == "sklearn.FeatureUnion":
            sparse = any(_gives_sparse(_flatten(part)) for _, part in step.transformer_list)
        elif kind_of(step) == "sklearn.KBinsDiscretizer":
            sparse = step.encode == "onehot"
        else:
            sparse = getattr(step, "sparse_output_", getattr(step, "sparse_output", sparse))
    return sparse


def _with_unused(frame: pd.DataFrame, names: list[str], options: Options) -> pd.DataFrame:
    """Put back the columns that the pipeline drops, which it still expects to be given."""
    columns = {}
    for name in names:
        given = options.column(name)
        filler = 0.0 if given is None or given.empty else given.iloc[0]
        columns[name] = frame[name] if name in frame else pd.Series(filler, index=frame.index)
    return pd.DataFrame(columns)
