"""Rules for how long a move stays tabu. p is the length of a solution."""

import math
from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Ints
from hyopt.core.errors import InputError
from hyopt.core.problem import Problem
from hyopt.core.registry import register
from hyopt.core.spaces import Space

Generator = np.random.Generator


class TabuRule(Part):
    """The list holds the latest moves. Its size is capped so that some move is always allowed."""

    group: ClassVar[str] = "tabu_rule"
    source = "Fouskakis and Draper, Table 3"

    @abstractmethod
    def tenures(self, moves: Ints, length: int, rng: Generator) -> Ints:
        """The size of the list at each of these move numbers."""

    def windows(self, moves: Ints, length: int, rng: Generator) -> Ints:
        """For each move: the tenure of worsening moves, that of improving ones, and a range of exempt ages."""
        windows = np.zeros((len(moves), 4), np.int64)
        windows[:, 0] = windows[:, 1] = self.tenures(moves, length, rng)
        return windows


@register("tabu_rule", "constant")
class ConstantTenure(TabuRule):
    """A list of fixed size."""

    tenure: int = Field(7, ge=1, le=2**31, description="The size of the list.")

    def tenures(self, moves: Ints, length: int, rng: Generator) -> Ints:
        return np.full(len(moves), self.tenure)


@register("tabu_rule", "sqrt")
class RootTenure(TabuRule):
    """A list of √p moves, rounded."""

    factor: float = Field(1, gt=0, le=1e6, description="A multiple of √p to use instead.")

    def tenures(self, moves: Ints, length: int, rng: Generator) -> Ints:
        return np.full(len(moves), max(1, round(self.factor * math.sqrt(length))))


@register("tabu_rule", "dynamic")
class DynamicTenure(TabuRule):
    """A size that varies between two bounds. The lower is rounded down and the upper up, so some size fits."""

    low: float = Field(0.9, gt=0, le=1e6, description="The lower bound, in `unit`s.")
    high: float = Field(1.1, gt=0, le=1e6, description="The upper bound, in `unit`s.")
    unit: Literal["sqrt", "length", "moves"] = Field("sqrt", description="√p, p, or single moves.")
    order: Literal["random", "pattern"] = Field(
        "random", description="Draw each size, or go up through them."
    )

    def check(self, problem: Problem, space: Space) -> None:
        super().check(problem, space)
        if self.low > self.high:
            raise InputError(f"tabu_rule.low={self.low} is above tabu_rule.high={self.high}. Exchange them.")

    def period(self, length: int) -> int:
        """The moves for which a size is kept."""
        return 1

    def tenures(self, moves: Ints, length: int, rng: Generator) -> Ints:
        unit = {"sqrt": math.sqrt(length), "length": length, "moves": 1}[self.unit]
        low, high = max(1, math.floor(self.low * unit + 1e-9)), max(1, math.ceil(self.high * unit - 1e-9))
        turns = moves // self.period(length)
        if self.order == "pattern":
            return low + turns % (high - low + 1)
        return rng.integers(low, high, turns[-1] - turns[0] + 1, endpoint=True)[turns - turns[0]]


@register("tabu_rule", "taillard")
class TaillardTenure(DynamicTenure):
    """A size between 0.9p and 1.1p, redrawn every 2.2p moves. It is meant for swaps: on bits, most flips are tabu."""

    source = "Fouskakis and Draper, section 5.2.2"
    unit: Literal["sqrt", "length", "moves"] = Field("length", description="√p, p, or single moves.")

    def period(self, length: int) -> int:
        return math.ceil(2.2 * length - 1e-9)


@register("tabu_rule", "attribute")
class AttributeTenure(DynamicTenure):
    """A dynamic size, which is larger for the more attractive moves: those that improved the value."""

    factor: float = Field(2, gt=0, le=1e3, description="How much longer an improving move stays tabu.")

    def windows(self, moves: Ints, length: int, rng: Generator) -> Ints:
        windows = super().windows(moves, length, rng)
        windows[:, 1] = np.ceil(windows[:, 1] * self.factor)
        return windows


@register("tabu_rule", "moving_gap")
class MovingGap(RootTenure):
    """A list whose older half has a gap of free moves, which moves on every `period` moves."""

    source = "Fouskakis and Draper, section 5.2.2"
    factor: float = Field(2, gt=0, le=1e6, description="The size of the list, as a multiple of √p.")
    period: int = Field(10, ge=1, description="The moves for which the gap stays in place.")

    def windows(self, moves: Ints, length: int, rng: Generator) -> Ints:
        windows = super().windows(moves, length, rng)
        size = int(windows[0, 0])
        width = size // 4
        windows[:, 2] = size - size // 2 + 1 + moves // self.period % (size // 2 - width + 1)
        windows[:, 3] = windows[:, 2] + width
        return windows


@register("tabu_rule", "ranges")
class ThreeRanges(TabuRule):
    """A small, a medium and a large list in turn."""

    source = "Fouskakis and Draper, section 5.2.2"
    factors: list[PositiveFloat] = Field(
        [0.5, 1, 2], min_length=1, description="The sizes, as multiples of √p."
    )
    period: int = Field(50, ge=1, description="The moves for which a size is kept.")

    def tenures(self, moves: Ints, length: int, rng: Generator) -> Ints:
        sizes = np.maximum(1, np.round(np.multiply(self.factors, math.sqrt(length)))).astype(np.int64)
        return sizes[moves // self.period % len(sizes)]
