"""The Python half of scoring whole solutions: the callbacks that kernels reach the problem through."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.evaluation.batch_kernel import BatchBuffers
from hyopt.core.evaluation.cache import ValueCache
from hyopt.core.evaluation.checked_problem import CheckedProblem
from hyopt.core.evaluation.exact import ExactValues
from hyopt.core.evaluation.ledger import Ledger
from hyopt.core.evaluation.return_values import one_number
from hyopt.core.evaluation.stop_flag import StopFlag
from hyopt.core.evaluation.threads import Workers
from hyopt.core.jit.structs import Routine
from hyopt.core.local.python_deltas import DeltaValues
from hyopt.core.moves import Move
from hyopt.core.noise.replicator import Replicator
from hyopt.core.problem import Problem

MAX_ROWS = 1024
MAX_CELLS = 2**20
_CACHED_CELLS, _FEWEST_ROWS = 2**15, 64
"""An objective that gains nothing from a batch gets them small enough for the cache, yet enough for threads."""


class ObjectiveBridge:
    """Owns a `BatchBuffers`, and keeps alive the functions whose `id` that holds.

    None of them refers back to this object: a cycle would keep the user's objective in memory after the run.
    """

    def __init__(
        self,
        problem: Problem,
        checked: CheckedProblem,
        ledger: Ledger,
        cache: ValueCache,
        workers: Workers,
        replicator: Replicator | None,
        stop_flag: StopFlag,
        by_deltas: bool,
    ) -> None:
        length = problem.space.length
        height = max(1, min(MAX_ROWS, MAX_CELLS // length))
        if problem.value:
            height = min(height, max(_FEWEST_ROWS, _CACHED_CELLS // length))
        inputs, outputs = np.empty((height, length)), np.empty(height)
        rows, values = np.empty((height, length)), np.empty(height)
        public = inputs.view(problem.space.public_dtype)

        deltas = DeltaValues(problem, ledger, stop_flag, height) if by_deltas else None
        # Its size is that of checkpoints, whether or not the budget is large enough for deltas.
        self.origin = deltas.origin if deltas else np.zeros(length + 1 if has_deltas(problem, cache) else 0)
        self.staged = deltas.staged if deltas else np.zeros((height, len(Move._fields)))
        one_by_one = problem.value is not None and not workers.parallel and not replicator and not by_deltas
        if one_by_one:
            self._score = _one_by_one(problem, public, outputs, stop_flag)
        else:
            source = deltas or ExactValues(problem, workers, stop_flag)
            self._score = partial(_collect, source, problem.space.dtype, public, outputs, stop_flag)
        self._repair = stop_flag.guarding(partial(checked.repair_rows, rows, values))
        self.buffers = BatchBuffers(
            rows=rows,
            values=values,
            slots=np.empty(height, np.int64),
            misses=np.empty(height, np.int64),
            inputs=inputs,
            outputs=outputs,
            cache=cache,
            bits=problem.space.kind == "bits",
            real=problem.space.kind == "reals",
            noisy=problem.noisy,
            sign=1.0 if problem.maximize else -1.0,
            repair=id(self._repair) if problem.constrained else 0,
            objective=id(self._score),
            estimate=replicator.routine(inputs, outputs) if replicator else Routine(),
            native=problem.native if one_by_one else 0,
        )


def has_deltas(problem: Problem, cache: ValueCache) -> bool:
    """Whether moves can be scored by deltas in Python."""
    return problem.delta is not None and not len(cache.keys) and not problem.constrained


def _one_by_one(
    problem: Problem, inputs: Array, results: Floats, stop_flag: StopFlag
) -> Callable[[int], int]:
    """The leanest path, since a user's function may take less than a microsecond."""
    value, copy_first = problem.value, inputs[0].copy
    outputs: Any = results.data
    assert value

    def score(count: int) -> int:
        done = 0
        try:
            if count == 1:
                returned = value(copy_first())
                try:
                    outputs[0] = returned
                except TypeError, ValueError:
                    outputs[0] = one_number(returned)
                return 1
            # A negative count asks again for one row, on which compiled code may have raised.
            first, end = (0, count) if count > 0 else (-1 - count, -count)
            for x in inputs[first:end].copy():
                returned = value(x)
                try:
                    outputs[first + done] = returned
                except TypeError, ValueError:
                    outputs[first + done] = one_number(returned)
                done += 1
                if stop_flag.halted:
                    break
        except BaseException as error:
            stop_flag.fail(error)
        return done

    return score


def _collect(
    source: Callable[[Array], Iterator[Floats | list[float]]],
    dtype: type,
    inputs: Array,
    outputs: Floats,
    stop_flag: StopFlag,
    count: int,
) -> int:
    done = 0
    try:
        for values in source(inputs[:count].astype(dtype)):
            outputs[done : done + len(values)] = values
            done += len(values)
    except BaseException as error:
        stop_flag.fail(error)
    return done
