"""One method after another."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from hyopt.algorithms.composite.teams import refuse_team
from hyopt.algorithms.local.base import LocalMethod
from hyopt.core.algorithm import Algorithm
from hyopt.core.budget import Budget
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import register, slot
from hyopt.core.spaces import Space

_WARM_START = {"name": "sa", "heuristic_start": True, "warmth": 0.6}


@dataclass
class RelayState:
    first: Any
    second: Any
    handed_over: bool = False


@register("algo", "relay")
class Relay(Algorithm):
    """One method, then a single-solution method from the best that it found.

    By default these are the annealing hybrids: a heuristic start at a lower temperature, and a final local search.
    """

    source = "Fouskakis and Draper, section 3.2.5"
    first: Algorithm = slot(_WARM_START, "By default `sa` with a heuristic start and a warmth of 0.6.")
    second: LocalMethod = slot(description="`ils` if the problem offers a local improvement, or else `ls`.")
    handover: float = Field(0.9, gt=0, lt=1, description="The first method's share of the budget.")

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        return "ils" if problem.has_local_optimizer else "ls"

    def default_budget(self, problem: Problem) -> Budget:
        return self.first.default_budget(problem)

    def account(self, state: RelayState, evaluator: Evaluator) -> str:
        first = self.first.account(state.first, evaluator)
        return f"{first}, then {self.second.account(state.second, evaluator)}" if state.handed_over else first

    def start(self, evaluator: Evaluator) -> RelayState:
        refuse_team(self, self.first)
        return RelayState(self.first.start(evaluator), self.second.start(evaluator))

    def state_after_stall(self, state: RelayState, evaluator: Evaluator) -> RelayState:
        if evaluator.progress < self.handover:
            return self.start(evaluator)
        return replace(state, second=self.second.state_after_stall(state.second, evaluator))

    def advance(self, state: RelayState, evaluator: Evaluator) -> None:
        if state.handed_over:
            with evaluator.phase(self.handover, 1):
                self.second.advance(state.second, evaluator)
            return
        with evaluator.phase(0, self.handover), evaluator.until(progress=1):
            if evaluator.running:
                self.first.advance(state.first, evaluator)
            over = evaluator.progress >= 1
        if (evaluator.carry_on() or over) and not evaluator.stopped:
            state.handed_over = True
            if (best := evaluator.best()[0]) is not None:
                self.second.begin(state.second, best)
