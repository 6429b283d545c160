"""Candidate lists: which neighbors a tabu search scores before each move."""

import math
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Floats, Ints
from hyopt.core.grid import Grid
from hyopt.core.jit.decorators import inlined
from hyopt.core.local.walker import MAX_SCAN, Walker, first_cells, next_cell
from hyopt.core.records import Record
from hyopt.core.registry import register


class ListSizes(Record):
    whole: bool
    stretch: int
    elite: int
    refresh: int
    turn: int = 0


class Shortlist(NamedTuple):
    """The elite moves, followed by the next stretch of the neighborhood."""

    cells: Ints
    values: Floats
    sizes: ListSizes


class Candidates(Part):
    group: ClassVar[str] = "candidates"
    source = "Fouskakis and Draper, section 5.2.1"

    def shortlist(self, grid: Grid) -> Shortlist:
        return _shortlist(grid, 1)

    def fan(self) -> tuple[int, int]:
        """How many trajectories are tried from one state, and for how many moves."""
        return 1, 0


@register("candidates", "all")
class AllNeighbors(Candidates):
    """The whole neighborhood, or 131,072 moves of it in turn if it is larger."""

    source = "Fouskakis and Draper, Algorithm 5"


@register("candidates", "decomposition")
class Decomposition(Candidates):
    """The neighborhood is cut into parts, and each move looks at the next part."""

    share: float = Field(0.25, gt=0, le=1, description="The size of a part, as a share of the neighborhood.")

    def shortlist(self, grid: Grid) -> Shortlist:
        return _shortlist(grid, self.share)


@register("candidates", "elite")
class EliteList(Candidates):
    """The best moves of earlier scans and a part of the rest, whose better moves displace the worst elite."""

    size: int = Field(8, ge=1, le=1000, description="The elite moves.")
    share: float = Field(0.1, gt=0, le=1, description="The share of the neighborhood that is scored besides.")
    refresh: int = Field(20, ge=1, description="The moves between two scans of the whole neighborhood.")

    def shortlist(self, grid: Grid) -> Shortlist:
        return _shortlist(grid, self.share, self.size, self.refresh)


@register("candidates", "fan")
class SequentialFan(Candidates):
    """Follow each of the best few moves for some further moves, and go on from the best end."""

    width: int = Field(3, ge=2, description="The alternative first moves.")
    depth: int = Field(10, ge=1, description="The moves in each trajectory.")

    def fan(self) -> tuple[int, int]:
        return self.width, self.depth


def _shortlist(grid: Grid, share: float, elite: int = 0, refresh: int = 1) -> Shortlist:
    cells = first_cells(grid)
    stretch = min(math.ceil(share * grid.cells), MAX_SCAN)
    elite = min(elite, len(cells) - stretch)
    sizes = ListSizes(whole=stretch == grid.cells, stretch=stretch, elite=elite, refresh=refresh)
    return Shortlist(cells, np.zeros(len(cells)), sizes)


@inlined
def fill_shortlist(shortlist: Shortlist, walker: Walker) -> int:
    """Fill the list for the next move, and return its length."""
    sizes = shortlist.sizes
    if sizes.whole:
        return len(shortlist.cells)
    first, last = sizes.elite, sizes.elite + sizes.stretch
    if sizes.elite and sizes.turn % sizes.refresh == 0:
        first, last = 0, len(shortlist.cells)
    sizes.turn += 1
    for index in range(first, last):
        shortlist.cells[index] = next_cell(walker)
    return last


@inlined
def promote(shortlist: Shortlist, count: int) -> None:
    """Let each scored move displace the worst elite one, if it is better and not among them."""
    cells, values, elite = shortlist.cells, shortlist.values, shortlist.sizes.elite
    worst = -1
    for index in range(elite, count if elite else 0):
        if worst < 0:
            worst = 0
            for member in range(elite):
                if math.isnan(values[member]) or values[member] < values[worst]:
                    worst = member
        if not (math.isnan(values[index]) or values[index] <= values[worst]):
            for member in range(elite):
                if cells[member] == cells[index]:
                    worst = member
            cells[worst], values[worst], worst = cells[index], values[index], -1
