"""Estimating a noisy objective: buying replicates within the budget, as a noise rule directs."""

import math
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.cache import ValueCache, outdate
from hyopt.core.evaluation.ledger import TARGET, Ledger, allowance, pay, progress
from hyopt.core.evaluation.return_values import one_number_each
from hyopt.core.evaluation.stop_flag import StopFlag
from hyopt.core.evaluation.threads import Task, Workers
from hyopt.core.evaluation.trial_log import log_replicates
from hyopt.core.jit.structs import Routine
from hyopt.core.noise.replicates import ReplicatePool
from hyopt.core.noise.replicates_kernel import MOST_ATTEMPTS
from hyopt.core.noise.replicator_kernel import ReplicatorArrays, RuleState, estimate, pay_for, place_orders
from hyopt.core.noise.rules import Noise
from hyopt.core.problem import Problem

_MAX_INLINE_COUNT = 4096
_FITTING_ROUNDS = 20
_TARGET_BATCHES = 8
_RULE_INTERVAL = 0.01
"""The noise rule is asked again once the progress, or the share of evaluations, has grown by so much."""


def _in_pieces(
    problem: Problem,
    workers: Workers,
    request: tuple[Array, Ints, Ints, Ints],
    halted: Callable[[], bool],
) -> Iterator[Floats]:
    """The values of `problem.replicates(*request)`, piece by piece until a halt."""
    solutions, streams, first, counts = request
    ends = list(accumulate(counts.tolist()))

    def task_for(start: int, end: int) -> Task:
        if end - start == ends[-1]:
            return partial(problem.replicates, *request)
        head, tail = bisect_right(ends, start), bisect_left(ends, end)
        rows, skipped = slice(head, tail + 1), start - ends[head] + counts[head]
        numbers, lengths = first[rows].copy(), counts[rows].copy()
        numbers[0] += skipped
        lengths[0] -= skipped
        lengths[-1] -= ends[tail] - end
        return partial(problem.replicates, solutions[rows], streams[rows], numbers, lengths)

    seams = [0, *ends] if problem.shared_set_up else ()
    return workers.spread(ends[-1], task_for, halted, "replicates", seams)


def shared_replicates(
    problem: Problem, solutions: Array, stream: int, count: int, workers: Workers | None = None
) -> Floats:
    """`fresh_replicates` with stand-ins for failed ones, so that the rows' means can be compared."""
    return fill_failures(fresh_replicates(problem, solutions, stream, count, workers))


def fill_failures(values: Floats) -> Floats:
    """Put in the place of each NaN what its row and its column suggest. A row of nothing but NaN stays so.

    Merely to skip it would compare solutions on different random numbers, whose noise may outweigh all else.
    """
    if not (failed := np.isnan(values)).any():
        return values
    known, columns = np.ma.masked_invalid(values), np.zeros(values.shape[1])
    for _ in range(_FITTING_ROUNDS):
        rows = (known - columns).mean(axis=1, keepdims=True)
        columns = (known - rows).mean(axis=0).filled(0)
    return np.where(failed, rows.filled(np.nan) + columns, values)


def fresh_replicates(
    problem: Problem, solutions: Array, stream: int, count: int, workers: Workers | None = None
) -> Floats:
    """The first `count` replicates of one stream for each solution, as a row each. No budget pays for them."""
    streams, first, counts = (np.full(len(solutions), number) for number in (stream, 0, count))
    request = solutions.astype(problem.space.dtype, copy=False), streams, first, counts
    pieces = (
        _in_pieces(problem, workers, request, lambda: False)
        if workers
        else [one_number_each(problem.replicates(*request), counts.sum(), "replicates")]
    )
    return np.concatenate([*pieces]).reshape(len(solutions), count)


