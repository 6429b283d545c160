"""An ordinary run, turned inside out: it waits on a thread of its own wherever it would call the objective."""

import copy
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Executor
from queue import SimpleQueue
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.constraints import merits
from hyopt.core.evaluation.violations_and_errors import Outcome, Outcomes
from hyopt.core.options import Hooks
from hyopt.core.result import Result
from hyopt.problems.function.problem import Function
from hyopt.solving import Solver


class _Closed(BaseException):
    """Ends a run that nobody will answer."""


class OutsideFunction(Function):
    """To `auto` it looks like the function that `minimize` would get, so that both pick the same method."""

    answer: Callable[[Array], tuple[Floats, Floats]]
    _outcomes: Outcomes

    def guarded(self, outcomes: Outcomes, executor: Executor | None) -> Function:
        twin = copy.copy(self)
        twin._outcomes, twin.value, twin.whole_batches = outcomes, None, True
        return twin

    def values(self, solutions: Array) -> Floats:
        values, constraints = self.answer(solutions)
        for row in range(len(values) if self.has_constraints else 0):
            self._outcomes.add(solutions[row], Outcome(values[row], constraints[row]))
        sign = 1 if self.maximize else -1
        return sign * merits(sign * values, constraints, self.noisy)

    def replicates(self, solutions: Array, streams: Ints, first: Ints, counts: Ints) -> Floats:
        return self.values(solutions.repeat(counts, axis=0))


class WaitingRun:
    """The run works only while `wanted` waits for it, so the caller never shares the processor with it."""

    def __init__(self, problem: OutsideFunction, solver: Solver, starts: Array) -> None:
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._answers: SimpleQueue[Any] = SimpleQueue()
        self._request: Array | Result | BaseException | None = None
        self._answer: Any = ()
        arguments = copy.copy(problem), solver, starts, self._requests, self._answers
        threading.Thread(target=_run, args=arguments, name="hyopt", daemon=True).start()
        weakref.finalize(self, self._answers.put, None).atexit = False

    @property
    def result(self) -> Result | None:
        return self._request if isinstance(self._request, Result) else None

    def wanted(self) -> Array | None:
        """The rows whose values the run waits for, or None once it has ended."""
        if self._request is None:
            if self._answer is not None:
                self._answers.put(self._answer)
            self._answer = None
            self._request = self._requests.get()
        if isinstance(self._request, BaseException):
            raise self._request
        return self._request if isinstance(self._request, np.ndarray) else None

    def answer(self, values: Floats, constraints: Floats) -> None:
        self._request, self._answer = None, (values, constraints)


def _run(
    problem: OutsideFunction, solver: Solver, starts: Array, requests: SimpleQueue, answers: SimpleQueue
) -> None:
    def next_answer() -> Any:
        if (answer := answers.get()) is None:
            raise _Closed
        return answer

    def exchange(solutions: Array) -> tuple[Floats, Floats]:
        requests.put(solutions.copy())
        return next_answer()

    problem.answer = exchange
    try:
        next_answer()
        requests.put(solver.loop(problem, Hooks(start=starts if len(starts) else None)).execute())
    except BaseException as error:
        requests.put(error)
