"""A neighborhood as kernels see it: a grid of moves, one for each position and column.

A column is a kind of move with a reach, such as "swap with the item three places on". A cell is
`column << 32 | position`. Moves with a random part take it from a `salt`, so a cell can be revisited.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.moves import FLIP, FLIPS, NONE, SHIFT, STEP, SWAP, Move
from hyopt.core.rng import below, derive, fraction

# Columns of these kinds yield moves of another kind.
EXCHANGE = 7
"""Flip two unequal bits."""
STRIDE = 8
"""Step by a random share of an entry's range, between a quarter of the reach and all of it."""
SUGGESTED = 9
"""Ask the problem's landscape."""
REPLACE = 10
"""Exchange a zero with the first, second... one of a subset, or for a negative reach a one with that zero."""
RELABEL = 11
"""Take the label so many places round the circle of labels."""


class Grid(NamedTuple):
    kinds: Ints
    reaches: Floats
    cumulative: Floats
    """The columns' cumulative probabilities, in one row for each stage of the run."""
    even: bool
    """Whether all columns are always equally likely."""
    low: Floats
    high: Floats
    real: bool
    picks: Ints
    """The bits of the latest move of kind FLIPS."""

    @property
    def cells(self) -> int:
        return len(self.kinds) * len(self.low)

    def size_at(self, stage: int) -> int:
        """The moves that can be proposed at a stage, up to 2^40. A cell of several flips stands for many."""
        used, length = np.diff(self.cumulative[stage], prepend=0) > 0, len(self.low)
        several = self.reaches[used & (self.kinds == FLIPS)].tolist()
        strings = sum(math.comb(length, int(count)) for count in several)
        return min(length * (int(used.sum()) - len(several)) + strings, 2**40)


@inlined
def random_column(grid: Grid, stage: int, bits: Any) -> int:
    if grid.even:
        return below(bits >> np.uint64(32), len(grid.kinds))
    chance = fraction(bits)
    first, last = 0, len(grid.kinds) - 1
    while first < last:
        middle = (first + last) // 2
        if grid.cumulative[stage, middle] > chance:
            last = middle
        else:
            first = middle + 1
    return first


@inlined
def bit_move(grid: Grid, x: Array, i: int, column: int, salt: Any) -> Move:
    """The move in a cell, on bits."""
    kind, reach = grid.kinds[column], int(grid.reaches[column])
    if kind == FLIP:
        return flip_of(i)
    if kind == FLIPS:
        _pick_bits(grid.picks, len(x), i, reach, derive(salt, column * len(x) + i))
        return Move(FLIPS, i, reach, 0, 0.0)
    j = _partner(i, reach, len(x), False)
    grid.picks[0], grid.picks[1] = i, j
    return Move(FLIPS if x[i] != x[j] else NONE, i, 2, 0, 0.0)


@inlined
def number_move(grid: Grid, x: Array, i: int, column: int, salt: Any) -> Move:
    """The move in a cell, on integers or reals."""
    reach, low, high = grid.reaches[column], grid.low[i], grid.high[i]
    if grid.kinds[column] == STEP:
        return Move(STEP if low <= x[i] + reach <= high else NONE, i, 0, 0, x[i] + reach)
    step = reach * (0.25 + 0.75 * fraction(derive(salt, column * len(x) + i))) * (high - low)
    step = step if grid.real else math.copysign(np.ceil(abs(step)), step)
    end = min(max(x[i] + step, low), high)
    return Move(NONE if end == x[i] else STEP, i, 0, 0, end)


@inlined
def order_move(grid: Grid, x: Array, i: int, column: int) -> Move:
    """The move in a cell, on permutations."""
    kind = grid.kinds[np.uint64(column)]
    j = _partner(i, int(grid.reaches[np.uint64(column)]), len(x), kind == SHIFT)
    first, last = min(i, j), max(i, j)
    if kind == SHIFT:
        return Move(SHIFT if i != j else NONE, first, i + 1 if i < j else i, last + 1, 0.0)
    return Move(kind if i != j else NONE, first, last, 0, 0.0)


@subroutine
def subset_move(grid: Grid, x: Array, i: int, column: int) -> Move:
    """The move in a cell, on subsets."""
    bit, rank = grid.reaches[column] > 0, abs(grid.reaches[column])
    for j in range(len(x) if x[i] != bit else 0):
        rank -= x[j] == bit
        if not rank:
            return Move(SWAP, min(i, j), max(i, j), 0, 0.0)
    return Move(NONE, i, i, 0, 0.0)


@subroutine
def label_move(grid: Grid, x: Array, i: int, column: int) -> Move:
    """The move in a cell, on categories."""
    if grid.kinds[column] == RELABEL:
        label = (x[i] + grid.reaches[column]) % (grid.high[i] + 1)
        return Move(NONE if label == x[i] else STEP, i, 1, 0, label)
    return order_move(grid, x, i, column)


@inlined
def _partner(i: int, reach: int, length: int, directed: bool) -> int:
    """The position so many places round the circle; or `i` itself, where opposite positions meet again."""
    j = i + reach
    j += length * ((j < 0) - (j >= length))
    return i if not directed and 2 * reach == length and i > j else j


@inlined
def flip_of(position: int) -> Move:
    return Move(FLIP, position, 0, 0, 0.0)


@subroutine
def _pick_bits(picks: Ints, length: int, first: int, count: int, salt: Any) -> None:
    """Add distinct random positions to the first, by Floyd's sampling."""
    picks[0] = first
    for taken in range(1, count):
        farthest = length - count + taken
        position = (first + 1 + below(derive(salt, taken), farthest)) % length
        for earlier in range(1, taken):
            if picks[earlier] == position:
                position = (first + farthest) % length
                break
        picks[taken] = position
