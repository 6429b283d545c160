"""What the operators of population methods are told besides their arrays."""

from typing import NamedTuple

import numpy as np

from hyopt.core.arrays import Ints
from hyopt.core.spaces import Space


class Context(NamedTuple):
    rng: np.random.Generator
    space: Space
    """The space of the genes, which a coding may make differ from the problem's."""
    progress: float
    """The share of the budget that is spent."""


def seed_of(context: Context) -> int:
    """A seed for a kernel, drawn in the cheapest way."""
    return context.rng.bit_generator.random_raw() >> 1


def segments(rng: np.random.Generator, count: int, length: int) -> tuple[Ints, Ints]:
    """Columns of the first and last positions of random runs, at least two long where there is room."""
    one = rng.integers(length, size=(count, 1))
    other = (one + rng.integers(1, max(length, 2), size=(count, 1))) % length
    return np.minimum(one, other), np.maximum(one, other)
