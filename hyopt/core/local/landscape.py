"""How a problem offers compiled move deltas."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.grid import Grid
from hyopt.core.jit.decorators import interface, kernel
from hyopt.core.jit.references import local_copy
from hyopt.core.jit.structs import Pinned
from hyopt.core.moves import Move
from hyopt.core.spaces import Space


@interface
class Landscape(Protocol):
    """A named tuple of a problem's arrays, a current solution `x` and whatever is kept up to date with it.

    Its methods are compiled by Numba, and cannot allocate arrays. Values have the problem's own sign.
    """

    @property
    def x(self) -> Array: ...

    def value(self, x: Array) -> float:
        """Score any solution in full."""

    def refresh(self) -> None:
        """Catch up with a replaced `x`."""

    def delta(self, move: Move) -> float:
        """The change in value that a move would make."""

    def apply(self, move: Move) -> None:
        """Make the move on `x`."""

    def move_at(self, grid: Grid, position: int, column: int, salt: Any) -> Move:
        """The move in a cell: what `bit_move` or its like for the space gives, or a suggested one."""


@dataclass(eq=False)
class _PinnedLandscape(Pinned):
    """Numba tells bare named tuples apart by name alone, so a notebook's redefined class would run old code."""

    landscape: Landscape


def checked_landscape(landscape: Landscape, space: Space) -> Landscape:
    if np.shape(landscape.x) != (space.length,):
        raise InputError(f"A landscape's x must have the {space.length} entries of {space!r}.")
    return landscape


def row_scorer(landscape: Landscape, space: Space) -> Callable[[Array], Floats]:
    """A function that scores rows in full, trusting them to lie in the space.

    It uses the landscape's scratch space, so threads cannot share it.
    """
    pinned, dtype = _PinnedLandscape(checked_landscape(landscape, space)), space.dtype

    def score(solutions: Array) -> Floats:
        values = np.empty(len(solutions))
        _score_rows(pinned, np.ascontiguousarray(solutions, dtype), values)
        return values

    return score


@kernel()
def _score_rows(pinned: _PinnedLandscape, solutions: Array, values: Floats) -> None:
    landscape = local_copy(pinned).landscape
    for row in range(len(solutions)):
        values[row] = landscape.value(solutions[row])
