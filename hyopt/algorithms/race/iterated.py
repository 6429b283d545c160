"""Iterated racing: the search that tunes a method's settings, and any noisy function of a few numbers."""

import math
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from hyopt.algorithms.continuous.cube import Cube
from hyopt.core.algorithm import Algorithm
from hyopt.core.arrays import Array, Flags, Floats, Ints
from hyopt.core.evaluator import Evaluator
from hyopt.core.registry import register

_MOST_NEWCOMERS, _MOST_MODELLED = 100, 300
_POOL = 400
"""The candidates from which the model picks the newcomers of a race."""
_OPTIMISM = 2.5
"""In standard deviations of the model. With less, a choice that began badly is never tried again."""
_UNKNOWN_BUDGET = 500
"""What races are laid out for under a budget that does not count replicates."""


@dataclass
class RacingState:
    tried: Array
    openings: Floats
    """For each solution tried, the replicates that everyone gets."""
    entrants: Array
    """Those still in the race."""
    leaders: Array
    """The entrants, best first, when they last had the same number of replicates."""
    leader_means: Floats = field(default_factory=lambda: np.empty(0))
    counts: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """The replicates of each entrant."""
    compared: int = 0
    """The replicates on which this race has compared them."""
    races: int = 0


@register("algo", "irace")
class IteratedRace(Algorithm):
    """Iterated racing: draw candidates near the elites, and drop each as soon as its ranks show it to be worse.

    All entrants are ranked on the same replicates, one more at each step, so replicates may differ in scale as
    instances do. An elite stays until the newcomers have as many replicates as it has. Beyond the published
    method, a Gaussian process on all first replicates picks which of the drawn candidates enter.
    """

    source = "López-Ibáñez, Dubois-Lacoste, Pérez Cáceres, Birattari and Stützle, The irace package (2016)"
    spaces = ("integers", "reals", "categories")
    own_replicates = True
    races: int = Field(6, ge=1, description="The equal parts of the budget.")
    elites: int = Field(3, ge=1, description="The most entrants that go on to the next race.")
    opening: int = Field(2, ge=2, le=1000, description="The replicates before the first test.")
    confidence: float = Field(0.9, ge=0.5, lt=1, description="Of the one-sided test that drops an entrant.")

    def start(self, evaluator: Evaluator) -> RacingState:
        none = np.empty((0, evaluator.space.length), evaluator.space.dtype)
        return RacingState(none, np.empty((0, self.opening)), none, none)

    def advance(self, state: RacingState, evaluator: Evaluator) -> None:
        is_last = state.races >= self.races
        is_decided = len(state.entrants) <= (1 if is_last else self.elites) or not evaluator.problem.noisy
        is_late = not is_last and evaluator.progress * self.races >= state.races
        if state.compared >= state.counts.max(initial=0) and (is_decided or is_late):
            self._open_race(state, evaluator)
        if not state.counts.all() or (evaluator.problem.noisy and len(state.entrants) > 1):
            self._compare(state, evaluator)
        elif state.races > 2 * self.races:
            evaluator.finish()

    def ranking(self, state: RacingState, evaluator: Evaluator) -> tuple[Array, Floats] | None:
        return (state.leaders, state.leader_means) if len(state.leaders) and evaluator.problem.noisy else None

    def _open_race(self, state: RacingState, evaluator: Evaluator) -> None:
        limit = evaluator.budget.count_limits().get("evaluations", _UNKNOWN_BUDGET)
        races_left = max(self.races - state.races, 1)
        share = limit * (1 - evaluator.progress) / races_left
        # A newcomer takes a few replicates beyond its opening. The last race must also be run to its end.
        count = min(math.ceil(share / (self.opening + (1 if races_left > 1 else 6))), _MOST_NEWCOMERS)
        elites, counts = state.entrants[: self.elites], state.counts[: self.elites]
        if len(elites):
            candidates = _promising(state, elites, 0.3 / math.sqrt(state.races), count, evaluator)
        else:
            candidates = evaluator.repair(evaluator.sample(max(count, 2, len(evaluator.starts))))
            candidates = candidates[np.sort(np.unique(candidates, axis=0, return_index=True)[1])]
            candidates = candidates[evaluator.problem.feasible(candidates)]
        state.entrants = np.vstack([elites, candidates])
        state.counts = np.append(counts, np.zeros(len(candidates), np.int64))
        state.compared = 0 if len(candidates) else state.compared
        state.races += 1

    def _compare(self, state: RacingState, evaluator: Evaluator) -> None:
        wanted = max(state.compared + 1, self.opening)
        if evaluator.problem.noisy:
            samples = evaluator.replicates(state.entrants, [wanted] * len(state.entrants))
        else:
            samples = [np.full(wanted, value) for value in evaluator.evaluate(state.entrants)]
        is_whole = np.array([len(sample) >= wanted for sample in samples])
        if not is_whole.any() or (evaluator.stopped and len(state.leaders) and not is_whole.all()):
            return
        entrants, counts = state.entrants[is_whole], state.counts[is_whole]
        values = np.fmax([sample[:wanted] for sample in samples if len(sample) >= wanted], -np.inf)
        state.tried = np.vstack([state.tried, entrants[counts == 0]])
        state.openings = np.vstack([state.openings, values[counts == 0, : self.opening]])
        ranks, is_worse = friedman_losers(values, self.confidence)
        order = np.argsort(-ranks, kind="stable")
        kept = order[(~is_worse | (counts > wanted))[order]]
        state.entrants, state.counts, state.compared = (
            entrants[kept],
            np.maximum(counts[kept], wanted),
            wanted,
        )
        if (
            evaluator.problem.noisy
            and wanted >= state.counts.max()
            and np.isfinite(means := values[kept].mean(axis=1))[0]
        ):
            state.leaders, state.leader_means = state.entrants, means
            evaluator.note_leader(state.leaders[0], means[0])


