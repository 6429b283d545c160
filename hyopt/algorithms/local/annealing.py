"""Simulated annealing."""

import math
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from hyopt.algorithms.local.base import LocalMethod, Patience, walk
from hyopt.core.arrays import Array, Floats
from hyopt.core.constraints import INFEASIBLE
from hyopt.core.evaluation.ledger import UNLIMITED
from hyopt.core.evaluator import Evaluator
from hyopt.core.local.walker import Walker, go_back
from hyopt.core.registry import register, slot
from hyopt.operators.annealing.acceptance import Acceptance
from hyopt.operators.annealing.calibration import precooled, precooling_for, temperatures_for
from hyopt.operators.annealing.level_lengths import LevelLength
from hyopt.operators.annealing.schedules import FallingSchedule, Schedule
from hyopt.operators.annealing.thermostat import Thermostat, new_thermostat, record_losses, recorded_losses
from hyopt.operators.moves.proposals import Proposal, Proposer

CALIBRATION_SHARE = 0.05
RATES = (0.13, 0.001)
"""The shares of a local optimum's worsening flips that the first and the last temperature accept."""
FEWEST_PASSING = 6
"""In a small neighborhood, a share alone would let one or two tiny losses set the first temperature."""
FULL_ROUNDS = 500
"""A budget of fewer rounds through the neighborhood could not cool from the full heat, so it starts lower."""
_VIOLATION_HEAT = 1e50
"""Under graded constraints, larger losses and temperatures are those of violations."""
_FEASIBILITY_STEPS = 32


@dataclass
class AnnealingState:
    walker: Walker
    proposer: Proposer
    thermostat: Thermostat
    patience: Patience
    hot: float = math.nan
    cold: float = math.nan
    limit: float = math.nan
    """The budget that the schedule was laid over."""
    climb_end: float = CALIBRATION_SHARE
    """The progress at which the opening climb ends, at the latest."""
    precooling: Floats = field(default_factory=lambda: np.empty(0))
    """The temperatures above `hot` that come before the schedule."""


