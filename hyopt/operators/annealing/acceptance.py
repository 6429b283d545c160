"""Rules for accepting a worse solution.

A rule turns a uniform draw into the largest loss that it tolerates, in units of the temperature. Kernels
read that from a table, so no proposal pays for `exp`.
"""

from abc import abstractmethod
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Floats, constant
from hyopt.core.jit.decorators import inlined
from hyopt.core.registry import register

_BITS = 8
"""Each halving of the draw has 2^8 entries, so Metropolis probabilities are right to 2 parts in a million."""
_REST = 52 - _BITS
_REST_MASK, _REST_SCALE = np.uint64(2**_REST - 1), 2.0**-_REST
_HALVINGS = 63


class Acceptance(Part):
    group: ClassVar[str] = "acceptance"

    @abstractmethod
    def tolerance(self, chance: Floats) -> Floats:
        """The loss over the temperature that is accepted with probability `chance`."""


@register("acceptance", "metropolis")
class Metropolis(Acceptance):
    """Accept a loss with probability exp(−loss / T)."""

    source = "Fouskakis and Draper, eq. 7"

    def tolerance(self, chance: Floats) -> Floats:
        return -np.log(chance)


@register("acceptance", "linear")
class Linear(Acceptance):
    """Accept a loss with probability 1 − loss / T. The printed formula can be negative; this stops at 0."""

    source = "Fouskakis and Draper, eq. 11"

    def tolerance(self, chance: Floats) -> Floats:
        return 1 - chance


@register("acceptance", "table")
class LookUp(Acceptance):
    """The Metropolis probability, with loss / T rounded up to a multiple of `width`, and 0 past the table."""

    source = "Fouskakis and Draper, section 3.2.3"
    width: float = Field(0.25, gt=0, description="The spacing of the table's values of loss / T.")
    entries: int = Field(32, ge=1, description="The length of the table.")

    def tolerance(self, chance: Floats) -> Floats:
        return np.minimum(np.floor(-np.log(chance) / self.width), self.entries) * self.width


@register("acceptance", "independent")
class FixedChance(Acceptance):
    """Accept any loss with the same probability, at any temperature above 0."""

    source = "Fouskakis and Draper, section 3.2.3"
    probability: float = Field(0.02, ge=0, le=1, description="The chance that a worse solution is accepted.")

    def tolerance(self, chance: Floats) -> Floats:
        return np.where(chance <= self.probability, 1e100, 0)


@lru_cache(16)
def tolerance_table(rule: Acceptance) -> Floats:
    """The rule's tolerances at draws from 2^-63 to 1, spaced as floats are."""
    chances = np.ldexp(1 + np.arange(2**_BITS) / 2**_BITS, np.arange(-_HALVINGS, 1)[:, None]).ravel()
    return constant(rule.tolerance(np.minimum(chances[: (_HALVINGS << _BITS) + 2], 1)), float)


@inlined
def tolerates(table: Floats, bits: Any, temperature: float, loss: float, ties: bool) -> bool:
    """Decide by the table at a random word. As a float, the word's leading bits are the index."""
    pattern = np.float64(np.int64(bits >> np.uint64(1)) | 1).view(np.uint64)
    index = (pattern >> np.uint64(_REST)) - np.uint64(1023 << _BITS)
    if not loss <= temperature * table[index]:  # Most proposals end here.
        return False
    between = np.int64(pattern & _REST_MASK) * _REST_SCALE
    limit = temperature * (table[index] + between * (table[index + np.uint64(1)] - table[index]))
    return loss < limit or (ties and loss == limit and loss < np.inf)


@inlined
def chance_of(table: Floats, loss: float) -> float:
    """The probability that a loss, in units of the temperature, is tolerated."""
    first, last = 0, len(table) - 1
    if not loss <= table[0]:
        return 0.0
    while last - first > 1:
        middle = (first + last) // 2
        first, last = (middle, last) if table[middle] >= loss else (first, middle)
    drop = table[first] - table[last]
    between = min((table[first] - loss) / drop, 1.0) if drop > 0 else 0.0
    return (1 + (first % 2**_BITS + between) / 2**_BITS) * 2.0 ** (first // 2**_BITS - _HALVINGS)
