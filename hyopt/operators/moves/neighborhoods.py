"""Neighborhoods: which moves lead away from a solution, and how likely each is to be proposed."""

import math
from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, NonNegativeFloat

from hyopt.core.algorithm import Part
from hyopt.core.arrays import Array, Floats, Ints, constant
from hyopt.core.discrete_spaces import Subsets
from hyopt.core.errors import InputError
from hyopt.core.grid import EXCHANGE, RELABEL, REPLACE, STRIDE, SUGGESTED, Grid
from hyopt.core.moves import FLIP, FLIPS, REVERSE, SHIFT, STEP, SWAP
from hyopt.core.problem import Problem
from hyopt.core.registry import build, register
from hyopt.core.spaces import Space

STAGES = 16
_DEFAULT_MEMBERS: dict[str, list[Any]] = {
    "bits": ["flip", "swap"],
    "permutations": ["swap", "shift", "two_opt"],
    "categories": ["relabel", "swap"],
}


class Columns(NamedTuple):
    """Kinds of move with their reaches. `weights` has a row for each stage of the run."""

    kinds: Ints
    reaches: Floats
    weights: Floats

    def widening(self, stages: int, first_reach: float = 0) -> Columns:
        """Stages that begin with the shortest moves and any up to `first_reach`, and grow until all are in."""
        lengths = np.where(np.isin(self.kinds, (REPLACE, RELABEL)), 1, np.abs(self.reaches))
        extents, ranks = np.unique(np.maximum(lengths, first_reach), return_inverse=True)
        limits = (
            np.arange(len(extents)) if len(extents) <= stages else np.geomspace(1, len(extents), stages) - 1
        )
        return self._replace(weights=(self.weights[0] + 1e-300) * (ranks <= np.round(limits)[:, None]))

    def grid(self, space: Space) -> Grid:
        cumulative = np.cumsum(self.weights, axis=1)
        return Grid(
            kinds=constant(self.kinds, np.int64),
            reaches=constant(self.reaches, float),
            cumulative=constant(cumulative / cumulative[:, -1:], float),
            even=bool(np.all(self.weights == self.weights[:, :1])),
            low=constant(space.low, float),
            high=constant(space.high, float),
            real=space.kind == "reals",
            picks=np.zeros(int(self.reaches[self.kinds == FLIPS].max(initial=2)), np.int64),
        )


def columns_of(kind: int, reaches: ArrayLike, weights: float | list[float] = 1.0) -> Columns:
    reaches = np.asarray(reaches, dtype=float)
    return Columns(np.full(len(reaches), kind), reaches, np.ones((1, len(reaches))) * weights)


class Neighborhood(Part):
    group: ClassVar[str] = "neighborhood"

    @abstractmethod
    def columns(self, problem: Problem) -> Columns:
        """The moves that can be made at each position."""


def default_neighborhood(space: Space) -> str:
    usual = {"bits": "flip", "permutations": "mixture", "subsets": "swap", "categories": "relabel"}
    return usual.get(space.kind, "strides")


def widest_neighborhood(space: Space) -> str:
    """The default of methods that vary the length of their moves."""
    return "hamming" if space.kind == "bits" else default_neighborhood(space)


@register("neighborhood", "flip")
class Flip(Neighborhood):
    """Flip one bit."""

    spaces = ("bits",)
    source = "Fouskakis and Draper, section 3.3"

    def columns(self, problem: Problem) -> Columns:
        return columns_of(FLIP, [1])


@register("neighborhood", "swap")
class Swap(Neighborhood):
    """Exchange two items or labels, or a one and a zero."""

    spaces = ("bits", "permutations", "subsets", "categories")
    source = "Fouskakis and Draper, section 4.4.5"

    def columns(self, problem: Problem) -> Columns:
        space = problem.space
        if isinstance(space, Subsets):
            # Few pairs of positions may differ, so a column is one of the rarer bits.
            ranks = np.arange(1, max(min(space.k, space.length - space.k), 1) + 1)
            return columns_of(REPLACE, ranks if 2 * space.k <= space.length else -ranks)
        return columns_of(EXCHANGE if space.kind == "bits" else SWAP, _distances(space))


@register("neighborhood", "relabel")
class Relabel(Neighborhood):
    """Give one entry any other label."""

    spaces = ("categories",)

    def columns(self, problem: Problem) -> Columns:
        return columns_of(RELABEL, np.arange(1, max(problem.space.high[0], 1) + 1))


@register("neighborhood", "flip_swap")
class FlipThenSwap(Neighborhood):
    """Flips and two-bit swaps. Cyclic proposals make all flips, then all swaps; random ones half of each."""

    spaces = ("bits",)
    source = "Fouskakis and Draper, section 4.4.5"

    def columns(self, problem: Problem) -> Columns:
        return Mixture(members=["flip", "swap"], start=[1, 1]).columns(problem)


@register("neighborhood", "hamming")
class Hamming(Neighborhood):
    """Any string at distance 1 to `size`, all equally likely. Scans sample those beyond distance 1."""

    spaces = ("bits",)
    source = "Mühlenbein and Zimmermann, section 4"
    size: int = Field(4, ge=1, le=1000, description="The most bits that are flipped.")

    def columns(self, problem: Problem) -> Columns:
        distances = range(1, min(self.size, problem.space.length) + 1)
        counts = [math.comb(problem.space.length, distance) for distance in distances]
        most = max(counts)
        return columns_of(FLIPS, distances, [count / most for count in counts])


