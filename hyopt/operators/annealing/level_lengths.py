"""How the budget is divided among a schedule's temperatures."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Floats
from hyopt.core.evaluation.ledger import UNLIMITED
from hyopt.core.registry import register


class LevelLength(Part):
    group: ClassVar[str] = "level_length"
    source = "Fouskakis and Draper, section 3.1"

    @abstractmethod
    def lengths(self, levels: int) -> Floats:
        """The relative length of each level."""

    def quota(self, positions: int) -> int:
        """The acceptances after which a level ends early."""
        return UNLIMITED


@register("level_length", "fixed")
class FixedLength(LevelLength):
    """Every temperature gets the same share of the budget."""

    def lengths(self, levels: int) -> Floats:
        return np.ones(levels)


@register("level_length", "arithmetic")
class ArithmeticGrowth(LevelLength):
    """Each level is longer than the one before by the same amount."""

    growth: float = Field(
        5, gt=0, allow_inf_nan=False, description="The last level's length over the first's."
    )

    def lengths(self, levels: int) -> Floats:
        return np.linspace(1, self.growth, levels)


@register("level_length", "geometric")
class GeometricGrowth(ArithmeticGrowth):
    """Each level is longer than the one before by the same factor."""

    def lengths(self, levels: int) -> Floats:
        return np.geomspace(1, self.growth, levels)


@register("level_length", "acceptances")
class UntilAccepted(FixedLength):
    """A level ends after so many acceptances, or at its cap: an equal share of the budget that is left."""

    count: int | None = Field(
        None, ge=1, description="Acceptances; by default ten for each entry of a solution."
    )

    def quota(self, positions: int) -> int:
        return self.count or 10 * positions
