"""One applicant's search for the smallest passing change.

A search is a generator: it yields the moves it wants scored (a row of rungs each, one rung per lever) and is
sent the verdicts. Many searches can so share one call to the model without affecting one another.
"""

import math
from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scoring.advice.ladder import Ladder, Rungs, spaced

EXHAUSTIVE_MOVES = 10_000
_COARSE_MOVES = 1_024
_RUNGS_PER_SWEEP = 64
_ROUNDS = 8
# Asking for one more change weighs as much as moving a field by this many standard deviations.
_COST_PER_FIELD = 0.25


class Verdicts(NamedTuple):
    passed: NDArray[np.bool_]
    risk: NDArray[np.float64]


Search: TypeAlias = Generator[Rungs, Verdicts, Rungs | None]


def search(ladders: Sequence[Ladder]) -> Search:
    if math.prod(ladder.size for ladder in ladders) <= EXHAUSTIVE_MOVES:
        return (yield from _cheapest(ladders, _grid([ladder.rungs(ladder.size) for ladder in ladders])))
    move = yield from _descend(ladders)
    if move is None:
        move = yield from _cheapest(ladders, _coarse_grid(ladders))
    if move is None:
        return None
    return (yield from _shrink(ladders, move))


def _cost(ladders: Sequence[Ladder], moves: Rungs) -> NDArray[np.float64]:
    cost = _COST_PER_FIELD * (moves > 0).sum(axis=1)
    for ladder, rungs in zip(ladders, moves.T, strict=True):
        cost += np.abs(ladder.values(rungs) - ladder.start) / ladder.spread
    return cost


def _grid(rungs: Sequence[Rungs]) -> Rungs:
    """Every combination of the rungs, but for the first, which changes nothing."""
    moves = np.zeros((1, 0), dtype=np.int64)
    for choices in rungs:
        moves = np.column_stack([moves.repeat(len(choices), axis=0), np.tile(choices, len(moves))])
    return moves[1:]


def _coarse_grid(ladders: Sequence[Ladder]) -> Rungs:
    """For trees in which only a joint move helps. With very many levers, no such grid is affordable."""
    count = int(_COARSE_MOVES ** (1 / sum(ladder.size > 1 for ladder in ladders)) + 1e-9)
    return _grid([ladder.rungs(count) if count > 1 else np.zeros(1, dtype=np.int64) for ladder in ladders])


def _varied(move: Rungs, choices: Sequence[Rungs]) -> Rungs:
    """Copies of `move`, each with one lever set to one of its choices."""
    moves = np.tile(move, (sum(map(len, choices)), 1))
    levers = np.repeat(np.arange(len(choices)), [len(rungs) for rungs in choices])
    moves[np.arange(len(moves)), levers] = np.concatenate(choices)
    return moves


def _cheapest(ladders: Sequence[Ladder], moves: Rungs) -> Search:
    """Try the moves from the cheapest up, in growing batches, and stop at the first that passes."""
    moves = moves[np.argsort(_cost(ladders, moves), kind="stable")]
    size = 64
    while len(moves):
        verdicts = yield moves[:size]
        if verdicts.passed.any():
            return moves[verdicts.passed.argmax()]
        moves, size = moves[size:], min(size * 2, 2_048)
    return None


def _sweep(ladder: Ladder) -> Rungs:
    turns = ladder.turns[spaced(len(ladder.turns) - 1, _RUNGS_PER_SWEEP)]
    return np.union1d(turns, ladder.rungs(_RUNGS_PER_SWEEP))


def _descend(ladders: Sequence[Ladder]) -> Search:
    """Sweep each lever in turn, keep whatever lowers risk most, and repeat until some move passes."""
    sweeps = [_sweep(ladder) for ladder in ladders]
    edges = np.cumsum([len(sweep) for sweep in sweeps])[:-1]
    shares = np.linspace(0, 1, 17)[1:, np.newaxis]
    move = np.zeros(len(ladders), dtype=np.int64)
    lowest = math.inf
    for _ in range(_ROUNDS + len(ladders)):
        singles = _varied(move, sweeps)
        first = yield singles
        best_each = [s[risk.argmin()] for s, risk in zip(sweeps, np.split(first.risk, edges), strict=True)]
        together = np.ceil(shares * np.array(best_each)).astype(np.int64)
        second = yield together
        moves = np.concatenate([singles, together])
        passed, risk = (np.concatenate(pair) for pair in zip(first, second, strict=True))
        if passed.any():
            return moves[passed][_cost(ladders, moves[passed]).argmin()]
        if risk.min() >= lowest:
            break
        move, lowest = moves[risk.argmin()], risk.min()
    return None


def _below(ladder: Ladder, rung: int) -> Rungs:
    turns = ladder.turns[ladder.turns < rung]
    return turns if ladder.flat else np.union1d(turns, rung - spaced(rung, 32)[1:])


def _shrink(ladders: Sequence[Ladder], move: Rungs) -> Search:
    """Ease one lever at a time for as long as the move still passes."""
    while True:
        shorter = [_below(ladder, rung) for ladder, rung in zip(ladders, move, strict=True)]
        eased = yield from _cheapest(ladders, _varied(move, shorter))
        if eased is None:
            return move
        move = eased
