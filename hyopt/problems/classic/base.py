"""What the classic problems share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from hyopt.core.advice import Advice
from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.local.landscape import row_scorer
from hyopt.core.problem import Problem, ProblemSource

_WIDEST_SPAN = 2.0**26
_EXACT_WHOLE_NUMBERS = 2.0**31
_ROUNDS_PER_ENTRY = 100
"""A cooling is slow enough with so many rounds through the neighborhood for each entry of a solution."""
_MOST_COOLINGS = 4


class CompiledProblem(Problem):
    """A problem that is defined once, by its landscape."""

    thread_safe = True

    def values(self, solutions: Array) -> Floats:
        return row_scorer(self.landscape(), self.space)(self.space.checked(solutions, "The caller"))

    def batch_scorer(self) -> Callable[[Array], Floats]:
        is_overridden = self.overrides(CompiledProblem.values)
        return self.values if is_overridden else row_scorer(self.landscape(), self.space)

    def evaluate(self, solution: ArrayLike) -> float:
        """The value of one solution."""
        rows = self.space.checked(solution, "The solution")
        if len(rows) != 1:
            raise InputError(f"evaluate takes one solution, not {len(rows)}. Give several to values.")
        return float(self.values(rows)[0])


class InstanceSource(ProblemSource):
    """An instance from a file or, without one, a generated one."""

    file: Path | None = Field(None, description="The instance; it may be compressed with gzip.")
    n: int | None = Field(None, ge=3, description="The size of a generated instance.")
    instance: int = Field(
        1, ge=1, description="Which of a file's instances, or of the generated ones, from 1."
    )

    @model_validator(mode="after")
    def _check_one_origin(self) -> Self:
        if self.file and self.n:
            raise InputError(
                "problem.n sets the size of a generated instance. Leave it out with problem.file."
            )
        return self

    def only_file(self) -> Path:
        """The file, for formats that hold one instance."""
        assert self.file
        if self.instance != 1:
            raise InputError(f"{self.file} holds one instance. Leave problem.instance out.")
        return self.file

    def size(self, usual: int, most: int) -> int:
        if (self.n or usual) > most:
            raise InputError(f"{self.label()} generates instances up to problem.n={most}.")
        return self.n or usual

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.instance)


def finite_matrix(values: Any, name: str, *, square: bool = False) -> Floats:
    try:
        matrix = np.asarray(values, dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{name} must be a matrix of numbers.") from None
    if matrix.ndim != 2 or (square and matrix.shape[0] != matrix.shape[1]):
        raise InputError(f"{name} must be a {'square ' * square}matrix, not of shape {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError(f"{name} must hold only finite numbers.")
    return matrix


def spans_magnitudes(numbers: Array) -> bool:
    """Whether a running total would lose the small numbers as the large ones come and go, as penalties do."""
    sizes = np.abs(numbers[numbers != 0])
    if not len(sizes) or (sizes.max() < _EXACT_WHOLE_NUMBERS and not np.any(sizes % 1)):
        return False
    return bool(sizes.max() / _WIDEST_SPAN > np.quantile(sizes, 0.01, method="higher"))


def moves_budget(moves: int) -> dict[str, Any]:
    return {"name": "evaluations", "limit": moves}


def annealing_advice(length: int, neighbors: int, moves: int, then: Sequence[str] = ("ls",)) -> Advice:
    """The method and its budget, for solutions of this length with about so many neighbors.

    A large instance needs all its moves for one cooling. On a small one, a slower cooling ends in the same few
    basins, so it is safer to cool several times, and `then` to go on from the best with other methods.
    """
    algo: dict[str, Any] = {"name": "sa"}
    if coolings := min(moves // (_ROUNDS_PER_ENTRY * length * neighbors), _MOST_COOLINGS):
        algo["coolings"] = coolings
        for second in then:
            algo = {"name": "relay", "first": algo, "second": second, "handover": 0.8}
    return Advice(algo=algo, budget=moves_budget(moves))
