"""Advice: a small change, among those that compliance permits, that passes the cutoff when rescored."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scoring.advice.lever import Lever

if TYPE_CHECKING:
    from scoring import Explainer


__all__ = ["Lever", "advise"]


def advise(
    explainer: "Explainer", applicants: Any, levers: Mapping[str, Lever]
) -> list[dict[str, float] | None]:
    """For each applicant, the new values that pass (none if it passes already), or None if no change does."""
    # Imported here so that the web process can declare a Lever without loading pandas.
    from scoring.advice.rescoring import find_advice

    return find_advice(explainer, applicants, levers)
