"""Iterated local search, over the local improvement that a problem offers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from hyopt.algorithms.local.base import LocalMethod
from hyopt.core.arrays import Array
from hyopt.core.evaluation.ledger import (
    UNLIMITED,
    Ledger,
    is_cancelled,
    keep_best,
    note_record,
    offer,
    progress,
    running,
)
from hyopt.core.evaluator import Evaluator
from hyopt.core.jit.decorators import inlined, kernel, subroutine
from hyopt.core.jit.references import local_copy
from hyopt.core.jit.structs import Pinned
from hyopt.core.jit.vectors import copy_into
from hyopt.core.local.optimizer import LocalOptimizer, charge_moves, note_sum
from hyopt.core.local.walker import Cursor, Walker
from hyopt.core.problem import Problem
from hyopt.core.records import Record
from hyopt.core.registry import build, register
from hyopt.core.rng import draw, fraction
from hyopt.core.spaces import Space

_ROUNDING = 1e-13
"""A change below this share of the value is a tie."""
_FIRST_TEMPERATURE = 0.01
"""As a share of the first loss."""
_ADAPTATION = 0.2
"""The largest change in the temperature's logarithm after one loss."""
_WARMING_KICKS = 10
"""Until there were so many kicks for each entry, gains are still easy to find, and fewer losses are accepted."""
_STEPS_PER_SAMPLE = 10
"""For each entry, between two solutions that are offered to the list of the best. Each takes a copy."""


class _KickState(Record):
    sign: float
    accepted: float
    patience: int
    temperature: float = 0.0
    fresh: bool = False
    """Whether `x` waits to be handed to the optimizer."""
    inexact: bool = False
    """Whether `x` waits to be scored in full, because a sum of changes has lost its precision."""
    improving: bool = False
    gain: float = 0.0
    """Of the trial over the kept solution."""
    kicks: int = 0
    idle_kicks: int = 0
    next_sample: int = 0


@dataclass(eq=False)
class Iteration(Pinned):
    optimizer: LocalOptimizer
    ledger: Ledger
    cursor: Cursor
    best: Array
    """These two are a walker's, and follow the optimizer's kept solution."""
    x: Array
    """Room for a solution on its way to or from the optimizer."""
    state: _KickState


@dataclass
class IteratedState:
    walker: Walker
    iteration: Iteration


@register("algo", "ils")
class IteratedLocalSearch(LocalMethod):
    """Iterated local search: kick the solution, improve it in the problem's own way, and keep or undo the result.

    A worse result is kept by Metropolis's rule, so this is annealing over local optima. The temperature follows
    a rate of acceptance that falls to 0 over the budget. Every move that the problem scores is an evaluation. On
    a problem that offers no local improvement, or with another neighborhood than its usual one, `ls` runs instead.
    """

    accepted: float = Field(0.2, ge=0, lt=1, description="The share of worse results that is kept, at first.")
    patience: float | None = Field(
        None,
        ge=0,
        le=1e9,
        description="Start afresh after so many kicks for each entry without a new best; by default never.",
    )

    def resolved(
        self, problem: Problem, chosen: Mapping[str, Any] | None = None, space: Space | None = None
    ) -> Any:
        filled = super().resolved(problem, chosen, space)
        usual = build("algo", "ls").resolved(problem, space=space).neighborhood
        if problem.has_local_optimizer and filled.neighborhood == usual:
            return filled
        plain = build("algo", "ls", neighborhood=self.neighborhood, heuristic_start=self.heuristic_start)
        return plain.resolved(problem, chosen, space)

    def start(self, evaluator: Evaluator) -> IteratedState:
        walker, space = self.new_walker(evaluator), evaluator.space
        patience = UNLIMITED if self.patience is None else math.ceil(self.patience * space.length)
        state = _KickState(
            sign=1.0 if evaluator.problem.maximize else -1.0, accepted=self.accepted, patience=patience
        )
        optimizer, x = evaluator.problem.local_optimizer(), np.zeros(space.length, space.dtype)
        return IteratedState(
            walker, Iteration(optimizer, walker.ledger, walker.cursor, walker.best, x, state)
        )

    def neighborhood_size(self, state: IteratedState) -> int:
        return super().neighborhood_size(state) * len(state.walker.best)  # A chain may be as long as that.

    def begin(self, state: IteratedState, solution: Array) -> None:
        state.walker.place(solution, forget=True)
        state.iteration.x[:] = solution
        state.iteration.state.fresh, state.iteration.state.inexact = True, False

    def proceed(self, state: IteratedState, evaluator: Evaluator) -> bool:
        iteration = state.iteration
        if not iteration.state.inexact:
            return _iterate(iteration)
        state.walker.place(iteration.x)
        iteration.state.inexact = False
        return False

    def start_again(self, state: IteratedState, evaluator: Evaluator) -> None:
        self.begin(state, evaluator.sample(1)[0])


