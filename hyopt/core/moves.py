"""The elementary changes to a solution, in which neighborhoods and problems talk to each other."""

from typing import NamedTuple

from hyopt.core.arrays import Array
from hyopt.core.jit.decorators import inlined

NONE = 0
"""No move: a proposal that leaves the space or changes nothing."""
FLIP = 1
"""Flip bit `i`."""
FLIPS = 2
"""Flip `j` bits, listed apart. A problem sees them as single flips."""
STEP = 3
"""Set entry `i` to `amount`. A `j` of 1 says that this is a label, so the step has no direction."""
SWAP = 4
"""Exchange the items at `i` and `j`."""
REVERSE = 5
"""Reverse the items from `i` to `j`, both included."""
SHIFT = 6
"""Exchange the runs `[i:j]` and `[j:k]`. An `amount` of 1 also reverses the first run, and 2 the second."""


class Move(NamedTuple):
    kind: int
    i: int
    j: int
    k: int
    amount: float


@inlined
def edit(x: Array, move: Move) -> None:
    """Make an elementary move in place."""
    if move.kind == FLIP:
        x[move.i] = 1 - x[move.i]
    elif move.kind == STEP:
        x[move.i] = move.amount
    elif move.kind == SWAP:
        x[move.i], x[move.j] = x[move.j], x[move.i]
    elif move.kind == REVERSE:
        _reverse(x, move.i, move.j + 1)
    elif move.kind == SHIFT:
        if move.amount != 1:
            _reverse(x, move.i, move.j)
        if move.amount != 2:
            _reverse(x, move.j, move.k)
        _reverse(x, move.i, move.k)


@inlined
def _reverse(x: Array, start: int, end: int) -> None:
    for offset in range((end - start) // 2):
        x[start + offset], x[end - 1 - offset] = x[end - 1 - offset], x[start + offset]
