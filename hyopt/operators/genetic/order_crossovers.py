"""Crossovers whose children are permutations."""

from abc import abstractmethod

import numpy as np

from hyopt.core.arrays import Array, Flags
from hyopt.core.jit.decorators import kernel
from hyopt.core.registry import register
from hyopt.operators.genetic.context import Context, segments
from hyopt.operators.genetic.crossovers import Crossover, coin_flips


class OrderCrossover(Crossover):
    spaces = ("permutations",)
    source = "Fouskakis and Draper, section 4.4.8"

    @abstractmethod
    def mask(self, pairs: int, length: int, rng: np.random.Generator) -> Flags: ...

    def child(self, parent: Array, other: Array, mask: Flags) -> Array:
        """Keep the parent's items under the mask, and fill in the rest in the other's order."""
        child = parent.copy()
        _fill_in_order(child, other, mask, np.empty((2, parent.shape[1] + 1), np.int64))
        return child

    def __call__(self, mothers: Array, fathers: Array, context: Context) -> tuple[Array, Array]:
        mask = self.mask(len(mothers), mothers.shape[1], context.rng)
        return self.child(mothers, fathers, mask), self.child(fathers, mothers, mask)


@register("crossover", "c1")
class C1(OrderCrossover):
    """Keep one parent's head, and take the other items in the order of the other parent."""

    def mask(self, pairs: int, length: int, rng: np.random.Generator) -> Flags:
        return np.arange(length) < rng.integers(1, max(length, 2), (pairs, 1))


@register("crossover", "uniform_order")
class UniformOrder(OrderCrossover):
    """Keep a random half of one parent's items in place, and order the others as the other parent does."""

    def mask(self, pairs: int, length: int, rng: np.random.Generator) -> Flags:
        return coin_flips(rng, (pairs, length))


@register("crossover", "pmx")
class PartiallyMapped(OrderCrossover):
    """Exchange a run, and resolve clashes along the mapping that it defines.

    This is Goldberg and Lingle's operator. The paper's rule by rank order gives other children for most parents.
    """

    def mask(self, pairs: int, length: int, rng: np.random.Generator) -> Flags:
        first, last = segments(rng, pairs, length)
        return (first <= np.arange(length)) & (np.arange(length) <= last)

    def child(self, parent: Array, other: Array, mask: Flags) -> Array:
        child = parent.copy()
        _swap_into_place(child, other, mask, np.empty(parent.shape[1], np.int64))
        return child


@kernel()
def _fill_in_order(children: Array, others: Array, masks: Flags, scratch: Array) -> None:
    kept, missing = scratch[0], scratch[1]
    for row in range(len(children)):
        child, mask, count = children[row], masks[row], 0
        for position in range(len(child)):
            kept[child[position]] = mask[position]
        for item in others[row]:
            missing[count] = item
            count += 1 - kept[item]
        count = 0
        for position in range(len(child)):
            child[position] = child[position] if mask[position] else missing[count]
            count += 1 - mask[position]


@kernel()
def _swap_into_place(children: Array, others: Array, masks: Flags, places: Array) -> None:
    """Swapping each of the other's masked items into place follows the mapping's chains."""
    for row in range(len(children)):
        child = children[row]
        for position in range(len(child)):
            places[child[position]] = position
        for position in range(len(child)):
            if masks[row, position]:
                wanted, ousted = others[row, position], child[position]
                child[position], child[places[wanted]] = wanted, ousted
                places[ousted], places[wanted] = places[wanted], position
