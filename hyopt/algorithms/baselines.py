"""The two baselines: random search, and enumeration, which gives the truth."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Budget, Evaluations
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.noise.rules import MAX_REPLICATES
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.run import clock
from hyopt.core.spaces import Space

MAX_EVALUATIONS = 10**10
_BATCH = 4096
"""Evaluations."""
_TYPICAL_RATE = 100_000
"""Evaluations a second, for an estimate made before any is timed."""


@register("algo", "random")
class RandomSearch(Algorithm):
    """Random search: independent draws from the problem's starting distribution."""

    source = "Fouskakis and Draper, section 2"

    def start(self, evaluator: Evaluator) -> None:
        return None

    def advance(self, state: None, evaluator: Evaluator) -> None:
        evaluator.evaluate(evaluator.sample(32 if evaluator.problem.noisy else 256))


@dataclass
class Enumeration:
    done: int = 0
    seconds: float = 0.0


@register("algo", "exhaustive")
class Exhaustive(Algorithm):
    """Score every feasible solution. With noise, all get the same replicates, whatever the seed.

    It is refused, with an estimate, if it cannot finish within the budget or within `hours`.
    """

    source = "Fouskakis and Draper, section 2"
    spaces = ("bits", "permutations", "integers", "subsets", "categories")
    own_replicates = True
    replicates: int = Field(500, ge=2, le=MAX_REPLICATES, description="For each solution of a noisy problem.")
    hours: float = Field(
        12, gt=0, description="The longest that it may take, as projected from its first seconds."
    )

    def truth_replicates(self) -> int:
        return self.replicates

    def default_budget(self, problem: Problem) -> Budget:
        return Evaluations(limit=self._evaluations(problem))

    def check(self, problem: Problem, space: Space) -> None:
        super().check(problem, space)
        digits = space.log_size() + math.log10(self._each(problem))
        if digits > math.log10(MAX_EVALUATIONS):
            duration = _duration(digits - math.log10(_TYPICAL_RATE))
            raise InputError(
                f"algo=exhaustive would need about 10^{digits:.0f} evaluations: {duration} "
                f"at {_TYPICAL_RATE:,} a second. Search with algo=auto, or make the problem smaller."
            )

    def start(self, evaluator: Evaluator) -> Enumeration:
        budget, problem = evaluator.budget, evaluator.problem
        needed = problem.space.size() if budget.name == "steps" else self._evaluations(problem)
        if not budget.timed and budget.limit < needed:
            raise InputError(
                f"algo=exhaustive needs {needed:,} {budget.name}, and the budget is {budget.limit:,}. "
                "Leave the budget out."
            )
        return Enumeration()

    def advance(self, state: Enumeration, evaluator: Evaluator) -> None:
        problem, size, started = evaluator.problem, evaluator.space.size(), clock.wall()
        each = self._each(problem)
        # The first batches are short, so that a slow objective is soon found out.
        end = min(state.done + max(1, min(_BATCH // each, state.done)), size)
        solutions = evaluator.space.at(np.arange(state.done, end))
        if problem.constrained:
            unchanged = np.all(evaluator.repair(solutions.copy()) == solutions, axis=1)
            solutions = solutions[unchanged & problem.feasible(solutions)]
        if problem.noisy:
            evaluator.replicates(solutions, [each] * len(solutions))
        else:
            evaluator.evaluate(solutions)
        if evaluator.halted:
            return
        state.done, state.seconds = end, state.seconds + clock.wall() - started
        if end == size:
            evaluator.finish()
        elif state.seconds > 2 and (seconds := state.seconds * size / end) > 3600 * self.hours:
            raise InputError(
                f"algo=exhaustive would take {_duration(math.log10(seconds))}. "
                "Search with algo=auto, or raise algo.hours."
            )

    def _each(self, problem: Problem) -> int:
        return self.replicates if problem.noisy else 1

    def _evaluations(self, problem: Problem) -> int:
        return problem.space.size() * self._each(problem)


def _duration(log_seconds: float) -> str:
    if log_seconds > 13:
        return f"about 10^{log_seconds - 7.5:.0f} years"
    units = {"years": 365 * 86400, "days": 86400, "hours": 3600, "minutes": 60, "seconds": 1}
    unit = next((unit for unit, seconds in units.items() if 10**log_seconds >= 2 * seconds), "seconds")
    return f"about {10**log_seconds / units[unit]:,.0f} {unit}"