@kernel()
def _iterate(iteration: Iteration) -> bool:
    """Kick, improve and decide until the slice ends. Tell whether patience has run out."""
    iteration = local_copy(iteration)
    optimizer, cursor, state, tally = (
        iteration.optimizer,
        iteration.cursor,
        iteration.state,
        iteration.ledger.tally,
    )
    if state.fresh:
        optimizer.begin(iteration.x)
        state.fresh, state.improving, state.gain, state.idle_kicks = False, True, 0.0, 0
    while running(tally) and not state.inexact and (state.improving or state.idle_kicks < state.patience):
        if state.improving:
            change, scored = optimizer.improve(draw(cursor))
        else:
            change, scored = optimizer.kick(draw(cursor))
            state.kicks, state.idle_kicks, scored = state.kicks + 1, state.idle_kicks + 1, max(scored, 1)
        state.gain += state.sign * change
        state.improving = scored > 0
        note_sum(tally, state.gain)
        if not charge_moves(tally, scored):  # What lies beyond the budget is not used.
            break
        tie = _ROUNDING * abs(cursor.value)
        # A gain is kept at once, or a budget that ends in a long improvement would lose it.
        if state.gain > tie or (not scored and (state.gain >= -tie or _accepts_loss(iteration))):
            _keep(iteration, state.gain if abs(state.gain) > tie else 0.0)
        elif not scored:
            optimizer.undo()
            state.gain = 0.0
    _save_best(iteration)
    return not state.improving and state.idle_kicks >= state.patience


@inlined
def _accepts_loss(iteration: Iteration) -> bool:
    state, loss = iteration.state, -iteration.state.gain
    warmed = min(state.kicks / (_WARMING_KICKS * len(iteration.x)), 1.0)
    rate = state.accepted * warmed * (1 - progress(iteration.ledger.tally))
    state.temperature = state.temperature or _FIRST_TEMPERATURE * loss
    accepted = rate > 0 and loss < -state.temperature * math.log1p(-fraction(draw(iteration.cursor)))
    state.temperature *= math.exp(_ADAPTATION * (rate - accepted))
    return accepted


@inlined
def _keep(iteration: Iteration, gain: float) -> None:
    cursor, state, ledger = iteration.cursor, iteration.state, iteration.ledger
    tally, value = ledger.tally, cursor.value + gain
    state.inexact = is_cancelled(tally, value)
    if gain <= 0 or state.inexact:
        _save_best(iteration)
    iteration.optimizer.keep()
    cursor.value, state.gain = value, 0.0
    is_sampled = not state.improving and tally.steps >= state.next_sample
    if state.inexact or is_sampled:
        _write(iteration)
    if state.inexact:
        return
    note_sum(tally, value)
    if is_sampled:
        offer(ledger, iteration.x, value)
        state.next_sample = tally.steps + _STEPS_PER_SAMPLE * len(iteration.x)
    if value > cursor.best_value + _ROUNDING * abs(value):
        state.idle_kicks = 0
    if value > cursor.best_value:
        cursor.best_value, cursor.unsaved = value, True
        if value > tally.best_value:
            note_record(ledger, value, tally.evaluations)


@subroutine
def _save_best(iteration: Iteration) -> None:
    """The best solution is copied only when the search leaves it."""
    if iteration.cursor.unsaved:
        iteration.cursor.unsaved = False
        _write(iteration)
        copy_into(iteration.best, iteration.x)
        keep_best(iteration.ledger, iteration.best, iteration.cursor.best_value)


@subroutine
def _write(iteration: Iteration) -> None:
    iteration.optimizer.write(iteration.x)
