"""A sum of decision trees, as flat arrays.

Nodes are numbered level by level across all the trees, roots first, and the two children of a split are
neighbours. Which nodes split therefore settles the whole shape: the file holds no pointers, so no file
can describe a cycle or send the compiled loops outside an array.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import FiniteFloat, PositiveInt, model_validator

from scoring.errors import ModelError
from scoring.frozen.base import Bytes, Floats, Integers, directions
from scoring.frozen.encoded import Column, Encoded
from scoring.frozen.walk import Nodes, add_leaves

MAX_DEPTH = 512
MAX_NODES = 8_000_000
MAX_CATEGORY_FLAGS = 50_000_000
LEAF = -1


class Trees(Encoded):
    """A split sends a row left if its value is at most `number`, or is in the split's set of categories."""

    method: ClassVar[str] = "trees"

    form: Literal["trees"] = "trees"
    intercept: FiniteFloat
    count: PositiveInt
    column: Integers
    number: Floats  # A split's threshold, or a leaf's value.
    blank_left: Bytes
    set_size: Integers  # How many of `members` belong to this node; none unless it splits on categories.
    members: Bytes

    @model_validator(mode="after")
    def _is_a_forest(self) -> Self:
        size, splits = len(self.column), np.flatnonzero(self.column != LEAF)
        if size > MAX_NODES:
            raise ValueError(f"it has more than {MAX_NODES:,} nodes")
        if {len(self.number), len(self.blank_left), len(self.set_size), self.count + 2 * len(splits)} != {
            size
        }:
            raise ValueError("the trees' arrays differ in length")
        if self.column.min() < LEAF or self.column.max() >= len(self.columns):
            raise ValueError("a tree splits on a column that does not exist")
        if self.set_size.min() < 0 or self.set_size.sum(dtype=np.int64) != len(self.members):
            raise ValueError("the sets of categories do not match their splits")
        if np.isnan(self.number).any() or np.isinf(self.number[self.column == LEAF]).any():
            raise ValueError("a tree holds a value that is not a number")
        if (self.nodes.left[splits] <= splits).any() or len(self.levels) > MAX_DEPTH + 1:
            raise ValueError(f"its nodes do not form trees of at most {MAX_DEPTH} levels")
        return self

    @cached_property
    def nodes(self) -> Nodes:
        left = self.count + 2 * (np.cumsum(self.column != LEAF) - 1)
        set_start = np.concatenate([[0], np.cumsum(self.set_size, dtype=np.int64)])
        return Nodes(
            self.column, left.astype(np.int32), self.number, self.blank_left, set_start, self.members
        )

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The splits at each depth."""
        levels: list[np.ndarray] = []
        start, end = 0, self.count
        while start < end and len(levels) <= MAX_DEPTH + 1:
            levels.append(start + np.flatnonzero(self.column[start:end] != LEAF))
            start, end = end, end + 2 * len(levels[-1])
        return levels

    def raw(self, values: np.ndarray) -> np.ndarray:
        total = np.full(values.shape[1], self.intercept)
        add_leaves(self.nodes, self.count, np.ascontiguousarray(self.encode(values).T), total)
        return total

    def thresholds(self, column: int) -> np.ndarray:
        return np.unique(self.number[(self.column == column) & (self.set_size == 0)])

    @cached_property
    def _slopes(self) -> tuple[set[int], set[int]]:
        """The columns with a split that may raise the output as they rise, and those that may lower it."""
        lowest, highest = self.number.copy(), self.number.copy()
        may_rise: set[int] = set()
        may_fall: set[int] = set()
        for splits in reversed(self.levels):
            left = self.nodes.left[splits]
            unordered = self.set_size[splits] > 0
            may_rise.update(self.column[splits[unordered | (highest[left + 1] > lowest[left])]].tolist())
            may_fall.update(self.column[splits[unordered | (lowest[left + 1] < highest[left])]].tolist())
            lowest[splits] = np.minimum(lowest[left], lowest[left + 1])
            highest[splits] = np.maximum(highest[left], highest[left + 1])
        return may_rise, may_fall

    def is_monotone(self, field: int, grid: np.ndarray) -> bool:
        signs: set[float] = set()
        for index in self.columns_of(field):
            with np.errstate(all="ignore"):
                encoded = self.columns[index].apply(grid)
            # An amount that is encoded as a blank can go down either branch.
            moves = {1.0, -1.0} if np.isnan(encoded).any() else directions(encoded)
            for slope, columns in zip((1, -1), self._slopes, strict=True):
                if index in columns:
                    signs |= {slope * move for move in moves}
        return len(signs) < 2


@dataclass
class Tree:
    """One tree as libraries hold it: node 0 is the root, and a leaf's `left` is negative."""

    left: np.ndarray
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    blank_left: np.ndarray
    value: np.ndarray
    sets: Mapping[int, Sequence[int]] = field(default_factory=dict)


