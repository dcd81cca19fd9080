"""Runs the applicants' searches side by side, rescoring every move they propose with the deciding model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scoring.advice.ladder import Ladder, Rungs, Track
from scoring.advice.lever import Lever
from scoring.advice.search import Verdicts, search
from scoring.errors import InputError, ModelError
from scoring.fields import loose_name
from scoring.frozen.encoded import Encoded
from scoring.frozen.rules import Rules
from scoring.model import Model

if TYPE_CHECKING:
    from scoring.explainer import Explainer

# Applicants searched together, times the model's fields. It bounds the memory of one call to the model.
_BATCH_CELLS = 1_024


def find_advice(
    explainer: Explainer, applicants: Any, levers: Mapping[str, Lever]
) -> list[dict[str, float] | None]:
    model = explainer.model
    tracks = _tracks(explainer, levers)
    values = model.values_of(applicants)
    passed = explainer.passes(explainer.score_of(model.margin_of(values)))
    advice: list[dict[str, float] | None] = [{} if passes else None for passes in passed]
    declined = np.flatnonzero(~passed).tolist()
    size = max(1, _BATCH_CELLS // len(model.fields))
    for first in range(0, len(declined), size):
        ladders = {
            row: [track.ladder(float(values[track.field, row])) for track in tracks.values()]
            for row in declined[first : first + size]
        }
        for row, move in _search_together(explainer, values, list(tracks.values()), ladders).items():
            advice[row] = {
                name: float(ladder.values(rung))
                for name, ladder, rung in zip(tracks, ladders[row], move, strict=True)
                if rung
            }
    return advice


def _tracks(explainer: Explainer, levers: Mapping[str, Lever]) -> dict[str, Track]:
    """In the model's order of fields, so that the order in which levers were declared breaks no tie."""
    model = explainer.model
    places = {loose_name(field.name): place for place, field in enumerate(model.fields)}
    places |= model.places
    names: dict[int, str] = {}
    for name in levers:
        place = places.get(name, places.get(loose_name(name)))
        if place is None:
            raise ModelError(f"The model has no field named {name}, so it cannot be a lever.")
        if model.fields[place].kind != "number":
            raise ModelError(f"The field {name} is a category, so it cannot be moved up or down.")
        if names.setdefault(place, name) != name:
            raise ModelError(f"The levers {names[place]} and {name} are the same field.")
    return {
        name: Track(levers[name], model, place, explainer.reference_values[place])
        for place, name in sorted(names.items())
    }


def _search_together(
    explainer: Explainer, values: np.ndarray, tracks: Sequence[Track], ladders: Mapping[int, Sequence[Ladder]]
) -> dict[int, Rungs]:
    """The passing move of each applicant that has one."""
    searches = {row: search(own) for row, own in ladders.items()}
    replies: dict[int, Any] = dict.fromkeys(searches)
    found = {}
    while True:
        asked = {}
        for row, reply in replies.items():
            try:
                asked[row] = searches[row].send(reply)
            except StopIteration as end:
                if end.value is not None:
                    found[row] = end.value
        if not asked:
            return found
        counts = [len(moves) for moves in asked.values()]
        changed = values[:, list(asked)].repeat(counts, axis=1)
        allowed = np.ones(sum(counts), dtype=bool)
        for lever, track in enumerate(tracks):
            moved = np.concatenate([moves[:, lever] > 0 for moves in asked.values()])
            targets = np.concatenate([ladders[row][lever].values(asked[row][:, lever]) for row in asked])[
                moved
            ]
            changed[track.field, moved] = targets
            allowed[moved] &= ~np.isin(targets, track.special_codes)
        risk = np.full(len(allowed), np.inf)
        risk[allowed] = risk_of(
            explainer.model, changed if allowed.all() else changed.compress(allowed, axis=1)
        )
        passed = np.isfinite(risk)
        passed[passed] = explainer.passes(explainer.score_of(risk[passed]))
        edges = np.cumsum(counts)[:-1]
        replies = dict(zip(asked, map(Verdicts, np.split(passed, edges), np.split(risk, edges)), strict=True))


def risk_of(model: Model, values: np.ndarray) -> np.ndarray:
    """Margins, infinite for a move that the model cannot score, such as one outside a scorecard's bins."""
    count = values.shape[1]
    try:
        return model.margin_of(values) if count else np.empty(0)
    except InputError:
        scorable = _has_rules(model, values)
    risk = np.full(count, np.inf)
    if not scorable.all():
        risk[scorable] = risk_of(model, values.compress(scorable, axis=1))
    elif count > 1:
        # A model that cannot be looked into shows which moves it refuses only by refusing them.
        risk = np.concatenate([risk_of(model, half.copy()) for half in np.array_split(values, 2, axis=1)])
    return risk


def _has_rules(model: Model, values: np.ndarray) -> np.ndarray:
    core = model.core
    if not isinstance(core, Encoded):
        return np.ones(values.shape[1], dtype=bool)
    with np.errstate(all="ignore"):
        encoded = np.array([column.apply(values[column.field]) for column in core.columns])
    known = ~np.isinf(encoded).any(axis=0)
    for characteristic in core.characteristics if isinstance(core, Rules) else ():
        known &= np.isfinite(characteristic.match(encoded)[0])
    return known
