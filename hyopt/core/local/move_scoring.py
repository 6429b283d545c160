"""The two ways to score a walker's moves: by a landscape's deltas, or as whole solutions."""

import math
from typing import Any, NamedTuple, Protocol

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.batch_kernel import BatchBuffers
from hyopt.core.evaluation.ledger import Ledger, allowance, enter, is_cancelled, pay, same
from hyopt.core.grid import (
    EXCHANGE,
    RELABEL,
    REPLACE,
    STRIDE,
    Grid,
    bit_move,
    flip_of,
    label_move,
    number_move,
    order_move,
    subset_move,
)
from hyopt.core.jit.calls import call_batch
from hyopt.core.jit.decorators import inlined, interface, subroutine
from hyopt.core.jit.structs import Routine
from hyopt.core.jit.vectors import copy_into
from hyopt.core.local.landscape import Landscape
from hyopt.core.moves import FLIP, FLIPS, NONE, STEP, Move, edit

POSITION = 0xFFFFFFFF
"""The part of a cell that holds its position."""


@interface
class Scorer(Protocol):
    """Holds the current solution `x`. Values are to be maximised, and NaN for what was not scored."""

    @property
    def x(self) -> Array: ...

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        """The move in a cell of the grid."""

    def score_start(self, ledger: Ledger, steps: int) -> float:
        """Score a replaced `x`, repairing it if need be."""

    def score(self, ledger: Ledger, grid: Grid, current: float, move: Move) -> float:
        """The value after a move. Until `charge` is called, it may not be paid for."""

    def charge(self, ledger: Ledger, scored: int, steps: int) -> None:
        """Pay for the latest calls of `score`, of which `scored` were for real moves."""

    def bulk(self) -> int:
        """How many moves may be scored before they are charged."""

    def scan(
        self, ledger: Ledger, grid: Grid, current: float, cells: Ints, salt: Any, values: Floats
    ) -> None:
        """Score the moves in many cells at once."""

    def make(self, ledger: Ledger, grid: Grid, move: Move, value: float) -> float:
        """Make a scored move, and return the value reached."""

    def go_to(self, solution: Array) -> None:
        """Return to a solution whose value is known."""

    def estimate_version(self) -> int:
        """Goes up when noisy estimates are out of date."""

    def revalue(self, ledger: Ledger, solution: Array, value: float) -> float:
        """The present estimate of a solution, or else its old `value`."""


class DeltaScorer(NamedTuple):
    x: Array
    landscape: Landscape
    sign: float
    flips: bool

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        return self.landscape.move_at(grid, position, column, salt)

    def score_start(self, ledger: Ledger, steps: int) -> float:
        if allowance(ledger.tally) <= 0:
            return math.nan
        self.landscape.refresh()
        pay(ledger.tally, 1, steps)
        return enter(ledger, self.x, self.sign * self.landscape.value(self.x), ledger.tally.evaluations)

    def score(self, ledger: Ledger, grid: Grid, current: float, move: Move) -> float:
        return math.nan if move.kind == NONE else current + self.sign * _delta(self.landscape, grid, move)

    def charge(self, ledger: Ledger, scored: int, steps: int) -> None:
        pay(ledger.tally, scored, steps)

    def bulk(self) -> int:
        return 2**30

    def scan(
        self, ledger: Ledger, grid: Grid, current: float, cells: Ints, salt: Any, values: Floats
    ) -> None:
        allowed, scored = allowance(ledger.tally), 0
        for index in range(len(cells)):
            move = self.landscape.move_at(grid, cells[index] & POSITION, cells[index] >> 32, salt)
            if move.kind != NONE and scored < allowed:
                values[index] = current + self.sign * _delta(self.landscape, grid, move)
                scored += 1
            else:
                values[index] = math.nan
        pay(ledger.tally, scored, max(scored, min(allowed, 1)))

    def make(self, ledger: Ledger, grid: Grid, move: Move, value: float) -> float:
        for part in range(move.j if move.kind == FLIPS else 1):
            self.landscape.apply(flip_of(grid.picks[part]) if move.kind == FLIPS else move)
        if is_cancelled(ledger.tally, value):
            self.landscape.refresh()
            value = self.sign * self.landscape.value(self.x)
            ledger.tally.peak = 0.0
        return value

    def go_to(self, solution: Array) -> None:
        if self.flips:  # A few flips are cheaper than a refresh.
            for position in range(len(solution)):
                if self.x[position] != solution[position]:
                    self.landscape.apply(flip_of(position))
        else:
            copy_into(self.x, solution)
            self.landscape.refresh()

    def estimate_version(self) -> int:
        return 0

    def revalue(self, ledger: Ledger, solution: Array, value: float) -> float:
        return value


