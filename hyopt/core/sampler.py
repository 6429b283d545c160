"""Estimating a noisy objective: buying replicates within the budget, as a noise rule directs."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.ledger import RUNNING, TARGET, Ledger, allowance, pay, progress
from hyopt.core.noise import Noise
from hyopt.core.pool import Pool
from hyopt.core.problem import Problem
from hyopt.core.streams import stream_key
from hyopt.core.workers import Task, Workers


def replicate(
    problem: Problem,
    workers: Workers,
    request: tuple[Array, Ints, Ints, Ints],
    halted: Callable[[], bool],
) -> list[Floats]:
    """Call `problem.replicates(*request)` in pieces, and return the pieces done before a halt."""
    solutions, streams, first, counts = request
    total = sum(counts.tolist())

    def task_for(start: int, end: int) -> Task:
        if end - start == total:
            return partial(problem.replicates, *request)
        ends = np.cumsum(counts)
        rows = slice(np.searchsorted(ends, start, "right"), np.searchsorted(ends, end, "left") + 1)
        begins = ends[rows] - counts[rows]
        low, high = np.maximum(begins, start), np.minimum(ends[rows], end)
        return partial(
            problem.replicates, solutions[rows], streams[rows], first[rows] + low - begins, high - low
        )

    return list(workers.spread(total, task_for, halted))


class Sampler:
    """Keeps the pool of a search. Values are to be maximised."""

    checkpointed = ("pool", "ceiling", "drift", "bar", "leaders", "led_since")

    def __init__(
        self,
        problem: Problem,
        noise: Noise,
        stream: int,
        ledger: Ledger,
        workers: Workers,
        halted: Callable[[], bool],
    ) -> None:
        self._problem, self._noise, self._stream = problem, noise, stream
        self._ledger, self._workers, self._halted = ledger, workers, halted
        self._tally = ledger.tally
        self.pool = Pool(problem.space, noise.shared)
        self.ceiling = 0
        self.drift = 0.0
        """What keeps new estimates comparable with those that an algorithm holds from a lower ceiling."""
        self.bar = -math.inf
        """The estimate of the k-th best solution."""
        self.leaders = np.empty((0, problem.space.length), problem.space.dtype)
        """Each solution that has led, and in `led_since` the evaluation at which it took the lead."""
        self.led_since = np.empty(0, np.int64)

    def replicates(self, solutions: Array, counts: Sequence[int] | Ints) -> list[Floats]:
        """All replicates of each solution, topped up to its count as far as the budget goes."""
        self.pool.trim()
        entries = [self.pool.entry(solution) for solution in solutions]
        self._top_up(dict(zip(entries, map(int, counts), strict=True)))
        return [self.pool.samples[entry] for entry in entries]

    def proxies(self, solutions: Array) -> Floats:
        """The problem's proxy, for one evaluation and step each. It is short if the search had to stop."""
        if not (count := min(len(solutions), allowance(self._tally))):
            return np.empty(0)
        pieces = self._workers.spread(
            count, lambda start, end: partial(self._problem.proxy, solutions[start:end]), self._halted
        )
        values = np.concatenate([np.empty(0), *pieces])
        pay(self._tally, len(values), len(values))
        return values if self._problem.maximize else -values

    def estimates(self, solutions: Array) -> list[float]:
        """Estimate solutions by the noise rule. The list is short if the search had to stop."""
        pool, noise = self.pool, self._noise
        pool.trim()
        entries = [pool.entry(solution) for solution in solutions]
        count, pending = noise.opening(self.ceiling), entries
        estimates: dict[int, float] = {}
        while pending:
            self._top_up(dict.fromkeys(pending, count))
            scored = [(entry, *pool.estimate(entry)) for entry in pending if len(pool.samples[entry])]
            estimates.update((entry, mean) for entry, mean, _ in scored)
            if count >= self.ceiling or self._halted():
                break
            pending = [entry for entry, mean, stderr in scored if noise.contends(self.bar - mean, stderr)]
            count = min(4 * count, self.ceiling)
        if estimates and max(estimates.values()) > self.bar:
            self._review()
        answered = next((row for row, entry in enumerate(entries) if entry not in estimates), len(entries))
        return [estimates[entry] + self.drift for entry in entries[:answered]]

    def raise_ceiling(self) -> bool:
        """Follow the noise rule, and tell whether earlier estimates are now out of date."""
        ceiling = self._noise.ceiling(int(self._tally.evaluations), progress(self._tally))
        if ceiling <= self.ceiling:
            return False
        self.ceiling = ceiling
        leading, before = self.pool.best(len(self._ledger.top))
        self._top_up(dict.fromkeys(leading.tolist(), ceiling))
        if len(leading) and math.isfinite(drift := np.mean(before - self.pool.estimates()[leading])):
            self.drift += float(drift)
        self._review()
        return True

    def crown(self, solution: Array, value: float) -> None:
        """Name the solution that leads now, and stop if it meets the target."""
        if not len(self.leaders) or self.leaders[-1].tobytes() != solution.tobytes():
            self.leaders = np.vstack([self.leaders, solution])
            self.led_since = np.append(self.led_since, self._tally.evaluations)
        if value >= self._tally.target:
            self._tally.stop = TARGET

    def _review(self) -> None:
        entries, estimates = self.pool.best(len(self._ledger.top))
        if len(entries):
            self.bar = float(estimates[-1]) if len(entries) == len(self._ledger.top) else -math.inf
            self.crown(self.pool.solutions(entries[:1])[0], estimates[0])

    def _top_up(self, wanted: dict[int, int]) -> None:
        pool, tally = self.pool, self._tally
        left = int(tally.max_evaluations - tally.evaluations) if tally.stop == RUNNING else 0
        orders = []
        for entry, count in wanted.items():
            have = len(pool.samples[entry])
            if (more := min(count - have, left)) > 0:
                stream = self._stream if pool.shared else stream_key(self._stream, pool.keys[entry])
                orders.append((entry, stream, have, more))
                left -= more
        if not orders:
            return
        entries, streams, first, counts = np.array(list(zip(*orders, strict=True)))
        request = pool.solutions(entries), streams, first, counts
        pieces = replicate(self._problem, self._workers, request, self._halted)
        values = pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0), *pieces])
        values = values if self._problem.maximize else -values
        for (entry, _, _, more), end in zip(orders, accumulate(order[3] for order in orders), strict=True):
            if end - more < len(values):
                pool.add(entry, values[end - more : end])
        tally.evaluations += len(values)
        tally.last_paid_step = tally.steps
        if math.isnan(values.dot(values)):
            tally.failed += np.isnan(values).sum()