@register("neighborhood", "steps")
class WholeSteps(Neighborhood):
    """Add one of ±1 to ±`size` to an entry. A step out of bounds is rejected, and counts as a step."""

    spaces = ("integers",)
    source = "Mühlenbein and Zimmermann, section 6"
    size: int = Field(1, ge=1, le=1_000_000, description="The longest step.")

    def columns(self, problem: Problem) -> Columns:
        return columns_of(STEP, _both_ways(np.arange(1, self.size + 1)))


@register("neighborhood", "strides")
class Strides(Neighborhood):
    """Step along one entry, on a scale of 1, 1/4, 1/16... of its range, stopping at the bounds."""

    spaces = ("integers", "reals")
    source = "Fouskakis and Draper, section 3.2.2"
    finest: float = Field(
        1e-5, gt=0, le=1, description="The smallest scale for reals; integers go down to 1."
    )

    def columns(self, problem: Problem) -> Columns:
        space = problem.space
        finest = self.finest if space.kind == "reals" else 1 / max(np.max(space.high - space.low), 1)
        return columns_of(STRIDE, _both_ways(0.25 ** np.arange(math.ceil(-math.log(finest, 4)) + 1)))


@register("neighborhood", "shift")
class Shift(Neighborhood):
    """Move one item to another position."""

    spaces = ("permutations",)
    source = "Fouskakis and Draper, section 4.4.8"

    def columns(self, problem: Problem) -> Columns:
        return columns_of(SHIFT, _both_ways(_distances(problem.space))[: max(problem.space.length - 1, 1)])


@register("neighborhood", "two_opt")
class TwoOpt(Neighborhood):
    """Reverse a run of items."""

    spaces = ("permutations",)
    source = "Fouskakis and Draper, section 4.4.5"

    def columns(self, problem: Problem) -> Columns:
        return columns_of(REVERSE, _distances(problem.space))


@register("neighborhood", "near")
class Near(Neighborhood):
    """The moves that the problem suggests: for a tour, 2-opt and Or-opt moves that join nearby cities."""

    spaces = ("permutations",)

    def check(self, problem: Problem, space: Space) -> None:
        super().check(problem, space)
        if not problem.suggestions:
            raise InputError(
                "neighborhood=near needs a problem that suggests moves, such as tsp. Try two_opt."
            )

    def columns(self, problem: Problem) -> Columns:
        return columns_of(SUGGESTED, np.arange(problem.suggestions))


@register("neighborhood", "shrinking")
class Shrinking(Neighborhood):
    """Another neighborhood, whose longest moves are dropped as the temperature falls or the run goes on."""

    source = "Fouskakis and Draper, section 3.2.2"
    base: str | dict[str, Any] | None = Field(
        None, description="The neighborhood at the start; `hamming` on bits, or else the usual one."
    )

    def columns(self, problem: Problem) -> Columns:
        columns = _columns(self.base or widest_neighborhood(problem.space), problem).widening(STAGES)
        return columns._replace(weights=columns.weights[::-1])


@register("neighborhood", "mixture")
class Mixture(Neighborhood):
    """Several neighborhoods, with weights that change evenly from `start` to `end` over the run."""

    source = "Fouskakis and Draper, section 3.2.2"
    members: list[str | dict[str, Any]] | None = Field(
        None,
        min_length=1,
        description="By default `swap` with `flip`, with `relabel`, or with `shift` and `two_opt`; or `strides`.",
    )
    start: list[NonNegativeFloat] | None = Field(None, description="A weight for each; by default its size.")
    end: list[NonNegativeFloat] | None = Field(None, description="The final weights, if they change.")

    def columns(self, problem: Problem) -> Columns:
        members = (
            self.members or _DEFAULT_MEMBERS.get(problem.space.kind) or [default_neighborhood(problem.space)]
        )
        parts = [_columns(name, problem) for name in members]
        start = self.start or [part.weights[0].sum() for part in parts]
        end = self.end or start
        if {len(start), len(end)} != {len(parts)} or not sum(start) or not sum(end):
            raise InputError(f"neighborhood.start and .end need {len(parts)} weights each, not all zero.")
        shares = np.linspace(
            np.divide(start, sum(start)), np.divide(end, sum(end)), STAGES if self.end else 1
        )
        weights = np.hstack(
            [shares[:, [k]] * part.weights[0] / part.weights[0].sum() for k, part in enumerate(parts)]
        )
        kinds = np.concatenate([part.kinds for part in parts])
        reaches = np.concatenate([part.reaches for part in parts])
        return Columns(kinds, reaches, np.round(weights / weights.max(), 14))


def _columns(choice: str | dict[str, Any], problem: Problem) -> Columns:
    return build("neighborhood", choice).resolved(problem).columns(problem)


def _distances(space: Space) -> Ints:
    """Positions are counted round a circle, so that each has the same number of partners."""
    return np.arange(1, max(space.length // 2, 1) + 1)


def _both_ways(reaches: Array) -> Array:
    return np.column_stack([reaches, -reaches]).ravel()
