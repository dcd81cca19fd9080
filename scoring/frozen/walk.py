"""The compiled walk from a tree's root to a leaf. It checks no bounds: `Trees` has proved them."""

from typing import NamedTuple

import numpy as np
from numba import njit


class Nodes(NamedTuple):
    column: np.ndarray
    left: np.ndarray
    number: np.ndarray
    blank_left: np.ndarray
    set_start: np.ndarray
    members: np.ndarray


@njit(cache=True, nogil=True)
def add_leaves(nodes: Nodes, count: int, rows: np.ndarray, total: np.ndarray) -> None:
    """Rows walk together until a split on a column in which they differ. Trials of advice differ in few."""
    column, left, number, blank_left, set_start, members = nodes

    def child(node: np.uint32, row: int) -> np.uint32:
        x = rows[row, np.uint32(column[node])]
        if x != x:
            right = blank_left[node] == 0
        elif len(members) > 0 and set_start[node + 1] > set_start[node]:
            size = set_start[node + 1] - set_start[node]
            right = not (0 <= x < size and members[set_start[node] + int(x)])
        else:
            right = x > number[node]
        return np.uint32(left[node] + right)

    for first in range(0, len(rows), 256):
        end = min(first + 256, len(rows))
        differs = _differing(rows[first:end])
        for root in range(count):
            fork = np.uint32(root)
            while column[fork] >= 0 and not differs[np.uint32(column[fork])]:
                fork = child(fork, first)
            for row in range(first, end):
                node = fork
                while column[node] >= 0:
                    node = child(node, row)
                total[row] += number[node]


@njit(cache=True, nogil=True)
def _differing(rows: np.ndarray) -> np.ndarray:
    differs = np.zeros(rows.shape[1], np.bool_)
    for column in range(rows.shape[1]):
        first = rows[0, column]
        for row in range(1, len(rows)):
            x = rows[row, column]
            if x != first and (x == x or first == first):
                differs[column] = True
                break
    return differs
