"""What the population methods share: members held as genes, and scored through a coding."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.problem import Problem
from hyopt.core.registry import slot
from hyopt.core.spaces import Space
from hyopt.operators.genetic.codings import Coding
from hyopt.operators.genetic.context import Context

MAX_GENES = 2**28
"""In a whole population."""


@dataclass
class Population:
    members: Array
    values: Floats
    estimate_version: int = field(default=0, kw_only=True)


class PopulationMethod(Algorithm):
    """Its state is a `Population`, which is empty before the first generation."""

    bits_only: ClassVar[bool] = False
    """Whether numbers must be coded in bits."""

    population: int = Field(50, ge=2, le=1_000_000, description="The members.")
    coding: Coding = slot(description="`direct` by default, or `gray` for methods that need bits.")

    def default_for(self, key: str, problem: Problem, space: Space) -> Any:
        return "gray" if self.bits_only and space.kind != "bits" else "direct"

    def space_of(self, key: str, space: Space, earlier: Any) -> Space:
        return earlier["coding"].genes(space) if "coding" in earlier else space

    def genes(self, evaluator: Evaluator) -> Space:
        return self.coding.genes(evaluator.space)

    def context(self, evaluator: Evaluator) -> Context:
        return Context(evaluator.rng, self.genes(evaluator), evaluator.progress)

    def no_members(self, evaluator: Evaluator) -> tuple[Array, Floats]:
        genes = self.genes(evaluator)
        if self.bits_only and genes.kind != "bits":
            raise InputError(f"{self.label()} needs bits. Choose coding=gray or coding=binary.")
        if self.population * genes.length > MAX_GENES:
            raise InputError(
                f"{self.population:,} members of {genes.length:,} genes are too many. Lower algo.population."
            )
        return np.empty((0, genes.length), genes.dtype), np.empty(0)

    def free_steps(self) -> int:
        return 100 * self.population

    def catch_up(self, state: Population, evaluator: Evaluator) -> None:
        """Read noisy values again once they have more replicates, or overrated members would stay for good."""
        if state.estimate_version != evaluator.estimate_version:
            state.estimate_version, values = evaluator.estimate_version, self.score(state.members, evaluator)
            state.values = state.values if evaluator.stopped else values

    def newcomers(self, count: int, evaluator: Evaluator) -> tuple[Array, Floats]:
        """Draw and score members, beginning with the user's own starts."""
        solutions = evaluator.sample(count)
        values = evaluator.evaluate(solutions)
        return self.coding.encode(solutions, evaluator.space), values

    def score(self, genes: Array, evaluator: Evaluator) -> Floats:
        """Score members, and write any repairs back into their genes."""
        solutions = self.coding.decode(genes, evaluator.space)
        values = evaluator.evaluate(solutions)
        if evaluator.problem.constrained:
            genes[:] = self.coding.encode(solutions, evaluator.space)
        return values
