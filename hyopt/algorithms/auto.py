"""The choice of a method from the kind of problem, the budget and the start."""

from collections.abc import Mapping
from typing import Any

from hyopt.algorithms.auto_discrete import discrete_method
from hyopt.algorithms.auto_numbers import numeric_method, suits_numeric_methods
from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Budget, Evaluations
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import Choice, build, register
from hyopt.core.spaces import Space


@register("algo", "auto")
class Auto(Algorithm):
    """Pick methods by the problem's space and noise, the budget and the start.

    The result's `method` says what ran, and its `settings` hold all details. The guide for engineers lists the choices.
    """

    def resolved(
        self, problem: Problem, chosen: Mapping[str, Any] | None = None, space: Space | None = None
    ) -> Any:
        return self.pick(problem).resolved(problem, chosen, space)

    def pick(self, problem: Problem, budget: Budget | None = None, has_start: bool = False) -> Algorithm:
        """The method for a run, with its slots still open."""
        return build("algo", _choice(problem, budget or Evaluations(), has_start))

    def start(self, evaluator: Evaluator) -> None:
        raise AssertionError("`resolved` puts another algorithm in this one's place.")

    def advance(self, state: None, evaluator: Evaluator) -> None:
        self.start(evaluator)


def _choice(problem: Problem, budget: Budget, has_start: bool) -> Choice:
    if problem.noisy and problem.space.kind == "bits":
        return "race"
    if problem.advice.algo:
        return problem.advice.algo
    evaluations = min(budget.count_limits().values(), default=Evaluations().limit)
    if suits_numeric_methods(problem.space):
        return numeric_method(problem, evaluations, budget.limit if budget.timed else 0, has_start)
    return "ga" if problem.noisy else discrete_method(problem, evaluations)
