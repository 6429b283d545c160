"""Scoring the finalists of a noisy search again, and sharing the budget between the search and that."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.budget import Budget
from hyopt.core.evaluation.threads import Workers
from hyopt.core.evaluation.trial_log import TrialLog
from hyopt.core.noise.rules import Noise
from hyopt.core.problem import Problem
from hyopt.core.result import Candidate
from hyopt.core.run import finalists

_FEWEST, _MOST = 4, 200
"""The replicates of a finalist in one batch."""


def search_budget(budget: Budget, top_k: int, share: float = Noise.rescoring_share) -> Budget:
    """What the search gets of a budget that must also pay for re-scoring."""
    limits = {unit: limit * (1 - share) for unit, limit in budget.time_limits().items()}
    if (calls := budget.count_limits().get("evaluations", 0)) >= _FEWEST:
        limits["evaluations"] = calls - min(max(int(share * calls), 2), 2 * top_k * _MOST)
    return budget.with_limits(limits)


def calls_left(budget: Budget, evaluations: int, times: Mapping[str, float]) -> int:
    """What such a budget leaves after a search. One that stopped early earns no more than it spent itself."""
    left = [
        evaluations * (limit / max(times[unit], 1e-9) - 1) for unit, limit in budget.time_limits().items()
    ]
    return int(
        min(max(evaluations, _FEWEST), budget.limits().get("evaluations", math.inf) - evaluations, *left)
    )


def polished(
    problem: Problem, workers: Workers, solutions: Array, size: int, seed: int, winner_only: bool
) -> tuple[list[Candidate], int, int]:
    """What `Rescoring.run` gives, where the problem orders the finalists itself."""
    ordered, polishing = problem.polish(solutions, workers, seed, size, winner_only)
    plan = Rescoring(1 if winner_only else len(ordered), size, seed, ("reporting",))
    top, calls, failed = plan.run(problem, workers, ordered, np.empty(0))
    return top, polishing + calls, failed


def default_size(evaluations: int, count: int) -> int:
    """The size of batches that together take about so many evaluations."""
    return min(max(evaluations // (2 * count), _FEWEST), _MOST)


@dataclass(frozen=True)
class Rescoring:
    """One batch of fresh replicates for each of the `purposes`, which `finalists.rescore` explains."""

    count: int
    size: int
    seed: int | None
    purposes: tuple[str, ...]

    @classmethod
    def plan(
        cls, count: int, size: int, calls: int | None, seed: int | None, purposes: tuple[str, ...]
    ) -> Rescoring:
        """Fit within so many calls: first by smaller batches, and then by fewer finalists."""
        if calls is not None:
            count = max(1, min(count, calls // (len(purposes) * _FEWEST)))
        purposes = ("reporting",) if count == 1 else purposes
        size = size if calls is None else min(size, calls // (len(purposes) * count))
        return cls(count, size, seed, purposes)

    def run(
        self,
        problem: Problem,
        workers: Workers,
        solutions: Array,
        values: Floats,
        log: TrialLog | None = None,
    ) -> tuple[list[Candidate], int, int]:
        """The top of a result, the calls that it took, and how many failed. Without fresh values, `values` stand."""
        top: list[Candidate] = []
        calls = failed = 0
        if problem.noisy and self.size >= 2:
            batches = self.size, self.seed, self.purposes, log
            top, calls, failed = finalists.rescore(problem, workers, solutions[: self.count], *batches)
        top = top or [finalists.candidate(problem, *pair) for pair in zip(solutions, values, strict=False)]
        return top, calls, failed
