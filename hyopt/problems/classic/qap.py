"""The quadratic assignment problem."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hyopt.core.arrays import Array, Floats, Ints, constant
from hyopt.core.errors import InputError
from hyopt.core.grid import Grid, order_move
from hyopt.core.jit.decorators import copy_into, inlined, subroutine
from hyopt.core.moves import SWAP, Move, edit
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.spaces import Permutations
from hyopt.problems.classic.base import (
    CompiledProblem,
    InstanceSource,
    annealing_advice,
    finite_matrix,
    spans_magnitudes,
)
from hyopt.problems.classic.formats.qaplib import read_qap


class _Assignment(NamedTuple):
    x: Ints
    placing: Floats
    """The cost of each item at each position, given where the others are. With it a swap costs six look-ups."""
    trial: Ints
    changes: Floats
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
        r, s = np.uint64(move.i), np.uint64(move.j)
        u, v, placing = np.uint64(self.x[r]), np.uint64(self.x[s]), self.placing
        moved = placing[r, v] + placing[s, u] - placing[r, u] - placing[s, v]
        return moved + self.flows[2, r, s] * self.distances[2, u, v]

    def apply(self, move: Move) -> None:
        copy_into(self.trial, self.x)
        edit(self.trial, move)
        for position in range(len(self.x)):
            other = position
            while self.x[other] != self.trial[position]:
                other += 1
            if other != position:
                _swap(self, position, other)

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        return order_move(grid, self.x, position, column)


class _Terms(_Assignment):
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
def _swap(landscape: _Assignment, r: int, s: int) -> None:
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


class Qap(CompiledProblem):
    """Minimise the sum of `flows[i, j] * distances[x[i], x[j]]` over permutations x."""

    maximize = False

    def __init__(self, flows: ArrayLike, distances: ArrayLike) -> None:
        matrices = (
            finite_matrix(flows, "flows", square=True),
            finite_matrix(distances, "distances", square=True),
        )
        if matrices[0].shape != matrices[1].shape:
            raise InputError("flows and distances must have the same size.")
        n = len(matrices[0])
        self.space = Permutations(n)
        self._matrices = [
            constant([m, m.T, np.add.outer(m.diagonal(), m.diagonal()) - m - m.T], float) for m in matrices
        ]
        self._landscape = _Terms if any(map(spans_magnitudes, matrices)) else _Assignment
        self.advice = replace(
            annealing_advice(n, n * n // 2 + 1, 50_000_000, then=("tabu", "ls")),
            neighborhood="swap",
            crossover="pmx",
            mutation="exchange",
            proposal="cyclic",
            # Among few swaps, a lower last rate would let one tiny loss waste most levels on a frozen chain.
            calibration=(0.13, float(np.clip(16 / n**2, 0.001, 0.01))),
            tabu_rule={"name": "dynamic", "unit": "length", "low": 0.05, "high": 0.6},
        )

    def inputs(self) -> dict[str, Any]:
        return {"problem": "qap", "flows": self._matrices[0][0], "distances": self._matrices[1][0]}

    def landscape(self) -> _Assignment:
        n = self.space.length
        return self._landscape(
            np.arange(n), np.empty((n, n)), np.arange(n), np.empty((4, n)), *self._matrices
        )


@register("problem", "qap")
class QapSource(InstanceSource):
    """Quadratic assignment, from a QAPLIB file, or with 30 items and random symmetric matrices."""

    def load(self) -> Problem:
        if self.file:
            return Qap(*read_qap(self.only_file()))
        n = self.size(30, 2000)
        halves = np.triu(self.rng().integers(100, size=(2, n, n)), 1)
        return Qap(*(halves + halves.transpose(0, 2, 1)))