def friedman_losers(values: Floats, confidence: float) -> tuple[Floats, Flags]:
    """Each row's mean rank within the columns, and whether Conover's test finds it below the highest.

    With k rows, b columns and residual variance s² of the ranks, the least significant difference of two mean
    ranks is t √(2 s² / b), on (k − 1)(b − 1) degrees of freedom.
    """
    from scipy.stats import rankdata, t

    ranks, (rows, columns) = rankdata(values, axis=0), values.shape
    means, freedom = ranks.mean(axis=1), max((rows - 1) * (columns - 1), 1)
    # Among few entrants the ranks often agree by chance, and would then seem to have no variance.
    variance = (((ranks - means[:, None]) ** 2).sum() + 1) / freedom
    return means, means.max() - means > t.ppf(confidence, freedom) * math.sqrt(2 * variance / columns)


def _promising(state: RacingState, elites: Array, spread: float, count: int, evaluator: Evaluator) -> Array:
    """Of a pool of new candidates, those whose first replicates may well be the best."""
    from scipy.stats import norm, rankdata

    from hyopt.algorithms.continuous.gaussian_process import Data, features, fit, owners, prior

    cube, rng = Cube(evaluator.space), evaluator.rng
    tried, openings = state.tried[-_MOST_MODELLED:], state.openings[-_MOST_MODELLED:]
    costs = -norm.ppf((rankdata(openings, axis=0) - 0.5) / len(tried)).mean(axis=1)
    data = Data(features(cube, cube.points(tried)), owners(cube), costs, np.zeros(len(tried), np.int64))
    model = fit(data, prior(cube.size, noisy=True)[0])[1]

    points = cube.points(elites[rng.integers(len(elites), size=_POOL)])
    points += np.where(cube.unordered, 0, rng.normal(size=points.shape) * np.maximum(spread, cube.cells / 2))
    is_redrawn = rng.random(points.shape) < rng.random((_POOL, 1)) ** 2
    pool = evaluator.repair(cube.solutions(np.where(is_redrawn, rng.random(points.shape), points.clip(0, 1))))
    seen, pool_features = {row.tobytes() for row in state.tried}, features(cube, cube.points(pool))
    picked: list[int] = []
    for _ in range(count):
        means, deviations = model(pool_features)
        for index in np.argsort(means - _OPTIMISM * deviations).tolist():
            if (key := pool[index].tobytes()) not in seen:
                seen.add(key)
                if evaluator.problem.feasible(pool[[index]])[0]:
                    picked.append(index)
                    model = model.expecting(pool_features[[index]])
                    break
    return pool[picked]
