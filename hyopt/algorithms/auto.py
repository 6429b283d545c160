"""The choice of a method from the kind of problem."""

from collections.abc import Mapping
from typing import Any

from hyopt.core.algorithm import Algorithm
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import build, register
from hyopt.core.spaces import Space


@register("algo", "auto")
class Auto(Algorithm):
    """Pick a method by the kind of problem: its space, its noise, and whether its moves are cheap.

    The result's settings name the method that ran. The guide for engineers lists the choices.
    """

    def fitted(
        self, problem: Problem, chosen: Mapping[str, Any] | None = None, space: Space | None = None
    ) -> Any:
        return build("algo", _pick(problem)).fitted(problem, chosen, space)

    def start(self, evaluator: Evaluator) -> None:
        raise AssertionError("`fitted` puts another algorithm in this one's place.")

    def advance(self, state: None, evaluator: Evaluator) -> None:
        self.start(evaluator)


def _pick(problem: Problem) -> Any:
    kind = problem.space.kind
    if problem.noisy and kind == "bits":
        return "race"
    if "algo" in problem.advice:
        return problem.advice["algo"]
    if kind == "reals":
        return "de"
    return "ga" if problem.noisy else "relay"
