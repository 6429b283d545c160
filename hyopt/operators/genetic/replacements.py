"""Ways to form the next generation from the members and their children."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.evaluation.ledger import same
from hyopt.core.jit.decorators import kernel
from hyopt.core.registry import register


class SurvivalPool(NamedTuple):
    """The `size` members, followed by their children. Children 2k and 2k + 1 have the same parents."""

    solutions: Array
    values: Floats
    size: int
    parents: Ints
    """For each pair of children, the rows of its two parents."""


class Replacement(Part):
    group: ClassVar[str] = "replacement"
    source = "Fouskakis and Draper, section 4.4.2"
    takes_any_number: ClassVar[bool] = False
    """Whether it takes any number of children, and loses nothing by getting those of several generations at once."""

    def children(self, size: int) -> int:
        """How many children a population of this size has in a generation."""
        return size

    @abstractmethod
    def __call__(self, pool: SurvivalPool, rng: np.random.Generator) -> Ints:
        """The rows that survive."""


@register("replacement", "generational")
class Generational(Replacement):
    """The children replace all members, so the best may be lost."""

    source = "Fouskakis and Draper, Algorithm 3"

    def __call__(self, pool: SurvivalPool, rng: np.random.Generator) -> Ints:
        return np.arange(pool.size, 2 * pool.size)


@register("replacement", "gap")
class GenerationGap(Replacement):
    """A share of the members, drawn at random, makes way for children."""

    share: float = Field(0.5, gt=0, le=1, description="R, the share that is replaced.")

    def children(self, size: int) -> int:
        return max(1, round(self.share * size))

    def __call__(self, pool: SurvivalPool, rng: np.random.Generator) -> Ints:
        staying = rng.permutation(pool.size)[self.children(pool.size) :]
        return np.concatenate([staying, np.arange(pool.size, len(pool.values))])


@register("replacement", "elitist")
class Elitist(Replacement):
    """The best members stay, and children replace the others."""

    elites: int = Field(2, ge=1, description="k, the members that stay.")

    def children(self, size: int) -> int:
        if self.elites >= size:
            raise InputError(
                f"replacement.elites={self.elites} needs algo.population of at least {self.elites + 1}."
            )
        return size - self.elites

    def __call__(self, pool: SurvivalPool, rng: np.random.Generator) -> Ints:
        elites = best_first(pool.values[: pool.size])[: self.elites]
        return np.concatenate([elites, np.arange(pool.size, len(pool.values))])


@register("replacement", "family")
class Family(Replacement):
    """The best two of each two parents and their two children go on. This is the paper's elitist strategy."""

    def __call__(self, pool: SurvivalPool, rng: np.random.Generator) -> Ints:
        children = np.minimum(pool.size + np.arange(pool.parents.size), len(pool.values) - 1)
        families = np.hstack([children.reshape(-1, 2), pool.parents])
        places = np.argsort(-pool.values[families], axis=1, kind="stable")[:, :2]
        return np.take_along_axis(families, places, axis=1).ravel()[: pool.size]


@register("replacement", "distinct")
class Distinct(Replacement):
    """The best of members and children go on, with no duplicates while there are enough others.

    Once under a quarter of the children are new, up to 32 times as many are bred at a time, unless the budget
    counts steps.
    """

    takes_any_number = True
    children_first: bool = Field(True, description="Let children win ties, so that plateaus are crossed.")

    def __call__(self, pool: SurvivalPool, rng: np.random.Generator) -> Ints:
        values, size = pool.values, pool.size
        # Children under the worst member matter only if members are duplicates, and sorting them takes long.
        for floor in (values[values[:size].argmin()], -np.inf):  # `min` takes longer.
            rows = (values >= floor).nonzero()[0][:: -1 if self.children_first else 1]
            order = rows[best_first(values[rows])]
            if _distinct_first(pool.solutions.view(np.uint8), values, order, size):
                break
        return order[:size]


@register("replacement", "steady_state")
class SteadyState(Replacement):
    """One child at a time replaces the worst member."""

    source = "Fouskakis and Draper, section 4.5"

    def children(self, size: int) -> int:
        return 1

    def __call__(self, pool: SurvivalPool, rng: np.random.Generator) -> Ints:
        survivors = np.arange(pool.size)
        survivors[pool.values[: pool.size].argmin()] = pool.size
        return survivors


def best_first(values: Floats) -> Ints:
    return (-values).argsort(kind="stable")


@kernel()
def _distinct_first(rows: Array, values: Floats, order: Ints, count: int) -> bool:
    """Move the first `count` distinct rows of an order by value to its front, and tell if there are so many.

    Duplicates have equal values.
    """
    kept, whole_words = 0, rows.shape[1] // 8 * 8
    for place in range(len(order)):
        row, earlier = order[place], kept - 1
        words, rest = rows[row][:whole_words].view(np.uint64), rows[row][whole_words:]
        while earlier >= 0 and values[order[earlier]] == values[row]:
            other = rows[order[earlier]]
            if same(words, other[:whole_words].view(np.uint64)) and same(rest, other[whole_words:]):
                break
            earlier -= 1
        else:
            order[kept], order[place] = row, order[kept]
            kept += 1
            if kept == count:
                return True
    return False
