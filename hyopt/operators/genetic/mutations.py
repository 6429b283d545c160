"""Mutations."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Array, Ints
from hyopt.core.jit.decorators import kernel
from hyopt.core.registry import register
from hyopt.core.rng import derive, fraction
from hyopt.core.spaces import Box, Space
from hyopt.operators.genetic.context import Context, seed_of, segments


class Mutation(Part):
    """Changes children at random. Define `__call__`."""

    group: ClassVar[str] = "mutation"

    @abstractmethod
    def __call__(self, children: Array, boost: float, context: Context) -> None:
        """Change the rows in place, at `boost` times the usual rate."""


class GeneMutation(Mutation):
    rate: float | None = Field(None, ge=0, le=1, description="The chance for each gene; by default 1/p.")

    def hits(self, children: Array, boost: float, context: Context) -> tuple[Ints, Ints]:
        """The rows and positions of the genes that mutate. Drawing only these is what makes it cheap."""
        length = children.shape[1]
        rate = 1 / max(length, 2) if self.rate is None else self.rate
        rate = float(min(rate * boost, max(rate, 0.5)))
        return _scatter(len(children), length, rate, seed_of(context))


@kernel(allocates=True)
def _scatter(rows: int, length: int, rate: float, seed: int) -> tuple[Ints, Ints]:
    """Mark each cell of a matrix with probability `rate`, by drawing the gaps between marks."""
    cells, cell, decay = rows * length, -1.0, np.log1p(-rate)
    room = int(cells * rate + 10 * np.sqrt(cells * rate)) + 30  # More marks have a chance under 10^-20.
    hit_rows, hit_genes, count = np.empty(room, np.int64), np.empty(room, np.int64), 0
    while rate > 0 and count < room:
        cell += 1 + np.floor(np.log1p(-fraction(derive(np.uint64(seed), count))) / decay)
        if cell >= cells:
            break
        hit_rows[count], hit_genes[count] = divmod(int(cell), length)
        count += 1
    return hit_rows[:count], hit_genes[:count]


@register("mutation", "flip")
class BitFlip(GeneMutation):
    """Flip each bit with a small probability."""

    spaces = ("bits",)
    source = "Fouskakis and Draper, section 4.2"

    def __call__(self, children: Array, boost: float, context: Context) -> None:
        _flip(children, *self.hits(children, boost, context))


@kernel()
def _flip(children: Array, rows: Ints, genes: Ints) -> None:
    for hit in range(len(rows)):
        children[rows[hit], genes[hit]] ^= 1


@register("mutation", "step")
class RandomStep(GeneMutation):
    """Add a normal step to a gene, on a log-uniform scale, so that both coarse and fine ones occur."""

    spaces = ("integers", "reals")
    source = "Fouskakis and Draper, section 4.4.7, on direct codings"
    finest: float = Field(1e-3, gt=0, le=1, description="The smallest scale, as a share of the gene's range.")

    def __call__(self, children: Array, boost: float, context: Context) -> None:
        space, rng = context.space, context.rng
        assert isinstance(space, Box)
        rows, genes = self.hits(children, boost, context)
        low, high = space.low[genes], space.high[genes]
        steps = rng.standard_normal(len(rows)) * self.finest ** rng.random(len(rows)) * (high - low) / 2
        if space.kind == "integers":
            steps = np.copysign(np.ceil(np.abs(steps)), steps)
        children[rows, genes] = np.clip(children[rows, genes] + steps, low, high)


@register("mutation", "relabel")
class RandomLabel(GeneMutation):
    """Give a gene any other label, with a small probability."""

    spaces = ("categories",)

    def __call__(self, children: Array, boost: float, context: Context) -> None:
        rows, genes = self.hits(children, boost, context)
        children[rows, genes] = other_values(children[rows, genes], genes, context.space, context.rng)


def other_values(values: Array, positions: Ints, space: Space, rng: np.random.Generator) -> Array:
    """Change each value: to any other label, or by a log-uniform step that wraps round the range."""
    if space.kind == "bits":
        return 1 - values
    low, chances = space.low[positions], rng.random(values.shape)
    count = space.high[positions] - low + 1
    if space.kind == "categories":
        steps = 1 + chances * (count - 1)
    else:
        steps = np.copysign(count ** np.abs(2 * chances - 1), chances - 0.5)
    return low + (values - low + steps.astype(np.int64)) % count


class Rearrangement(Mutation):
    """Rearranges a random run of a child's genes."""

    spaces: ClassVar[tuple[str, ...]] = ("bits", "permutations", "subsets")
    source = "Fouskakis and Draper, section 4.4.8"
    rate: float = Field(0.5, ge=0, le=1, description="The chance for each child.")

    @abstractmethod
    def rearrange(self, run: Array, rng: np.random.Generator) -> None: ...

    def chosen(self, children: Array, boost: float, context: Context) -> Ints:
        return np.flatnonzero(context.rng.random(len(children)) < self.rate * boost)

    def __call__(self, children: Array, boost: float, context: Context) -> None:
        rows = self.chosen(children, boost, context)
        ends = np.hstack(segments(context.rng, len(rows), children.shape[1]))
        for row, (first, last) in zip(rows.tolist(), ends.tolist(), strict=True):
            self.rearrange(children[row, first : last + 1], context.rng)


@register("mutation", "exchange")
class ExchangeTwo(Rearrangement):
    """Exchange two items."""

    spaces = ("permutations",)

    def rearrange(self, run: Array, rng: np.random.Generator) -> None:
        run[0], run[-1] = run[-1], run[0]


@register("mutation", "swap")
class BitSwap(Rearrangement):
    """Exchange a one and a zero, which the paper calls inversion. A constant string stays as it is."""

    spaces = ("bits", "subsets")
    source = "Fouskakis and Draper, eq. 32 and 33"

    def rearrange(self, run: Array, rng: np.random.Generator) -> None:
        ones, zeros = run.view(bool).nonzero()[0], (run == 0).nonzero()[0]
        if len(ones) and len(zeros):
            run[ones[int(rng.random() * len(ones))]], run[zeros[int(rng.random() * len(zeros))]] = 0, 1

    def __call__(self, children: Array, boost: float, context: Context) -> None:
        for row in self.chosen(children, boost, context).tolist():
            self.rearrange(children[row], context.rng)


@register("mutation", "reversal")
class Reversal(Rearrangement):
    """Reverse a run of genes."""

    source = "Fouskakis and Draper, section 4.4.5"

    def rearrange(self, run: Array, rng: np.random.Generator) -> None:
        run[:] = run[::-1]


@register("mutation", "shift")
class ShiftOne(Rearrangement):
    """Move one gene some places to the left or right."""

    def rearrange(self, run: Array, rng: np.random.Generator) -> None:
        run = run if rng.random() < 0.5 else run[::-1]
        moved = run[0]
        run[:-1] = run[1:]
        run[-1] = moved


@register("mutation", "scramble")
class Scramble(Rearrangement):
    """Shuffle a run of genes."""

    def rearrange(self, run: Array, rng: np.random.Generator) -> None:
        rng.shuffle(run)
