"""Ways to choose parents."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.jit.decorators import kernel
from hyopt.core.registry import register, slot
from hyopt.core.rng import below, derive
from hyopt.core.spaces import Space
from hyopt.operators.genetic.context import Context, seed_of
from hyopt.operators.genetic.scalings import Scaling


class Selection(Part):
    """Chooses parents among the members. Define `__call__`."""

    group: ClassVar[str] = "selection"

    @abstractmethod
    def __call__(self, members: Array, values: Floats, count: int, context: Context) -> Ints:
        """The rows of `count` parents. The first half is paired with the second."""


class Roulette(Selection):
    @abstractmethod
    def weights(self, members: Array, values: Floats, space: Space) -> Floats: ...

    def __call__(self, members: Array, values: Floats, count: int, context: Context) -> Ints:
        cumulative = np.cumsum(self.weights(members, values, context.space))
        return cumulative.searchsorted(context.rng.random(count) * cumulative[-1], "right")


@register("selection", "proportional")
class Proportional(Roulette):
    """Draw in proportion to scaled fitness. Equal members are drawn evenly."""

    source = "Fouskakis and Draper, eq. 15"
    scaling: Scaling = slot("linear")

    def weights(self, members: Array, values: Floats, space: Space) -> Floats:
        return self.scaling.fitness(values)


@register("selection", "sharing")
class Sharing(Proportional):
    """Proportional selection, with each member's fitness shared among those near it.

    A member counts as near itself; the printed sum leaves it out, and so divides by zero for a lone one.
    """

    source = "Fouskakis and Draper, eq. 18 and 19"
    radius: float | None = Field(
        None, gt=0, description="D, in genes that differ, or in whole ranges for numbers; by default p/4."
    )

    def weights(self, members: Array, values: Floats, space: Space) -> Floats:
        closeness = 1 - distances(members, space) / (self.radius or space.length / 4)
        return super().weights(members, values, space) / np.maximum(closeness, 0).sum(axis=1)


@register("selection", "rank")
class Rank(Roulette):
    """Draw in proportion to rank, from 1 for the worst. Ties share their ranks."""

    source = "Fouskakis and Draper, eq. 22"

    def weights(self, members: Array, values: Floats, space: Space) -> Floats:
        ordered = np.sort(values)
        return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") + 1) / 2


@register("selection", "tournament")
class Tournament(Selection):
    """Shuffle the members, and take the best of each block; shuffle again until there are enough."""

    source = "Fouskakis and Draper, section 4.4.3"
    size: int = Field(2, ge=1, description="C, the members in a block. 1 pairs members at random.")

    def __call__(self, members: Array, values: Floats, count: int, context: Context) -> Ints:
        winners = np.empty(count, np.int64)
        _hold_tournaments(
            values, min(self.size, len(values)), np.arange(len(values)), seed_of(context), winners
        )
        return winners


@kernel()
def _hold_tournaments(values: Floats, size: int, order: Ints, seed: int, winners: Ints) -> None:
    place = 0
    for tournament in range(len(winners)):
        place = place if place + size <= len(order) else 0  # An incomplete block is dropped.
        for entrant in range(size):
            drawn = place + below(derive(np.uint64(seed), tournament * size + entrant), len(order) - place)
            order[place], order[drawn] = order[drawn], order[place]
            if entrant == 0 or values[order[place]] > values[winners[tournament]]:
                winners[tournament] = order[place]
            place += 1


def distances(members: Array, space: Space) -> Floats:
    """Between each two members: the genes that differ, or for numbers the summed shares of their ranges."""
    if space.kind in ("bits", "subsets"):
        signs = 2 * members.astype(np.float32) - 1
        return (space.length - signs @ signs.T) / 2
    from scipy.spatial.distance import pdist, squareform

    if space.kind in ("permutations", "categories"):
        return squareform(pdist(members, "hamming")) * space.length
    return squareform(
        pdist(members / np.where(space.high > space.low, space.high - space.low, 1), "cityblock")
    )
