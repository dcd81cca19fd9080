"""Ranks contributions into principal reasons: only what hurt, worst first, related fields summed."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from scoring.errors import InputError, ModelError
from scoring.fields import loose_name

# A reason with less than this share of the adverse total is not a principal one.
FLOOR = 0.01
# Smaller differences are left over from floating-point arithmetic, so they neither hurt nor break a tie.
DECIMALS = 10

Groups = Mapping[str, str] | Mapping[str, Collection[str]]


@dataclass(frozen=True)
class Factor:
    """One reason for one applicant. `field` is its most adverse field.

    `situation` is that field's, unless another of the reason's fields belies it.
    """

    name: str
    contribution: float
    field: str
    situation: str = "any"
    code: str = ""


class Share(NamedTuple):
    """What one field, or one characteristic of a scorecard with its own codes, adds toward decline."""

    field: str
    contribution: float
    code: str = ""


def rank(
    contributions: Mapping[str, float],
    *,
    groups: Groups | None = None,
    cap: int | None = 4,
    keep: Collection[str] = (),
) -> list[Factor]:
    """Rank contributions, positive toward decline. Equal reasons go in the order of their names.

    An adverse reason that holds one of the fields in `keep` is cited even past the cap or under the floor.
    """
    for field, contribution in contributions.items():
        if not math.isfinite(contribution):
            raise InputError(f"The contribution of {field} must be a finite number.", field)
    shares = [Share(field, float(contribution)) for field, contribution in contributions.items()]
    return rank_shares(shares, names=reason_names(groups), cap=cap, keep=keep)


def reason_names(groups: Groups | None, known: Collection[str] | None = None) -> dict[str, str]:
    """Each field's reason, from either {field: reason} or {reason: [fields]}.

    Fields are spelt as in `known`. A misspelt one would otherwise be ranked apart from its group in silence.
    """
    names: dict[str, str] = {}
    exact = set(known or ())
    for key, value in (groups or {}).items():
        for field, name in [(key, value)] if isinstance(value, str) else [(field, key) for field in value]:
            if known is not None and field not in exact:
                alike = [each for each in exact if loose_name(each) == loose_name(field)]
                if len(alike) != 1:
                    raise ModelError(f"The model has no field named {field}, so it cannot be grouped.")
                field = alike[0]
            if names.setdefault(field, name) != name:
                raise ModelError(f"The field {field} is in two reasons, {names[field]} and {name}.")
    return names


def rank_shares(
    shares: Iterable[Share], *, names: Mapping[str, str], cap: int | None, keep: Collection[str]
) -> list[Factor]:
    if cap is not None and cap < 1:
        raise ModelError("The cap on reasons must be at least 1.")
    members: dict[str, list[Share]] = {}
    for share in shares:
        name = names.get(share.code) or names.get(share.field) or share.code or share.field
        members.setdefault(name, []).append(share)
    totals = {name: math.fsum(share.contribution for share in group) for name, group in members.items()}
    adverse = [name for name, total in totals.items() if round(total, DECIMALS) > 0]
    # PMML prescribes its own ranking: no floor, and ties in the scorecard's order.
    own_codes = any(share.code for name in adverse for share in members[name])
    adverse.sort(key=lambda name: (-round(totals[name], DECIMALS), "" if own_codes else name))
    floor = 0.0 if own_codes else FLOOR * math.fsum(totals[name] for name in adverse)
    factors = []
    for place, name in enumerate(adverse):
        principal = place == 0 or (totals[name] >= floor and (cap is None or place < cap))
        if principal or any(share.field in keep for share in members[name]):
            worst = min(members[name], key=lambda share: (-round(share.contribution, DECIMALS), share.field))
            factors.append(Factor(name, totals[name], worst.field, code=worst.code))
    return factors