class FullScorer(NamedTuple):
    x: Floats
    buffers: BatchBuffers
    batch: Routine
    """`score_batch` on these buffers and the walker's ledger."""
    origin: Floats
    """The solution and value from which the rows were reached, if the objective has deltas in Python."""
    staged: Floats
    """The moves that reached them."""

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        kind = grid.kinds[column]
        if kind == STEP or kind == STRIDE:
            return number_move(grid, self.x, position, column, salt)
        if kind == FLIP or kind == FLIPS or kind == EXCHANGE:
            return bit_move(grid, self.x, position, column, salt)
        if kind == REPLACE:
            return subset_move(grid, self.x, position, column)
        if kind == RELABEL:
            return label_move(grid, self.x, position, column)
        return order_move(grid, self.x, position, column)

    def score_start(self, ledger: Ledger, steps: int) -> float:
        _stage(self, 0, 0.0, Move(NONE, 0, 0, 0, 0.0), self.buffers.misses)
        call_batch(self.batch, 1, steps)
        copy_into(self.x, self.buffers.rows[0])
        return self.buffers.values[0]

    def score(self, ledger: Ledger, grid: Grid, current: float, move: Move) -> float:
        if move.kind == NONE:
            pay(ledger.tally, 0, 1)
            return math.nan
        _stage(self, 0, current, move, grid.picks)
        call_batch(self.batch, 1, 1)
        return self.buffers.values[0]

    def charge(self, ledger: Ledger, scored: int, steps: int) -> None:
        pass

    def bulk(self) -> int:
        return 1

    def scan(
        self, ledger: Ledger, grid: Grid, current: float, cells: Ints, salt: Any, values: Floats
    ) -> None:
        buffers, steps = self.buffers, ledger.tally.steps
        for first in range(0, len(cells), len(buffers.rows)):
            last, rows = min(first + len(buffers.rows), len(cells)), 0
            for index in range(first, last):
                move = self.move_at(grid, cells[index] & POSITION, cells[index] >> 32, salt)
                values[index] = math.nan if move.kind == NONE else rows
                if move.kind != NONE:
                    _stage(self, rows, current, move, grid.picks)
                    rows += 1
            call_batch(self.batch, rows, 1)
            for index in range(first, last):
                if not math.isnan(values[index]):
                    row = int(values[index])
                    undone = buffers.repair and same(buffers.rows[row], self.x)
                    values[index] = math.nan if undone else buffers.values[row]
        if ledger.tally.steps == steps and allowance(ledger.tally) > 0:
            pay(ledger.tally, 0, 1)

    def make(self, ledger: Ledger, grid: Grid, move: Move, value: float) -> float:
        if not self.buffers.repair:
            _edit(self.x, move, grid.picks)
            if is_cancelled(ledger.tally, value):  # Then it was scored in full.
                ledger.tally.peak = 0.0
            return value
        # The value belongs to the repaired solution, which the cache still has.
        _stage(self, 0, value, move, grid.picks)
        call_batch(self.batch, 1, 0)
        if not math.isnan(self.buffers.values[0]):
            copy_into(self.x, self.buffers.rows[0])
        return self.buffers.values[0]

    def go_to(self, solution: Array) -> None:
        copy_into(self.x, solution)

    def estimate_version(self) -> int:
        return self.buffers.cache.usage.estimate_version

    def revalue(self, ledger: Ledger, solution: Array, value: float) -> float:
        copy_into(self.buffers.rows[0], solution)
        call_batch(self.batch, 1, 0)
        return value if math.isnan(self.buffers.values[0]) else self.buffers.values[0]


@inlined
def _delta(landscape: Landscape, grid: Grid, move: Move) -> float:
    if move.kind != FLIPS:
        return landscape.delta(move)
    total = 0.0
    for turn in range(2 * move.j - 1):  # Flip all but the last bit on the way out, and back again.
        flip = flip_of(grid.picks[min(turn, 2 * move.j - 2 - turn)])
        if turn < move.j:
            total += landscape.delta(flip)
        if turn != move.j - 1:
            landscape.apply(flip)
    return total


@subroutine
def _edit(x: Floats, move: Move, picks: Ints) -> None:
    for part in range(move.j if move.kind == FLIPS else 1):
        edit(x, flip_of(picks[part]) if move.kind == FLIPS else move)


@subroutine
def _stage(scorer: FullScorer, row: Any, current: float, move: Move, picks: Ints) -> None:
    candidate = scorer.buffers.rows[row]
    copy_into(candidate, scorer.x)
    _edit(candidate, move, picks)
    if len(scorer.origin):
        copy_into(scorer.origin, scorer.x)
        scorer.origin[-1] = current
        staged = scorer.staged[row]
        staged[0], staged[1], staged[2], staged[3], staged[4] = move
