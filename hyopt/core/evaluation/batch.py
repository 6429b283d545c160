"""The Python half of scoring whole solutions: the callbacks that kernels reach the problem through."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluation.batch_kernel import BlackBox
from hyopt.core.evaluation.cache import Store
from hyopt.core.evaluation.checked_problem import CheckedProblem
from hyopt.core.evaluation.exact import ExactValues
from hyopt.core.evaluation.ledger import Ledger
from hyopt.core.evaluation.returns import one_number
from hyopt.core.evaluation.stopping import Brake
from hyopt.core.evaluation.threads import Workers
from hyopt.core.jit.structs import Routine
from hyopt.core.local.python_deltas import DeltaValues
from hyopt.core.moves import Move
from hyopt.core.noise.replicator import Sampler
from hyopt.core.problem import Problem

MAX_ROWS = 1024
MAX_CELLS = 2**20
_CACHED_CELLS, _FEWEST_ROWS = 2**15, 64
"""An objective that gains nothing from a batch gets them small enough for the cache, yet enough for threads."""


class Callbacks:
    """Owns a `BlackBox`, and keeps alive the functions whose `id` that holds.

    None of them refers back to this object: a cycle would keep the user's objective in memory after the run.
    """

    def __init__(
        self,
        problem: Problem,
        checked: CheckedProblem,
        ledger: Ledger,
        store: Store,
        workers: Workers,
        sampler: Sampler | None,
        brake: Brake,
        by_deltas: bool,
    ) -> None:
        length = problem.space.length
        height = max(1, min(MAX_ROWS, MAX_CELLS // length))
        if problem.value:
            height = min(height, max(_FEWEST_ROWS, _CACHED_CELLS // length))
        questions, answers = np.empty((height, length)), np.empty(height)
        rows, values = np.empty((height, length)), np.empty(height)
        public = questions.view(problem.space.public_dtype)

        deltas = DeltaValues(problem, ledger, brake, height) if by_deltas else None
        # Its size is that of checkpoints, whether or not the budget is large enough for deltas.
        self.origin = deltas.origin if deltas else np.zeros(length + 1 if has_deltas(problem, store) else 0)
        self.staged = deltas.staged if deltas else np.zeros((height, len(Move._fields)))
        one_by_one = problem.value is not None and not workers.parallel and not sampler and not by_deltas
        if one_by_one:
            self._answer = _one_by_one(problem, public, answers, brake)
        else:
            source = deltas or ExactValues(problem, workers, brake)
            self._answer = partial(_collect, source, problem.space.dtype, public, answers, brake)
        self._repair = brake.guarding(partial(checked.screen, rows, values))
        self.box = BlackBox(
            rows=rows,
            values=values,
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


def has_deltas(problem: Problem, store: Store) -> bool:
    """Whether moves can be scored by deltas in Python."""
    return problem.delta is not None and not len(store.keys) and not problem.constrained


def _one_by_one(problem: Problem, questions: Array, results: Floats, brake: Brake) -> Callable[[int], int]:
    """The leanest path, since a user's function may take less than a microsecond."""
    value, copy_first = problem.value, questions[0].copy
    answers: Any = results.data
    assert value

    def answer(count: int) -> int:
        done = 0
        try:
            if count == 1:
                returned = value(copy_first())
                try:
                    answers[0] = returned
                except (TypeError, ValueError):
                    answers[0] = one_number(returned)
                return 1
            # A negative count asks again for one row, on which compiled code may have raised.
            first, end = (0, count) if count > 0 else (-1 - count, -count)
            for x in questions[first:end].copy():
                returned = value(x)
                try:
                    answers[first + done] = returned
                except (TypeError, ValueError):
                    answers[first + done] = one_number(returned)
                done += 1
                if brake.halted:
                    break
        except BaseException as error:
            brake.fail(error)
        return done

    return answer


def _collect(
    source: Callable[[Array], Iterator[Floats | list[float]]],
    dtype: type,
    questions: Array,
    answers: Floats,
    brake: Brake,
    count: int,
) -> int:
    done = 0
    try:
        for values in source(questions[:count].astype(dtype)):
            answers[done : done + len(values)] = values
            done += len(values)
    except BaseException as error:
        brake.fail(error)
    return done
