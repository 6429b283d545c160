"""Scoring batches of solutions of an exact objective."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluation.return_values import one_number_each
from hyopt.core.evaluation.stop_flag import StopFlag
from hyopt.core.evaluation.threads import Workers
from hyopt.core.problem import Problem


class ExactValues:
    """Scores a short batch at once, and spreads a long one over the workers."""

    def __init__(self, problem: Problem, workers: Workers, stop_flag: StopFlag) -> None:
        self._problem, self._workers, self._stop_flag = problem, workers, stop_flag

    def __call__(self, solutions: Array) -> Iterator[Floats]:
        """The values, piece by piece until the search is halted."""
        problem, workers = self._problem, self._workers
        if len(solutions) <= workers.max_inline_count() or (problem.whole_batches and not workers.parallel):
            return iter([one_number_each(self._score_at_once(solutions), len(solutions), "values")])
        score = problem.values if workers.executor else partial(_score_piece, problem)
        return workers.spread(
            len(solutions),
            lambda start, end: partial(score, solutions[start:end]),
            self._stop_flag.is_halted,
            "values",
        )

    @cached_property
    def _score_at_once(self) -> Callable[[Array], Floats]:
        return self._problem.batch_scorer()


def _score_piece(problem: Problem, solutions: Array) -> Floats:
    """A scorer has scratch space, which threads cannot share."""
    return problem.batch_scorer()(solutions)
