"""The choice of a method from the kind of problem."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import hyopt.algorithms.composite.portfolio  # noqa: F401
from hyopt.algorithms.auto_discrete import discrete_method
from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Budget, Evaluations
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import build, register
from hyopt.core.spaces import Space

_FEW_NUMBERS = 10


@register("algo", "auto")
class Auto(Algorithm):
    """Pick a method by the kind of problem: its space, its noise, and whether its moves are cheap.

    The result's settings name the method that ran. The guide for engineers lists the choices.
    """

    def resolved(
        self, problem: Problem, chosen: Mapping[str, Any] | None = None, space: Space | None = None
    ) -> Any:
        return self.pick(problem).resolved(problem, chosen, space)

    def pick(self, problem: Problem, budget: Budget | None = None) -> Algorithm:
        """The method for a problem and a budget, with its slots still open."""
        return build("algo", _pick(problem, budget))

    def start(self, evaluator: Evaluator) -> None:
        raise AssertionError("`fitted` puts another algorithm in this one's place.")

    def advance(self, state: None, evaluator: Evaluator) -> None:
        self.start(evaluator)


def _pick(problem: Problem, budget: Budget | None) -> Any:
    kind = problem.space.kind
    if problem.noisy and kind == "bits":
        return "race"
    if problem.advice.algo:
        return problem.advice.algo
    if kind == "reals" and (problem.noisy or problem.whole_batches or problem.space.length <= _FEW_NUMBERS):
        return "de"
    if problem.noisy:
        return "ga"
    # Differences follow the valleys, and steps along one entry finish what a population is slow to.
    if _has_fine_numbers(problem.space):
        return {"name": "relay", "first": "de", "handover": 0.7}
    counts = budget.count_limits() if budget else {}
    return discrete_method(problem, min(counts.values(), default=Evaluations().limit))


def _has_fine_numbers(space: Space) -> bool:
    """Reals, or integers with so many values that they are much like them."""
    if space.kind != "integers":
        return space.kind == "reals"
    digits = np.log10(space.high - space.low + 1)
    return bool(np.median(digits) > 1 and digits.sum() > 6)
