"""Moves on a quadratic assignment, and their deltas."""

from typing import Any, NamedTuple

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.grid import Grid, order_move
from hyopt.core.jit.decorators import inlined, subroutine
from hyopt.core.jit.vectors import copy_into
from hyopt.core.moves import SWAP, Move, edit


class Assignment(NamedTuple):
    x: Ints
    placing: Floats
    """The cost of each item at each position, given where the others are. With it a swap costs six look-ups."""
    trial: Ints
    changes: Floats
    """Of the latest swap: the differences between its two rows of A, of B, and of their transposes."""
    flows: Floats
    """A, its transpose, and A[r, r] + A[s, s] − A[r, s] − A[s, r]; `distances` has the same for B."""
    distances: Floats

    def value(self, x: Array) -> float:
        return _cost(self.flows[0], self.distances[0], x)

    def refresh(self) -> None:
        for position in range(len(self.x)):
            for item in range(len(self.x)):
                self.placing[position, item] = 0
        for other in range(len(self.x)):
            item = self.x[other]
            _add_products(
                self.placing,
                self.flows[1, other],
                self.distances[1, item],
                self.flows[0, other],
                self.distances[0, item],
            )

    def delta(self, move: Move) -> float:
        if move.kind != SWAP:
            copy_into(self.trial, self.x)
            edit(self.trial, move)
            return self.value(self.trial) - self.value(self.x)
        return swap_delta(self, move.i, move.j)

    def apply(self, move: Move) -> None:
        copy_into(self.trial, self.x)
        edit(self.trial, move)
        for position in range(len(self.x)):
            other = position
            while self.x[other] != self.trial[position]:
                other += 1
            if other != position:
                swap(self, position, other)

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        return order_move(grid, self.x, position, column)


class SummedAssignment(Assignment):
    """Sums each delta afresh, for entries that would wipe the others out of `placing`."""

    def refresh(self) -> None:
        pass

    def delta(self, move: Move) -> float:
        x, trial, flows, distances = self.x, self.trial, self.flows[0], self.distances[0]
        copy_into(trial, x)
        edit(trial, move)
        change = 0.0
        for one in range(len(x)):
            for other in range(len(x) if trial[one] != x[one] else 0):
                change += flows[one, other] * (
                    distances[trial[one], trial[other]] - distances[x[one], x[other]]
                )
                if trial[other] == x[other]:
                    change += flows[other, one] * (
                        distances[x[other], trial[one]] - distances[x[other], x[one]]
                    )
        return change

    def apply(self, move: Move) -> None:
        edit(self.x, move)


@subroutine
def _cost(flows: Floats, distances: Floats, x: Array) -> float:
    total = 0.0
    for one in range(len(x)):
        row, subtotal = distances[x[one]], 0.0
        for other in range(len(x)):
            subtotal += flows[one, other] * row[np.uint64(x[other])]
        total += subtotal
    return total


@inlined
def swap_delta(landscape: Assignment, one: int, other: int) -> float:
    r, s = np.uint64(one), np.uint64(other)
    u, v, placing = np.uint64(landscape.x[r]), np.uint64(landscape.x[s]), landscape.placing
    moved = placing[r, v] + placing[s, u] - placing[r, u] - placing[s, v]
    return moved + landscape.flows[2, r, s] * landscape.distances[2, u, v]


@inlined
def swap(landscape: Assignment, r: int, s: int) -> None:
    x, changes = landscape.x, landscape.changes
    for side in range(2):
        for index in range(len(x)):
            changes[2 * side, index] = landscape.flows[side, r, index] - landscape.flows[side, s, index]
            changes[2 * side + 1, index] = (
                landscape.distances[side, x[s], index] - landscape.distances[side, x[r], index]
            )
    _add_products(landscape.placing, changes[0], changes[1], changes[2], changes[3])
    x[r], x[s] = x[s], x[r]


@subroutine
def _add_products(matrix: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> None:
    """Add the outer products of a with b and of c with d."""
    for index in range(len(a)):
        row, first, second = matrix[index], a[index], c[index]
        if first or second:
            for column in range(len(b)):
                row[column] += first * b[column] + second * d[column]
