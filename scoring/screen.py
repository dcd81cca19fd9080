"""Screens a model for prohibited bases (12 CFR 1002.2(z) and 1002.6(b)) and for a misdeclared bad class.

Names and category values show what a field looks like, not what it is, so a person resolves each finding.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from scoring.bases import look_alikes
from scoring.errors import InputError, ModelError
from scoring.fields import Field
from scoring.model import Model

ELDERLY = 62
_AGES = np.arange(18, 101)
_RESCORED_APPLICANTS = 300
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Finding:
    field: str
    basis: str
    message: str


def screen(model: Model, sample: pd.DataFrame) -> list[Finding]:
    """Fields that look like a prohibited basis. One that fails the 62-and-over rule has a second finding."""
    findings = []
    for place, field in enumerate(model.fields):
        for basis, clue in look_alikes(field.name, field.categories):
            message = f"{field.name} looks like {basis.label}, going by {clue}. {basis.rule}."
            if basis.code == "age":
                findings += _age_findings(model, sample, place, message)
            else:
                findings.append(Finding(field.name, basis.code, message))
    return findings


def check_direction(model: Model, sample: pd.DataFrame, is_bad: ArrayLike) -> None:
    """Refuse a model that takes good accounts for riskier than bad ones. Unknown outcomes are left out."""
    outcomes = np.asarray(is_bad, dtype=float)
    known = ~np.isnan(outcomes)
    bad = outcomes[known] == 1
    bads, goods = int(bad.sum()), int((~bad).sum())
    if not bads or not goods:
        return
    ranks = pd.Series(model.margin(sample[known])).rank().to_numpy()
    in_order = (ranks[bad].sum() - bads * (bads + 1) / 2) / (bads * goods)
    if in_order < 0.5:
        raise ModelError(
            "The model ranks the sample's outcomes backwards: of a bad account and a good one, it finds "
            f"the good one riskier {1 - in_order:.0%} of the time. Check which class was declared bad, or "
            "which way the points run."
        )


def _age_findings(model: Model, sample: pd.DataFrame, place: int, message: str) -> list[Finding]:
    """Rescore the same applicants at every age: at 62 or over, none may do worse than at their best age."""
    field, values = model.fields[place], model.values_of(sample)
    ages = _age_bands(field) if field.kind == "category" else _ages(field, values[place])
    ages = {value: age for value, age in ages.items() if _can_score(model, values, place, value)}
    elderly = np.array([oldest >= ELDERLY for oldest in ages.values()], dtype=bool)
    if elderly.all() or not elderly.any() or not len(sample):
        untested = (
            "Its values do not read as ages on both sides of 62, so check the 62-and-over rule yourself."
        )
        return [Finding(field.name, "age", f"{message} {untested}")]
    applicants = np.random.default_rng(0).permutation(len(sample))[:_RESCORED_APPLICANTS]
    aged = values[:, applicants].repeat(len(ages), axis=1)
    aged[place] = np.tile(list(ages), len(applicants))
    risk = model.margin_of(aged).reshape(len(applicants), len(ages))
    worse = risk[:, elderly].max(axis=1) > risk[:, ~elderly].min(axis=1) + _ROUNDING
    if not worse.any():
        met = f"Rescored at every age, none of {len(applicants)} sample applicants did worse at 62 or over."
        return [Finding(field.name, "age", f"{message} {met}")]
    failed = (
        f"{field.name} fails the 62-and-over rule: {worse.sum()} of {len(applicants)} sample applicants "
        "score worse at some age of 62 or over than at their best younger age, all else unchanged. "
        "Regulation B requires applicants of 62 and over to be treated at least as well as the most "
        "favored younger ones."
    )
    return [Finding(field.name, "age", message), Finding(field.name, "age_62_rule", failed)]


def _can_score(model: Model, values: np.ndarray, place: int, value: float) -> bool:
    """A scorecard may have no bin for the youngest or the oldest."""
    applicant = values[:, :1].copy()
    applicant[place] = value
    try:
        model.margin_of(applicant)
    except InputError:
        return False
    return True


def _ages(field: Field, values: np.ndarray) -> dict[float, float]:
    """The field's value at each age in years. It may count months or days, the latter also backwards."""
    usual = pd.Series(values[~np.isin(values, field.special_codes)]).dropna().median()
    name = field.name.lower()
    per_year = 365.25 if "days" in name else 12 if "month" in name else 1
    if not _AGES[0] <= abs(usual) / per_year <= _AGES[-1]:
        return {}
    ages = {float(np.sign(usual) * np.ceil(age * per_year)): float(age) for age in _AGES}
    return {value: age for value, age in ages.items() if value not in field.special_codes}


def _age_bands(field: Field) -> dict[float, float]:
    """The oldest age in each band, such as `25-34`, `<25` or `65+`, by the band's code. `8888` is no age."""
    bands = {}
    for code, band in enumerate(field.categories):
        text = band.lower()
        ends = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text)]
        if not ends or not _AGES[0] <= max(ends) <= 150:
            continue
        if len(ends) == 1 and re.search(r"[+>]|over|older|above|plus|inf\W$", text):
            bands[float(code)] = np.inf
        else:
            bands[float(code)] = max(ends) - bool(re.search(r"<(?!=)|under(?!$)|below(?!$)|\)$", text))
    return bands
