"""The quadratic assignment problem."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hyopt.core.arrays import Floats, constant
from hyopt.core.errors import InputError
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.spaces import Permutations
from hyopt.problems.classic.assignment import Assignment, SummedAssignment
from hyopt.problems.classic.base import (
    CompiledProblem,
    InstanceSource,
    annealing_advice,
    finite_matrix,
    moves_budget,
    spans_magnitudes,
)
from hyopt.problems.classic.formats.qaplib import read_qap
from hyopt.problems.classic.swap_chains import SwapChains, swap_chains

_FEW_PARTNERS = 4
_EVEN_VARIATION = 0.85
"""The standard deviation over the mean."""


class _ChainSettings(NamedTuple):
    """How chains of swaps search a kind of instance: see `swap_chains` and `ils`."""

    kick: float
    depth: float
    accepted: float
    patience: float


_SPARSE = _ChainSettings(kick=0.15, depth=0.2, accepted=0.15, patience=200)
"""Where items have few partners, a change is mended near where it was made."""
_EVEN = _ChainSettings(kick=0.25, depth=8, accepted=0.3, patience=50)
"""Good assignments have little in common, so it pays to search around each for long."""
_STRUCTURED = _ChainSettings(kick=0.5, depth=0.35, accepted=0.5, patience=2)
"""Large flows make deep basins, which only strong kicks and fresh starts leave."""


def _settings_for(matrices: Sequence[Floats]) -> _ChainSettings:
    if min(map(np.count_nonzero, matrices)) <= _FEW_PARTNERS * len(matrices[0]):
        return _SPARSE
    return _EVEN if all(map(_is_even, matrices)) else _STRUCTURED


def _is_even(matrix: Floats) -> bool:
    """Whether no entries stand out: they vary little, or those that are not 0 are all the same."""
    scaled = matrix / np.abs(matrix).max()
    return bool(scaled.std() < _EVEN_VARIATION * abs(scaled.mean()) or np.ptp(scaled[scaled != 0]) == 0)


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
        self._landscape = SummedAssignment if any(map(spans_magnitudes, matrices)) else Assignment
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
        self._chains = _settings_for(matrices)
        if self._landscape is Assignment:
            # Each swap of a chain scores all others, so annealing does better on a small budget or a large instance.
            chains = {"name": "ils", "accepted": self._chains.accepted, "patience": self._chains.patience}
            algo = {"name": "relay", "first": "sa", "second": chains, "handover": 0.2}
            self.advice = replace(self.advice, algo=algo, budget=moves_budget(min(200_000 * n**2, 10**9)))

    def inputs(self) -> dict[str, Any]:
        return {"problem": "qap", "flows": self._matrices[0][0], "distances": self._matrices[1][0]}

    def landscape(self) -> Assignment:
        n = self.space.length
        return self._landscape(
            np.arange(n), np.empty((n, n)), np.arange(n), np.empty((4, n)), *self._matrices
        )

    def local_optimizer(self) -> SwapChains | None:
        if self._landscape is not Assignment or self.space.length == 1:
            return None
        return swap_chains(self.landscape(), self._chains.kick, self._chains.depth)


@register("problem", "qap")
class QapSource(InstanceSource):
    """Quadratic assignment, from a QAPLIB file, or with 30 items and random symmetric matrices."""

    def load(self) -> Problem:
        if self.file:
            return Qap(*read_qap(self.only_file()))
        n = self.size(30, 2000)
        halves = np.triu(self.rng().integers(100, size=(2, n, n)), 1)
        return Qap(*(halves + halves.transpose(0, 2, 1)))
