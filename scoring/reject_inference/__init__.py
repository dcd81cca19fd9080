"""Learn from declined applicants. `study` runs every step; each step is also a plain function."""

from scoring.reject_inference.augmentation import fuzzy_augment, hard_cutoff, parcel, reweight, worsen
from scoring.reject_inference.evaluation import DualPolicy, discrimination, gains, swaps
from scoring.reject_inference.performance import BadDefinition, Loans
from scoring.reject_inference.population import Population, assemble, bureau_expiry, segment_rejects
from scoring.reject_inference.weights import apply_sampling, door_weights, held_out, weight_summary
from scoring.reject_inference.whole import Study, study
from scoring.studies.settings import RejectInferenceSettings, Sampling

__all__ = [
    "BadDefinition",
    "DualPolicy",
    "Loans",
    "Population",
    "RejectInferenceSettings",
    "Sampling",
    "Study",
    "apply_sampling",
    "assemble",
    "bureau_expiry",
    "discrimination",
    "door_weights",
    "fuzzy_augment",
    "gains",
    "hard_cutoff",
    "held_out",
    "parcel",
    "reweight",
    "segment_rejects",
    "study",
    "swaps",
    "weight_summary",
    "worsen",
]
