"""Calls of a user's objective that come with constraints, or may crash or hang."""

import copy
import logging
import math
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.constraints import merit, total_violation
from hyopt.core.evaluation.processes import CallTimeout, Processes, result_within
from hyopt.core.evaluation.return_values import ReturnError, one_number, one_number_each
from hyopt.core.evaluation.violations_and_errors import Outcome, Outcomes
from hyopt.problems.function.timeouts import call_within

_MOST_WARNINGS, _LONGEST_ERROR = 3, 300


@dataclass(frozen=True)
class Attempt:
    """The part of a call that may run in another thread or process."""

    objective: Callable[..., Any]
    constraints: Callable[[Array], Any] | None
    batch: bool
    skip: bool

    def __call__(self, rows: Array, *generators: list[np.random.Generator]) -> list[Outcome]:
        unused = copy.deepcopy(generators) if len(rows) > 1 else generators
        try:
            values = self._values(rows, *generators)
        except Exception as error:
            if not (self.skip or self.constraints):
                raise
            if len(rows) == 1:
                return [self._outcome(rows[0], math.nan, error)]
            # One bad row must not cost a whole batch.
            return [self(rows[[row]], *([each[row]] for each in unused))[0] for row in range(len(rows))]
        return [*map(self._outcome, rows, values, strict=True)]

    def _values(self, rows: Array, *generators: list[np.random.Generator]) -> list[float]:
        if self.batch:
            returned = self.objective(rows.copy(), *generators)
            return one_number_each(returned, len(rows), "A batch objective").tolist()
        return [one_number(self.objective(rows[0].copy(), *(each[0] for each in generators)))]

    def _outcome(self, row: Array, value: float, error: Exception | None = None) -> Outcome:
        try:
            excesses = constraint_values(self.constraints(row.copy())) if self.constraints else np.empty(0)
        except Exception as own_error:
            if not self.skip:
                raise
            return Outcome(error=_described(error or own_error))
        # An objective need not be defined where the constraints do not hold.
        if error and not self.skip and (isinstance(error, ReturnError) or not total_violation(excesses)):
            raise error
        return Outcome(value, excesses, _described(error) if error else "")


@dataclass(frozen=True)
class Guard:
    """Called like the objective. It gives merits in the objective's sign, and NaN for calls that failed."""

    attempt: Attempt
    sign: float
    timeout: float | None
    outcomes: Outcomes | None = None
    executor: Executor | None = None
    warned: set[str] = field(default_factory=set)

    def __call__(self, x: Array, *rng: Any) -> Any:
        if self.attempt.batch:
            return self._merits(x, *rng)
        return self._merits(x[None], *([each] for each in rng))[0]

    def _merits(self, rows: Array, *generators: Any) -> list[float]:
        try:
            outcomes = self._run(partial(self.attempt, rows, *generators))
        except CallTimeout:
            outcomes = [Outcome(error=f"Timeout: no value after {self.timeout:g} seconds")] * len(rows)
        except BrokenExecutor:
            if not (self.attempt.skip and isinstance(self.executor, Processes)):
                raise
            outcomes = [Outcome(error="Crash: the process ended without a value")] * len(rows)
        merits = []
        for row, outcome in zip(rows, outcomes, strict=True):
            if self.outcomes:
                self.outcomes.add(row, outcome)
            value = self.sign * outcome.value
            if len(outcome.constraints):
                value = merit(value, total_violation(outcome.constraints), noisy=bool(generators))
            if outcome.error and math.isnan(value):
                self._warn(outcome.error)
            merits.append(self.sign * value)
        return merits

    def _run(self, task: Callable[[], list[Outcome]]) -> list[Outcome]:
        if isinstance(self.executor, Processes):
            return self.executor.call_alone(task, self.timeout)
        if self.executor:
            return result_within(self.executor.submit(task), self.timeout)
        return call_within(task, self.timeout) if self.timeout else task()

    def _warn(self, error: str) -> None:
        """Once for each kind of error, and at once: a mistake in the objective should not cost a whole run."""
        kind = error.partition(":")[0]
        if kind not in self.warned and len(self.warned) < _MOST_WARNINGS:
            self.warned.add(kind)
            logging.getLogger("hyopt").warning("A call failed and is skipped, as are later ones. %s", error)


def constraint_values(returned: Any) -> Floats:
    """Accept one number or several. A truth value would count as violated exactly where it holds."""
    parts = returned if isinstance(returned, list | tuple) else [returned]
    arrays = [np.ravel(part) for part in parts]
    if not arrays or any(array.dtype.kind not in "iuf" for array in arrays):
        raise ReturnError(
            f"constraints must return numbers that are at most 0 where they hold, not {returned!r:.60}. "
            "For a <= b, return a - b."
        )
    return np.concatenate(arrays, dtype=float)


def _described(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".replace("\0", "")[:_LONGEST_ERROR]
