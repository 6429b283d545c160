"""Local search, with restarts, and with a neighborhood that widens."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from hyopt.algorithms.local.base import LocalMethod, Patience, walk
from hyopt.core.arrays import Array
from hyopt.core.evaluation.ledger import RUNNING, progress
from hyopt.core.evaluator import Evaluator
from hyopt.core.jit.decorators import kernel
from hyopt.core.jit.references import local_copy
from hyopt.core.local.walker import Walker, flush, return_to_best, set_stage
from hyopt.core.problem import Problem
from hyopt.core.registry import register, slot
from hyopt.core.rng import below, draw
from hyopt.core.spaces import Space
from hyopt.operators.annealing.acceptance import Metropolis
from hyopt.operators.annealing.thermostat import Thermostat, greedy_thermostat
from hyopt.operators.moves.neighborhoods import widest_neighborhood
from hyopt.operators.moves.proposals import Proposal, Proposer

_FIRST_STRIDE = 1 / 16
"""On a slope the finest strides never fail, so a neighborhood of those alone would creep and never widen."""


@dataclass
class ClimbState:
    walker: Walker
    proposer: Proposer
    thermostat: Thermostat
    patience: Patience
    round: int
    """The proposals without a rise that end a climb."""


@register("algo", "ls")
class LocalSearch(LocalMethod):
    """Local search: climb until no neighbor is strictly better, then start again.

    The printed algorithm also accepts ties, and so never ends on a plateau; here that is a setting.
    """

    source = "Fouskakis and Draper, Algorithm 1"
    proposal: Proposal = slot("cyclic", "`cyclic` is first improvement, the default; `best` is best.")
    restart: Literal["perturb", "random", "none"] = Field(
        "perturb",
        description="Go on from the best optimum after some random moves, from a random solution, or stop.",
    )
    kicks: int = Field(8, ge=1, le=1_000_000, description="The most random moves in a perturbation.")
    share: float = Field(
        1, gt=0, le=1, description="The share of the neighborhood that must fail to end a climb."
    )
    ties: bool = Field(False, description="Also move to neighbors of equal value.")

    def start(self, evaluator: Evaluator) -> ClimbState:
        walker = self.new_walker(evaluator)
        proposer = self.proposal.proposer(evaluator.problem, walker.grid)
        length = math.ceil(self.share * self.proposal.round_length(walker.grid))
        return ClimbState(walker, proposer, greedy_thermostat(Metropolis(), self.ties), Patience(), length)

    def begin(self, state: ClimbState, solution: Array) -> None:
        state.walker.place(solution, forget=True)
        self.renew(state)

    def renew(self, state: ClimbState) -> None:
        state.patience.left = state.patience.renewal = state.round

    def proceed(self, state: ClimbState, evaluator: Evaluator) -> bool:
        walk(state.walker, state.proposer, state.thermostat, state.patience)
        return bool(state.patience.left == 0)

    def start_again(self, state: ClimbState, evaluator: Evaluator) -> None:
        if self.restart == "none":
            evaluator.finish()
        elif _perturb(state.walker, self.kicks if self.restart == "perturb" else 0):
            self.renew(state)
        else:
            self.begin(state, evaluator.sample(1)[0])


@kernel()
def _perturb(walker: Walker, most: int) -> bool:
    """Make up to `most` random moves from the best optimum, whatever they lose. Tell whether that is of use."""
    walker = local_copy(walker)
    tally = walker.ledger.tally
    set_stage(walker, progress(tally))
    return_to_best(walker)
    # Where perturbations find nothing that is not stored, they are caught in one basin.
    caught = tally.steps - tally.last_paid_step > 20 * len(walker.grid.kinds) * len(walker.best)
    if not most or caught or walker.cursor.best_value == -math.inf:
        return False
    for _ in range(1 + below(draw(walker.cursor), most)):
        if tally.stop != RUNNING:
            break
        move = walker.random_move()
        value = walker.value_after(move)
        if value > -math.inf:
            walker.take(move, value)
    flush(walker)
    return True


@register("algo", "vns")
class VariableNeighborhood(LocalSearch):
    """Variable neighborhood search: allow longer moves after too many failures, and the shortest after a success.

    When the widest neighborhood fails too, it starts again as `ls` does. On numbers, the narrowest has all
    strides up to 1/16 of the range.
    """

    source = "Mühlenbein and Zimmermann, section 10"
    proposal: Proposal = slot("random")
    ties: bool = Field(True, description="Also move to neighbors of equal value.")
    failures: float = Field(
        3, gt=0, description="The failures that widen the neighborhood, as a multiple of its size at present."
    )
    sizes: int = Field(4, ge=1, le=1000, description="The most sizes, from the shortest moves to all.")

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        return widest_neighborhood(space)

    def new_walker(self, evaluator: Evaluator) -> Walker:
        columns = self.neighborhood.columns(evaluator.problem).widening(self.sizes, _FIRST_STRIDE)
        return evaluator.walker(columns.grid(evaluator.space))

    def renew(self, state: ClimbState, stage: int = 0) -> None:
        grid = state.walker.grid
        state.walker.cursor.stage = stage
        state.patience.left = math.ceil(self.failures * state.round * grid.size_at(stage) / grid.cells)
        # A success in a wider neighborhood ends the walk at once, with a patience of -1.
        state.patience.renewal = -1 if stage else state.patience.left

    def proceed(self, state: ClimbState, evaluator: Evaluator) -> bool:
        exhausted, wider = super().proceed(state, evaluator), state.walker.cursor.stage + 1
        if exhausted and wider == len(state.walker.grid.cumulative):
            return True
        if state.patience.left <= 0:
            self.renew(state, wider if exhausted else 0)
        return False
