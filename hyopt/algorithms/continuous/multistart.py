"""What the local methods on reals share: where each descent begins."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from pydantic import Field

from hyopt.algorithms.continuous.cube import Cube, best_start
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array
from hyopt.core.evaluator import Evaluator


@dataclass
class MultistartState:
    cube: Cube
    descent: Any
    descents: int = 0
    between: bool = True
    """Whether the last descent is over."""
    offered: Array = field(default_factory=lambda: np.empty(0))
    """Where the next descent begins, if another method has found a better solution."""


class Multistart(Algorithm):
    """Descend from the start or from near the centre, and then from other solutions."""

    spaces = ("reals",)
    restart: Literal["random", "none"] = Field(
        "random", description="At a local optimum, go on from a random solution, or stop."
    )

    @abstractmethod
    def descent_from(self, solution: Array, cost: float) -> Any:
        """The state of a new descent. Costs are values to be minimised."""

    @abstractmethod
    def descend(self, descent: Any, cube: Cube, evaluator: Evaluator) -> bool:
        """Go some way down, and tell whether the descent is over."""

    def start(self, evaluator: Evaluator) -> MultistartState:
        return MultistartState(Cube(evaluator.space), self.descent_from(np.empty(0), math.inf))

    def adopt(self, state: MultistartState, solution: Array, value: float) -> None:
        state.offered = solution

    def advance(self, state: MultistartState, evaluator: Evaluator) -> None:
        if not state.between:
            state.between = self.descend(state.descent, state.cube, evaluator)
        elif state.descents and self.restart == "none" and not len(state.offered):
            evaluator.finish()
        else:
            rows = _next_start(state, evaluator)
            cost = -evaluator.evaluate(rows)[0]
            state.descent, state.between = self.descent_from(rows[0], cost), not math.isfinite(cost)
            state.descents, state.offered = state.descents + 1, np.empty(0)


def _next_start(state: MultistartState, evaluator: Evaluator) -> Array:
    if len(state.offered):
        return np.array([state.offered])
    if state.descents:
        return evaluator.draw(1)
    start = best_start(evaluator)
    return state.cube.central(evaluator.draw(1), 0.2) if start is None else np.array([start])
