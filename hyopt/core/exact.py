"""Scoring batches of solutions of an exact objective."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from hyopt.core.arrays import Array, Floats
from hyopt.core.brake import Brake
from hyopt.core.problem import Problem
from hyopt.core.workers import Workers


class ExactValues:
    """Scores a short batch at once, and spreads a long one over the workers."""

    def __init__(self, problem: Problem, workers: Workers, brake: Brake) -> None:
        self._problem, self._workers, self._brake = problem, workers, brake

    def __call__(self, solutions: Array) -> Iterator[Floats]:
        """The values, piece by piece until the search is halted."""
        problem, workers = self._problem, self._workers
        if len(solutions) <= workers.handful() or (problem.whole_batches and not workers.parallel):
            return iter([self._score_at_once(solutions)])
        return workers.spread(
            len(solutions),
            lambda start, end: partial(problem.values, solutions[start:end]),
            self._brake.is_halted,
        )

    @cached_property
    def _score_at_once(self) -> Callable[[Array], Floats]:
        return self._problem.batch_scorer()
