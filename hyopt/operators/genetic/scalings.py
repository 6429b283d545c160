"""Fitness scalings: from values of any sign to weights that are never negative and never favour the worse."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Floats
from hyopt.core.registry import register


class Scaling(Part):
    group: ClassVar[str] = "scaling"

    @abstractmethod
    def __call__(self, values: Floats) -> Floats:
        """The fitness of finite values that are not all equal."""

    def fitness(self, values: Floats) -> Floats:
        """The fitness of any values. Infeasible members get none, unless all are infeasible."""
        usable = np.isfinite(values)
        best = values == values.max()
        if not np.isfinite(values.max()) or np.all(best == usable):
            return best.astype(float)
        fitness = np.zeros(len(values))
        fitness[usable] = self(values[usable])
        return fitness if fitness.any() else best.astype(float)


@register("scaling", "shift")
class Shifted(Scaling):
    """g = f + M. Where that would be negative, M grows until the worst member has fitness 0."""

    source = "Fouskakis and Draper, section 4.3"
    offset: float | None = Field(
        None, allow_inf_nan=False, description="M; by default what gives the worst member fitness 0."
    )

    def __call__(self, values: Floats) -> Floats:
        least = -values.min()
        return values + (least if self.offset is None else max(self.offset, least))


@register("scaling", "exponential")
class Exponential(Scaling):
    """g = exp(βf), computed from the gap to the best so that it cannot overflow."""

    source = "Fouskakis and Draper, section 4.3"
    beta: float | None = Field(
        None, gt=0, allow_inf_nan=False, description="β; by default 1 over the values' standard deviation."
    )

    def __call__(self, values: Floats) -> Floats:
        gaps = values - values.max()
        if self.beta:
            return np.exp(self.beta * gaps)
        gaps = gaps / np.ptp(values)  # The deviation of tiny values may round to 0.
        return np.exp(gaps / deviation(gaps))


@register("scaling", "min_max")
class MinMax(Scaling):
    """From 0 for the worst member to 1 for the best."""

    source = "Fouskakis and Draper, eq. 17"

    def __call__(self, values: Floats) -> Floats:
        return (values - values.min()) / np.ptp(values)


@register("scaling", "linear")
class LinearScaling(Scaling):
    """Keep the mean, and give the best μ times as much, or less where the worst would fall below 0.

    The printed max g = μ − max f can reverse the ranking, so this takes max g = μ mean f.
    """

    source = "Fouskakis and Draper, eq. 20 and 21"
    copies: float = Field(2, gt=1, description="μ, the copies that the best member expects.")

    def __call__(self, values: Floats) -> Floats:
        values = values - min(values.min(), 0)
        mean = values.mean()
        leads = (values - mean) / np.ptp(values)  # The slope over tiny values would overflow.
        slope = 1 / max(leads.max() / (self.copies - 1), -leads.min())
        return np.maximum(mean * (1 + slope * leads), 0)


def deviation(values: Floats, weights: Floats | None = None) -> float:
    """The standard deviation. It is found in units of the range, as squares underflow or overflow."""
    if not (extent := np.ptp(values)):
        return 0.0
    shares = (values - values.max()) / extent
    shares -= np.average(shares, weights=weights)
    return float(extent * np.sqrt(np.average(shares**2, weights=weights)))
