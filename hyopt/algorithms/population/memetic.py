"""Genetic algorithms whose children are improved by a single-solution method before they compete."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from pydantic import Field

from hyopt.algorithms.local.base import LocalMethod
from hyopt.algorithms.local.iterated import IteratedLocalSearch
from hyopt.algorithms.population.genetic import Generation, GeneticAlgorithm
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import register, slot
from hyopt.core.spaces import Space
from hyopt.operators.genetic.replacements import best_first


@dataclass
class MemeticState(Generation):
    inner: Any = None
    waiting: int = 0
    """How many of the brood are still to be improved; `order` lists them, best first."""
    order: Any = None
    last_step: int = 0
    """The step at which the improvement in hand ends, or 0."""


class Memetic(GeneticAlgorithm):
    """All inner evaluations come out of the one budget."""

    default_improver: ClassVar[dict[str, Any]]

    population: int = Field(10, ge=2, le=1_000_000, description="The members.")
    improver: LocalMethod = slot(description="The single-solution method.")
    effort: float = Field(
        10, gt=0, le=1e6, description="The most steps for one child, in sizes of its neighborhood."
    )
    share: float = Field(1, gt=0, le=1, description="The best share of a brood that is improved.")
    period: int = Field(1, ge=1, description="Improve in one generation out of so many.")

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        return self.default_improver if key == "improver" else super().default_for(key, problem, space)

    def space_of(self, key: str, space: Space, earlier: Any) -> Space:
        return space if key == "improver" else super().space_of(key, space, earlier)

    def free_steps(self) -> int:
        return self.improver.free_steps()

    def start(self, evaluator: Evaluator) -> MemeticState:
        return MemeticState(**vars(super().start(evaluator)), inner=self.improver.start(evaluator))

    def advance(self, state: MemeticState, evaluator: Evaluator) -> None:  # type: ignore[override]
        if not len(state.brood):
            self.conceive(state, evaluator)
            state.order = best_first(state.brood_values)
            state.waiting = 0 if state.generation % self.period else math.ceil(self.share * len(state.brood))
        elif state.waiting:
            self._improve(state, state.order[state.waiting - 1], evaluator)
        else:
            self.admit(state, evaluator)

    def _improve(self, state: MemeticState, child: int, evaluator: Evaluator) -> None:
        walker, space = state.inner.walker, evaluator.space
        if not state.last_step:
            self.improver.begin(state.inner, self.coding.decode(state.brood[child : child + 1], space)[0])
            state.last_step = evaluator.steps + math.ceil(
                self.effort * self.improver.neighborhood_size(state.inner)
            )
        with evaluator.until(step=state.last_step):
            over = self.improver.proceed(state.inner, evaluator)
        if over or evaluator.steps >= state.last_step:
            state.brood[child] = self.coding.encode(walker.best[None], space)[0]
            state.brood_values[child] = walker.cursor.best_value
            state.waiting, state.last_step = state.waiting - 1, 0


@register("algo", "gls")
class GeneticLocalSearch(Memetic):
    """Genetic local search: each child climbs to a local optimum.

    It climbs by the problem's own local improvement if there is one. With `ls` as the improver,
    `algo.improver.share` makes the climb partial.
    """

    source = "Fouskakis and Draper, Algorithm 4"
    default_improver: ClassVar[dict[str, Any]] = {"name": "ls"}

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        if key == "improver" and problem.has_local_optimizer:
            return IteratedLocalSearch(patience=0)
        return super().default_for(key, problem, space)


@register("algo", "gsa")
class GeneticAnnealing(Memetic):
    """Genetic annealing: each child is annealed at a constant, moderate temperature, and its best state kept."""

    source = "Fouskakis and Draper, section 4.4.10"
    default_improver: ClassVar[dict[str, Any]] = {"name": "sa", "schedule": "constant"}


@register("algo", "gts")
class GeneticTabuSearch(Memetic):
    """A genetic algorithm in which each child is improved by a short tabu search."""

    source = "Fouskakis and Draper, section 7"
    default_improver: ClassVar[dict[str, Any]] = {"name": "tabu"}


@register("algo", "gbit")
class GBitImprovement(GeneticLocalSearch):
    """G-bit improvement: now and then, the most promising children climb to local optima and rejoin."""

    source = "Fouskakis and Draper, section 4.4.10"
    population: int = Field(50, ge=2, le=1_000_000, description="The members.")
    share: float = Field(0.05, gt=0, le=1, description="The best share of a brood that is improved.")
    period: int = Field(5, ge=1, description="Improve in one generation out of so many.")
