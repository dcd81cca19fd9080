"""Reads scikit-learn's CalibratedClassifierCV, where it is one model under one curve."""

from typing import Any

from scoring.frozen.calibration import Calibration, Isotonic, Sigmoid
from scoring.model import Units
from scoring.readers.reading import Unsupported


def model_beneath(calibrated: Any) -> Any:
    if (count := len(calibrated.calibrated_classifiers_)) > 1:
        raise Unsupported(
            f"This CalibratedClassifierCV averages {count} models, so it has no exact frozen form. "
            "It has one if fitted with ensemble=False or on a FrozenEstimator."
        )
    if calibrated.method not in ("sigmoid", "isotonic"):
        raise Unsupported(f"Calibration by {calibrated.method} has no exact frozen form.")
    return calibrated.calibrated_classifiers_[0].estimator


def read_curve(calibrated: Any, units: Units) -> Calibration:
    (fitted,) = calibrated.calibrated_classifiers_
    (curve,) = fitted.calibrators
    after_logistic = units == "log-odds" and not hasattr(fitted.estimator, "decision_function")
    if calibrated.method == "sigmoid":
        return Sigmoid(after_logistic=after_logistic, slope=-curve.a_, intercept=-curve.b_)
    return Isotonic(
        after_logistic=after_logistic, keys=curve.X_thresholds_.tolist(), values=curve.y_thresholds_.tolist()
    )
