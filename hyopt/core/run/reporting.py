"""What a run reports: its status while it searches, and its result at the end."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.constraints import violation_in
from hyopt.core.evaluation import ledger
from hyopt.core.evaluation.backend import Backend
from hyopt.core.evaluation.threads import Workers
from hyopt.core.options import Status
from hyopt.core.result import Candidate, Curve, Result, Spent, StopReason
from hyopt.core.run import finalists, rescoring
from hyopt.core.run.setup import RunSetup
from hyopt.core.run.time_slices import SliceTimer

_REASONS: Mapping[int, StopReason] = {
    ledger.BUDGET: "budget",
    ledger.TARGET: "target",
    ledger.FINISHED: "finished",
    ledger.STALLED: "stalled",
}


@dataclass(frozen=True)
class Reporter:
    setup: RunSetup
    backend: Backend
    timer: SliceTimer

    def status(self) -> Status:
        backend, tally = self.backend, self.backend.tally
        solution, value = backend.best()
        solution = None if solution is None else backend.space.decode(solution)
        violation = float(violation_in(value)) if backend.problem.has_constraints else 0.0
        value = math.nan if violation else backend.sign * value
        counts = int(tally.evaluations), int(tally.steps)
        return Status(solution, value, *counts, self.timer.seconds, self._progress(), violation)

    def result(self, ranking: tuple[Array, Floats] | None, rescoring_seconds: float | None) -> Result:
        """`ranking` is the method's own, if it has one. Only a run that was cut short limits the re-scoring."""
        backend, tally, timer, sign = self.backend, self.backend.tally, self.timer, self.backend.sign
        solutions, values = ranking or finalists.ranking(backend)
        finalists.require_any(solutions, backend)
        finalists.warn_if_confined(backend)
        if (feasible := ~finalists.is_infeasible(backend, values)).any():
            solutions, values = solutions[feasible], sign * values[feasible]
            top, rescored, failed = self._top(solutions, values, rescoring_seconds)
        else:
            top, rescored, failed = [finalists.least_violation(backend, solutions[0], values[0])], 0, 0
            solutions, values = solutions[:1], np.array([top[0].value])
        evaluations, best = finalists.curve(backend)
        counts = backend.spent, int(tally.steps), rescored, int(tally.failed) + failed
        return Result(
            top=top,
            ranking=solutions.astype(backend.space.public_dtype),
            ranking_values=values,
            stop_reason=_REASONS.get(tally.stop, "interrupted"),
            spent=Spent(*counts, timer.seconds, timer.cpu_seconds),
            curve=Curve(evaluations, timer.seconds_at(evaluations), sign * best),
            seed=self.setup.options.seed,
            settings=self.setup.settings,
            calls=finalists.trials(backend) if backend.settings.max_trials else None,
        )

    def _progress(self) -> float:
        return min(ledger.read(self.backend.pinned)[2], 1.0)

    def _top(
        self, solutions: Array, values: Floats, seconds: float | None
    ) -> tuple[list[Candidate], int, int]:
        """The result's solutions, the calls that re-scoring them took, and how many of those failed."""
        setup, backend, options, workers = self.setup, self.backend, self.setup.options, self.backend.workers
        truth, winner_only = setup.algorithm.truth_replicates(), setup.hooks.winner_only
        solutions, evaluations = solutions[: options.top_k], int(backend.tally.evaluations)
        granted = int(evaluations / max(self._progress(), 0.001))  # A search may stop early.
        size, calls = options.rescore or truth or rescoring.default_size(granted, len(solutions)), None
        if setup.rescoring_in_budget and not options.rescore:
            calls = rescoring.calls_left(setup.budget, evaluations, self.timer.times())
        if seconds is not None:
            in_time = int(seconds * evaluations / max(self.timer.seconds, 1e-9))
            size = min(size, in_time // (2 * len(solutions)))
            workers = Workers(1, workers.executor, backend.problem.whole_batches)
        elif setup.settings.get("polish"):
            return rescoring.polished(setup.problem, workers, solutions, size, options.seed, winner_only)
        purposes = ("ordering",) if winner_only else ("ordering", "reporting")
        seed, purposes = (None, ("reporting",)) if truth else (options.seed, purposes)
        plan = rescoring.Rescoring.plan(len(solutions), size, calls, seed, purposes)
        return plan.run(backend.problem, workers, solutions, values, backend.ledger.trials)
