"""Quadratic functions of bits: QUBO, and Max-Cut, which is one."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hyopt.core.arrays import Array, Floats, constant
from hyopt.core.errors import InputError
from hyopt.core.grid import Grid, bit_move
from hyopt.core.jit.decorators import inlined
from hyopt.core.moves import Move
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.spaces import Bits
from hyopt.problems.classic.base import (
    CompiledProblem,
    InstanceSource,
    annealing_advice,
    finite_matrix,
    spans_magnitudes,
)
from hyopt.problems.classic.flip_chains import FlipChains, flip_chains
from hyopt.problems.classic.formats.gset import read_gset
from hyopt.problems.classic.formats.orlib import read_qubo

_FEW_PARTNERS = 4.5
_PATIENCE = 1000


class _Fields(NamedTuple):
    x: Array
    fields: Floats
    """What switching each bit on adds to the value, given the others."""
    linear: Floats
    starts: Array
    partners: Array
    weights: Floats

    def value(self, x: Array) -> float:
        total = 0.0
        for bit in range(len(x)):
            if x[bit]:
                shared = 0.0
                for entry in range(self.starts[bit], self.starts[bit + 1]):
                    shared += self.weights[entry] * x[self.partners[entry]]
                total += self.linear[bit] + shared / 2
        return total

    def refresh(self) -> None:
        for bit in range(len(self.x)):
            self.fields[bit] = self.linear[bit]
        for bit in range(len(self.x)):
            if self.x[bit]:
                _spread(self, bit, 1.0)

    def delta(self, move: Move) -> float:
        bit = np.uint64(move.i)
        return (1 - 2 * self.x[bit]) * self.fields[bit]

    def apply(self, move: Move) -> None:
        self.x[move.i] ^= 1
        _spread(self, move.i, 2.0 * self.x[move.i] - 1)

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        return bit_move(grid, self.x, position, column, salt)


class _SummedFields(_Fields):
    """Sums each delta afresh, for weights that would wipe the others out of a field."""

    def refresh(self) -> None:
        pass

    def delta(self, move: Move) -> float:
        field = 0.0
        for entry in range(self.starts[move.i], self.starts[move.i + 1]):
            field += self.weights[entry] * self.x[self.partners[entry]]
        return (1 - 2 * self.x[move.i]) * (field + self.linear[move.i])

    def apply(self, move: Move) -> None:
        self.x[move.i] ^= 1


@inlined
def _spread(landscape: _Fields, bit: int, sign: float) -> None:
    for entry in range(landscape.starts[bit], landscape.starts[bit + 1]):
        landscape.fields[landscape.partners[entry]] += sign * landscape.weights[entry]


def _method_for(length: int, links: int) -> dict[str, Any]:
    """Where bits have few partners, clusters have short borders, and chains of flips do better than annealing."""
    if links <= _FEW_PARTNERS * length:
        return {"name": "ils", "accepted": 0.04, "patience": _PATIENCE}
    chains = {"name": "ils", "accepted": 0.15, "patience": _PATIENCE}
    return {"name": "relay", "first": "sa", "second": chains, "handover": 0.6}


class Quadratic(CompiledProblem):
    """The sum of `linear[i] x[i]`, and of `weights[k] x[i] x[j]` for each pair k = (i, j)."""

    def __init__(self, linear: Array, pairs: Array, weights: Array) -> None:
        self.space = Bits(len(linear))
        self._inputs = {
            "linear": constant(linear, float),
            "pairs": constant(pairs, np.int64),
            "weights": constant(weights, float),
        }
        loops = pairs[:, 0] == pairs[:, 1]
        linear = linear + np.bincount(pairs[loops, 0], weights[loops], len(linear))
        owners, partners = np.concatenate([pairs[~loops], pairs[~loops, ::-1]]).T
        order = np.argsort(owners * len(linear) + partners)
        # Unsigned indices spare Numba its check for negative ones.
        self._terms = (
            constant(linear, float),
            constant(np.searchsorted(owners[order], np.arange(len(linear) + 1)), np.uint64),
            constant(partners[order], np.uint32),
            constant(np.tile(weights[~loops], 2)[order], float),
        )
        self._landscape = _SummedFields if spans_magnitudes(np.append(weights, linear)) else _Fields
        self.advice = replace(
            annealing_advice(len(linear), len(linear), min(10_000 * len(linear), 200_000_000)),
            proposal="cyclic",
            tabu_rule={"name": "taillard", "low": 0.005, "high": 0.15},
        )
        if self._landscape is _Fields:
            self.advice = replace(self.advice, algo=_method_for(len(linear), len(partners)))

    def inputs(self) -> dict[str, Any]:
        return {"problem": "quadratic", **self._inputs}

    def landscape(self) -> _Fields:
        return self._landscape(
            np.zeros(self.space.length, np.int8), np.zeros(self.space.length), *self._terms
        )

    def local_optimizer(self) -> FlipChains | None:
        return flip_chains(self.landscape(), self.maximize) if self._landscape is _Fields else None


class Qubo(Quadratic):
    """Maximise x'Qx over bits, for a square array or SciPy sparse matrix Q."""

    def __init__(self, matrix: Any, *, maximize: bool = True) -> None:
        if hasattr(matrix, "tocoo") and matrix.shape[0] == matrix.shape[1]:
            entries = matrix.tocoo()
            pairs, weights = (
                np.column_stack([entries.row, entries.col]),
                finite_matrix([entries.data], "Q")[0],
            )
        else:
            matrix = finite_matrix(matrix, "Q", square=True)
            folded = np.triu(matrix) + np.tril(matrix, -1).T
            pairs, weights = np.argwhere(folded), folded[folded != 0]
        super().__init__(np.zeros(matrix.shape[0]), pairs.astype(np.int64), weights)
        self.maximize = maximize


