"""Estimation-of-distribution algorithms: fit a distribution to the better members, and draw the next from it."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field, NonNegativeInt

from hyopt.algorithms.population.base import Population, PopulationMethod
from hyopt.algorithms.population.eda_factors import learn_factors, resample_factors, sample_marginals
from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register
from hyopt.operators.genetic.replacements import best_first
from hyopt.operators.genetic.scalings import Exponential, deviation

MAX_FACTOR = 16
MAX_LEARNED_BITS = 10_000


class Estimation(PopulationMethod):
    spaces = ("bits", "integers", "reals")
    bits_only = True
    source = "Mühlenbein and Zimmermann, sections 1, 9 and 10"
    population: int = Field(128, ge=2, le=1_000_000, description="The members.")
    margins: bool = Field(True, description="Keep each bit's chance between 1/p and 1 − 1/p.")

    def select(self, state: Population) -> tuple[Array, Floats]:
        """The members to learn from, and their weights, which sum to 1."""
        raise NotImplementedError

    def factorisation(self, members: Array, weights: Floats, evaluator: Evaluator) -> list[list[int]]:
        """The groups of bits that are drawn together."""
        return []

    def start(self, evaluator: Evaluator) -> Population:
        return Population(*self.no_members(evaluator))

    def advance(self, state: Population, evaluator: Evaluator) -> None:
        if not len(state.members):
            state.members, state.values = self.newcomers(self.population, evaluator)
            return
        members, weights = self.select(state)
        factors = self.factorisation(members, weights, evaluator)
        if evaluator.stopped:
            return
        margin = self.margins / max(members.shape[1], 3)
        ones = np.clip(
            np.einsum("m,mb->b", weights.astype(np.float32), members.astype(np.float32)), margin, 1 - margin
        )
        state.members = sample_marginals(ones.astype(float), self.population, evaluator.rng)
        resample_factors(state.members, members, weights, factors, evaluator.rng)
        state.values = self.score(state.members, evaluator)


class Truncation(Estimation):
    share: float = Field(0.5, gt=0, le=1, description="The best share of the members that is selected.")

    def select(self, state: Population) -> tuple[Array, Floats]:
        count = max(1, round(self.share * self.population))
        return state.members[best_first(state.values)[:count]], np.full(count, 1 / count)


class Factorised(Estimation):
    population: int = Field(1000, ge=2, le=1_000_000, description="The members.")
    factors: list[list[NonNegativeInt]] | None = Field(
        None,
        description="Groups of bits, each drawn given its overlap with earlier ones. Learned if not given.",
    )
    largest: int = Field(6, ge=1, le=MAX_FACTOR, description="The most bits in a learned factor.")

    def start(self, evaluator: Evaluator) -> Population:
        length = self.genes(evaluator).length
        for factor in self.factors or []:
            if not 0 < len(set(factor)) == len(factor) <= MAX_FACTOR or max(factor) >= length:
                raise InputError(
                    f"The factor {factor} must name 1 to {MAX_FACTOR} distinct bits under {length}."
                )
        if self.factors is None and length > MAX_LEARNED_BITS:
            raise InputError(
                f"Factors are learned for up to {MAX_LEARNED_BITS:,} bits. Give algo.factors, or use umda."
            )
        return super().start(evaluator)

    def factorisation(self, members: Array, weights: Floats, evaluator: Evaluator) -> list[list[int]]:
        if self.factors is not None:
            return self.factors
        return learn_factors(members, weights, self.largest, lambda: evaluator.halted)


@register("algo", "umda")
class Umda(Truncation):
    """The univariate marginal distribution algorithm: draw each bit at its frequency among the better members."""


@register("algo", "fda")
class Fda(Factorised, Truncation):
    """The factorised distribution algorithm: UMDA with groups of bits that are drawn together."""

    share: float = Field(0.25, gt=0, le=1, description="The best share of the members that is selected.")


@dataclass
class BoltzmannState(Population):
    chances: Floats
    """On a small space, the probability of each string, whose members are then all strings."""
    beta: float = 0.0


@register("algo", "beda")
class Beda(Factorised):
    """The Boltzmann EDA: weigh members by exp(Δβ f), so that the distribution stays Boltzmann as β grows.

    On a small space it scores every string, and updates the distribution exactly until it has converged.
    On a larger one it fits factors to a weighted population, as FDA does.
    """

    step: float = Field(
        1, gt=0, le=100, description="Δβ, in units of one over the values' standard deviation."
    )
    exact_bits: int = Field(10, ge=0, le=20, description="The most bits for which the distribution is exact.")

    def start(self, evaluator: Evaluator) -> BoltzmannState:
        return BoltzmannState(**vars(super().start(evaluator)), chances=np.empty(0))

    def advance(self, state: BoltzmannState, evaluator: Evaluator) -> None:  # type: ignore[override]
        genes = self.genes(evaluator)
        if genes.length > self.exact_bits:
            super().advance(state, evaluator)
        elif not len(state.members):
            self.newcomers(len(evaluator.starts), evaluator)
            members = genes.at(np.arange(genes.size()))
            state.members, state.values = members, self.score(members, evaluator)
            state.chances = np.full(len(members), 1 / len(members))
        elif state.chances[state.values < state.values.max()].sum() < 1e-9:
            evaluator.finish()
        else:
            state.chances, rise = self._tilt(state.chances, state.values)
            state.beta += rise

    def select(self, state: Population) -> tuple[Array, Floats]:
        return state.members, self._tilt(np.full(self.population, 1 / self.population), state.values)[0]

    def _tilt(self, chances: Floats, values: Floats) -> tuple[Floats, float]:
        finite = np.isfinite(values) & (chances > 0)
        spread = deviation(values[finite], chances[finite]) if finite.any() else 0
        if spread:
            with np.errstate(over="ignore"):  # Members whose chance is 0 already may lie very far below.
                values = (values - values[finite].max()) / spread
            tilted = chances * Exponential(beta=self.step).fitness(values)
        else:
            tilted = chances * (values == values.max())
        return tilted / tilted.sum(), self.step / spread if spread else 0.0
