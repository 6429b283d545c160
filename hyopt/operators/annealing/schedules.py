"""Cooling schedules. Temperatures are in the objective's units, and calibrate themselves unless given."""

import math
from abc import abstractmethod
from typing import ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Floats
from hyopt.core.errors import InputError
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.spaces import Space


class Cooling(NamedTuple):
    """A schedule as the annealer follows it."""

    temperatures: Floats
    cool: float = 0.0
    """Added to 1/T after each acceptance."""
    heat: float = 0.0
    """Taken from 1/T after each rejection."""


class Schedule(Part):
    """The budget is divided among `levels` temperatures."""

    group: ClassVar[str] = "schedule"
    levels: int = Field(100, ge=2, le=1_000_000, description="M, the number of temperatures.")

    @abstractmethod
    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        """The temperature at levels 1 to M, given the calibrated ones at which to start and to end."""

    def calibrates(self) -> bool:
        """Whether `hot` and `cold` are needed."""
        return True

    def cooling(self, hot: float, cold: float) -> Cooling:
        return Cooling(self.temperatures(np.arange(1.0, self.levels + 1), hot, cold))

    def by_state(self, space: Space) -> Floats:
        """The temperature for each sum of a solution's entries, if it depends on that."""
        return np.empty(0)


class FallingSchedule(Schedule):
    """A schedule from `start` at level 1 to `end` at level M."""

    source = "Fouskakis and Draper, Table 2"
    start: float | None = Field(None, gt=0, allow_inf_nan=False, description="The first temperature.")
    end: float | None = Field(None, gt=0, allow_inf_nan=False, description="The last temperature.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.start and self.end and self.start < self.end:
            raise InputError(f"schedule.start={self.start} is below schedule.end={self.end}. Exchange them.")
        return self

    def calibrates(self) -> bool:
        return not (self.start and self.end)

    def cooling(self, hot: float, cold: float) -> Cooling:
        start = self.start or max(hot, self.end or 0)
        return super().cooling(start, self.end or min(cold, start))

    def share(self, level: Floats) -> Floats:
        return (level - 1) / (self.levels - 1)


@register("schedule", "straight")
class Straight(FallingSchedule):
    """The temperature falls by equal amounts."""

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        return hot + (cold - hot) * self.share(level)


@register("schedule", "geometric")
class Geometric(FallingSchedule):
    """The temperature falls by equal factors."""

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        return hot * (cold / hot) ** self.share(level)


@register("schedule", "reciprocal")
class Reciprocal(FallingSchedule):
    """1/T rises by equal amounts, which is Lundy and Mees's rule T / (1 + βT)."""

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        return hot / (1 + (hot / cold - 1) * self.share(level))


@register("schedule", "logarithmic")
class Logarithmic(FallingSchedule):
    """1/T rises with log(level + 1)."""

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        return hot / (1 + (hot / cold - 1) * np.log((level + 1) / 2) / math.log((self.levels + 1) / 2))


@register("schedule", "dowsland")
class Dowsland(Schedule):
    """Cool after each acceptance and heat after each rejection, which settles at one acceptance in `ratio` + 1.

    The printed rule can heat past infinity; here the temperature never exceeds the first.
    """

    source = "Fouskakis and Draper, section 3.2.1"
    start: float | None = Field(None, gt=0, allow_inf_nan=False, description="The first temperature.")
    ratio: float = Field(50, gt=0, description="k, the rejections that undo one acceptance.")
    rate: float = Field(
        0.01, gt=0, description="What an acceptance adds to 1/T, as a share of the first 1/T."
    )

    def calibrates(self) -> bool:
        return not self.start

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        return np.full(len(level), self.start or hot)

    def cooling(self, hot: float, cold: float) -> Cooling:
        cool = self.rate / (self.start or hot)
        return super().cooling(hot, cold)._replace(cool=cool, heat=cool / self.ratio)


@register("schedule", "constant")
class Constant(Schedule):
    """One temperature throughout; by default midway between the calibrated ones. 0 is greedy."""

    source = "Mühlenbein and Zimmermann, section 4"
    temperature: float | None = Field(None, ge=0, description="T, which may be 0 or inf.")
    beta: float | None = Field(None, ge=0, description="1/T instead, which may be 0 or inf.")

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if self.temperature is not None and self.beta is not None:
            raise InputError("Give schedule.temperature or schedule.beta, not both.")
        return self

    def calibrates(self) -> bool:
        return self.temperature is None and self.beta is None

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        if self.beta is not None:
            return _inverse(np.full(len(level), self.beta))
        return np.full(
            len(level), hot * math.sqrt(cold / hot) if self.temperature is None else self.temperature
        )


@register("schedule", "hajek")
class Hajek(Schedule):
    """T = d / log(t + 1) at level t. The printed d / log t divides by zero at the first level."""

    source = "Mühlenbein and Zimmermann, eq. 3"
    depth: float | None = Field(
        None, gt=0, description="d; by default what makes the first T the calibrated one."
    )

    def calibrates(self) -> bool:
        return not self.depth

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        return (self.depth or hot * math.log(2)) / np.log(level + 1)


class RisingBeta(Schedule):
    """β = a × g(t, b) at level t."""

    source = "Mühlenbein and Zimmermann, section 7"
    a: float | None = Field(None, gt=0, description="By default what makes the first T the calibrated one.")

    @abstractmethod
    def growth(self, level: Floats) -> Floats: ...

    def calibrates(self) -> bool:
        return not self.a

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        growth = self.growth(level)
        return _inverse(self.a * growth) if self.a else hot * growth[0] / growth


@register("schedule", "beta_exponential")
class BetaExponential(RisingBeta):
    """β = a exp(bt) at level t."""

    b: float = Field(0.02, gt=0, le=100, description="The rate of growth.")

    def growth(self, level: Floats) -> Floats:
        return np.exp(np.minimum(self.b * level, 700))


@register("schedule", "beta_linear")
class BetaLinear(RisingBeta):
    """β = a (t + b) at level t."""

    b: float = Field(15, gt=-1, description="The head start.")

    def growth(self, level: Floats) -> Floats:
        return level + self.b


@register("schedule", "beta_logarithmic")
class BetaLogarithmic(RisingBeta):
    """β = a log(t + b) at level t."""

    b: float = Field(1, gt=0, description="The head start.")

    def growth(self, level: Floats) -> Floats:
        return np.log(level + self.b)


@register("schedule", "by_state")
class ByState(Schedule):
    """β depends on the current solution: on its number of ones, or on its place along a line."""

    source = "Mühlenbein and Zimmermann, section 7"
    spaces = ("bits", "integers")
    betas: list[NonNegativeFloat] = Field(
        description="β for each sum of the entries, from the lowest; inf is greedy."
    )

    def check(self, problem: Problem, space: Space) -> None:
        super().check(problem, space)
        if len(self.betas) != (states := int(space.high.sum() - space.low.sum()) + 1):
            raise InputError(
                f"schedule.betas needs {states} values, one for each state, not {len(self.betas)}."
            )

    def calibrates(self) -> bool:
        return False

    def temperatures(self, level: Floats, hot: float, cold: float) -> Floats:
        return np.zeros(len(level))

    def by_state(self, space: Space) -> Floats:
        return _inverse(np.array(self.betas))


def _inverse(values: Floats) -> Floats:
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / values
