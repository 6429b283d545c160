"""A solution on the move: what all single-solution methods hold and change."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation.ledger import RUNNING, Ledger, keep_best, note_record, offer, progress
from hyopt.core.grid import Grid, random_column
from hyopt.core.jit.decorators import inlined, interface, kernel
from hyopt.core.jit.references import local_copy
from hyopt.core.jit.structs import Pinned
from hyopt.core.jit.vectors import copy_into
from hyopt.core.local.move_scoring import POSITION, Scorer
from hyopt.core.moves import NONE, Move
from hyopt.core.records import Record
from hyopt.core.rng import below, draw, fraction

MAX_SCAN = 2**17
"""The most moves that are scored for one choice. Larger neighborhoods are scanned in turns."""


class Cursor(Record):
    random: np.uint64
    chance: np.uint64
    value: float = math.nan
    best_value: float = math.nan
    unsaved: bool = False  # Whether `x` is the best, and not yet copied. Copying at every rise would be slow.
    estimate_version: int = 0
    stage: int = 0
    position: int = 0
    column: int = 0


@interface
@dataclass(eq=False)
class Walker(Pinned):
    """The current solution of a single-solution method. Python places it, and compiled code moves it."""

    scorer: Scorer
    ledger: Ledger
    grid: Grid
    cursor: Cursor
    best: Array
    """The best solution since the walker was last told to forget."""

    @property
    def x(self) -> Array:
        return self.scorer.x

    @property
    def placed(self) -> bool:
        return not math.isnan(self.cursor.value)

    def place(self, solution: Array, *, forget: bool = False) -> None:
        """Evaluate a solution and go there. The very first is no proposal, so it costs no step."""
        self.scorer.x[:] = solution
        if forget:
            self.cursor.best_value = math.nan
        _arrive(self, int(self.ledger.tally.evaluations > 0))

    def current_value(self) -> float:
        return self.cursor.value

    def progress(self) -> float:
        """The share of the budget that is spent."""
        return progress(self.ledger.tally)

    def steps(self) -> int:
        return self.ledger.tally.steps

    def random(self) -> float:
        """A number in [0, 1) from the run's seed."""
        return fraction(draw(self.cursor))

    def random_move(self) -> Move:
        """A move from the neighborhood."""
        cell = random_cell(self)
        return move_in(self, cell, self.cursor.random)

    def value_after(self, move: Move) -> float:
        """Score a move, for one step. It is NaN if the move leaves the space or the run is over."""
        if self.ledger.tally.stop != RUNNING:
            return math.nan
        value = self.scorer.score(self.ledger, self.grid, self.cursor.value, move)
        self.scorer.charge(self.ledger, int(move.kind != NONE), 1)
        return value

    def take(self, move: Move, value: float) -> None:
        """Make a move that was scored at `value`."""
        if math.isnan(value):
            return
        if self.cursor.unsaved and not value > self.cursor.value:
            _save_best(self)
        value = self.scorer.make(self.ledger, self.grid, move, value)
        if not math.isnan(value):
            _reach(self, value)


def new_walker(scorer: Scorer, ledger: Ledger, grid: Grid, rng: np.random.Generator) -> Walker:
    cursor = Cursor(random=rng.integers(2**64, dtype=np.uint64), chance=rng.integers(2**64, dtype=np.uint64))
    return Walker(scorer, ledger, grid, cursor, scorer.x.copy())


def first_cells(grid: Grid) -> Ints:
    """The cells of a whole neighborhood in order, or the first `MAX_SCAN`."""
    columns, positions = np.divmod(np.arange(min(grid.cells, MAX_SCAN)), len(grid.low))
    return columns << 32 | positions


@inlined
def random_cell(walker: Walker) -> int:
    bits = draw(walker.cursor)
    return random_column(walker.grid, walker.cursor.stage, bits) << 32 | below(bits, len(walker.best))


@inlined
def next_cell(walker: Walker) -> int:
    """Go through all positions of one column, then of the next."""
    cell = walker.cursor.column << 32 | walker.cursor.position
    skip_cells(walker, 1)
    return cell


@inlined
def skip_cells(walker: Walker, count: int) -> None:
    """Move the cursor on, at most to the end of its column."""
    cursor = walker.cursor
    cursor.position += count
    if cursor.position == len(walker.best):
        cursor.position = 0
        cursor.column = cursor.column + 1 if cursor.column + 1 < len(walker.grid.kinds) else 0


