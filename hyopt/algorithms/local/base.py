"""What the single-solution methods share: a neighborhood, a start, and the kernel that walks."""

from abc import abstractmethod
from typing import Any

from pydantic import Field

from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array
from hyopt.core.budget import Budget, Evaluations
from hyopt.core.evaluation.ledger import RUNNING, UNLIMITED, progress, running
from hyopt.core.evaluator import Evaluator
from hyopt.core.jit.decorators import kernel
from hyopt.core.jit.references import local_copy
from hyopt.core.local.walker import Walker, catch_up, flush
from hyopt.core.problem import Problem
from hyopt.core.records import Record
from hyopt.core.registry import build, slot
from hyopt.core.spaces import Space
from hyopt.operators.annealing.thermostat import Thermostat, follow_state, next_level, observe, steady_steps
from hyopt.operators.moves.neighborhoods import Neighborhood, default_neighborhood
from hyopt.operators.moves.proposals import Proposer


class LocalMethod(Algorithm):
    """Moves one solution at a time. Its state has a `walker`, and hybrids can run it from any solution."""

    neighborhood: Neighborhood = slot(description="By default what suits the problem.")
    heuristic_start: bool = Field(False, description="Start from the problem's quick guess, if it has one.")

    @abstractmethod
    def begin(self, state: Any, solution: Array) -> None:
        """Start over from a solution."""

    @abstractmethod
    def proceed(self, state: Any, evaluator: Evaluator) -> bool:
        """Search on for some of the slice, and tell whether the search from that solution is over."""

    def start_again(self, state: Any, evaluator: Evaluator) -> None:
        """What follows when `proceed` is over."""
        evaluator.finish()

    def advance(self, state: Any, evaluator: Evaluator) -> None:
        if not state.walker.placed:
            guess = evaluator.guess() if self.heuristic_start and not len(evaluator.starts) else None
            self.begin(state, evaluator.sample(1)[0] if guess is None else guess)
        elif self.proceed(state, evaluator) and not evaluator.stopped:
            self.start_again(state, evaluator)

    def new_walker(self, evaluator: Evaluator) -> Walker:
        return evaluator.walker(self.neighborhood.columns(evaluator.problem).grid(evaluator.space))

    def neighborhood_size(self, state: Any) -> int:
        """The steps that it takes to try every move once."""
        return int(state.walker.grid.cells)

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        return default_neighborhood(space)

    def default_budget(self, problem: Problem) -> Budget:
        return build("budget", problem.advice.budget or Evaluations())


class Patience(Record):
    """A walk ends when `left` proposals bring no rise. After a rise, `renewal` are left."""

    left: int = UNLIMITED
    renewal: int = UNLIMITED


@kernel()
def walk(walker: Walker, proposer: Proposer, thermostat: Thermostat, patience: Patience) -> None:
    """Propose and accept moves until the slice ends or patience runs out. At T = 0 this is local search."""
    walker, thermostat = local_copy(walker), local_copy(thermostat)
    tally, cursor, state = walker.ledger.tally, walker.cursor, thermostat.state
    follow_state(thermostat, walker)
    while patience.left > 0 and running(tally):
        if progress(tally) >= state.level_end:
            next_level(thermostat, walker)
            follow_state(thermostat, walker)
        catch_up(walker)
        last_step = tally.steps + steady_steps(thermostat, walker)
        while tally.steps < last_step and patience.left > 0 and tally.stop == RUNNING:
            tries = min(last_step - tally.steps, patience.left)
            move, value, accepted, used = proposer.propose(walker, thermostat, tries)
            loss = cursor.value - value
            patience.left = patience.renewal if accepted and loss < 0 else patience.left - used
            if accepted:
                walker.take(move, value)
                state.accepted += 1
            if state.observing:
                observe(thermostat, walker, loss, accepted)
        if state.accepted - state.level_accepted >= state.quota and not state.record_every:
            state.level_end = -1.0
    flush(walker)
