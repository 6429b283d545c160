"""The one way from an algorithm to the objective: counting, storage, noise and threads."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.budget import Budget
from hyopt.core.errors import InputError
from hyopt.core.evaluation import ledger
from hyopt.core.evaluation.batch import ObjectiveBridge, has_deltas
from hyopt.core.evaluation.batch_kernel import PinnedBatch, score_pinned_batch
from hyopt.core.evaluation.cache import MAX_ENTRIES, empty_cache
from hyopt.core.evaluation.checked_problem import CheckedProblem
from hyopt.core.evaluation.exact import ExactValues
from hyopt.core.evaluation.stopping import StopFlag
from hyopt.core.evaluation.threads import Workers
from hyopt.core.grid import SUGGESTED, Grid
from hyopt.core.local.landscape import checked_landscape
from hyopt.core.local.move_scoring import DeltaScorer, FullScorer
from hyopt.core.local.walker import Walker, new_walker
from hyopt.core.noise.replicator import Replicator
from hyopt.core.noise.rules import Noise
from hyopt.core.problem import Problem

_NOISY_ENTRIES = 2**16
_IDLE_TURNS = 1000
"""A method that is advanced so many times without a step or an evaluation has stalled."""
_LEAST_BUDGET_PER_CHECK = 5
"""On a smaller budget, checking the deltas of a Python objective would cost more than they save."""


@dataclass(frozen=True)
class EvaluatorSettings:
    """What a run fixes for its evaluator."""

    budget: Budget
    noise: Noise
    stream: int
    top_k: int
    store: bool
    free_steps: int
    starts: Array
    check_solutions: bool
    """Whether solutions come from users' components, and so may lie outside the space."""


