"""Ways to pick the next move from a neighborhood. Each is a component, and a named tuple that kernels run."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Floats, Ints, constant
from hyopt.core.grid import Grid, flip_of, random_column
from hyopt.core.jit.decorators import inlined, interface
from hyopt.core.local.move_scoring import POSITION
from hyopt.core.local.walker import (
    MAX_SCAN,
    Walker,
    highest,
    move_in,
    next_cell,
    random_cell,
    scan,
    skip_cells,
)
from hyopt.core.moves import FLIP, NONE, Move
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.rng import below, draw, following, fraction, mix
from hyopt.operators.annealing.acceptance import chance_of, tolerates
from hyopt.operators.annealing.thermostat import Thermostat, accepts

DecidedMove = tuple[Move, float, bool, int]
"""The last move proposed, its value, whether to make it, and the number of proposals."""


@interface
class Proposer(Protocol):
    def propose(self, walker: Walker, thermostat: Thermostat, tries: int) -> DecidedMove:
        """Pick, score and decide on a move; after a rejection, perhaps on more, up to `tries` in all."""


class Proposal(Part):
    group: ClassVar[str] = "proposal"

    @abstractmethod
    def proposer(self, problem: Problem, grid: Grid) -> Proposer: ...

    def round_length(self, grid: Grid) -> int:
        """The proposals that it takes to score as many moves as the neighborhood has."""
        return grid.cells


class _OneByOne(NamedTuple):
    cyclic: bool

    def propose(self, walker: Walker, thermostat: Thermostat, tries: int) -> DecidedMove:
        return _until_accepted(walker, thermostat, tries, self.cyclic, False)


class _FlipSweep(NamedTuple):
    """Cyclic single flips. Compiled apart, their loop sheds the code for all other moves."""

    filler: bool = True
    """Numba cannot call a method of an empty tuple."""

    def propose(self, walker: Walker, thermostat: Thermostat, tries: int) -> DecidedMove:
        return _until_accepted(walker, thermostat, tries, True, True)


@inlined
def _until_accepted(
    walker: Walker, thermostat: Thermostat, tries: int, cyclic: bool, flips: bool
) -> DecidedMove:
    """The innermost loop of annealing. It writes to no memory, so that all it needs stays in registers."""
    cursor, grid, scorer = walker.cursor, walker.grid, walker.scorer
    current, chance, temperature = cursor.value, cursor.chance, thermostat.state.temperature
    position, column, length = cursor.position - 1, cursor.column, len(walker.best)
    tries = min(tries, length - cursor.position) if cyclic else tries
    used = skipped = 0
    while True:
        used += 1
        chance = following(chance)
        salt = mix(chance)
        position = position + 1 if cyclic else below(salt, length)
        if not flips and (not cyclic or len(grid.cumulative) > 1):
            # Changing weights cannot be taken in turn.
            column = random_column(grid, cursor.stage, salt)
        move = flip_of(position) if flips else scorer.move_at(grid, position, column, salt)
        skipped += move.kind == NONE
        value = scorer.score(walker.ledger, grid, current, move)
        loss = 0.0 if not flips and value == current else current - value  # Both may be minus infinity.
        accepted = tolerates(thermostat.tolerances, chance, temperature, loss, thermostat.state.ties)
        if accepted or used == tries:
            break
    cursor.chance = chance
    scorer.charge(walker.ledger, used - skipped, used)
    skip_cells(walker, used if cyclic else 0)
    return move, value, accepted, used


@register("proposal", "random")
class RandomProposal(Proposal):
    """A random neighbor."""

    source = "Fouskakis and Draper, Algorithm 2"

    def proposer(self, problem: Problem, grid: Grid) -> Proposer:
        return _OneByOne(cyclic=False)


@register("proposal", "cyclic")
class CyclicProposal(Proposal):
    """Each neighbor in turn, so that all are tried before any is tried again."""

    source = "Fouskakis and Draper, section 3.2.6"

    def proposer(self, problem: Problem, grid: Grid) -> Proposer:
        sweep = problem.cheap_moves and grid.kinds.tolist() == [FLIP]
        return _FlipSweep() if sweep else _OneByOne(cyclic=True)


@inlined
def _scan_some(proposer: Any, walker: Walker) -> Any:
    for index in range(len(proposer.cells)):
        proposer.cells[index] = next_cell(walker) if proposer.in_turn else random_cell(walker)
    return scan(walker, proposer.cells, proposer.values)


class _BestOf(NamedTuple):
    cells: Ints
    values: Floats
    in_turn: bool

    def propose(self, walker: Walker, thermostat: Thermostat, tries: int) -> DecidedMove:
        salt = _scan_some(self, walker)
        best = max(highest(walker, self.values), 0)
        move = move_in(walker, self.cells[best], salt)
        return move, self.values[best], accepts(thermostat, walker, self.values[best]), 1


class _FirstAccepted(NamedTuple):
    cells: Ints
    values: Floats
    in_turn: bool

    def propose(self, walker: Walker, thermostat: Thermostat, tries: int) -> DecidedMove:
        salt, first, accepted = _scan_some(self, walker), -1, False
        while not accepted and first + 1 < len(self.cells):
            first += 1
            accepted = accepts(thermostat, walker, self.values[first])
        return move_in(walker, self.cells[first], salt), self.values[first], accepted, 1


class _Weighted(NamedTuple):
    cells: Ints
    values: Floats
    in_turn: bool

    def propose(self, walker: Walker, thermostat: Thermostat, tries: int) -> DecidedMove:
        salt, chosen, total = _scan_some(self, walker), -1, 0.0
        for index in range(len(self.cells)):
            loss = walker.cursor.value - self.values[index]
            weight = (
                1.0 if loss <= 0 else chance_of(thermostat.tolerances, loss / thermostat.state.temperature)
            )
            total += weight
            if weight > 0 and fraction(draw(walker.cursor)) * total < weight:
                chosen = index
        if chosen < 0:  # Every weight has underflowed, and in that limit the least loss takes all.
            chosen = max(highest(walker, self.values), 0)
        value = self.values[chosen]
        forced = value > -math.inf and thermostat.state.temperature > 0
        accepted = forced or accepts(thermostat, walker, value)
        return move_in(walker, self.cells[chosen], salt), value, accepted, 1


class ManyMoves(Proposal):
    """Scores several moves at once, on the run's threads if they are slow. Every one is charged."""

    chooser: ClassVar[Any]

    def width(self, grid: Grid) -> int:
        return min(grid.cells, MAX_SCAN)

    def proposer(self, problem: Problem, grid: Grid) -> Proposer:
        width = self.width(grid)
        return self.chooser(np.zeros(width, np.int64), np.zeros(width), not isinstance(self, Sampled))

    def round_length(self, grid: Grid) -> int:
        return -(-grid.cells // self.width(grid))


class Sampled(ManyMoves):
    size: int = Field(4, ge=1, le=MAX_SCAN, description="The random neighbors that are scored together.")

    def width(self, grid: Grid) -> int:
        return self.size


@register("proposal", "best")
class BestNeighbor(ManyMoves):
    """The best of all neighbors, which makes local search a best-improvement search."""

    source = "Fouskakis and Draper, section 1"
    chooser = _BestOf


@register("proposal", "best_of")
class BestOfSample(Sampled):
    """The best of a small random sample of neighbors."""

    source = "Fouskakis and Draper, section 4.4.10"
    chooser = _BestOf


@register("proposal", "simultaneous")
class Simultaneous(Sampled):
    """Several proposals from one state at once, of which the first that is accepted is made."""

    source = "Fouskakis and Draper, section 3.2.4"
    chooser = _FirstAccepted


@register("proposal", "rejection_free")
class RejectionFree(ManyMoves):
    """Score all neighbors, and move to one in proportion to its chance of acceptance. T = 0 stays greedy."""

    source = "Fouskakis and Draper, section 3.2.6"
    chooser = _Weighted


class _ByBenefit(NamedTuple):
    costs: Floats
    gains: Floats
    """For each bit, a moving average of what switching it on adds to the value."""
    appeals: Floats
    """The weight of switching it on."""

    def propose(self, walker: Walker, thermostat: Thermostat, tries: int) -> DecidedMove:
        while True:
            cell = random_cell(walker)
            bit = np.uint64(cell & POSITION)
            is_on = walker.scorer.x[bit] == 1
            if (fraction(draw(walker.cursor)) < self.appeals[bit]) != is_on:
                break
        move = move_in(walker, cell, walker.cursor.random)
        value = walker.value_after(move)
        gain = walker.cursor.value - value if is_on else value - walker.cursor.value
        if move.kind == FLIP and math.isfinite(gain):
            self.gains[bit] += (gain - self.gains[bit]) * (0.3 if self.gains[bit] else 1.0)
            benefit = self.gains[bit] + self.costs[bit]
            share = benefit / (benefit + self.costs[bit]) if benefit > 0 else 0.0
            self.appeals[bit] = 0.1 + 0.8 * share if self.gains[bit] else 0.5
        return move, value, accepts(thermostat, walker, value), 1


@register("proposal", "guided")
class Guided(Proposal):
    """Favour adding variables whose benefit outweighs their cost, and dropping the others.

    The paper gives only the idea. Here a bit's benefit b is a moving average of what its flips have shown.
    At cost c, adding it has the weight 0.1 + 0.8 b / (b + c), and dropping it the rest of 1.
    """

    source = "Fouskakis and Draper, section 6"
    spaces = ("bits",)

    def proposer(self, problem: Problem, grid: Grid) -> Proposer:
        length = problem.space.length
        costs = [problem.costs(np.eye(1, length, bit, dtype=np.int8))[0] for bit in range(length)]
        return _ByBenefit(constant(costs, float), np.zeros(length), np.full(length, 0.5))