class MaxCut(Quadratic):
    """Split a graph's nodes in two, so that the edges across weigh the most. Nodes count from 0."""

    def __init__(self, edges: ArrayLike, weights: ArrayLike = 1.0, *, nodes: int | None = None) -> None:
        ends = finite_matrix(edges, "edges")
        nodes = nodes or int(ends.max(initial=0)) + 1
        if ends.shape[1] != 2 or np.any(ends % 1) or np.any((ends < 0) | (ends >= nodes)):
            raise InputError(f"edges must be pairs of node numbers from 0 to {nodes - 1}.")
        if np.size(weights) not in (1, len(ends)):
            raise InputError(f"Give one weight for each of the {len(ends)} edges.")
        pairs, edge_weights = (
            ends.astype(np.int64),
            finite_matrix([np.ravel(weights)], "weights")[0] * np.ones(len(ends)),
        )
        degrees = np.bincount(pairs.ravel(), np.repeat(edge_weights, 2), Bits(nodes).length)
        super().__init__(degrees, pairs, -2 * edge_weights)


@register("problem", "maxcut")
class MaxCutSource(InstanceSource):
    """Max-Cut, from a Gset file, or on a random graph of 800 nodes with five edges for each."""

    def load(self) -> Problem:
        if self.file:
            nodes, edges, weights = read_gset(self.only_file())
            return MaxCut(edges, weights, nodes=nodes)
        nodes = self.size(800, 1_000_000)
        return MaxCut(self.rng().integers(nodes, size=(5 * nodes, 2)), nodes=nodes)


@register("problem", "qubo")
class QuboSource(InstanceSource):
    """Maximise x'Qx, from an OR-Library file, or for a random Q of 250 rows. Entries off the diagonal count twice."""

    def load(self) -> Problem:
        if self.file:
            length, pairs, values = read_qubo(self.file, self.instance)
        else:
            length, rng = self.size(250, 200_000), self.rng()
            pairs, values = (
                rng.integers(length, size=(12 * length, 2)),
                rng.integers(-100, 101, 12 * length).astype(float),
            )
        return Quadratic(np.zeros(length), pairs, values * np.where(pairs[:, 0] == pairs[:, 1], 1, 2))
