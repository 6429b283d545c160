"""The permutation flow shop."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from hyopt.core.advice import Advice
from hyopt.core.arrays import Array, Floats, Ints, constant
from hyopt.core.errors import InputError
from hyopt.core.grid import Grid, order_move
from hyopt.core.jit.decorators import inlined
from hyopt.core.jit.vectors import copy_into
from hyopt.core.moves import SHIFT, Move, edit
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.spaces import Permutations
from hyopt.problems.classic.base import CompiledProblem, InstanceSource, finite_matrix, moves_budget
from hyopt.problems.classic.formats.taillard import read_flowshop
from hyopt.problems.classic.insertions import Insertions, insert_longest_first, insertions

_MOST_GUESSING = 2e9
"""Jobs squared times machines, which takes some seconds."""


class _Sequence(NamedTuple):
    """With heads and tails, a move is scored over only the jobs that it touches."""

    x: Ints
    heads: Floats
    """When each machine is done with the jobs before each position."""
    tails: Floats
    """How long the jobs from each position on take, from when each machine begins them."""
    trial: Ints
    front: Floats
    times: Floats

    def value(self, x: Array) -> float:
        copy_into(self.front, self.heads[0])
        for job in x:
            _append(self.front, self.front, self.times[job])
        return self.front[-1]

    def refresh(self) -> None:
        _update(self, 0, len(self.x))

    def delta(self, move: Move) -> float:
        end = move.k if move.kind == SHIFT else move.j + 1
        copy_into(self.trial[move.i : end], self.x[move.i : end])
        edit(self.trial, move)
        _append(self.front, self.heads[move.i], self.times[self.trial[move.i]])
        for position in range(move.i + 1, end):
            _append(self.front, self.front, self.times[self.trial[position]])
        makespan = 0.0
        for machine in range(len(self.front)):
            makespan = max(makespan, self.front[machine] + self.tails[end, machine])
        return makespan - self.heads[-1, -1]

    def apply(self, move: Move) -> None:
        edit(self.x, move)
        _update(self, move.i, move.k if move.kind == SHIFT else move.j + 1)

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        return order_move(grid, self.x, position, column)


@inlined
def _append(after: Floats, before: Floats, times: Floats) -> None:
    done = 0.0
    for machine in range(len(times)):
        done = (done if done > before[machine] else before[machine]) + times[machine]
        after[machine] = done


@inlined
def _update(sequence: _Sequence, first: int, end: int) -> None:
    for position in range(first, len(sequence.x)):
        _append(sequence.heads[position + 1], sequence.heads[position], sequence.times[sequence.x[position]])
    for position in range(end - 1, -1, -1):
        times = sequence.times[sequence.x[position]]
        _append(sequence.tails[position][::-1], sequence.tails[position + 1][::-1], times[::-1])


class FlowShop(CompiledProblem):
    """Order jobs so that the last leaves the last machine soonest. `times` has a row for each machine."""

    maximize = False

    def __init__(self, times: ArrayLike) -> None:
        self._times = constant(finite_matrix(times, "times").T, float)
        if not self._times.size or self._times.min() < 0:
            raise InputError("times needs at least one machine and one job, and no negative entry.")
        jobs = len(self._times)
        self.space = Permutations(jobs)
        self.advice = Advice(
            algo={"name": "ils", "heuristic_start": True, "accepted": 0.6, "patience": 300},
            budget=moves_budget(min(10_000 * jobs**2, 20_000_000)),
            neighborhood="shift",
            crossover="c1",
        )

    def inputs(self) -> dict[str, Any]:
        return {"problem": "flowshop", "times": self._times.T}

    def landscape(self) -> _Sequence:
        jobs, machines = self._times.shape
        heads, tails = np.zeros((2, jobs + 1, machines))
        return _Sequence(np.arange(jobs), heads, tails, np.arange(jobs), np.zeros(machines), self._times)

    def local_optimizer(self) -> Insertions:
        return insertions(self._times)

    def guess(self) -> Array | None:
        is_quick = len(self._times) * self._times.size <= _MOST_GUESSING
        return insert_longest_first(self._times) if is_quick else None


@register("problem", "flowshop")
class FlowShopSource(InstanceSource):
    """The permutation flow shop, from a file of Taillard's or the OR-Library, or with 50 jobs of random times."""

    machines: int = Field(10, ge=1, le=1000, description="The machines of a generated instance.")

    def load(self) -> Problem:
        if self.file:
            return FlowShop(read_flowshop(self.file, self.instance))
        return FlowShop(self.rng().integers(1, 100, (self.machines, self.size(50, 10_000))))
