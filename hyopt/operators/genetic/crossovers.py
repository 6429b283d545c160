"""Crossovers that exchange genes position by position, and one that blends numbers."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Array, Flags
from hyopt.core.jit.decorators import kernel
from hyopt.core.registry import register
from hyopt.core.rng import below, derive
from hyopt.core.spaces import Box
from hyopt.operators.genetic.context import Context, seed_of


class Crossover(Part):
    """Breeds children from pairs of parents. Define `__call__`."""

    group: ClassVar[str] = "crossover"

    @abstractmethod
    def __call__(self, mothers: Array, fathers: Array, context: Context) -> tuple[Array, Array]:
        """Two children for each pair of rows."""


class Exchange(Crossover):
    """The children are complementary: each gene of a parent goes to one of them."""

    spaces: ClassVar[tuple[str, ...]] = ("bits", "integers", "reals", "categories")

    @abstractmethod
    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        """The genes that are exchanged."""

    def __call__(self, mothers: Array, fathers: Array, context: Context) -> tuple[Array, Array]:
        mask = self.mask(mothers, fathers, context)
        if context.space.kind == "reals":
            return np.where(mask, fathers, mothers), np.where(mask, mothers, fathers)
        change = mothers ^ fathers
        change *= mask.view(np.int8)
        return mothers ^ change, fathers ^ change


@register("crossover", "k_point")
class KPoint(Exchange):
    """Cut at distinct random points, and exchange every second piece."""

    source = "Fouskakis and Draper, section 4.4.4"
    points: int = Field(3, ge=1, le=1000, description="The cuts; fewer if the string is too short.")

    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        return _between_cuts(self.points, mothers.shape, context.rng)


@register("crossover", "one_point")
class OnePoint(Exchange):
    """Exchange the tails after a random cut."""

    source = "Fouskakis and Draper, section 4.2"

    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        return _between_cuts(1, mothers.shape, context.rng)


@register("crossover", "two_point")
class TwoPoint(Exchange):
    """Exchange the piece between two random cuts."""

    source = "Fouskakis and Draper, section 4.4.4"

    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        return _between_cuts(2, mothers.shape, context.rng)


@register("crossover", "string_of_change")
class StringOfChange(Exchange):
    """One cut between the outermost differences, so that both children are new.

    The paper also counts the cut before the first difference, which only swaps the parents.
    """

    source = "Fouskakis and Draper, eq. 24"

    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        differ, length = mothers != fathers, mothers.shape[1]
        first, last = differ.argmax(axis=1), length - 1 - differ[:, ::-1].argmax(axis=1)
        cuts = context.rng.integers(first + 1, np.maximum(last, first + 1), endpoint=True)
        return np.arange(length, dtype=np.int32) >= cuts.astype(np.int32)[:, None]


@register("crossover", "uniform")
class Uniform(Exchange):
    """Exchange each gene with probability 1/2. The paper's example draws a mask for each child; here they share one."""

    source = "Fouskakis and Draper, section 4.4.4"

    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        return coin_flips(context.rng, mothers.shape)


@register("crossover", "hux")
class HalfUniform(Exchange):
    """Exchange exactly half of the genes that differ, rounded up."""

    source = "Fouskakis and Draper, section 4.4.4"

    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        mask = mothers != fathers
        _keep_half(mask, np.empty(mask.shape[1] + 1, np.int64), seed_of(context))
        return mask


@register("crossover", "deal")
class Deal(Crossover):
    """Both children keep the items that the parents share, and the other items are dealt out between them."""

    spaces = ("subsets",)

    def __call__(self, mothers: Array, fathers: Array, context: Context) -> tuple[Array, Array]:
        hand = HalfUniform().mask(mothers, fathers, context).view(np.int8)
        return mothers & fathers | hand, (mothers | fathers) ^ hand


@register("crossover", "thermodynamic")
class Thermodynamic(Exchange):
    """Switch parent at each gene with probability exp(−θ/T), as T cools geometrically over the run.

    The probability is capped at 1/2, which is uniform crossover; the printed one tends to strict alternation.
    """

    source = "Fouskakis and Draper, eq. 31"
    start: float = Field(1.5, gt=0, description="T/θ at the start.")
    end: float = Field(0.2, gt=0, description="T/θ at the end.")

    def mask(self, mothers: Array, fathers: Array, context: Context) -> Flags:
        temperature = self.start * (self.end / self.start) ** context.progress
        switches = context.rng.random(mothers.shape, np.float32) < min(np.exp(-1 / temperature), 0.5)
        switches[:, 0] = context.rng.random(len(mothers)) < 0.5
        return np.logical_xor.accumulate(switches, axis=1)


@register("crossover", "blend")
class Blend(Crossover):
    """Draw each gene from the interval between the parents', widened at both ends (BLX-α)."""

    source = "Fouskakis and Draper, section 4.4.7, on direct codings"
    spaces = ("integers", "reals")
    alpha: float = Field(0.5, ge=0, le=10, description="The widening, as a share of the interval.")

    def __call__(self, mothers: Array, fathers: Array, context: Context) -> tuple[Array, Array]:
        assert isinstance(context.space, Box)
        shift = context.rng.uniform(-self.alpha, 1 + self.alpha, mothers.shape) * (fathers - mothers)
        return context.space.clipped(mothers + shift), context.space.clipped(fathers - shift)


def coin_flips(rng: np.random.Generator, shape: tuple[int, ...]) -> Flags:
    count = shape[0] * shape[1]
    words = rng.bit_generator.random_raw(-(-count // 64))
    return np.unpackbits(words.view(np.uint8), count=count).view(bool).reshape(shape)


def _between_cuts(points: int, shape: tuple[int, ...], rng: np.random.Generator) -> Flags:
    pairs, length = shape
    points = min(points, length - 1)
    cuts = np.zeros((points, pairs), np.int32)
    for taken in range(points):  # Floyd's sampling, for all pairs at once.
        last = length - points + taken
        drawn = rng.integers(1, last, pairs, endpoint=True)
        cuts[taken] = np.where((cuts == drawn).any(axis=0), last, drawn)
    return np.logical_xor.reduce(np.arange(length, dtype=np.int32) >= cuts[:, :, None])


@kernel()
def _keep_half(marks: Flags, positions: Array, seed: int) -> None:
    """Clear a random half of each row's marks, rounded down."""
    for row in range(len(marks)):
        count = 0
        for position in range(marks.shape[1]):
            positions[count] = position
            count += marks[row, position]
        for left in range(count, (count + 1) // 2, -1):
            drawn = below(derive(np.uint64(seed), row * marks.shape[1] + left), left)
            marks[row, positions[drawn]] = False
            positions[drawn] = positions[left - 1]
