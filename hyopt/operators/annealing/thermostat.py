"""The temperature of a walk: following a schedule, deciding on acceptance, and recording losses."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyopt.core.arrays import Floats, constant
from hyopt.core.evaluation.ledger import UNLIMITED, allowance, progress
from hyopt.core.jit.decorators import inlined, record
from hyopt.core.jit.structs import Pinned
from hyopt.core.local.walker import Walker, sample_for_top, set_stage
from hyopt.core.rng import following
from hyopt.operators.annealing.acceptance import Acceptance, tolerance_table, tolerates
from hyopt.operators.annealing.schedules import Cooling

HOTTEST = 1e300
"""Stands in for infinity, whose product with a tolerance of 0 is NaN."""
_LOSSES = 2048


@dataclass(eq=False)
class Thermostat(Pinned):
    dial: Any
    tolerances: Floats
    temperatures: Floats
    portions: Floats
    """Each level's share of the budget that is left when it begins."""
    by_state: Floats
    losses: Floats
    """A ring of the latest losses proposed, while `dial.record_every` is set."""

    def follow(self, cooling: Cooling, level: int = 0) -> None:
        """Enter a schedule, and begin at `level` with the next proposal."""
        dial = self.dial
        self.temperatures[:] = np.minimum(cooling.temperatures, HOTTEST)
        dial.temperature = self.temperatures[0]
        dial.cool, dial.heat, dial.record_every = cooling.cool, cooling.heat, 0
        dial.level, dial.level_end = level - 1, -math.inf
        dial.watchful = bool(cooling.cool or len(self.by_state))


def new_thermostat(
    acceptance: Acceptance, lengths: Floats, quota: int, by_state: Floats, *, ties: bool = True
) -> Thermostat:
    """A thermostat at temperature 0, until it is told to follow a schedule."""
    dial = record(
        temperature=0.0,
        ties=ties,
        level=0,
        level_start=0.0,
        level_end=math.inf,
        quota=quota,
        accepted=0,
        level_accepted=0,
        watchful=False,  # Whether `observe` has anything to do.
        cool=0.0,
        heat=0.0,
        record_every=0,
        losses=0,
    )
    portions = constant(lengths / np.cumsum(lengths[::-1])[::-1], float)
    by_state = constant(np.minimum(by_state, HOTTEST), float)
    return Thermostat(
        dial, tolerance_table(acceptance), np.zeros(len(lengths)), portions, by_state, np.zeros(_LOSSES)
    )


def greedy_thermostat(acceptance: Acceptance, ties: bool) -> Thermostat:
    return new_thermostat(acceptance, np.ones(1), UNLIMITED, np.empty(0), ties=ties)


def record_losses(thermostat: Thermostat, proposals: int) -> None:
    """Keep a sample of the losses among the latest so many proposals."""
    thermostat.dial.record_every = 1 + proposals // _LOSSES
    thermostat.dial.watchful = True


def recorded_losses(thermostat: Thermostat) -> Floats:
    return thermostat.losses[thermostat.losses > 0]


@inlined
def accepts(thermostat: Thermostat, walker: Walker, value: float) -> bool:
    here, dial = walker.here, thermostat.dial
    here.chance = following(here.chance)
    loss = 0.0 if value == here.value else here.value - value  # Both may be minus infinity.
    return tolerates(thermostat.tolerances, here.chance, dial.temperature, loss, dial.ties)


@inlined
def steady_steps(thermostat: Thermostat, walker: Walker) -> int:
    """How many steps can be made before anything but the walker needs attention."""
    tally, dial = walker.ledger.tally, thermostat.dial
    if dial.watchful or walker.scorer.bulk() == 1:
        return 1
    steps = min(walker.scorer.bulk(), tally.pause_step - tally.steps, allowance(tally))
    horizon = min(dial.level_end, tally.pause_progress) - progress(tally)
    pace = tally.progress_per_evaluation + tally.progress_per_step
    if horizon < steps * pace:
        steps = int(horizon / pace) - 1  # One short, so that rounding never makes a result depend on slices.
    return max(1, min(steps, dial.quota - dial.accepted + dial.level_accepted))


@inlined
def next_level(thermostat: Thermostat, walker: Walker) -> None:
    dial, now = thermostat.dial, progress(walker.ledger.tally)
    last = len(thermostat.temperatures) - 1
    # A level that ran its course hands over at its planned end, so that short budgets skip levels.
    dial.level_start = dial.level_end if 0 <= dial.level_end < now else now
    while dial.level < last:
        dial.level += 1
        dial.level_end = dial.level_start + (1 - dial.level_start) * thermostat.portions[dial.level]
        if dial.level_end > now:
            break
        dial.level_start = dial.level_end
    if dial.level == last:
        dial.level_end = math.inf
    dial.level_accepted = dial.accepted
    if not dial.cool:
        dial.temperature = thermostat.temperatures[dial.level]
    set_stage(walker, (dial.level + 0.5) / (last + 1))
    sample_for_top(walker)


@inlined
def follow_state(thermostat: Thermostat, walker: Walker) -> None:
    if len(thermostat.by_state):
        state = 0
        for position in range(len(walker.best)):
            state += int(walker.scorer.x[position]) - int(walker.grid.low[position])
        thermostat.dial.temperature = thermostat.by_state[state]


@inlined
def observe(thermostat: Thermostat, walker: Walker, loss: float, accepted: bool) -> None:
    """Let a proposal's fate change the temperature, or the sample of losses."""
    dial = thermostat.dial
    if dial.record_every:
        if 0 < loss < math.inf:
            thermostat.losses[dial.losses // dial.record_every % _LOSSES] = loss
            dial.losses += 1
    elif dial.cool:
        beta = 1 / dial.temperature + (dial.cool if accepted else -dial.heat)
        dial.temperature = 1 / max(beta, 1 / thermostat.temperatures[0])
    elif accepted:
        follow_state(thermostat, walker)
