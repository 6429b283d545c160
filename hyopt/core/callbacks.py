"""The Python half of scoring whole solutions: the callbacks that kernels reach the problem through."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.blackbox import BlackBox
from hyopt.core.brake import Brake
from hyopt.core.exact import ExactValues
from hyopt.core.moves import NONE, Move
from hyopt.core.pinning import Routine
from hyopt.core.problem import Problem
from hyopt.core.sampler import Sampler
from hyopt.core.store import Store
from hyopt.core.workers import Workers

MAX_ROWS = 1024
MAX_CELLS = 2**20
_CACHED_CELLS, _FEWEST_ROWS = 2**15, 64
"""An objective that gains nothing from a batch gets them small enough for the cache, yet enough for threads."""


class Callbacks:
    """Owns a `BlackBox`, and keeps alive the functions whose `id` that holds."""

    def __init__(
        self,
        problem: Problem,
        store: Store,
        workers: Workers,
        sampler: Sampler | None,
        brake: Brake,
    ) -> None:
        self._problem, self._workers, self._brake = problem, workers, brake
        length = problem.space.length
        height = max(1, min(MAX_ROWS, MAX_CELLS // length))
        if problem.value:
            height = min(height, max(_FEWEST_ROWS, _CACHED_CELLS // length))
        questions, answers = np.empty((height, length)), np.empty(height)
        self._questions = questions.view(problem.space.public_dtype)
        self._answers = answers

        by_deltas = problem.delta is not None and not len(store.keys) and not problem.constrained
        self.origin = np.empty(length + 1 if by_deltas else 0)
        self.staged = np.zeros((height, len(Move._fields)))
        one_by_one = problem.value is not None and not workers.parallel and not sampler and not by_deltas
        source = self._deltas if by_deltas else ExactValues(problem, workers, brake)
        self._answer = self._one_by_one() if one_by_one else partial(self._collect, source)
        self._repair = brake.guarding(self._repair_rows)
        self.box = BlackBox(
            rows=np.empty((height, length)),
            values=np.empty(height),
            slots=np.empty(height, np.int64),
            asked=np.empty(height, np.int64),
            questions=questions,
            answers=answers,
            store=store,
            bits=problem.space.kind == "bits",
            real=problem.space.kind == "reals",
            noisy=problem.noisy,
            sign=1.0 if problem.maximize else -1.0,
            repair=id(self._repair) if problem.constrained else 0,
            answer=id(self._answer),
            estimate=sampler.estimator(questions, answers) if sampler else Routine(),
            native=problem.native if one_by_one else 0,
        )

    def _one_by_one(self) -> Callable[[int], int]:
        """The leanest path, since a user's function may take less than a microsecond."""
        value, questions, answers = self._problem.value, self._questions, self._answers.data
        assert value
        copy_first, brake = questions[0].copy, self._brake

        def answer(count: int) -> int:
            done = 0
            try:
                if count == 1:
                    answers[0] = value(copy_first())  # type: ignore[call-overload]
                    return 1
                # A negative count asks again for one row, on which compiled code may have raised.
                first, end = (0, count) if count > 0 else (-1 - count, -count)
                for x in questions[first:end].copy():
                    answers[first + done] = value(x)  # type: ignore[call-overload]
                    done += 1
                    if brake.halted:
                        break
            except BaseException as error:
                if isinstance(error, TypeError) and not error.__traceback__.tb_next:  # type: ignore[union-attr]
                    error.add_note("The objective must take one array and return one number.")
                self._brake.fail(error)
            return done

        return answer

    def _collect(self, source: Callable[[Array], Iterator[Floats | list[float]]], count: int) -> int:
        done = 0
        try:
            for values in source(self._questions[:count].astype(self._problem.space.dtype)):
                self._answers[done : done + len(values)] = values
                done += len(values)
        except BaseException as error:
            self._brake.fail(error)
        return done

    def _deltas(self, solutions: Array) -> Iterator[Floats | list[float]]:
        problem = self._problem
        assert problem.delta
        for row, (kind, i, j, k, amount) in enumerate(self.staged[: len(solutions)].tolist()):
            move = Move(int(kind), int(i), int(j), int(k), amount)
            x = self.origin[:-1].astype(problem.space.public_dtype)
            current = self.box.sign * self.origin[-1]
            change = problem.delta(x, move) if kind != NONE and np.isfinite(current) else None
            yield problem.values(solutions[row : row + 1]) if change is None else [current + change]
            if self._brake.halted:
                return

    def _repair_rows(self, count: int) -> None:
        rows = self._problem.repair(self.box.rows[:count].astype(self._problem.space.dtype))
        self.box.rows[:count] = rows
        self.box.values[:count][~self._problem.feasible(rows)] = -np.inf
