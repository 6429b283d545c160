"""Variable-depth improvement of an assignment: a chain of best swaps, cut where it was best.

A chain goes on through losses, and does not repeat a recent swap unless that leads to a new best. It ends after
some swaps without one. The deltas of all swaps are kept in a table, which one swap changes by two products for
each entry (Taillard's update).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.jit.simd import LANES, if_above, load, store
from hyopt.core.jit.vectors import copy_into
from hyopt.core.local.optimizer import Step
from hyopt.core.records import Record
from hyopt.core.rng import below, derive
from hyopt.problems.classic.assignment import Assignment, swap, swap_delta

_TENURE = 0.3
"""The most steps for which a swap is barred, for each item."""


class _SwapState(Record):
    most_swaps: int
    """In a kick."""
    depth: int
    """So many steps without a new best end a chain."""
    steps: int = 0
    last_step: int = 0
    excess: float = 0.0
    """The cost at the chain's end, less the trial's."""
    rounding: float = 0.0


class SwapChains(NamedTuple):
    end: Assignment
    """Where the chain has got to."""
    trial: Ints
    """The best assignment along the chain."""
    kept: Ints
    deltas: Floats
    """By block of columns, row and lane. Swap (r, s), r < s, is in row r and the sth of the last n columns.

    All other entries, and those of barred swaps, are NaN.
    """
    factors: Floats
    """Four numbers for each column, from which the update is made."""
    lowest: Floats
    """For each column, its least delta and the row of that."""
    barred: Ints
    """A ring of the latest swaps, each with the step at which it is allowed again."""
    state: _SwapState

    def begin(self, x: Array) -> None:
        copy_into(self.kept, x)
        copy_into(self.trial, x)
        _start_chain(self)

    def kick(self, bits: Any) -> Step:
        trial, before = self.trial, self.end.value(self.trial)
        fewest = 2 + self.state.most_swaps // 8
        for turn in range(fewest + below(bits, self.state.most_swaps - fewest + 1)):
            pair = derive(bits, turn)
            r, s = below(pair, len(trial)), below(pair >> np.uint64(32), len(trial))
            trial[r], trial[s] = trial[s], trial[r]
        _start_chain(self)
        return self.end.value(trial) - before, 1

    def improve(self, bits: Any) -> Step:
        state, items = self.state, len(self.trial)
        if state.steps >= state.last_step:
            return 0.0, 0
        r, s = _best_swap(self, bits)
        state.excess += swap_delta(self.end, r, s)
        swap(self.end, r, s)
        _update(self, r, s)
        entry = self.barred[state.steps % len(self.barred)]
        state.steps += 1
        entry[0], entry[1], entry[2] = r, s, state.steps + 1 + below(bits, len(self.barred) - 2)
        change = 0.0
        if state.excess < -state.rounding:
            change, state.excess, state.last_step = state.excess, 0.0, state.steps + state.depth
            copy_into(self.trial, self.end.x)
        return change, items * (items - 1) // 2

    def keep(self) -> None:
        copy_into(self.kept, self.trial)

    def undo(self) -> None:
        copy_into(self.trial, self.kept)

    def write(self, x: Array) -> None:
        copy_into(x, self.kept)


def swap_chains(end: Assignment, kick: float, depth: float) -> SwapChains:
    """The strongest kick and the depth are in swaps for each item."""
    items = len(end.x)
    state = _SwapState(most_swaps=3 + int(kick * items), depth=3 + int(depth * items))
    blocks = math.ceil(items / LANES)
    deltas, columns = np.full((blocks, items, LANES), np.nan), np.zeros((6, blocks * LANES))
    barred = np.zeros((4 + int(_TENURE * items), 3), np.int64)
    return SwapChains(end, end.x.copy(), end.x.copy(), deltas, columns[:4], columns[4:], barred, state)


@subroutine
def _start_chain(search: SwapChains) -> None:
    end, state = search.end, search.state
    copy_into(end.x, search.trial)
    end.refresh()
    for s in range(len(end.x)):
        for r in range(s):
            _enter(search, r, s, swap_delta(end, r, s))
    for entry in search.barred:
        entry[2] = -1
    state.steps, state.last_step, state.excess = 0, state.depth, 0.0
    state.rounding = 1e-13 * abs(end.value(end.x))


@inlined
def _enter(search: SwapChains, r: int, s: int, delta: float) -> None:
    column = np.uint64(s + search.lowest.shape[1] - len(search.trial))
    search.deltas[column // np.uint64(LANES), np.uint64(r), column % np.uint64(LANES)] = delta


@inlined
def _best_swap(search: SwapChains, bits: Any) -> tuple[int, int]:
    state, lowest, items = search.state, search.lowest, len(search.trial)
    width = lowest.shape[1]
    for entry in search.barred:
        if entry[2] >= state.steps:
            delta = swap_delta(search.end, entry[0], entry[1])
            allowed = entry[2] == state.steps or state.excess + delta < -state.rounding
            _enter(search, entry[0], entry[1], delta if allowed else np.nan)
    for block in range(len(search.deltas)):
        rows = load(search.factors, 0) * 0.0
        least = rows + np.inf
        for row in range((block + 1) * LANES - (width - items)):
            deltas = load(search.deltas, (block * items + row) * LANES)
            lead = least - deltas
            least, rows = if_above(lead, 0.0, deltas, least), if_above(lead, 0.0, float(row), rows)
        store(lowest, block * LANES, least)
        store(lowest, width + block * LANES, rows)
    best, least_delta = width - 1, np.inf
    # A tie goes to the last column up to this one.
    favoured = width - 1 - below(bits >> np.uint64(32), items)
    for column in range(width - items + 1, width):
        delta = lowest[0, np.uint64(column)]
        if delta < least_delta or (delta == least_delta and column <= favoured):
            best, least_delta = column, delta
    return int(lowest[1, best]), best - (width - items)


@inlined
def _update(search: SwapChains, r: int, s: int) -> None:
    end, factors, items = search.end, search.factors, len(search.trial)
    width = factors.shape[1]
    for position in range(items):
        column, item = np.uint64(width - items + position), np.uint64(end.x[position])
        factors[0, column], factors[1, column] = end.changes[0, position], end.changes[1, item]
        factors[2, column], factors[3, column] = end.changes[2, position], end.changes[3, item]
    for block in range(len(search.deltas)):
        first = block * LANES
        a, b = load(factors, first), load(factors, width + first)
        c, d = load(factors, 2 * width + first), load(factors, 3 * width + first)
        for row in range(first + LANES - (width - items)):
            own, start = np.uint64(width - items + row), (block * items + row) * LANES
            deltas = load(search.deltas, start) - (a - factors[0, own]) * (b - factors[1, own])
            store(search.deltas, start, deltas - (c - factors[2, own]) * (d - factors[3, own]))
    for moved in (r, s):
        for other in range(moved):
            _enter(search, other, moved, swap_delta(end, moved, other))
        for other in range(moved + 1, items):
            _enter(search, moved, other, swap_delta(end, moved, other))
