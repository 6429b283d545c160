"""A race for noisy subsets: scout many cheaply, and spend replicates only where the top k is in doubt."""

from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from pydantic import Field

from hyopt.algorithms.race.entrants import Entrants
from hyopt.algorithms.race.proposals import Scout
from hyopt.algorithms.race.surrogate import Belief
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.evaluation import ledger
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register

_MAX_CONTESTED = 100
"""A longer list is filled from the model, whose work grows with the cube of this."""
_USUAL_ROUND, _MAX_ROUND = 600, 8192
"""Evaluations. Rounds grow with what is spent, so that planning stays a small part of the time."""
_LEAST_SCOUTING, _MOST_SCOUTING = 0.04, 0.8
_SCOUTING_FOR_EACH_FIND = 0.1
_IDLE_ROUNDS = 20
"""So many rounds in a row with nothing new and nothing in doubt end the race."""


@dataclass
class Standing:
    """The state of a race between rounds."""

    entrants: Entrants
    scout: Scout
    belief: Belief
    scouting: float = _MOST_SCOUTING
    """The share of a round that goes to new solutions."""
    called: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The entrants that the next round races, and in `extra` the replicates that each gets."""
    extra: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    idle_rounds: int = 0


@register("algo", "race")
class Race(Algorithm):
    """Scout many subsets cheaply, and spend replicates only where the top k is still in doubt.

    Each round proposes variations of the leaders and takes one reading of each: the problem's proxy, or
    else a first replicate. A Gaussian process joins the readings, the known costs and all replicates so far.
    Further replicates go to the solutions whose side of the k-th place is cheapest to learn.
    """

    source = "After the knowledge gradient of Frazier, Powell and Dayanik (2009)"
    spaces = ("bits",)
    own_replicates = True
    proxy: bool = Field(True, description="Scout with the problem's noise-free proxy, if it has one.")

    def start(self, evaluator: Evaluator) -> Standing:
        space = evaluator.space
        nobody = Entrants.of(np.empty((0, space.length), space.dtype), np.empty(0), np.empty(0))
        _thread_pools()  # Loading is outside the budget.
        return Standing(nobody, Scout.new(evaluator.problem), Belief(np.zeros(space.length)))

    def advance(self, state: Standing, evaluator: Evaluator) -> None:
        spent = int(evaluator.tally.evaluations)
        size = min(max(16, min(spent, _USUAL_ROUND), spent // 4), _MAX_ROUND)
        if len(state.called):
            self._race(state, evaluator)
        _trim(state, evaluator)
        veterans = len(state.entrants)
        if not evaluator.stopped:
            self._scout(state, max(1, int(size * state.scouting)) if len(state.called) else size, evaluator)
        if len(state.entrants):
            with _thread_pools().limit(limits=1):
                self._plan(state, veterans, size, evaluator)
        state.idle_rounds = state.idle_rounds + 1 if evaluator.tally.evaluations == spent else 0
        if state.idle_rounds:
            ledger.pay(evaluator.tally, 0, not evaluator.stopped)
        if state.idle_rounds >= _IDLE_ROUNDS:
            evaluator.finish()

    def ranking(self, state: Standing, evaluator: Evaluator) -> tuple[Array, Floats] | None:
        if not evaluator.sampler or not len(state.entrants):
            return None
        best = state.entrants.best(evaluator.terms.top_k)
        return state.entrants.solutions[best], state.entrants.scores[best]

    def _opening(self, evaluator: Evaluator) -> int:
        """The replicates that a reading takes. The race leaves them out, as they chose who runs in it."""
        return int(evaluator.problem.noisy and not (self.proxy and evaluator.problem.has_proxy))

    def _scout(self, state: Standing, count: int, evaluator: Evaluator) -> None:
        corrections = state.belief.effects + state.belief.slopes[-1]
        solutions = state.scout.propose(state.entrants, count, corrections, evaluator)
        if not evaluator.sampler:
            values = evaluator.evaluate(solutions)
        elif self._opening(evaluator):
            samples = evaluator.replicates(solutions, [1] * len(solutions))
            values = np.array([sample[0] if len(sample) else np.nan for sample in samples])
        else:
            values = evaluator.sampler.proxies(solutions)
        usable = np.flatnonzero(np.isfinite(values))
        # What the budget did not reach stays open to a resumed run.
        state.scout.remember(solutions[usable] if evaluator.stopped else solutions)
        costs = evaluator.problem.costs(solutions[usable])
        state.entrants.extend(Entrants.of(solutions[usable], costs, values[usable]))

    def _race(self, state: Standing, evaluator: Evaluator) -> None:
        entrants, rows, opening = state.entrants, state.called, self._opening(evaluator)
        wanted = opening + entrants.counts[rows] + state.extra
        samples = evaluator.replicates(entrants.solutions[rows], wanted)
        entrants.counts[rows] = [len(sample[opening:]) for sample in samples]
        failed = rows[~np.isfinite([sample.sum() for sample in samples])]
        if len(failed):
            entrants.keep(np.delete(np.arange(len(entrants)), failed))

    def _plan(self, state: Standing, veterans: int, size: int, evaluator: Evaluator) -> None:
        """Score all entrants afresh, and share the next round out between scouting and racing."""
        entrants, top_k = state.entrants, min(evaluator.terms.top_k, _MAX_CONTESTED)
        readings = entrants.tempered_readings()
        state.scout.learn(entrants.solutions, readings)
        if not (sampler := evaluator.sampler):
            return
        pool, opening = sampler.pool, self._opening(evaluator)
        leaders, variances = state.belief.update(
            entrants,
            readings,
            additive=entrants.totals(state.scout.effects),
            trust=0.5 if opening else 1.0,
            top_k=top_k,
            samples_of=lambda rows: [
                each[opening:] for each in pool.samples(pool.entries(entrants.solutions[rows]))
            ],
        )
        # Scouting lasts for as long as newcomers reach the top, and gives way towards the end.
        wished = state.scouting / 2 + _SCOUTING_FOR_EACH_FIND * np.count_nonzero(leaders[:top_k] >= veterans)
        most = _MOST_SCOUTING * min(1, 1.4 - evaluator.progress)
        state.scouting = float(np.clip(wished, _LEAST_SCOUTING, most))
        budget = int(size * (1 - state.scouting))
        extra = state.belief.allot(
            entrants.scores[leaders], variances, entrants.counts[leaders], top_k, budget
        )
        state.called, state.extra = leaders[extra > 0], extra[extra > 0]
        if len(raced := leaders[entrants.counts[leaders] > 0]):
            sampler.crown(entrants.solutions[raced[0]], entrants.scores[raced[0]])


def _trim(state: Standing, evaluator: Evaluator) -> None:
    """Bound the memory, by keeping the best entrants and the latest."""
    entrants = state.entrants
    room = max(evaluator.terms.top_k, min(2048, 2**23 // evaluator.space.length))
    if len(entrants) > 3 * room:
        entrants.keep(np.union1d(entrants.best(room), np.arange(len(entrants) - room, len(entrants))))
        state.scout.forget_all_but(entrants.solutions)


@cache
def _thread_pools() -> Any:
    """BLAS is kept to one thread: the matrices are small, and rounding must not depend on the cores."""
    import scipy.linalg  # noqa: F401 - It brings a BLAS of its own.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
