"""CHC: cross-generational elitism, heterogeneous recombination and cataclysmic mutation."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from hyopt.algorithms.population.base import Population, PopulationMethod
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register
from hyopt.operators.genetic.crossovers import HalfUniform
from hyopt.operators.genetic.replacements import Distinct, SurvivalPool

_HUX = HalfUniform()
_PARENTS_WIN_TIES = Distinct(children_first=False)


@dataclass
class ChcState(Population):
    threshold: float
    """d: parents mate only if half their distance exceeds it."""


@register("algo", "chc")
class Chc(PopulationMethod):
    """CHC: cross only distant parents, by HUX, keep the best distinct strings, and diverge once nothing changes.

    The paper's divergence rate of 0.5 would erase the best member from its copies, so the default is 0.35.
    """

    source = "Fouskakis and Draper, section 4.6"
    spaces = ("bits", "integers", "reals")
    bits_only = True
    divergence: float = Field(0.35, gt=0, lt=1, description="r, the share of bits that a restart flips.")

    def start(self, evaluator: Evaluator) -> ChcState:
        return ChcState(*self.no_members(evaluator), self.genes(evaluator).length / 4)

    def advance(self, state: ChcState, evaluator: Evaluator) -> None:
        self.catch_up(state, evaluator)
        if not len(state.members):
            state.members, state.values = self.newcomers(self.population, evaluator)
        elif state.threshold < 0:
            self._diverge(state, evaluator)
        elif not self._breed(state, evaluator):
            state.threshold -= 1

    def _breed(self, state: ChcState, evaluator: Evaluator) -> bool:
        """Tell whether any child survived."""
        pairs = evaluator.rng.permutation(self.population)[: self.population // 2 * 2].reshape(-1, 2)
        mothers, fathers = state.members[pairs[:, 0]], state.members[pairs[:, 1]]
        distant = np.bitwise_count(np.packbits(mothers != fathers, axis=1)).sum(axis=1) / 2 > state.threshold
        if not distant.any():
            return False
        children = np.concatenate(_HUX(mothers[distant], fathers[distant], self.context(evaluator)))
        values = np.concatenate([state.values, self.score(children, evaluator)])
        members = np.concatenate([state.members, children])
        survivors = _PARENTS_WIN_TIES(SurvivalPool(members, values, self.population, pairs), evaluator.rng)
        state.members, state.values = members[survivors], values[survivors]
        return bool(survivors.max() >= self.population)

    def _diverge(self, state: ChcState, evaluator: Evaluator) -> None:
        best, length = state.values.argmax(), state.members.shape[1]
        flips = np.tile(np.arange(length) < max(1, round(self.divergence * length)), (self.population - 1, 1))
        copies = state.members[best] ^ evaluator.rng.permuted(flips, axis=1)
        state.values = np.concatenate([state.values[[best]], self.score(copies, evaluator)])
        state.members = np.concatenate([state.members[[best]], copies])
        state.threshold = self.divergence * (1 - self.divergence) * length