@register("algo", "sa")
class Annealing(LocalMethod):
    """Simulated annealing: accept worse neighbors less and less often. The best solution seen is returned.

    Unless the schedule fixes its temperatures, the run opens with a greedy climb of at most 5% of the budget.
    The losses that it meets near its top set the temperatures, and the schedule fills the rest of the budget.
    Where losses span orders of magnitude, a schedule with a calibrated `start` first cools through the larger ones.
    """

    source = "Fouskakis and Draper, Algorithm 2"
    schedule: Schedule = slot("geometric")
    level_length: LevelLength = slot("fixed")
    acceptance: Acceptance = slot("metropolis")
    proposal: Proposal = slot("random", "`random` by default, unless the problem advises another.")
    coolings: int = Field(
        1,
        ge=1,
        le=1000,
        description="Runs through the schedule, in equal parts. A chain that stalls goes on to the next.",
    )
    warmth: float = Field(
        1,
        gt=0,
        le=100,
        description="A factor on the calibrated first temperature. Lower it for a good start.",
    )

    def start(self, evaluator: Evaluator) -> AnnealingState:
        walker, space = self.new_walker(evaluator), evaluator.space
        lengths = np.tile(self.level_length.lengths(self.schedule.levels), self.coolings)
        quota = self.level_length.quota(space.length)
        thermostat = new_thermostat(self.acceptance, lengths, quota, self.schedule.by_state(space))
        state = AnnealingState(
            walker, self.proposal.proposer(evaluator.problem, walker.grid), thermostat, Patience()
        )
        if self.schedule.calibrates():
            self._open_climb(state)
        else:
            state.hot = state.cold = 1.0
        return state

    def advance(self, state: AnnealingState, evaluator: Evaluator) -> None:
        super().advance(state, evaluator)
        if evaluator.stalled and not math.isnan(state.limit):
            # A frozen chain spends nothing, so it would never reach the next cooling by itself.
            cooled = int(state.thermostat.state.level) // self.schedule.levels + 1
            if cooled < self.coolings:
                evaluator.carry_on()
                self.follow_schedule(state, evaluator, cooled * self.schedule.levels)

    def begin(self, state: AnnealingState, solution: Array) -> None:
        state.walker.place(solution, forget=True)

    def proceed(self, state: AnnealingState, evaluator: Evaluator) -> bool:
        if math.isnan(state.hot):
            self._calibrate(state, evaluator)
            return False
        if state.limit != evaluator.budget.limit:  # At first, and when resumed with a larger budget.
            self.follow_schedule(state, evaluator)
        if evaluator.problem.has_constraints and state.cold > _VIOLATION_HEAT:
            self._seek_feasibility(state, evaluator)
        else:
            walk(state.walker, state.proposer, state.thermostat, state.patience)
        return False

    def _seek_feasibility(self, state: AnnealingState, evaluator: Evaluator) -> None:
        """Anneal the violation. Once there is none, the temperatures are set again, for the objective."""
        last_step = (evaluator.steps // _FEASIBILITY_STEPS + 1) * _FEASIBILITY_STEPS
        with evaluator.until(step=last_step):
            walk(state.walker, state.proposer, state.thermostat, state.patience)
        if evaluator.steps >= last_step and state.walker.cursor.best_value >= INFEASIBLE:
            go_back(state.walker)
            state.thermostat.quench()
            state.hot = state.cold = state.limit = math.nan
            state.climb_end = evaluator.progress + CALIBRATION_SHARE
            self._open_climb(state)

    def _open_climb(self, state: AnnealingState) -> None:
        state.patience.left = state.patience.renewal = max(self.proposal.round_length(state.walker.grid), 30)
        record_losses(state.thermostat, state.patience.left)

    def follow_schedule(self, state: AnnealingState, evaluator: Evaluator, level: int = 0) -> None:
        """Lay the schedule, from `level` on, over the budget that is left."""
        state.limit = evaluator.budget.limit
        state.patience.left = state.patience.renewal = UNLIMITED
        cooling = self.schedule.cooling(state.hot, state.cold)
        temperatures = np.tile(precooled(cooling.temperatures, state.precooling), self.coolings)
        state.thermostat.follow(cooling._replace(temperatures=temperatures), level)

    def _calibrate(self, state: AnnealingState, evaluator: Evaluator) -> None:
        with evaluator.until(progress=state.climb_end):
            walk(state.walker, state.proposer, state.thermostat, state.patience)
        if state.patience.left > 0 and evaluator.progress < state.climb_end:
            return
        losses = recorded_losses(state.thermostat)
        if evaluator.problem.has_constraints and state.walker.cursor.best_value >= INFEASIBLE:
            losses = losses[losses < _VIOLATION_HEAT]
        if len(losses):
            self._set_temperatures(state, evaluator, losses)
        else:  # Only a loss tells the objective's scale, and until one is met all temperatures act alike.
            state.patience.left = state.patience.renewal
            state.climb_end = evaluator.progress + CALIBRATION_SHARE

    def _set_temperatures(self, state: AnnealingState, evaluator: Evaluator, losses: Floats) -> None:
        grid = state.walker.grid
        # The more moves a position has, the smaller the share of them that should pass.
        rates = np.divide(evaluator.problem.advice.calibration or RATES, math.sqrt(len(grid.kinds)))
        rates[0] = max(rates[0], min(FEWEST_PASSING / grid.cells, 0.5))
        calibrated, state.cold = temperatures_for(losses, rates).tolist()
        hot = max(calibrated * self.warmth, state.cold)
        rounds = evaluator.steps / max(evaluator.progress, 1e-9) / grid.cells
        state.hot = state.cold * (hot / state.cold) ** min(math.log1p(rounds) / math.log(FULL_ROUNDS), 1)
        if isinstance(self.schedule, FallingSchedule) and not self.schedule.start:
            state.precooling = precooling_for(losses, calibrated) * (state.hot / calibrated)
