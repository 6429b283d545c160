"""The temperature of a walk: following a schedule, deciding on acceptance, and recording losses."""

import math
from dataclasses import dataclass

import numpy as np

from hyopt.core.arrays import Floats, constant
from hyopt.core.evaluation.ledger import UNLIMITED, allowance, progress
from hyopt.core.jit.decorators import inlined
from hyopt.core.jit.structs import Pinned
from hyopt.core.local.walker import Walker, sample_for_top, set_stage
from hyopt.core.records import Record
from hyopt.core.rng import following
from hyopt.operators.annealing.acceptance import Acceptance, tolerance_table, tolerates
from hyopt.operators.annealing.schedules import Cooling

HOTTEST = 1e300
"""Stands in for infinity, whose product with a tolerance of 0 is NaN."""
_LOSSES = 2048


class ThermostatState(Record):
    ties: bool
    quota: int
    temperature: float = 0.0
    level: int = 0
    level_start: float = 0.0
    level_end: float = math.inf
    accepted: int = 0
    level_accepted: int = 0
    observing: bool = False  # Whether `observe` has anything to do.
    cool: float = 0.0
    heat: float = 0.0
    record_every: int = 0
    losses: int = 0


@dataclass(eq=False)
class Thermostat(Pinned):
    state: ThermostatState
    tolerances: Floats
    temperatures: Floats
    portions: Floats
    """Each level's share of the budget that is left when it begins."""
    by_state: Floats
    losses: Floats
    """A ring of the latest losses proposed, while `state.record_every` is set."""

    def follow(self, cooling: Cooling, level: int = 0) -> None:
        """Enter a schedule, and begin at `level` with the next proposal."""
        state = self.state
        self.temperatures[:] = np.minimum(cooling.temperatures, HOTTEST)
        state.temperature = self.temperatures[0]
        state.cool, state.heat, state.record_every = cooling.cool, cooling.heat, 0
        state.level, state.level_end = level - 1, -math.inf
        state.observing = bool(cooling.cool or len(self.by_state))

    def quench(self) -> None:
        """Leave the schedule for temperature 0."""
        state = self.state
        state.temperature, state.cool, state.heat, state.level_end = 0.0, 0.0, 0.0, math.inf


def new_thermostat(
    acceptance: Acceptance, lengths: Floats, quota: int, by_state: Floats, *, ties: bool = True
) -> Thermostat:
    """A thermostat at temperature 0, until it is told to follow a schedule."""
    state = ThermostatState(ties=ties, quota=quota)
    portions = constant(lengths / np.cumsum(lengths[::-1])[::-1], float)
    by_state = constant(np.minimum(by_state, HOTTEST), float)
    return Thermostat(
        state, tolerance_table(acceptance), np.zeros(len(lengths)), portions, by_state, np.zeros(_LOSSES)
    )


def greedy_thermostat(acceptance: Acceptance, ties: bool) -> Thermostat:
    return new_thermostat(acceptance, np.ones(1), UNLIMITED, np.empty(0), ties=ties)


def record_losses(thermostat: Thermostat, proposals: int) -> None:
    """Keep a sample of the losses among the latest so many proposals."""
    thermostat.state.record_every = 1 + proposals // _LOSSES
    thermostat.state.observing = True


def recorded_losses(thermostat: Thermostat) -> Floats:
    return thermostat.losses[thermostat.losses > 0]


@inlined
def accepts(thermostat: Thermostat, walker: Walker, value: float) -> bool:
    cursor, state = walker.cursor, thermostat.state
    cursor.chance = following(cursor.chance)
    loss = 0.0 if value == cursor.value else cursor.value - value  # Both may be minus infinity.
    return tolerates(thermostat.tolerances, cursor.chance, state.temperature, loss, state.ties)


@inlined
def steady_steps(thermostat: Thermostat, walker: Walker) -> int:
    """How many steps can be made before anything but the walker needs attention."""
    tally, state = walker.ledger.tally, thermostat.state
    if state.observing or walker.scorer.bulk() == 1:
        return 1
    steps = min(walker.scorer.bulk(), tally.pause_step - tally.steps, allowance(tally))
    horizon = min(state.level_end, tally.pause_progress) - progress(tally)
    pace = tally.progress_per_evaluation + tally.progress_per_step
    if horizon < steps * pace:
        steps = int(horizon / pace) - 1  # One short, so that rounding never makes a result depend on slices.
    return max(1, min(steps, state.quota - state.accepted + state.level_accepted))


@inlined
def next_level(thermostat: Thermostat, walker: Walker) -> None:
    state, now = thermostat.state, progress(walker.ledger.tally)
    last = len(thermostat.temperatures) - 1
    # A level that ran its course hands over at its planned end, so that short budgets skip levels.
    state.level_start = state.level_end if 0 <= state.level_end < now else now
    while state.level < last:
        state.level += 1
        state.level_end = state.level_start + (1 - state.level_start) * thermostat.portions[state.level]
        if state.level_end > now:
            break
        state.level_start = state.level_end
    if state.level == last:
        state.level_end = math.inf
    state.level_accepted = state.accepted
    if not state.cool:
        state.temperature = thermostat.temperatures[state.level]
    set_stage(walker, (state.level + 0.5) / (last + 1))
    sample_for_top(walker)


@inlined
def follow_state(thermostat: Thermostat, walker: Walker) -> None:
    if len(thermostat.by_state):
        total = 0
        for position in range(len(walker.best)):
            total += int(walker.scorer.x[position]) - int(walker.grid.low[position])
        thermostat.state.temperature = thermostat.by_state[total]


@inlined
def observe(thermostat: Thermostat, walker: Walker, loss: float, accepted: bool) -> None:
    """Let a proposal's fate change the temperature, or the sample of losses."""
    state = thermostat.state
    if state.record_every:
        if 0 < loss < math.inf:
            thermostat.losses[state.losses // state.record_every % _LOSSES] = loss
            state.losses += 1
    elif state.cool:
        beta = 1 / state.temperature + (state.cool if accepted else -state.heat)
        state.temperature = 1 / max(beta, 1 / thermostat.temperatures[0])
    elif accepted:
        follow_state(thermostat, walker)