class Replicator:
    """Keeps the pool of a search. Values are to be maximised."""

    checkpointed = ("pool", "rule", "leaders", "led_since")

    def __init__(
        self,
        problem: Problem,
        noise: Noise,
        stream: int,
        ledger: Ledger,
        cache: ValueCache,
        workers: Workers,
        stop_flag: StopFlag,
    ) -> None:
        self._problem, self._noise, self._stream, self._cache = problem, noise, stream, cache
        self._tally, self._top_k, self._workers, self._stop_flag = (
            ledger.tally,
            len(ledger.top_values),
            workers,
            stop_flag,
        )
        self._trials = ledger.trials
        self.pool = ReplicatePool(problem.space, noise.same_stream())
        self.rule = RuleState(tolerance=noise.tolerance())
        self.leaders = np.empty((0, problem.space.length), problem.space.dtype)
        """Each solution that has led, and in `led_since` the evaluation at which it took the lead."""
        self.led_since = np.empty(0, np.int64)

    def routine(self, inputs: Floats, outputs: Floats) -> Routine:
        """The routine that fills the outputs of `BatchBuffers`."""
        orders = np.empty((4, len(outputs)), np.int64)
        replicator = weakref.proxy(self)  # A cycle would keep the user's objective in memory after the run.
        actions: list[Callable[[int], object]] = [
            lambda inputs: replicator._prepare(inputs),
            lambda placed: replicator._buy(orders[:, :placed]),
            lambda entry: replicator._note_leading_entry(entry),
        ]
        self._callbacks = [self._stop_flag.guarding(action) for action in actions]
        self._arrays = ReplicatorArrays(
            self.pool.arrays,
            self._tally,
            self.rule,
            self._stream,
            1.0 if self._problem.maximize else -1.0,
            inputs,
            outputs,
            np.empty((3, len(outputs)), np.int64),
            orders,
            np.empty(_MAX_INLINE_COUNT),
            np.empty(self._top_k),
            self._problem.compiled_replicates() or Routine(),
            *map(id, self._callbacks),
        )
        return Routine.of(estimate, self._arrays)

    def replicates(self, solutions: Array, counts: Sequence[int] | Ints) -> list[Floats]:
        """All replicates of each solution, topped up to its count as far as the budget goes.

        A solution whose replicates have all failed gets a few more. See `ReplicatePool.samples` for other failures.
        """
        self.pool.trim()
        entries = self.pool.entries(solutions)
        self._buy(self._orders(entries, counts))
        asked = entries[np.asarray(counts) > 0]
        for _ in range(MOST_ATTEMPTS):
            if not len(failed := self.pool.to_retry(asked)):
                break
            self._buy(self._orders(failed, self.pool.arrays.counts[failed] + 1))
        return self.pool.samples(entries)

    def fresh(self, solutions: Array) -> Floats:
        """One new replicate of each solution, as far as the budget goes. Equal rows share theirs."""
        self.pool.trim()
        entries, firsts, places = np.unique(
            self.pool.entries(solutions), return_index=True, return_inverse=True
        )
        asked = firsts.argsort()[: allowance(self._tally)]
        numbers = self._tally.evaluations + np.arange(len(asked)) * (not self._noise.shared)
        orders = np.array([entries[asked], np.full(len(asked), self._stream), numbers, np.ones_like(asked)])
        values, bought = np.full(len(entries), -np.inf), self._buy(orders)
        values[asked[: len(bought)]] = np.fmax(bought, -np.inf)
        if len(scored := np.flatnonzero(values[places] > -np.inf)):
            self._note_typical(solutions[scored[values[places][scored].argsort()[len(scored) // 2]]])
        return values[places]

    def _note_typical(self, solution: Array) -> None:
        """A batch's best value is a maximum of noise, so its median stands for it, and several meet a target."""
        if not len(self.led_since) or self._tally.evaluations > self.led_since[-1] * (1 + _RULE_INTERVAL):
            level = -math.inf
            if not math.isnan(self._tally.target) and len(self.leaders) >= _TARGET_BATCHES:
                level = self.pool.estimates()[self.pool.entries(self.leaders[-_TARGET_BATCHES:])].mean()
            self.note_leader(solution, level)

    def proxies(self, solutions: Array) -> Floats:
        """The problem's proxy, for one evaluation and step each. It is short if the search had to stop."""
        if not (count := min(len(solutions), allowance(self._tally))):
            return np.empty(0)
        pieces = self._workers.spread(
            count,
            lambda start, end: partial(self._problem.proxy, solutions[start:end]),
            self._stop_flag.is_halted,
            "proxy",
        )
        values = np.concatenate([np.empty(0), *pieces])
        pay(self._tally, len(values), len(values))
        return values if self._problem.maximize else -values

    def note_leader(self, solution: Array, value: float) -> None:
        """Name the solution that leads now, and stop if it meets the target."""
        if not len(self.leaders) or self.leaders[-1].tobytes() != solution.tobytes():
            self.leaders = np.vstack([self.leaders, solution])
            self.led_since = np.append(self.led_since, self._tally.evaluations)
        if value >= self._tally.target:
            self._tally.stop = TARGET

    def _note_leading_entry(self, entry: int) -> None:
        self.note_leader(self.pool.solutions([entry])[0], self.pool.estimates()[entry])

    def _prepare(self, inputs: int) -> None:
        self.pool.trim()
        self.pool.make_room(inputs)
        rule, evaluations, share = self.rule, int(self._tally.evaluations), float(progress(self._tally))
        if evaluations >= rule.due_evaluations or share >= rule.due_progress:
            rule.due_evaluations = int(evaluations * (1 + _RULE_INTERVAL)) + 1
            rule.due_progress = share + _RULE_INTERVAL
            if (ceiling := self._noise.ceiling(evaluations, share)) > rule.ceiling:
                self._raise_ceiling(ceiling)
        self._update_inline_count()

    def _raise_ceiling(self, ceiling: int) -> None:
        rule = self.rule
        rule.ceiling, rule.opening, rule.raised = ceiling, self._noise.opening(ceiling), True
        leading, before = self.pool.best(self._top_k)
        self._buy(self._orders(leading, [ceiling] * len(leading)))
        if len(leading) and math.isfinite(drift := np.mean(before - self.pool.estimates()[leading])):
            rule.drift += drift
        outdate(self._cache)

    def _orders(self, entries: Ints, counts: Sequence[int] | Ints) -> Ints:
        """What the entries lack of those counts, as far as the budget goes."""
        orders = np.empty((4, len(entries)), np.int64)
        wanted = np.array(counts, np.int64).reshape(len(entries))
        return orders[:, : place_orders(self.pool.arrays, self._tally, self._stream, entries, wanted, orders)]

    def _buy(self, orders: Ints) -> Floats:
        if not orders.size:
            return np.empty(0)
        entries, streams, first, counts = orders.copy()
        request = self.pool.solutions(entries), streams, first, counts
        pieces = _in_pieces(self._problem, self._workers, request, self._stop_flag.is_halted)
        values = np.concatenate([np.empty(0), *pieces])
        values = values if self._problem.maximize else -values
        self.pool.add(entries, counts, values)
        log_replicates(self._trials, request[0], counts, values)
        pay_for(self._tally, len(values), int(np.count_nonzero(np.isnan(values))))
        self._update_inline_count()
        return values

    def _update_inline_count(self) -> None:
        self.rule.max_inline_count = self._workers.max_inline_count()
