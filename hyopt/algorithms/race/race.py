"""A race for noisy subsets: screen many cheaply, and spend replicates only where the top k is in doubt."""

from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from hyopt.algorithms.blas import load_blas, one_thread
from hyopt.algorithms.race.entrants import Entrants
from hyopt.algorithms.race.proposals import Screening
from hyopt.algorithms.race.surrogate import Surrogate
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Floats, Ints
from hyopt.core.constraints import INFEASIBLE
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register

_MAX_CONTESTED = 100
"""A longer list is filled from the model, whose work grows with the cube of this."""
_FULL_ROUND, _MAX_ROUND = 600, 8192
"""Evaluations. Rounds grow with what is spent, so that planning stays a small part of the time."""
_LEAST_SCREENING, _MOST_SCREENING = 0.04, 0.8
_SCREENING_FOR_EACH_FIND = 0.1
_IDLE_ROUNDS = 20
"""So many rounds in a row with nothing new and nothing in doubt end the race."""


@dataclass
class RaceState:
    """The state of a race between rounds."""

    entrants: Entrants
    screening: Screening
    surrogate: Surrogate
    screening_share: float = _MOST_SCREENING
    """The share of a round that goes to new solutions."""
    called: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The entrants that the next round races, and in `extra` the replicates that each gets."""
    extra: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    idle_rounds: int = 0


@register("algo", "race")
class Race(Algorithm):
    """Screen many subsets cheaply, and spend replicates only where the top k is still in doubt.

    Each round proposes variations of the leaders and takes one reading of each: the problem's proxy, or
    else a first replicate. A Gaussian process joins the readings, the known costs and all replicates so far.
    Further replicates go to the solutions whose side of the k-th place is cheapest to learn.
    """

    source = "After the knowledge gradient of Frazier, Powell and Dayanik (2009)"
    spaces = ("bits",)
    own_replicates = True
    proxy: bool = Field(True, description="Screen with the problem's noise-free proxy, if it has one.")

    def start(self, evaluator: Evaluator) -> RaceState:
        space = evaluator.space
        nobody = Entrants.of(np.empty((0, space.length), space.dtype), np.empty(0), np.empty(0))
        load_blas()
        return RaceState(nobody, Screening.new(evaluator.problem), Surrogate(np.zeros(space.length)))

    def advance(self, state: RaceState, evaluator: Evaluator) -> None:
        spent = evaluator.evaluations
        size = min(max(16, min(spent, _FULL_ROUND), spent // 4), _MAX_ROUND)
        if len(state.called):
            self._race(state, evaluator)
        _trim(state, evaluator)
        earlier_count = len(state.entrants)
        if not evaluator.stopped:
            self._screen(
                state, max(1, int(size * state.screening_share)) if len(state.called) else size, evaluator
            )
        if evaluator.problem.has_constraints and not _keep_feasible(state):
            state.screening.learn(state.entrants.solutions, state.entrants.readings)
        elif len(state.entrants):
            with one_thread():
                self._plan(state, earlier_count, size, evaluator)
        state.idle_rounds = state.idle_rounds + 1 if evaluator.evaluations == spent else 0
        if state.idle_rounds:
            evaluator.skip_step()
        if state.idle_rounds >= _IDLE_ROUNDS:
            evaluator.finish()

    def ranking(self, state: RaceState, evaluator: Evaluator) -> tuple[Array, Floats] | None:
        if not evaluator.problem.noisy or not len(state.entrants):
            return None
        best = state.entrants.best(evaluator.top_k)
        return state.entrants.solutions[best], state.entrants.scores[best]

    def _opening(self, evaluator: Evaluator) -> int:
        """The replicates that a reading takes. The race leaves them out, as they chose who runs in it."""
        return int(evaluator.problem.noisy and not (self.proxy and evaluator.problem.has_proxy))

    def _screen(self, state: RaceState, count: int, evaluator: Evaluator) -> None:
        corrections = state.surrogate.effects + state.surrogate.slopes[-1]
        solutions = state.screening.propose(state.entrants, count, corrections, evaluator)
        if not evaluator.problem.noisy:
            values = evaluator.evaluate(solutions)
        elif self._opening(evaluator):
            samples = evaluator.replicates(solutions, [1] * len(solutions))
            values = np.array([sample[0] if len(sample) else np.nan for sample in samples])
        else:
            values = evaluator.proxies(solutions)
        usable = np.flatnonzero(np.isfinite(values))
        # What the budget did not reach stays open to a resumed run.
        state.screening.remember(solutions[usable] if evaluator.stopped else solutions)
        costs = evaluator.problem.costs(solutions[usable])
        state.entrants.extend(Entrants.of(solutions[usable], costs, values[usable]))

    def _race(self, state: RaceState, evaluator: Evaluator) -> None:
        entrants, rows, opening = state.entrants, state.called, self._opening(evaluator)
        wanted = opening + entrants.counts[rows] + state.extra
        samples = evaluator.replicates(entrants.solutions[rows], wanted)
        entrants.counts[rows] = [len(sample[opening:]) for sample in samples]
        failed = rows[~np.isfinite([sample.sum() for sample in samples])]
        if len(failed):
            entrants.keep(np.delete(np.arange(len(entrants)), failed))

    def _plan(self, state: RaceState, earlier_count: int, size: int, evaluator: Evaluator) -> None:
        """Score all entrants afresh, and share the next round out between screening and racing."""
        entrants, top_k = state.entrants, min(evaluator.top_k, _MAX_CONTESTED)
        readings = entrants.tempered_readings()
        state.screening.learn(entrants.solutions, readings)
        if not evaluator.problem.noisy:
            return
        opening = self._opening(evaluator)
        leaders, variances = state.surrogate.update(
            entrants,
            readings,
            additive=entrants.totals(state.screening.effects),
            trust=0.5 if opening else 1.0,
            top_k=top_k,
            samples_of=lambda rows: [
                each[opening:] for each in evaluator.known_replicates(entrants.solutions[rows])
            ],
        )
        # Screening lasts for as long as newcomers reach the top, and gives way towards the end.
        wished = state.screening_share / 2 + _SCREENING_FOR_EACH_FIND * np.count_nonzero(
            leaders[:top_k] >= earlier_count
        )
        most = _MOST_SCREENING * min(1, 1.4 - evaluator.progress)
        state.screening_share = float(np.clip(wished, _LEAST_SCREENING, most))
        budget = int(size * (1 - state.screening_share))
        extra = state.surrogate.allot(
            entrants.scores[leaders], variances, entrants.counts[leaders], top_k, budget
        )
        state.called, state.extra = leaders[extra > 0], extra[extra > 0]
        if len(raced := leaders[entrants.counts[leaders] > 0]):
            evaluator.note_leader(entrants.solutions[raced[0]], entrants.scores[raced[0]])


def _keep_feasible(state: RaceState) -> bool:
    """Once any entrant meets graded constraints, drop the others. Until then only violations are modelled."""
    feasible = state.entrants.readings >= INFEASIBLE
    if len(feasible) and not feasible.any():
        return False
    state.entrants.keep(np.flatnonzero(feasible))
    state.screening.effects[np.abs(state.screening.effects) > -INFEASIBLE] = 0
    return True


def _trim(state: RaceState, evaluator: Evaluator) -> None:
    """Bound the memory, by keeping the best entrants and the latest."""
    entrants = state.entrants
    room = max(evaluator.top_k, min(2048, 2**23 // evaluator.space.length))
    if len(entrants) > 3 * room:
        entrants.keep(np.union1d(entrants.best(room), np.arange(len(entrants) - room, len(entrants))))
        state.screening.forget_all_but(entrants.solutions)
