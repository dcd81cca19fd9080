"""Freeze a credit model, then find the true principal reasons behind each of its scores.

Plain Python and NumPy with no Django, so it works in a notebook. Names are imported on first use, which
keeps `import scoring` free for the web process.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scoring.advice import Lever
    from scoring.errors import InputError, ModelError
    from scoring.explainer import Explainer
    from scoring.explanation import Explanation
    from scoring.fields import Field
    from scoring.model import Model
    from scoring.readers import load
    from scoring.reasons import Factor
    from scoring.scale import Scale

__all__ = [
    "Explainer",
    "Explanation",
    "Factor",
    "Field",
    "InputError",
    "Lever",
    "Model",
    "ModelError",
    "Scale",
    "load",
]

_MODULES = {
    "Explainer": "explainer",
    "Explanation": "explanation",
    "Factor": "reasons",
    "Field": "fields",
    "InputError": "errors",
    "Lever": "advice",
    "Model": "model",
    "ModelError": "errors",
    "Scale": "scale",
    "load": "readers",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'scoring' has no attribute {name!r}")
    return getattr(import_module(f"scoring.{_MODULES[name]}"), name)