def assemble(trees: Sequence[Tree], columns: Sequence[Column], intercept: float) -> Trees:
    """Renumber a library's trees into the frozen order, refusing any that is not a tree."""
    sizes = np.array([len(tree.left) for tree in trees], dtype=np.int64)
    if not len(trees) or sizes.min() < 1 or sizes.sum() > MAX_NODES:
        raise ModelError(f"A model must have at least one tree and at most {MAX_NODES:,} nodes.")

    def joined(name: str) -> np.ndarray:
        parts = [getattr(tree, name) for tree in trees]
        if [len(part) for part in parts] != sizes.tolist():
            raise ModelError("The model is damaged: a tree's arrays differ in length.")
        return np.concatenate(parts)

    roots = np.cumsum(sizes) - sizes
    children = np.column_stack([joined("left"), joined("right")]).astype(np.int64)
    order = _level_order(children, roots, sizes)
    splits = children[order, 0] >= 0
    column = joined("column").astype(np.int64)[order]
    if ((column < 0) | (column >= len(columns)))[splits].any():
        raise ModelError("The model is damaged: a tree splits on a column that does not exist.")
    sets = {
        root + n: codes for root, tree in zip(roots, trees, strict=True) for n, codes in tree.sets.items()
    }
    set_size, members = _flag_sets(sets, order, splits)
    return Trees(
        columns=tuple(columns),
        intercept=intercept,
        count=len(trees),
        column=np.where(splits, column, LEAF).astype(np.int32),
        number=np.where(splits, np.where(set_size, 0, joined("threshold")[order]), joined("value")[order]),
        blank_left=(joined("blank_left")[order].astype(bool) & splits).astype(np.uint8),
        set_size=set_size,
        members=members,
    )


def _level_order(children: np.ndarray, roots: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    root, size = np.repeat(roots, sizes), np.repeat(sizes, sizes)
    levels, reached = [roots], len(roots)
    while len(splits := levels[-1][children[levels[-1], 0] >= 0]):
        below = children[splits]
        reached += below.size
        if reached > len(children) or (below < 1).any() or (below >= size[splits, None]).any():
            raise ModelError("The model is damaged: its nodes do not form trees.")
        if len(levels) > MAX_DEPTH:
            raise ModelError(f"A tree is deeper than the limit of {MAX_DEPTH} levels.")
        levels.append((below + root[splits, None]).ravel())
    return np.concatenate(levels)


def _flag_sets(
    sets: Mapping[int, Sequence[int]], order: np.ndarray, splits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    places = np.flatnonzero(np.isin(order, list(sets)) & splits)
    chosen = [np.asarray(sets[node], dtype=np.int64) for node in order[places]]
    sizes = [int(codes.max(initial=0)) + 1 for codes in chosen]
    if sum(sizes) > MAX_CATEGORY_FLAGS or any(codes.min(initial=0) < 0 for codes in chosen):
        raise ModelError("The model's category codes are negative or too large.")
    set_size, members = np.zeros(len(order), np.int32), np.zeros(sum(sizes), np.uint8)
    set_size[places] = sizes
    for start, codes in zip(np.cumsum(sizes) - sizes, chosen, strict=True):
        members[start + codes] = 1
    return set_size, members
