"""The solutions that a problem draws, guesses or repairs, checked before they reach a kernel."""

from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.evaluation.return_values import one_number_each
from hyopt.core.problem import Problem


class CheckedProblem:
    """Built-in methods are trusted, so they cost no check."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._space = problem, problem.space
        methods = problem.sample, problem.repair, problem.feasible, problem.space.sample
        self._trusted = all(str(getattr(method, "__module__", "")).startswith("hyopt.") for method in methods)
        self.proposed = self.refused = 0

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return self._checked(self._problem.sample(rng, count), count, "sample")

    def guess(self) -> Array | None:
        guess = self._problem.guess()
        return None if guess is None else self._space.checked(guess, self._name("guess"))[0]

    def repair(self, solutions: Array) -> Array:
        return self._checked(self._problem.repair(solutions), len(solutions), "repair")

    def repair_rows(self, rows: Floats, values: Floats, count: int) -> None:
        """Repair the first rows in place, and give those that stay infeasible the value minus infinity."""
        rows[:count] = repaired = self.repair(rows[:count].astype(self._space.dtype))
        feasible = self._problem.feasible(repaired)
        if not self._trusted:
            feasible = one_number_each(feasible, count, self._name("feasible")) != 0
        values[:count][~feasible] = -np.inf
        self.proposed += count
        self.refused += count - int(np.count_nonzero(feasible))

    def _checked(self, solutions: Any, count: int, method: str) -> Array:
        if self._trusted:
            return solutions
        if not count:
            return np.empty((0, self._space.length), self._space.dtype)
        rows = self._space.checked(solutions, self._name(method))
        if len(rows) != count:
            raise InputError(f"{self._name(method)} must give {count} solutions, not {len(rows)}.")
        return rows

    def _name(self, method: str) -> str:
        return f"{type(self._problem).__name__}.{method}"