class Evaluator:
    """What an algorithm sees of a run. Values are always to be maximised, whatever the problem's sign."""

    checkpointed = ("ledger", "cache", "replicator", "rng", "starts_used", "forks")

    def __init__(
        self, problem: Problem, settings: EvaluatorSettings, rng: np.random.Generator, workers: Workers
    ) -> None:
        self.problem, self.space, self.settings = problem, problem.space, settings
        self.rng, self.workers = rng, workers
        self.sign = 1.0 if problem.maximize else -1.0
        self.inline = problem.cheap_moves and not settings.store
        self.ledger = ledger.new_ledger(self.space, settings.top_k)
        self.tally = self.ledger.tally
        self.stop_flag, self._pinned = StopFlag(self.tally), ledger.PinnedLedger(self.ledger)
        self._exact_values = ExactValues(problem, workers, self.stop_flag)
        self.starts_used = 0
        self.forks: list[Evaluator] = []
        self.checked = CheckedProblem(problem)
        self.grids: list[Grid] = []
        """The neighborhoods of its walkers."""
        self.final_checks = 0
        """The best solutions that were scored in full after the search."""

        entries = _NOISY_ENTRIES if problem.noisy else MAX_ENTRIES
        if settings.budget.name == "evaluations" or settings.budget.name == "steps":
            entries = min(entries, int(settings.budget.limit) + 1024)
        self.cache = empty_cache(entries if settings.store else 0)
        self.replicator = None
        if problem.noisy:
            self.replicator = Replicator(
                problem, settings.noise, settings.stream, self.ledger, self.cache, workers, self.stop_flag
            )
            self.tally.best_value = math.inf  # No single estimate counts as a record.
        self.open_budget()

    @cached_property
    def _bridge(self) -> ObjectiveBridge:
        parts = self.checked, self.ledger, self.cache, self.workers, self.replicator, self.stop_flag
        return ObjectiveBridge(self.problem, *parts, self._affords_deltas)

    @cached_property
    def _checks_needed(self) -> int:
        """The most calls that checking deltas takes: during the search, and after it."""
        return int(self.settings.budget.limit).bit_length() + self.settings.top_k + 1

    @cached_property
    def _affords_deltas(self) -> bool:
        budget = self.settings.budget
        is_small = (
            budget.name == "evaluations" and budget.limit < _LEAST_BUDGET_PER_CHECK * self._checks_needed
        )
        return has_deltas(self.problem, self.cache) and not is_small

    @property
    def by_deltas(self) -> bool:
        """Whether a walker's values are sums of deltas from Python."""
        return bool(self.grids) and not self.inline and self._affords_deltas

    @property
    def spent(self) -> int:
        """All evaluations of the run, with those that checked deltas."""
        checks = sum(member.tally.checks + member.final_checks for member in self.family())
        return int(self.tally.evaluations + checks)

    @cached_property
    def _pinned_batch(self) -> PinnedBatch:
        return PinnedBatch(self._bridge.buffers, self.ledger)

    @property
    def running(self) -> bool:
        """Whether the current slice goes on."""
        return ledger.read(self._pinned)[0]

    @property
    def stopped(self) -> bool:
        """Whether the run is over, so that nothing more will be evaluated."""
        return ledger.read(self._pinned)[1]

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return min(ledger.read(self._pinned)[2], 1.0)

    @property
    def estimate_version(self) -> int:
        """Goes up when noisy estimates are out of date. Scoring a solution again then gives its new one."""
        return int(self.cache.usage.estimate_version)

    @property
    def discoveries(self) -> int:
        """Goes up with each solution that is evaluated for the first time."""
        return len(self.replicator.pool) if self.replicator else int(self.tally.evaluations)

    def sample(self, count: int) -> Array:
        """Solutions to start from: the user's own first, then random ones, feasible where they can be found."""
        given = self.settings.starts[self.starts_used : self.starts_used + count]
        self.starts_used += len(given)
        return np.concatenate([given, self.draw(count - len(given))], dtype=self.space.dtype)

    def draw(self, count: int) -> Array:
        """Random solutions, as the problem draws them."""
        return self.checked.sample(self.rng, count)

    def guess(self) -> Array | None:
        """The problem's quick guess, if it has one."""
        return self.checked.guess()

    def repair(self, solutions: Array) -> Array:
        """The solutions as the problem repairs them."""
        return self.checked.repair(solutions)

    def run_slice(self, advance: Callable[[Any, "Evaluator"], None], state: Any) -> None:
        """Advance a method until the slice ends, or until it is seen to turn without spending."""
        tally = self.tally
        while True:
            before = tally.steps, tally.evaluations
            for _ in range(_IDLE_TURNS):
                if not self.running:
                    return
                advance(state, self)
            # A team may pass many epochs without spending, and only its workers can stall.
            if (tally.steps, tally.evaluations) == before and self.running and not self.forks:
                tally.stop = ledger.STALLED

    def evaluate(self, solutions: Array) -> Floats:
        """Score the rows, repairing them in place if the problem has constraints.

        Rows that are infeasible, that give NaN, or that the budget does not reach get minus infinity.
        """
        if self.settings.check_solutions:
            self.space.checked(solutions, "An operator or algorithm")
        values = np.full(len(solutions), -np.inf)
        problem = self.problem
        if self.settings.store or problem.noisy or problem.constrained or problem.value or problem.delta:
            buffers = self._bridge.buffers
            for start in range(0, len(solutions), len(buffers.rows)):
                rows = solutions[start : start + len(buffers.rows)]
                buffers.rows[: len(rows)] = rows
                self._bridge.staged[: len(rows), 0] = 0
                score_pinned_batch(self._pinned_batch, len(rows))
                np.fmax(buffers.values[: len(rows)], -np.inf, out=values[start : start + len(rows)])
                if problem.constrained:
                    rows[:] = buffers.rows[: len(rows)]
        elif allowed := min(len(solutions), ledger.read(self._pinned)[3]):
            rows, done = np.ascontiguousarray(solutions[:allowed], self.space.dtype), 0
            for piece in self._exact_values(rows):
                end = done + len(piece)
                values[done:end] = self.sign * piece
                ledger.enter_rows(self._pinned, rows[done:end], values[done:end])
                done = end
        return values

    def replicates(self, solutions: Array, counts: Sequence[int] | Ints) -> list[Floats]:
        """For methods that allot replicates themselves: all those of each feasible row, topped up to its count.

        Each row is one step. Rows come back short, or empty, once the budget is spent.
        """
        assert self.replicator
        if self.settings.check_solutions:
            self.space.checked(solutions, "An operator or algorithm")
        steps = 0 if self.stopped else min(len(solutions), self.tally.max_steps - self.tally.steps)
        rows = np.ascontiguousarray(solutions, self.space.dtype)
        samples = self.replicator.replicates(rows, [*counts[:steps], *[0] * (len(rows) - steps)])
        ledger.pay(self.tally, 0, steps)
        return samples

    def walker(self, grid: Grid) -> Walker:
        """A walker that is not yet placed."""
        if SUGGESTED in grid.kinds and not self.inline:
            raise InputError(
                "Suggested moves need store=false, and a problem without constraints. Choose another neighborhood."
            )
        self.grids.append(grid)
        if self.by_deltas:
            self.open_budget()
        return new_walker(self.scorer(), self.ledger, grid, self.rng)

    def scorer(self) -> DeltaScorer | FullScorer:
        """What holds a new walker's solution, and scores its moves."""
        if not self.inline:
            bridge = self._bridge
            return FullScorer(np.zeros(self.space.length), bridge.buffers, bridge.origin, bridge.staged)
        landscape = checked_landscape(self.problem.landscape(), self.space)
        return DeltaScorer(landscape.x, landscape, self.sign, self.space.kind == "bits")

    @contextmanager
    def until(self, step: int = ledger.UNLIMITED, progress: float = math.inf) -> Iterator[None]:
        """End the slice early for the algorithm that is advanced inside."""
        tally = self.tally
        outer = tally.pause_step, tally.pause_progress
        tally.pause_step, tally.pause_progress = min(step, outer[0]), min(progress, outer[1])
        try:
            yield
        finally:
            tally.pause_step, tally.pause_progress = outer[0] if tally.pause_step else 0, outer[1]

    @contextmanager
    def phase(self, start: float, end: float) -> Iterator[None]:
        """Show the algorithm that is advanced inside a progress of 0 at `start`, and of 1 at `end`."""
        tally = self.tally
        names = ("base_progress", "pause_progress", "progress_per_evaluation", "progress_per_step")
        outer = [tally[name] for name in names]
        for name, value, origin in zip(names, outer, (start, start, 0, 0), strict=True):
            tally[name] = (value - origin) / (end - start)
        try:
            yield
        finally:
            for name, value in zip(names, outer, strict=True):
                tally[name] = value

    def finish(self) -> None:
        """End the run, because the method has nothing more to do."""
        if self.tally.stop in (ledger.RUNNING, ledger.BUDGET):
            self.tally.stop = ledger.FINISHED

    def carry_on(self) -> None:
        """Go on after stalling or finishing, as far as the budget allows."""
        self.stop_flag.release()
        self.tally.last_paid_step = self.tally.steps
        ledger.pay(self.tally, 0, 0)

    def fork(self, count: int) -> list["Evaluator"]:
        """Share the budget out among evaluators that can work side by side. Each has its own cache."""
        budget = self.settings.budget
        count = count if budget.timed else min(count, int(budget.limit))
        for index, seed in enumerate(self.rng.integers(2**63, size=count)):
            share = (
                budget
                if budget.timed
                else budget.replace(limit=(int(budget.limit) + count - 1 - index) // count)
            )
            settings = replace(self.settings, budget=share, starts=self.settings.starts[index::count])
            workers = Workers(1, self.workers.executor)
            self.forks.append(Evaluator(self.problem, settings, np.random.default_rng(seed), workers))
        self.open_budget()
        return self.forks

    def open_budget(self) -> None:
        """Write the budget into the ledger, at the start and again after a checkpoint is read over them."""
        tally, budget = self.tally, self.settings.budget
        reserve = sum(member._checks_needed for member in self.family() if member.by_deltas)
        tally.max_evaluations = (
            max(budget.limit - reserve, 0) if budget.name == "evaluations" else ledger.UNLIMITED
        )
        tally.max_steps = budget.limit if budget.name == "steps" else ledger.UNLIMITED
        tally.base_progress = 0
        tally.progress_per_evaluation = (budget.name == "evaluations") / budget.limit
        tally.progress_per_step = (budget.name == "steps") / budget.limit
        tally.max_free_steps = ledger.UNLIMITED if budget.name == "steps" else self.settings.free_steps
        tally.target = math.nan if budget.target is None else self.sign * budget.target
        reached = tally.stop == ledger.TARGET and not self.problem.noisy and tally.best_value >= tally.target
        if tally.stop not in (ledger.FINISHED, ledger.STALLED) and not reached:
            tally.stop = ledger.RUNNING
        ledger.pay(tally, 0, 0)
        for fork in self.forks:
            fork.open_budget()

    def halt(self, reason: int) -> None:
        """Stop from outside, in the middle of a step if need be. Any thread may call this."""
        self.stop_flag.halt(reason)
        for fork in self.forks:
            fork.halt(reason)

    def pause(self) -> None:
        """End the slice after the step in hand."""
        self.tally.pause_step = 0
        for fork in self.forks:
            fork.pause()

    def family(self) -> list["Evaluator"]:
        """This evaluator and all its forks."""
        return [self, *(member for fork in self.forks for member in fork.family())]
