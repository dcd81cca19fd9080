"""Exact attribution for trees, within a fixed amount of memory.

The reference is counted once. Splits with few fields above them get a table of every possible answer,
and then cost the same at any size of reference. The rest are worked out for the keys in each batch.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from scoring.attribution import kernel
from scoring.attribution.kernel import ABOVE, DEPTH, HAS_LEAF, MAX_SLOTS, WIDTH, Census
from scoring.errors import ModelError
from scoring.frozen.trees import Trees

TABLE_BYTES = 128 * 2**20
# Counts beyond this are taken again for every batch instead of being kept.
CENSUS_BYTES = 320 * 2**20
KEYS_IN_A_PART = 2_000_000
MAX_SLOTS_TABULATED = 11


class _Part(NamedTuple):
    """A stretch of the plan. It begins at a root, and does its own work from `first` on."""

    plan: np.ndarray
    first: int
    room: int
    table_start: np.ndarray


class TreeAttribution:
    def __init__(self, core: Trees, reference: np.ndarray) -> None:
        self._core = core
        self._reference = core.encode(reference)
        self.baseline = float(core.raw(reference).mean())
        plan = plan_for(core)
        cells = _table_cells(plan)
        self._is_tabulated = np.count_nonzero(cells) == plan[:, HAS_LEAF].sum()
        # Larger blocks share more of the work on untabulated splits; smaller ones stay in the cache.
        self._block = 512 if self._is_tabulated else 4096
        self._parts: list[tuple[_Part, tuple[Census, np.ndarray] | None]] = []
        kept = 0
        for part in _divide(plan, cells, reference.shape[1]):
            prepared = self._prepare(part) if kept < CENSUS_BYTES else None
            kept += sum(array.nbytes for array in prepared[0]) if prepared else 0
            self._parts.append((part, prepared))

    def _prepare(self, part: _Part) -> tuple[Census, np.ndarray]:
        start = np.zeros(len(part.plan) + 1, np.int64)
        census = Census(start, np.zeros(part.room, np.int64), np.zeros(part.room))
        kernel.take_census(self._core.nodes, part.plan, part.first, self._reference, census)
        census = Census(start, census.keys[: start[-1]].copy(), census.shares[: start[-1]].copy())
        table = np.empty(part.table_start[-1])
        kernel.tabulate(self._core.nodes, part.plan, census, part.table_start, table)
        return census, table

    def explain(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        encoded, count = self._core.encode(values), values.shape[1]
        blocks = [
            np.ascontiguousarray(encoded[:, first : first + self._block])
            for first in range(0, max(count, 1), self._block)
        ]
        totals = [np.zeros((len(values), block.shape[1])) for block in blocks]
        size = self._reference.shape[1]
        for part, prepared in self._parts:
            census, table = prepared or self._prepare(part)
            if count == 1 and self._is_tabulated:
                row, out = blocks[0].ravel(), totals[0].ravel()
                kernel.add_for_one(self._core.nodes, part.plan, part.table_start, table, row, out)
                continue
            for block, total in zip(blocks, totals, strict=True):
                kernel.add_contributions(
                    self._core.nodes, part.plan, census, part.table_start, table, size, block, total
                )
        return np.concatenate(totals, axis=1), np.zeros(count)


def plan_for(core: Trees) -> np.ndarray:
    """The order in which to visit the splits. Refuses trees that the kernel cannot hold."""
    plan = kernel.make_plan(core.nodes, core.count, core.owners)
    if plan[:, WIDTH].max(initial=0) > MAX_SLOTS:
        raise ModelError(f"A path through one tree tests more than {MAX_SLOTS} fields, which is the limit.")
    return plan


def _possible_keys(plan: np.ndarray) -> np.ndarray:
    return plan[:, HAS_LEAF] * (2 << np.minimum(plan[:, ABOVE], 32).astype(np.int64))


def _table_cells(plan: np.ndarray) -> np.ndarray:
    """The size of each split's table, giving tables to the narrowest splits that fit the budget."""
    cells = _possible_keys(plan) * plan[:, WIDTH]
    spent = np.cumsum(np.bincount(plan[:, ABOVE], weights=8 * cells))
    affordable = min(int(np.searchsorted(spent, TABLE_BYTES, side="right")), MAX_SLOTS_TABULATED)
    return np.where(plan[:, ABOVE] < affordable, cells, 0)


def _divide(plan: np.ndarray, cells: np.ndarray, reference_size: int) -> Iterator[_Part]:
    room = np.minimum(_possible_keys(plan), reference_size)
    roots = np.flatnonzero(plan[:, DEPTH] == 0)
    firsts = np.flatnonzero(np.diff(np.cumsum(room) // KEYS_IN_A_PART, prepend=-1)).tolist()
    for first, end in zip(firsts, [*firsts[1:], len(plan)], strict=False):
        root = int(roots[np.searchsorted(roots, first, side="right") - 1])
        table_start = np.concatenate([np.zeros(first - root + 1, np.int64), np.cumsum(cells[first:end])])
        yield _Part(plan[root:end], first - root, int(room[first:end].sum()), table_start)
