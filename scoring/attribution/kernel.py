"""The compiled loops that give exact Shapley values for trees.

Each distinct field on the path to a leaf has a slot, and a row's *misses* are the slots whose conditions
it fails. A mixture of an applicant and a reference row can reach the leaf only if their misses do not
overlap. With `a` reference misses and `n` applicant misses, each of the `a` fields gains
`value * (a-1)! n! / (a+n)!` and each of the `n` loses `value * a! (n-1)! / (a+n)!`.

A row's *key* at a split is its misses above the split, shifted left, plus a last bit for going right.
The key settles the misses of both children, so two sibling leaves cost one look-up.

Every applicant's sum takes the same terms in the same order, so its bits do not depend on the batch or
on what was tabulated. The idea is related to WOODELF (arXiv 2511.09376).
"""

from math import comb
from typing import Any, NamedTuple

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from scoring.frozen.trees import MAX_DEPTH
from scoring.frozen.walk import Nodes

MAX_SLOTS = 62
WEIGHTS = np.array(
    [[1 / (a * comb(a + n, a)) if a else 0.0 for n in range(MAX_SLOTS + 1)] for a in range(MAX_SLOTS + 1)]
)

# A plan lists the splits depth first. ABOVE counts the slots in use above a split; WIDTH includes its own.
NODE, DEPTH, SIDE, PLAYER, SLOT, ABOVE, WIDTH, HAS_LEAF = range(8)


class Census(NamedTuple):
    """For each split of a plan, the distinct keys of the reference rows and the share of rows with each."""

    start: np.ndarray
    keys: np.ndarray
    shares: np.ndarray


