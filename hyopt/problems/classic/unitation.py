"""Functions of the number of ones, or of a point on a line: OneMax, Jump and their kin."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from hyopt.core.advice import Advice
from hyopt.core.arrays import Array, Floats, constant
from hyopt.core.errors import InputError
from hyopt.core.grid import Grid, bit_move, number_move
from hyopt.core.jit.decorators import inlined
from hyopt.core.moves import FLIP, Move, edit
from hyopt.core.problem import Problem, ProblemSource
from hyopt.core.records import Record
from hyopt.core.registry import register
from hyopt.core.spaces import MAX_LENGTH, Bits, Integers
from hyopt.problems.classic.base import CompiledProblem, finite_matrix, moves_budget

_F1 = [1, 2, 1, 0, 1, 2, 3, 2, 1, 2, 3, 4, 3, 2, 3, 4, 5, 4, 3, 4, 5, 6, 5, 4, 7]
_F3 = [1, 2, 1, 0, 2, 2, 3, 2, 3, 4, 4, 2, 3, 4, 5, 4, 3, 4, 6, 6, 5, 4, 7, 6, 8]
NAMED_FUNCTIONS = {
    "f1": _F1,
    "f2": [*_F1[:-1], 5, 6, 7],
    "f3": _F3,
    "f3_repaired": [*_F3[:8], 1, 2, *_F3[8:]],
}
"""Mühlenbein and Zimmermann's functions. The printed f3 lacks two values, and the repair is a guess."""


class _Ones(Record):
    total: int = 0


class _OnesCount(NamedTuple):
    x: Array
    table: Floats
    current: _Ones

    def value(self, x: Array) -> float:
        return self.table[_total(x)]

    def refresh(self) -> None:
        self.current.total = _total(self.x)

    def delta(self, move: Move) -> float:
        return self.table[_total_after(self, move)] - self.table[self.current.total]

    def apply(self, move: Move) -> None:
        self.current.total = _total_after(self, move)
        edit(self.x, move)

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        if grid.high[0] > 1:
            return number_move(grid, self.x, position, column, salt)
        return bit_move(grid, self.x, position, column, salt)


@inlined
def _total(x: Array) -> int:
    total = np.int32(0)  # Narrow sums vectorise better.
    for position in range(len(x)):
        total = np.int32(total + x[position])
    return int(total)


@inlined
def _total_after(landscape: _OnesCount, move: Move) -> int:
    return landscape.current.total + 1 - 2 * landscape.x[move.i] if move.kind == FLIP else int(move.amount)


class Unitation(CompiledProblem):
    """Maximise `values[number of ones]` over bit strings, or with `line`, `values[x - 1]` for x from 1."""

    def __init__(self, values: ArrayLike, *, line: bool = False) -> None:
        self.table = constant(finite_matrix([values], "values")[0], float)
        if len(self.table) < 2:
            raise InputError("Give at least two values: one for each number of ones, from zero.")
        self.line = line
        self.space = Integers([1], [len(self.table)]) if line else Bits(len(self.table) - 1)
        self.optimum = float(self.table.max())
        self.advice = Advice(algo="sa" if line else "umda", budget=moves_budget(1_000_000))
        self._by_total = constant([math.nan] * line + self.table.tolist(), float)

    def inputs(self) -> dict[str, Any]:
        return {"problem": "unitation", "values": self.table, "line": bool(self.line)}

    def landscape(self) -> _OnesCount:
        return _OnesCount(self.space.low.copy(), self._by_total, _Ones())


class Jump(Unitation):
    """The number of ones, but with a valley of `gap` states before the optimum. OneMax has no gap."""

    def __init__(self, n: int, gap: int = 0, *, line: bool = False) -> None:
        if not 0 <= gap < n <= MAX_LENGTH:
            raise InputError(f"Jump needs 0 <= gap < n <= {MAX_LENGTH:,}, not gap={gap} and n={n}.")
        ones = np.arange(n + 1)
        values = np.where((ones < n - gap) | (ones == n), ones, 2 * (n - gap - 1) - ones)
        super().__init__(values[int(line) :], line=line)


class OnSpace(ProblemSource):
    source = "Mühlenbein and Zimmermann, eq. 4 to 6 and section 8"
    line: bool = Field(False, description="Search the points 1 to n of a line, not bit strings.")


@register("problem", "onemax")
class OneMaxSource(OnSpace):
    """Count the ones."""

    n: int = Field(64, ge=1, le=MAX_LENGTH, description="The bits, or the points of the line.")

    def load(self) -> Problem:
        return Jump(self.n, line=self.line)


@register("problem", "jump")
class JumpSource(OneMaxSource):
    """Count the ones, with a valley just before the optimum."""

    gap: int = Field(3, ge=0, description="The states in the valley.")

    def load(self) -> Problem:
        return Jump(self.n, self.gap, line=self.line)


@register("problem", "unitation")
class UnitationSource(OnSpace):
    """Any function of the number of ones."""

    values: list[float] | Literal["f1", "f2", "f3", "f3_repaired"] = Field(
        "f1", description="The value at 0, 1, 2... ones, or one of the paper's f1, f2, f3 and f3_repaired."
    )

    def load(self) -> Problem:
        return Unitation(
            NAMED_FUNCTIONS[self.values] if isinstance(self.values, str) else self.values, line=self.line
        )
