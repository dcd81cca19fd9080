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
    column, left, number, blank_left, set_start, members = nodes
    for first in range(0, len(rows), 256):
        for root in range(count):
            for row in range(first, min(first + 256, len(rows))):
                node = np.uint32(root)
                while column[node] >= 0:
                    x = rows[row, np.uint32(column[node])]
                    if x != x:
                        right = blank_left[node] == 0
                    elif len(members) > 0 and set_start[node + 1] > set_start[node]:
                        size = set_start[node + 1] - set_start[node]
                        right = not (0 <= x < size and members[set_start[node] + int(x)])
                    else:
                        right = x > number[node]
                    node = np.uint32(left[node] + right)
                total[row] += number[node]
