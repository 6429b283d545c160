"""What a race believes about its entrants: a Gaussian process, whose noise is shared as replicates are.

    benefit = trend in the reading + an effect of each bit + a part that near solutions share + its own part

One replicate adds luck that is common to all solutions, noise that near ones share, and noise of its own.
Two means over the first m and n replicates then covary by one replicate's covariance over max(m, n).
"""

from dataclasses import dataclass, field

import numpy as np

from hyopt.algorithms.race_entrants import Entrants
from hyopt.core.arrays import Array, Floats, Ints

_RACED, _FIELD = 120, 300
"""How many raced entrants the process is fitted to, and how many entrants it places."""
_REACH = 4.0
"""The Hamming distance over which likeness falls by a factor of e."""
_TYPICAL_SIGNAL = np.array([0.01, 0.02, 0.02])
"""What a reading misses before that is measured, as shares of the noise of a replicate."""
_TYPICAL_WEIGHT = 3
_NEAR_CAP = 0.5
_LEADER_WEIGHT = 0.3
_SETTLED = 6.0
_MAX_REPLICATES = 2**14


@dataclass
class Belief:
    """The process's variances, which are learnt as the race goes on, and its latest posterior trend."""

    effects: Floats
    """What each bit adds to the benefit, beyond what it adds to the reading."""
    slopes: Floats = field(default_factory=lambda: np.zeros(2))
    signal: Floats = field(default_factory=lambda: np.zeros(3))
    """The variances of a bit's effect, of the part that near solutions share, and of each one's own."""
    noise: Floats = field(default_factory=lambda: np.zeros(3))
    """The variances in one replicate: common to all solutions, shared by near ones, and each one's own."""

    def learn_noise(self, solutions: Array, samples: list[Floats]) -> None:
        """Split the variance of a replicate, by how differences between solutions grow with their distance."""
        counts = np.array([len(values) for values in samples])
        depth = min(np.sort(counts)[len(counts) // 3], 256) if len(counts) else 0
        if depth < 2:
            return
        rows = np.flatnonzero(counts >= depth)[:40]
        covariance = np.atleast_2d(np.cov([samples[row][:depth] for row in rows]))
        variances, pairs = covariance.diagonal(), np.triu_indices(len(rows), 1)
        apart = ((variances[:, None] + variances) / 2 - covariance)[pairs]
        distance = 1 - _likeness(solutions[rows], len(rows))[1][pairs]
        noise = np.array([0, 0, variances.mean()])
        if len(apart):
            slope = apart @ (distance - distance.mean()) / (len(apart) * distance.var() + 0.01)
            near = np.clip(slope, 0, _NEAR_CAP * max(apart.mean(), 0) / distance.mean())
            own = max(apart.mean() - near * distance.mean(), 0)
            noise = np.array([max(variances.mean() - near - own, 0), near, own])
        self.noise = 0.7 * self.noise + 0.3 * noise if self.noise.any() else noise

    def update(self, entrants: Entrants, effects: Floats, top_k: int, trust: float) -> tuple[Ints, Floats]:
        """Score all entrants. Return the leading ones, best first, and how uncertain their places are.

        `effects` are those of the bits on a reading, and `trust` the weight of a reading against them.
        """
        misfit = entrants.solutions @ effects - entrants.readings
        features = np.column_stack([entrants.readings, misfit])
        prior = entrants.readings + (1 - trust) * (misfit - misfit.mean())
        features -= features[entrants.best(_FIELD)].mean(axis=0)

        def explained() -> Floats:
            return prior + features @ self.slopes + entrants.solutions @ self.effects - entrants.costs

        entrants.scores = explained() + entrants.offsets
        ranked = entrants.best(len(entrants))
        raced = ranked[entrants.counts[ranked] > 0][: max(_RACED, 3 * top_k)]
        rows = np.concatenate([raced, np.setdiff1d(ranked[: max(_FIELD, 4 * top_k)], raced)])
        if not len(raced):
            return ranked[: len(rows)], np.full(len(rows), np.inf)

        seen, counts = slice(len(raced)), entrants.counts[raced]
        surprise = entrants.means[raced] - prior[raced]
        level, spread = np.average(surprise, weights=counts), entrants.scores[ranked[: 2 * top_k]].var()
        scale = self.noise.sum() + spread + surprise.var() + 1e-12 * level**2 + 1e-100
        typical = _TYPICAL_SIGNAL * (self.noise[1:].sum() + spread / 2 + 1e-7 * scale)
        signal = self.signal if self.signal.any() else typical
        slopes, common = np.array([0.04, 0.25]), 10 * scale

        dots, near, sizes = _likeness(entrants.solutions[rows], len(raced))
        own = np.eye(len(rows), len(raced))
        local = signal[1] * near + signal[2] * own
        cross = common + features[rows] * slopes @ features[raced].T + signal[0] * dots + local
        noise = self.noise[0] + self.noise[1] * near[seen] + self.noise[2] * own[seen]
        inverse = np.linalg.inv(cross[seen] + noise / np.maximum.outer(counts, counts))
        weights = inverse @ (surprise - level)

        # The leader is the origin of the bits' effects, so that many of them do not swamp the rest.
        origin = entrants.solutions[rows[0]]
        self.slopes = slopes * (weights @ features[raced])
        self.effects = signal[0] * (weights @ (entrants.solutions[raced] - origin))
        entrants.offsets[rows] = local @ weights
        entrants.scores = (
            explained() + entrants.offsets + level + common * weights.sum() - origin @ self.effects
        )

        # Only differences decide places, so measure each entrant against the mean of the most raced.
        reference = counts / counts.sum()
        toward = cross @ reference
        contrast = cross - toward[seen]
        variance = common + features[rows] ** 2 @ slopes + signal[0] * sizes + signal[1:].sum()
        variance += (
            toward[seen] @ reference - 2 * toward - np.einsum("ij,ij->i", contrast @ inverse, contrast)
        )

        # One step towards the variances that make the data likeliest (MacKay, 1992), held near typical ones.
        shapes = [dots[seen], near[seen], own[seen]]
        found = signal**2 * [weights @ shape @ weights for shape in shapes]
        freedom = signal * [np.vdot(inverse, shape) for shape in shapes]
        self.signal = (found + _TYPICAL_WEIGHT * typical) / (np.maximum(freedom, 0) + _TYPICAL_WEIGHT)
        order = np.argsort(-entrants.scores[rows], kind="stable")
        return rows[order], np.maximum(variance[order], 1e-12 * scale)

    def allot(self, scores: Floats, variances: Floats, counts: Ints, top_k: int, budget: int) -> Ints:
        """Share about `budget` replicates out among the leading entrants, which come best first.

        Halving an entrant's variance costs replicates in inverse proportion to it, and gains what its move
        across the k-th place, or the first, is expected to be worth.
        """
        deviations, worth = np.sqrt(variances / 2), np.full(len(scores), -np.inf)
        if not counts.any():
            return np.where(np.arange(len(scores)) < max(2, budget // 4), 4, 0)
        for place, weight in [(top_k, 1.0), (1, _LEADER_WEIGHT)]:
            if place < len(scores):
                z = np.abs(scores - (scores[place - 1] + scores[place]) / 2) / deviations
                rate = np.log(weight / (1 + z + z**2)) + 3 * np.log(deviations) - z**2 / 2
                worth = np.maximum(worth, np.where(z < _SETTLED, rate, -np.inf))
        wanted = np.clip(self.noise[1:].sum() / variances / 2, 4, max(4, budget // 8)).astype(np.int64)
        wanted = np.minimum(wanted, _MAX_REPLICATES - counts) * np.isfinite(worth)
        order = np.argsort(-worth, kind="stable")
        wanted[order[np.cumsum(wanted[order]) - wanted[order] >= budget]] = 0
        return wanted


def _likeness(solutions: Array, count: int) -> tuple[Floats, Floats, Floats]:
    """Compare each row with the first `count`: flips from row 0 in common, and a nearness that falls from 1.

    The number of each row's flips comes third.
    """
    flips = (solutions ^ solutions[0]).astype(np.float32)
    dots, sizes = (flips @ flips[:count].T).astype(float), flips.sum(axis=1, dtype=float)
    return dots, np.exp((2 * dots - sizes[:, None] - sizes[:count]) / _REACH), sizes
