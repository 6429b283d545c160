"""The genetic algorithm, and Genitor, which is one setting of it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field

from hyopt.algorithms.population.base import Population, PopulationMethod
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import register, slot
from hyopt.core.spaces import Space
from hyopt.operators.genetic.crossovers import Crossover
from hyopt.operators.genetic.mutations import Mutation
from hyopt.operators.genetic.rates import Rates
from hyopt.operators.genetic.replacements import Replacement, SurvivalPool, best_first
from hyopt.operators.genetic.selections import Selection

_OPERATORS = {
    "bits": {"crossover": "uniform", "mutation": "flip"},
    "permutations": {"crossover": "pmx", "mutation": "shift"},
    "integers": {"crossover": "uniform", "mutation": "step"},
    "reals": {"crossover": "blend", "mutation": "step"},
    "subsets": {"crossover": "deal", "mutation": "swap"},
    "categories": {"crossover": "uniform", "mutation": "relabel"},
}
_MAX_BROOD_FACTOR, _MAX_BROOD_GENES = 32, 2**16


@dataclass
class Generation(Population):
    brood: Array
    """Scored, and waiting to join the members."""
    brood_values: Floats
    parents: Ints
    repetition: int = 0
    generation: int = 0
    brood_factor: int = 1
    """How many times the replacement's number of children the next brood has."""


@register("algo", "ga")
class GeneticAlgorithm(PopulationMethod):
    """A genetic algorithm: select parents, cross and mutate them, and let the children compete for places.

    The printed algorithm redraws part of the population in every generation; here that happens between
    repetitions, as the paper's text has it. Starting solutions seed the first population.
    """

    source = "Fouskakis and Draper, Algorithm 3"
    selection: Selection = slot("tournament")
    crossover: Crossover = slot(
        description="By default `uniform`; `pmx` on orders; `blend` on reals; `deal` on subsets."
    )
    mutation: Mutation = slot(
        description="By default `flip`; `shift` on orders; `step` on numbers; `swap` on subsets; else `relabel`."
    )
    rates: Rates = slot("fixed")
    replacement: Replacement = slot("distinct", "`distinct` by default, which is elitist.")
    repetitions: int = Field(1, ge=1, description="The equal parts that the budget is cut into.")
    keep: float = Field(0.2, ge=0, le=1, description="γ, the best share that a new repetition keeps.")

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        return _OPERATORS[space.kind].get(key) or super().default_for(key, problem, space)

    def start(self, evaluator: Evaluator) -> Generation:
        self.replacement.children(self.population)  # Refuses a population that is too small for it.
        return Generation(
            *self.no_members(evaluator), *self.no_members(evaluator), np.empty((0, 2), np.int64)
        )

    def free_steps(self) -> int:
        return max(100 * self.replacement.children(self.population), 500)

    def advance(self, state: Generation, evaluator: Evaluator) -> None:
        known = evaluator.discoveries
        self.conceive(state, evaluator)
        self.admit(state, evaluator)
        if self.replacement.takes_any_number and evaluator.budget.name != "steps":
            new = (evaluator.discoveries - known) / self.population
            if new > 0.5:
                state.brood_factor = max(state.brood_factor // 2, 1)
            elif new < 0.25 and state.brood_factor * state.members.size < _MAX_BROOD_GENES:
                state.brood_factor = min(2 * state.brood_factor, _MAX_BROOD_FACTOR)

    def conceive(self, state: Generation, evaluator: Evaluator) -> None:
        """Make and score a brood: newcomers for the free places, or else children."""
        self.catch_up(state, evaluator)
        last = self.repetitions - 1
        repetition = last and min(int(evaluator.progress * self.repetitions), last)
        if repetition > state.repetition:
            kept = best_first(state.values)[: math.ceil(self.keep * self.population - 1e-9)]
            state.members, state.values = state.members[kept], state.values[kept]
            state.repetition, state.brood_factor = repetition, 1
        if free := self.population - len(state.members):
            state.brood, state.brood_values = self.newcomers(free, evaluator)
        else:
            state.brood = self._children(state, evaluator)
            state.brood_values = self.score(state.brood, evaluator)

    def admit(self, state: Generation, evaluator: Evaluator) -> None:
        """Form the next generation from the members and the brood."""
        members, values = (
            np.concatenate([state.members, state.brood]),
            np.concatenate([state.values, state.brood_values]),
        )
        if len(members) > self.population:
            survivors = self.replacement(
                SurvivalPool(members, values, self.population, state.parents), evaluator.rng
            )
            members, values = members.take(survivors, axis=0), values[survivors]
        state.members, state.values, state.brood = members, values, members[:0]
        state.generation += 1

    def _children(self, state: Generation, evaluator: Evaluator) -> Array:
        context, count = (
            self.context(evaluator),
            state.brood_factor * self.replacement.children(self.population),
        )
        pairs = -(-count // 2)
        parents = self.selection(state.members, state.values, 2 * pairs, context)
        odds = self.rates(state.members, parents, context)
        # Parents come in random order, so the pairs that are crossed may as well be the first.
        crossed = context.rng.binomial(pairs, odds.crossover)
        state.parents = parents.reshape(2, pairs).T
        children = state.members.take(state.parents.ravel(), axis=0)
        if crossed:
            mothers, fathers = children[0 : 2 * crossed : 2], children[1 : 2 * crossed : 2]
            offspring = self.crossover(mothers.copy(), fathers.copy(), context)
            if (
                np.shape(offspring[0]) != mothers.shape
                or np.shape(offspring[-1]) != mothers.shape
                or len(offspring) != 2
            ):
                raise InputError(f"{self.crossover.label()} must return two arrays shaped like the parents.")
            mothers[:], fathers[:] = offspring
        self.mutation(children[2 * crossed if odds.exclusive else 0 : count], odds.boost, context)
        return children[:count]


@register("algo", "genitor")
class Genitor(GeneticAlgorithm):
    """Genitor: select by rank, make one child, and let it replace the worst member."""

    source = "Fouskakis and Draper, section 4.5"
    selection: Selection = slot("rank")
    replacement: Replacement = slot("steady_state")
