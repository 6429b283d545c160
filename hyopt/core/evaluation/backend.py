"""The machinery behind an evaluator: its ledger, cache, replicates and threads."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.budget import Budget
from hyopt.core.errors import InputError
from hyopt.core.evaluation import ledger
from hyopt.core.evaluation.batch import ObjectiveBridge, has_deltas
from hyopt.core.evaluation.batch_kernel import PinnedBatch, score_batch
from hyopt.core.evaluation.cache import MAX_ENTRIES, empty_cache
from hyopt.core.evaluation.checked_problem import CheckedProblem
from hyopt.core.evaluation.exact import ExactValues
from hyopt.core.evaluation.stop_flag import StopFlag
from hyopt.core.evaluation.threads import Workers
from hyopt.core.evaluation.violations_and_errors import Outcomes
from hyopt.core.grid import SUGGESTED, Grid
from hyopt.core.jit.structs import Routine
from hyopt.core.local.landscape import checked_landscape
from hyopt.core.local.move_scoring import DeltaScorer, FullScorer
from hyopt.core.local.walker import Walker, new_walker
from hyopt.core.noise.replicator import Replicator
from hyopt.core.noise.rules import FreshReplicates, Noise
from hyopt.core.problem import Problem

_NOISY_ENTRIES = 2**16
_LEAST_BUDGET_PER_CHECK = 5
"""On a smaller budget, checking the deltas of a Python objective would cost more than they save."""


@dataclass(frozen=True)
class BackendSettings:
    """What a run fixes for its backend."""

    budget: Budget
    noise: Noise
    stream: int
    top_k: int
    store: bool
    free_steps: int
    starts: Array
    max_trials: int
    outcomes: Outcomes
    check_solutions: bool
    """Whether solutions come from users' components, and so may lie outside the space."""


