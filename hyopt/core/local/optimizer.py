"""How a problem offers a local improvement that is stronger than a climb by elementary moves."""

from typing import Any, Protocol

from hyopt.core.arrays import Array
from hyopt.core.evaluation.ledger import Tally, allowance, pay
from hyopt.core.jit.decorators import inlined, interface

Step = tuple[float, int]
"""The change in the trial's value, in the problem's own sign, and the number of moves that were scored."""


@interface
class LocalOptimizer(Protocol):
    """A named tuple of arrays that holds a kept solution, and a trial that is made from it.

    Its methods are compiled by Numba, and cannot allocate arrays. `bits` is a random 64-bit word.
    """

    def begin(self, x: Array) -> None:
        """Make `x` the kept solution and the trial, with all of it open to improvement."""

    def kick(self, bits: Any) -> Step:
        """Perturb the trial, which equals the kept solution, in a way that `improve` does not simply reverse."""

    def improve(self, bits: Any) -> Step:
        """Do a short piece of work that makes the trial no worse. At a local optimum, score no move."""

    def keep(self) -> None:
        """Make the trial the kept solution."""

    def undo(self) -> None:
        """Return the trial to the kept solution."""

    def write(self, x: Array) -> None:
        """Copy the kept solution into `x`."""


@inlined
def charge_moves(tally: Tally, scored: int) -> bool:
    """Count the moves that an optimizer scored, and tell whether the budget covered them all."""
    paid = min(scored, allowance(tally))
    pay(tally, paid, paid)
    return paid == scored


@inlined
def note_sum(tally: Tally, total: float) -> None:
    """Remember how large a sum of changes has been, which `is_cancelled` judges its precision by."""
    tally.peak = max(tally.peak, abs(total))
