"""Rules for how often crossover and mutation are applied."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Array, Ints
from hyopt.core.discrete_spaces import Subsets
from hyopt.core.registry import register
from hyopt.core.spaces import Space
from hyopt.operators.genetic.context import Context


class OperatorRates(NamedTuple):
    crossover: float
    """The chance that a pair is crossed."""
    boost: float = 1.0
    """A factor on the mutation's own rate."""
    exclusive: bool = False
    """Whether only the pairs that are not crossed mutate."""


class Rates(Part):
    group: ClassVar[str] = "rates"
    source = "Fouskakis and Draper, section 4.4.6"

    @abstractmethod
    def __call__(self, members: Array, parents: Ints, context: Context) -> OperatorRates: ...


@register("rates", "fixed")
class FixedRates(Rates):
    """The same rates throughout."""

    source = "Fouskakis and Draper, Algorithm 3"
    crossover: float = Field(0.9, ge=0, le=1, description="The chance that a pair is crossed.")

    def __call__(self, members: Array, parents: Ints, context: Context) -> OperatorRates:
        return OperatorRates(self.crossover)


@register("rates", "diversity")
class ByDiversity(FixedRates):
    """Mutation in inverse proportion to diversity: the spread of the members beside that of random ones."""

    source = Rates.source
    most: float = Field(5, ge=1, description="The largest factor on the mutation's rate.")

    def __call__(self, members: Array, parents: Ints, context: Context) -> OperatorRates:
        return OperatorRates(
            self.crossover, 1 / np.clip(_diversity(members, context.space), 1 / self.most, 1)
        )


@register("rates", "involvement")
class ByInvolvement(Rates):
    """More crossover as fewer members get to breed. The paper gives no rule; here it is linear."""

    low: float = Field(0.5, ge=0, le=1, description="The chance of crossover when all members are parents.")
    high: float = Field(1, ge=0, le=1, description="The chance as the share of parents nears 0.")

    def __call__(self, members: Array, parents: Ints, context: Context) -> OperatorRates:
        involvement = np.count_nonzero(np.bincount(parents)) / min(len(members), len(parents))
        return OperatorRates(self.high + (self.low - self.high) * involvement)


@register("rates", "operator_fitness")
class OperatorFitness(Rates):
    """Each pair is either crossed or mutated, with a chance that may drift over the run."""

    start: float = Field(0.75, ge=0, le=1, description="The chance of crossover at the start.")
    end: float | None = Field(None, ge=0, le=1, description="The chance at the end, if it drifts.")

    def __call__(self, members: Array, parents: Ints, context: Context) -> OperatorRates:
        end = self.start if self.end is None else self.end
        return OperatorRates(self.start + (end - self.start) * context.progress, exclusive=True)


def _diversity(members: Array, space: Space) -> float:
    """From the differences between each member and the one half the population away."""
    others = np.roll(members, len(members) // 2, axis=0)
    if space.kind not in ("integers", "reals"):
        return np.count_nonzero(members != others) / members.size / _chance_to_differ(space)
    return 3 * np.mean(np.abs(members - others) / np.where(space.high > space.low, space.high - space.low, 1))


def _chance_to_differ(space: Space) -> float:
    """For a gene of two random solutions."""
    if isinstance(space, Subsets):
        return 2 * space.k * (space.length - space.k) / space.length**2 or 1
    return 1 if space.kind == "permutations" else 1 - 1 / max(int(space.high[0]) + 1, 2)
