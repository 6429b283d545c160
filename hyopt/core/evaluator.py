"""What an algorithm sees of a run, and its one way to the objective."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.constraints import INFEASIBLE
from hyopt.core.evaluation import forks, ledger
from hyopt.core.evaluation.backend import Backend
from hyopt.core.grid import Grid
from hyopt.core.local.walker import Walker

Advance = Callable[[Any, "Evaluator"], None]
_IDLE_TURNS = 1000
"""A method that is advanced so many times without a step or an evaluation has stalled."""


class Evaluator:
    """Counts, stores and spreads all evaluations. Values are to be maximised, whatever the problem's sign."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._tally, settings = backend, backend.tally, backend.settings
        self.problem, self.space, self.rng = backend.problem, backend.space, backend.rng
        self.budget, self.top_k, self.starts = settings.budget, settings.top_k, settings.starts
        self.cheap_moves = backend.cheap_moves
        self.forks: list[Evaluator] = []

    # How far the run is.

    @property
    def running(self) -> bool:
        """Whether the current slice goes on."""
        return ledger.read(self._backend.pinned)[0]

    @property
    def stopped(self) -> bool:
        """Whether the run is over, so that nothing more will be evaluated."""
        return ledger.read(self._backend.pinned)[1]

    @property
    def halted(self) -> bool:
        """Whether the clock, a signal or an exception has stopped it, perhaps in mid-step."""
        return self._backend.stop_flag.halted

    @property
    def stalled(self) -> bool:
        """Whether it has stopped because the method only looked values up."""
        return self._tally.stop == ledger.STALLED

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return min(ledger.read(self._backend.pinned)[2], 1.0)

    @property
    def evaluations(self) -> int:
        return int(self._tally.evaluations)

    @property
    def steps(self) -> int:
        return int(self._tally.steps)

    @property
    def discoveries(self) -> int:
        """Goes up with each solution that is evaluated for the first time."""
        return len(self._backend.replicator.pool) if self.problem.noisy else self.evaluations

    def best(self) -> tuple[Array | None, float]:
        """The best solution so far and its value."""
        return self._backend.best()

    # Getting and scoring solutions.

    def sample(self, count: int) -> Array:
        """Solutions to start from: the user's own first, then random ones, feasible where they can be found."""
        given = self.starts[self._backend.starts_used :][:count]
        self._backend.starts_used += len(given)
        return np.concatenate([given, self.draw(count - len(given))], dtype=self.space.dtype)

    def draw(self, count: int) -> Array:
        """Random solutions, as the problem draws them."""
        return self._backend.checked.sample(self.rng, count)

    def guess(self) -> Array | None:
        """The problem's quick guess, if it has one."""
        return self._backend.checked.guess()

    def repair(self, solutions: Array) -> Array:
        """The solutions as the problem repairs them."""
        return self._backend.checked.repair(solutions)

    def evaluate(self, solutions: Array) -> Floats:
        """Score the rows, repairing them in place if the problem has a rule for that. Each row is one step.

        Rows that are infeasible, that give NaN, or that the budget does not reach get minus infinity. Under graded
        constraints these are merits: see `hyopt.core.constraints`.
        """
        return self._backend.evaluate(self._checked(solutions))

    def evaluate_constrained(self, solutions: Array) -> tuple[Floats, Floats]:
        """`evaluate` for methods that follow graded constraints: the objective's own values, and the constraints'.

        The second has a column for each constraint, which holds where it is at most 0, and NaN for a failed row.
        """
        merits = self.evaluate(solutions)
        if not self.problem.has_constraints:
            return merits, np.empty((len(solutions), 0))
        values, constraints, _ = self._backend.settings.outcomes.of(solutions)
        return np.where(
            merits < INFEASIBLE, np.fmax(self._backend.sign * values, -np.inf), merits
        ), constraints

    def walker(self, grid: Grid) -> Walker:
        """A walker that is not yet placed."""
        return self._backend.walker(grid)

    def skip_step(self) -> None:
        """Count a step that found nothing to evaluate."""
        ledger.pay(self._tally, 0, not self.stopped)

    def finish(self) -> None:
        """End the run, because the method has nothing more to do."""
        if self._tally.stop in (ledger.RUNNING, ledger.BUDGET):
            self._tally.stop = ledger.FINISHED

    def stall(self) -> None:
        """Stop because the method finds nothing new to try. Unlike `finish`, this may lead to a restart."""
        if self._tally.stop == ledger.RUNNING:
            self._tally.stop = ledger.STALLED

    def _checked(self, solutions: Array) -> Array:
        if self._backend.settings.check_solutions:
            self.space.checked(solutions, "An operator or algorithm")
        return solutions

    # Noisy objectives.

    @property
    def estimate_version(self) -> int:
        """Goes up when estimates are out of date. Scoring a solution again then gives its new one."""
        return int(self._backend.cache.usage.estimate_version)

    def replicates(self, solutions: Array, counts: Sequence[int] | Ints) -> list[Floats]:
        """For methods that allot replicates themselves: all those of each feasible row, topped up to its count.

        Each row is one step. Rows come back short, or empty, once the budget is spent.
        """
        steps = 0 if self.stopped else min(len(solutions), self._tally.max_steps - self.steps)
        rows = np.ascontiguousarray(self._checked(solutions), self.space.dtype)
        samples = self._backend.replicator.replicates(rows, [*counts[:steps], *[0] * (len(rows) - steps)])
        ledger.pay(self._tally, 0, steps)
        return samples

    def known_replicates(self, solutions: Array) -> list[Floats]:
        """The replicates that each row has already. This costs nothing."""
        pool = self._backend.replicator.pool
        return pool.samples(pool.entries(solutions))

    def proxies(self, solutions: Array) -> Floats:
        """The problem's proxy, for one evaluation and step each. It is short if the search had to stop."""
        return self._backend.replicator.proxies(solutions)

    def note_leader(self, solution: Array, value: float) -> None:
        """Name the solution that leads by the method's own estimates, for the curve and the target."""
        self._backend.replicator.note_leader(solution, value)

    # Methods that run other methods.

    def run_slice(self, advance: Advance, state: Any) -> None:
        """Advance a method until the slice ends, or until it is seen to turn without spending."""
        while True:
            before = self.steps, self.evaluations
            for _ in range(_IDLE_TURNS):
                if not self.running:
                    return
                advance(state, self)
            # A team may pass many epochs without spending, and only its workers can stall.
            if (self.steps, self.evaluations) == before and self.running and not self.forks:
                self.stall()

    @contextmanager
    def until(self, step: int = ledger.UNLIMITED, progress: float = math.inf) -> Iterator[None]:
        """End the slice early for the algorithm that is advanced inside."""
        tally = self._tally
        outer = tally.pause_step, tally.pause_progress
        tally.pause_step, tally.pause_progress = min(step, outer[0]), min(progress, outer[1])
        try:
            yield
        finally:
            tally.pause_step, tally.pause_progress = outer[0] if tally.pause_step else 0, outer[1]

    @contextmanager
    def phase(self, start: float, end: float) -> Iterator[None]:
        """Show the algorithm that is advanced inside a progress of 0 at `start`, and of 1 at `end`."""
        tally = self._tally
        names = ("base_progress", "pause_progress", "progress_per_evaluation", "progress_per_step")
        outer = [getattr(tally, name) for name in names]
        for name, value, origin in zip(names, outer, (start, start, 0, 0), strict=True):
            setattr(tally, name, (value - origin) / (end - start))
        try:
            yield
        finally:
            for name, value in zip(names, outer, strict=True):
                setattr(tally, name, value)

    def carry_on(self) -> bool:
        """If the method inside has stalled or finished, say so, and go on as far as the budget allows."""
        if is_over := self._tally.stop in (ledger.FINISHED, ledger.STALLED):
            self._backend.stop_flag.release()
            self._tally.last_paid_step = self.steps
            ledger.pay(self._tally, 0, 0)
        return is_over

    def fork(self, count: int) -> list[Evaluator]:
        """Share the budget out among evaluators that can work side by side. Each has its own cache."""
        self.forks = [*map(Evaluator, forks.fork(self._backend, count))]
        return self.forks

    def run_forks(self, advance: Advance, states: list[Any], end: float, meet: Callable[[], None]) -> None:
        """Advance each fork's state for a slice, and call `meet` once all have reached the progress `end`."""
        with forks.shared_slice(self._backend, end):
            pairs = zip(self.forks, states, strict=True)
            self.together([partial(fork.run_slice, advance, state) for fork, state in pairs])
            have_arrived = all(fork.stopped or fork.progress >= end for fork in self.forks)
            if have_arrived and not forks.stop_with_forks(self._backend):
                meet()

    def together(self, tasks: Sequence[Callable[[], None]]) -> None:
        """Run tasks, each of which uses one fork, on the run's threads."""
        list(self._backend.workers.together(tasks, self._backend.stop_flag.is_halted))