class Backend:
    """Algorithms reach it only through an `Evaluator`. Values are to be maximised."""

    checkpointed = ("ledger", "cache", "replicator", "rng", "starts_used", "forks")
    replicator: Replicator = None  # type: ignore[assignment]
    """Only a noisy problem has one."""

    def __init__(
        self, problem: Problem, settings: BackendSettings, rng: np.random.Generator, workers: Workers
    ) -> None:
        self.problem, self.space, self.settings = problem, problem.space, settings
        self.rng, self.workers = rng, workers
        self.sign = 1.0 if problem.maximize else -1.0
        self.cheap_moves = problem.cheap_moves and not settings.store
        self.ledger = ledger.new_ledger(self.space, settings.top_k, settings.max_trials)
        self.tally = self.ledger.tally
        self.stop_flag, self.pinned = StopFlag(self.tally), ledger.PinnedLedger(self.ledger)
        self._exact_values = ExactValues(problem, workers, self.stop_flag)
        self.starts_used = 0
        self.forks: list[Backend] = []
        self.checked = CheckedProblem(problem)
        self.grids: list[Grid] = []
        """The neighborhoods of its walkers."""
        self.final_checks = 0
        """The best solutions that were scored in full after the search."""

        entries = _NOISY_ENTRIES if problem.noisy else MAX_ENTRIES
        if not settings.budget.timed:
            entries = min(entries, int(settings.budget.limit) + 1024)
        self.cache = empty_cache(entries if settings.store else 0)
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
        return bool(self.grids) and not self.cheap_moves and self._affords_deltas

    @property
    def spent(self) -> int:
        """All evaluations of the run, with those that checked deltas."""
        checks = sum(member.tally.checks + member.final_checks for member in self.family())
        return int(self.tally.evaluations + checks)

    @cached_property
    def _pinned_batch(self) -> PinnedBatch:
        return PinnedBatch(self._bridge.buffers, self.ledger)

    def best(self) -> tuple[Array | None, float]:
        """The best solution so far, among the forks too, and its value."""
        best: tuple[Array | None, float] = (None, math.nan)
        for member in self.family():
            solution, value = member.ledger.best, member.tally.kept_value
            if self.problem.noisy:
                entries, estimates = (pool := member.replicator.pool).best(1)
                solution, value = pool.solutions(entries).ravel(), max(estimates, default=math.nan)
            if not math.isnan(value) and not value <= best[1]:
                best = solution.astype(self.space.public_dtype), float(value)
        return best

    def evaluate(self, solutions: Array) -> Floats:
        values = np.full(len(solutions), -np.inf)
        problem = self.problem
        if problem.noisy and isinstance(self.settings.noise, FreshReplicates):
            if self.tally.stop == ledger.RUNNING:
                self._replicate_once(solutions[: self.tally.max_steps - self.tally.steps], values)
        elif self.settings.store or problem.noisy or problem.constrained or problem.value or problem.delta:
            buffers = self._bridge.buffers
            for start in range(0, len(solutions), len(buffers.rows)):
                rows = solutions[start : start + len(buffers.rows)]
                buffers.rows[: len(rows)] = rows
                self._bridge.staged[: len(rows), 0] = 0
                score_batch(self._pinned_batch, len(rows), 1)
                np.fmax(buffers.values[: len(rows)], -np.inf, out=values[start : start + len(rows)])
                if problem.constrained:
                    rows[:] = buffers.rows[: len(rows)]
        elif allowed := min(len(solutions), ledger.read(self.pinned)[3]):
            rows, done = np.ascontiguousarray(solutions[:allowed], self.space.dtype), 0
            for piece in self._exact_values(rows):
                end = done + len(piece)
                values[done:end] = self.sign * piece
                ledger.enter_rows(self.pinned, rows[done:end], values[done:end])
                done = end
        return values

    def _replicate_once(self, solutions: Array, values: Floats) -> None:
        marks = np.zeros(len(solutions))
        if self.problem.constrained:
            self.checked.repair_rows(solutions, marks, len(solutions))
        feasible = np.flatnonzero(marks == 0)
        values[feasible] = self.replicator.fresh(solutions[feasible].astype(self.space.dtype))
        ledger.pay(self.tally, 0, len(solutions))

    def walker(self, grid: Grid) -> Walker:
        if SUGGESTED in grid.kinds and not self.cheap_moves:
            raise InputError(
                "Suggested moves need store=false, and a problem without constraints. Choose another neighborhood."
            )
        self.grids.append(grid)
        if self.by_deltas:
            self.open_budget()
        return new_walker(self.scorer(), self.ledger, grid, self.rng)

    def scorer(self) -> DeltaScorer | FullScorer:
        """What holds a new walker's solution, and scores its moves."""
        if not self.cheap_moves:
            bridge, batch = self._bridge, Routine.of(score_batch, self._pinned_batch)
            return FullScorer(
                np.zeros(self.space.length), bridge.buffers, batch, bridge.origin, bridge.staged
            )
        landscape = checked_landscape(self.problem.landscape(), self.space)
        return DeltaScorer(landscape.x, landscape, self.sign, self.space.kind == "bits")

    def open_budget(self) -> None:
        """Write the budget into the ledger, at the start and again after a checkpoint is read over them."""
        tally, budget = self.tally, self.settings.budget
        reserve = sum(member._checks_needed for member in self.family() if member.by_deltas)
        tally.max_evaluations = max(int(budget.limits().get("evaluations", ledger.UNLIMITED)) - reserve, 0)
        tally.max_steps = int(budget.limits().get("steps", ledger.UNLIMITED))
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

    def evaluate_one(self, solution: Array) -> None:
        """Score a single solution although the time is up, so that the run has an answer."""
        self.stop_flag.halted, self.tally.stop, self.tally.max_evaluations = False, ledger.RUNNING, 1
        self.evaluate(solution[None])
        self.halt(ledger.BUDGET)
        if self.stop_flag.error:
            raise self.stop_flag.error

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

    def family(self) -> list[Backend]:
        """This backend and all its forks."""
        return [self, *(member for fork in self.forks for member in fork.family())]