def _population_count(context: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


_count_bits: Any = intrinsic(_population_count)


@njit(cache=True)
def make_plan(nodes: Nodes, count: int, players: np.ndarray) -> np.ndarray:
    plan = np.empty(((len(nodes.column) - count) // 2, 8), np.int32)
    pending = np.empty((MAX_DEPTH + 2, 4), np.int64)
    holders = np.empty(MAX_DEPTH + 2, np.int64)
    done = 0
    for root in range(count):
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = root, 0, 0, 0
        top = 1
        while top:
            top -= 1
            node, depth, side, above = pending[top, 0], pending[top, 1], pending[top, 2], pending[top, 3]
            if nodes.column[node] < 0:
                continue
            player, slot, left = players[nodes.column[node]], 0, nodes.left[node]
            while slot < above and holders[slot] != player:
                slot += 1
            holders[slot] = player
            width = max(above, slot + 1)
            step = plan[done]
            step[NODE], step[DEPTH], step[SIDE], step[PLAYER] = node, depth, side, player
            step[SLOT], step[ABOVE], step[WIDTH] = slot, above, width
            step[HAS_LEAF] = nodes.column[left] < 0 or nodes.column[left + 1] < 0
            done += 1
            for branch in (1, 0):
                pending[top, 0], pending[top, 1] = left + branch, depth + 1
                pending[top, 2], pending[top, 3] = branch, width
                top += 1
    return plan


@njit(cache=True, inline="always")
def _key(parent: int, side: int, shift: int, right: bool) -> int:
    return (parent & ~1) | (((parent ^ side) & 1) << shift) | right


@njit(cache=True, inline="always")
def _descend(
    nodes: Nodes, plan: np.ndarray, at: int, rows: np.ndarray, keys: np.ndarray, slots: np.ndarray
) -> None:
    """Work out every row's key at a split from its key at the parent, which is one level up in `keys`."""
    node, depth, side = plan[at, NODE], np.uint32(plan[at, DEPTH]), plan[at, SIDE]
    here = np.uint32(depth + 1)
    slots[here] = plan[at, SLOT]
    column, shift = np.uint32(nodes.column[node]), slots[depth] + 1
    blank_right = nodes.blank_left[node] == 0
    start, size = nodes.set_start[node], nodes.set_start[node + 1] - nodes.set_start[node]
    threshold = nodes.number[node]
    for row in range(rows.shape[1]):
        x, parent = rows[column, row], keys[depth, row]
        right = (x > threshold) | ((x != x) & blank_right)
        keys[here, row] = _key(parent, side, shift, right)
    if size:
        for row in range(rows.shape[1]):
            x = rows[column, row]
            if x == x:
                keys[here, row] = (keys[here, row] | 1) - (
                    0 <= x < size and nodes.members[start + int(x)] != 0
                )


@njit(cache=True)
def number_keys(
    keys: np.ndarray, above: int, seen: np.ndarray, distinct: np.ndarray, place: np.ndarray
) -> int:
    """List the distinct keys and each row's place in that list. `seen` is a hash table, left empty."""
    found, last = 0, np.uint64(len(seen) - 1)
    direct = (2 << above) <= len(seen) and above < 32
    for row in range(len(keys)):
        key = keys[row]
        cell = np.uint64(key) if direct else (np.uint64(key * 0x1E3779B97F4A7C15) >> np.uint64(36)) & last
        while seen[cell] and distinct[0, seen[cell] - 1] != key:
            cell = (cell + np.uint64(1)) & last
        if not seen[cell]:
            distinct[0, found], distinct[1, found] = key, cell
            found += 1
            seen[cell] = found
        place[row] = seen[cell] - 1
    for index in range(found):
        seen[distinct[1, index]] = 0
    return found


@njit(cache=True)
def _scratch(
    plan: np.ndarray, rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    levels, cells = 2, 4096
    for at in range(len(plan)):
        levels = max(levels, plan[at, DEPTH] + 2)
    while cells < 4 * rows:
        cells *= 2
    keys, slots = np.zeros((levels, rows), np.int64), np.zeros(levels, np.int64)
    return keys, slots, np.zeros(cells, np.uint32), np.empty((2, rows), np.int64), np.empty(rows, np.uint32)


@njit(cache=True, nogil=True)
def take_census(nodes: Nodes, plan: np.ndarray, first: int, reference: np.ndarray, census: Census) -> None:
    """Fill a zeroed census for the splits from `first` on. Earlier ones only lead down to them."""
    rows = reference.shape[1]
    keys, slots, seen, distinct, place = _scratch(plan, rows)
    for at in range(len(plan)):
        _descend(nodes, plan, at, reference, keys, slots)
        start, found = census.start[at], 0
        if at >= first and plan[at, HAS_LEAF]:
            found = number_keys(keys[plan[at, DEPTH] + 1], plan[at, ABOVE], seen, distinct, place)
            shares = census.shares[start : start + found]
            for row in range(rows):
                shares[place[row]] += 1
            for index in range(found):
                census.keys[start + index] = distinct[0, index]
                shares[index] /= rows
        census.start[at + 1] = start + found


@njit(cache=True)
def _work_out(
    nodes: Nodes,
    plan: np.ndarray,
    at: int,
    census: Census,
    keys: np.ndarray,
    hits: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write, for each key, what the split's leaves give to each slot."""
    left, slot, width = nodes.left[plan[at, NODE]], plan[at, SLOT], plan[at, WIDTH]
    theirs = census.keys[census.start[at] : census.start[at + 1]]
    shares = census.shares[census.start[at] : census.start[at + 1]]
    for cell in range(len(keys) * width):
        out[cell] = 0.0
    for index in range(len(keys)):
        key, found, base = keys[index], 0, index * width
        for other in range(len(theirs)):
            hits[np.uint32(found)] = other
            found += (theirs[other] & key) < 2
        for side in range(2):
            if nodes.column[left + side] >= 0:
                continue
            value, loss = nodes.number[left + side], 0.0
            mine = (key >> 1) | (((key ^ side) & 1) << slot)
            n = np.uint32(_count_bits(mine))
            for hit in range(found):
                other_key = theirs[hits[hit]]
                misses = (other_key >> 1) | (((other_key ^ side) & 1) << slot)
                if misses & mine:
                    continue
                a, weight = np.uint32(_count_bits(misses)), value * shares[hits[hit]]
                loss += weight * WEIGHTS[n, a]
                gain = weight * WEIGHTS[a, n]
                while misses:
                    out[np.uint64(base + _count_bits(~misses & (misses - 1)))] += gain
                    misses &= misses - 1
            while mine:
                out[np.uint64(base + _count_bits(~mine & (mine - 1)))] -= loss
                mine &= mine - 1


@njit(cache=True, nogil=True)
def tabulate(nodes: Nodes, plan: np.ndarray, census: Census, start: np.ndarray, table: np.ndarray) -> None:
    """Work out every possible key of the splits that `start` gives room to."""
    for at in range(len(plan)):
        if start[at + 1] > start[at]:
            keys = np.arange(2 << plan[at, ABOVE])
            _work_out(nodes, plan, at, census, keys, np.empty(len(keys) + 1, np.uint32), table[start[at] :])


@njit(cache=True, inline="always")
def _add(
    table: np.ndarray, start: int, place: np.ndarray, width: int, players: np.ndarray, out: np.ndarray
) -> None:
    # Two slots at a time halve the reads of `place`.
    for slot in range(0, width - 1, 2):
        one, two = players[slot], players[slot + 1]
        for row in range(out.shape[1]):
            cell = np.uint64(start + slot + place[row] * width)
            out[one, row] += table[cell]
            out[two, row] += table[cell + np.uint64(1)]
    if width % 2:
        one = players[width - 1]
        for row in range(out.shape[1]):
            out[one, row] += table[np.uint64(start + width - 1 + place[row] * width)]


@njit(cache=True, nogil=True)
def add_contributions(
    nodes: Nodes,
    plan: np.ndarray,
    census: Census,
    start: np.ndarray,
    table: np.ndarray,
    reference_size: int,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    keys, slots, seen, distinct, place = _scratch(plan, rows.shape[1])
    players, hits = np.zeros(MAX_SLOTS, np.uint32), np.empty(reference_size + 1, np.uint32)
    worked = np.empty(rows.shape[1] * MAX_SLOTS)
    for at in range(len(plan)):
        _descend(nodes, plan, at, rows, keys, slots)
        players[plan[at, SLOT]] = plan[at, PLAYER]
        if start[at + 1] > start[at]:
            _add(table, start[at], keys[plan[at, DEPTH] + 1], plan[at, WIDTH], players, out)
        elif census.start[at + 1] > census.start[at]:
            found = number_keys(keys[plan[at, DEPTH] + 1], plan[at, ABOVE], seen, distinct, place)
            _work_out(nodes, plan, at, census, distinct[0, :found], hits, worked)
            _add(worked, 0, place, plan[at, WIDTH], players, out)


@njit(cache=True, nogil=True)
def add_for_one(
    nodes: Nodes, plan: np.ndarray, start: np.ndarray, table: np.ndarray, row: np.ndarray, out: np.ndarray
) -> None:
    """`add_contributions` for a lone row, where every split has a table. It is several times as quick.

    The tables are far larger than the processor's cache. Finding every cell first lets the reads overlap.
    """
    column, _, number, blank_left, set_start, members = nodes
    keys, slots = np.zeros(MAX_DEPTH + 2, np.int64), np.zeros(MAX_DEPTH + 2, np.int64)
    cells = np.empty(len(plan), np.uint64)
    for at in range(len(plan)):
        node, depth = np.uint32(plan[at, NODE]), np.uint32(plan[at, DEPTH])
        x = row[np.uint32(column[node])]
        right = (x > number[node]) | ((x != x) & (blank_left[node] == 0))
        if len(members) > 0 and x == x and set_start[node + 1] > set_start[node]:
            size = set_start[node + 1] - set_start[node]
            right = not (0 <= x < size and members[set_start[node] + int(x)] != 0)
        key = _key(keys[depth], plan[at, SIDE], slots[depth] + 1, right)
        keys[depth + 1], slots[depth + 1] = key, plan[at, SLOT]
        cells[at] = start[at] + key * plan[at, WIDTH]
    players = np.zeros(MAX_SLOTS, np.uint32)
    for at in range(len(plan)):
        players[np.uint32(plan[at, SLOT])] = plan[at, PLAYER]
        for slot in range(plan[at, WIDTH] * (start[at + 1] > start[at])):
            out[players[slot]] += table[cells[at] + np.uint64(slot)]
