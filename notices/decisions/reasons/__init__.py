"""Finds a decision's principal reasons: from every stage that failed, and from no other."""

from notices.decisions.reasons.finding import find_reasons, store_reasons
from notices.decisions.reasons.overrides import propose_override

__all__ = ["find_reasons", "propose_override", "store_reasons"]
