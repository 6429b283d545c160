"""Differential evolution, which follows curved and correlated valleys where steps along one entry cannot."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from hyopt.algorithms.population.base import Population, PopulationMethod
from hyopt.core.errors import InputError
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register
from hyopt.core.spaces import Box
from hyopt.operators.genetic.replacements import best_first


@dataclass
class DifferentialState(Population):
    scale: float = 0.5
    mixing: float = 0.5
    """With `scale`, the centre of the settings that have lately succeeded."""


@register("algo", "de")
class DifferentialEvolution(PopulationMethod):
    """Differential evolution that adapts its own rates: step towards a good member and along a difference of two.

    A population that has collapsed to a point is drawn afresh.
    """

    source = "Zhang and Sanderson's JADE, without its archive"
    spaces = ("integers", "reals")
    population: int = Field(40, ge=4, le=1_000_000, description="The members.")
    leaders: float = Field(0.2, gt=0, le=1, description="The best share, towards which members step.")

    def start(self, evaluator: Evaluator) -> DifferentialState:
        if self.genes(evaluator).kind == "bits":
            raise InputError("algo=de works on the numbers themselves. Choose coding=direct.")
        return DifferentialState(*self.no_members(evaluator))

    def advance(self, state: DifferentialState, evaluator: Evaluator) -> None:
        space, rng, size = evaluator.space, evaluator.rng, self.population
        assert isinstance(space, Box)
        self.catch_up(state, evaluator)
        members = state.members
        if not len(members) or np.all(np.ptp(members, axis=0) <= 1e-9 * (space.high - space.low)):
            members = evaluator.sample(size)
            state.members, state.values = members, evaluator.evaluate(members)
            state.scale = state.mixing = 0.5
            return

        scales = np.clip(np.abs(state.scale + 0.1 * rng.standard_cauchy(size)), 0.05, 1)
        mixings = np.clip(rng.normal(state.mixing, 0.1, size), 0, 1)
        leaders = best_first(state.values)[rng.integers(max(2, round(self.leaders * size)), size=size)]
        one = rng.integers(size, size=size)
        other = (one + rng.integers(1, size, size=size)) % size
        steps = scales[:, None] * (members[leaders] - members + members[one] - members[other])
        moving = rng.random(members.shape) < mixings[:, None]
        moving[np.arange(size), rng.integers(space.length, size=size)] = True
        # Going at most halfway to a bound keeps members from piling up on it.
        reach = 0.5 if space.kind == "reals" else 1
        steps = np.clip(steps * moving, reach * (space.low - members), reach * (space.high - members))
        trials = space.clipped(members + steps)

        values = evaluator.evaluate(trials)
        if (better := values > state.values).any():
            state.scale += 0.1 * (scales[better] @ scales[better] / scales[better].sum() - state.scale)
            state.mixing += 0.1 * (mixings[better].mean() - state.mixing)
        kept = values >= state.values
        members[kept], state.values[kept] = trials[kept], values[kept]
