"""Starting a stalled method again, so that it uses the rest of its budget."""

import math
from dataclasses import dataclass
from typing import Any

from hyopt.core.algorithm import Algorithm
from hyopt.core.evaluator import Evaluator

_MOST_IN_VAIN = 5
"""So many restarts in a row that evaluate nothing show that the method can reach nothing new."""


@dataclass
class Restarts:
    is_on: bool
    in_vain: int = 0
    evaluations: int = 0
    """Those of the run at the last restart."""

    @property
    def checkpointed(self) -> tuple[str, ...]:
        return ("in_vain", "evaluations") if self.is_on else ()

    def next_state(self, algorithm: Algorithm, state: Any, evaluator: Evaluator) -> Any:
        """The state with which the run goes on, or in which it ends."""
        if not (self.is_on and evaluator.stalled) or _has_seen_all(evaluator):
            return state
        self.in_vain = self.in_vain + 1 if evaluator.evaluations == self.evaluations else 0
        self.evaluations = evaluator.evaluations
        # A method that ranks the solutions itself would lose its ranking with its state.
        if self.in_vain >= _MOST_IN_VAIN or algorithm.ranking(state, evaluator):
            return state
        evaluator.carry_on()
        return state if evaluator.stopped else algorithm.state_after_stall(state, evaluator)


def _has_seen_all(evaluator: Evaluator) -> bool:
    space, seen = evaluator.space, max(each.discoveries for each in evaluator.forks or [evaluator])
    return space.kind != "reals" and space.log_size() < math.log10(seen + 1) and space.size() <= seen
