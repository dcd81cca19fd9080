"""Compare groups of applicants. Every result is a prompt for review, never a legal finding."""

from scoring.fairness.bisg import estimate_race
from scoring.fairness.causes import proxy_strength, score_gaps
from scoring.fairness.rates import group_means, group_rates, memberships
from scoring.fairness.whole import study
from scoring.studies.settings import FairLendingSettings

__all__ = [
    "FairLendingSettings",
    "estimate_race",
    "group_means",
    "group_rates",
    "memberships",
    "proxy_strength",
    "score_gaps",
    "study",
]