@inlined
def move_in(walker: Walker, cell: int, salt: Any) -> Move:
    return walker.scorer.move_at(walker.grid, cell & POSITION, cell >> 32, salt)


@inlined
def scan(walker: Walker, cells: Ints, values: Floats) -> Any:
    """Score the moves in many cells, and return the salt with which `move_in` finds them again."""
    salt = draw(walker.cursor)
    walker.scorer.scan(walker.ledger, walker.grid, walker.cursor.value, cells, salt, values)
    return salt


@inlined
def highest(walker: Walker, values: Floats) -> int:
    """The index of the highest feasible value, with ties broken at random, or -1."""
    best, best_value, ties = -1, -math.inf, 0
    for index in range(len(values)):
        if values[index] >= best_value and values[index] > -math.inf:
            ties = ties + 1 if values[index] == best_value else 1
            if ties == 1 or below(draw(walker.cursor), ties) == 0:
                best, best_value = index, values[index]
    return best


@inlined
def catch_up(walker: Walker) -> None:
    """Read noisy values again once they have more replicates, or an overrated one would hold the walker for good."""
    cursor, scorer = walker.cursor, walker.scorer
    if cursor.estimate_version != scorer.estimate_version():
        cursor.estimate_version = scorer.estimate_version()
        if cursor.unsaved:
            _save_best(walker)
        cursor.best_value = scorer.revalue(walker.ledger, walker.best, cursor.best_value)
        _reach(walker, scorer.revalue(walker.ledger, scorer.x, cursor.value))


@inlined
def set_stage(walker: Walker, share: float) -> None:
    """Tell a neighborhood that changes over the run how far the run is."""
    stages = len(walker.grid.cumulative)
    walker.cursor.stage = max(0, min(int(share * stages), stages - 1))


@inlined
def sample_for_top(walker: Walker) -> None:
    """Moves that are scored inline are too cheap to archive, so their walkers offer a state now and then."""
    if walker.cursor.value > -math.inf:
        offer(walker.ledger, walker.scorer.x, walker.cursor.value)


@inlined
def flush(walker: Walker) -> None:
    """Copy the best solution to the ledger. Every kernel ends with this."""
    if walker.cursor.unsaved:
        _save_best(walker)
    if walker.cursor.best_value > -math.inf:
        keep_best(walker.ledger, walker.best, walker.cursor.best_value)


@kernel()
def go_back(walker: Walker) -> None:
    """Offer the current state to the archive, and return to the best one."""
    walker = local_copy(walker)
    return_to_best(walker)
    flush(walker)


@inlined
def return_to_best(walker: Walker) -> None:
    sample_for_top(walker)
    if walker.cursor.value < walker.cursor.best_value:
        walker.scorer.go_to(walker.best)
        _reach(walker, walker.cursor.best_value)


@kernel()
def take_random_move(walker: Walker) -> tuple[Move, float]:
    """For checking a landscape: make any move, and return it with its delta."""
    walker = local_copy(walker)
    move = walker.random_move()
    change = walker.scorer.score(walker.ledger, walker.grid, 0.0, move)
    if move.kind != NONE:
        # No refresh may hide a fault in `apply`.
        walker.scorer.make(walker.ledger, walker.grid, move, math.inf)
    return move, change


@kernel()
def _arrive(walker: Walker, steps: int) -> None:
    walker = local_copy(walker)
    value = walker.scorer.score_start(walker.ledger, steps)
    walker.cursor.value, walker.ledger.tally.peak = value, 0.0
    if not math.isnan(value):
        _reach(walker, value)
    flush(walker)


@inlined
def _reach(walker: Walker, value: float) -> None:
    cursor, ledger = walker.cursor, walker.ledger
    cursor.value = value
    ledger.tally.peak = max(ledger.tally.peak, abs(value))
    if not value <= cursor.best_value:
        cursor.best_value = value
        cursor.unsaved = True
        if value > ledger.tally.best_value:
            note_record(ledger, value, ledger.tally.evaluations)


@inlined
def _save_best(walker: Walker) -> None:
    copy_into(walker.best, walker.scorer.x)
    walker.cursor.unsaved = False
