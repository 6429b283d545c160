"""The race's Gaussian process, and where more replicates would pay.

For a solution x, r is its reading, a that reading as an additive model predicts it, and c its known cost. The
features φ = (r, a - r, number of ones) are centred. Two solutions are d bits apart, and both differ from the most
raced one in b bits. The trust t is 1 in a proxy and 1/2 in a first replicate. Up to a level that is fitted:

    prior mean              m(x)    = r + (1 - t)(a - r) - c
    prior covariance        K(x, y) = φ(x)' diag(0.04, 0.25, τ1) φ(y) + s0 b + s1 exp(-d/4) + s2 [x = y]
    one replicate's noise   N(x, y) = n0 + n1 exp(-d/4) + n2 [x = y]
    score                   m(x) + K(x, X) w,  where w = (K(X, X) + E)^-1 (z - m(X))

The raced solutions X have the means z and the error covariance E that generalised least squares gives under N.
`noise` is n, `signal` is s, and τ is its typical size. With Ki the matrix that si multiplies, each round takes
one step towards the likeliest s (MacKay, 1992):

    si <- (si^2 w' Ki w + 3 τi) / (si trace(Ki (K + E)^-1) + 3)
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from hyopt.algorithms.race.entrants import Entrants
from hyopt.algorithms.race.noise_model import cholesky_and_inverse, corrected_means, likeness, split_noise
from hyopt.core.arrays import Array, Floats, Ints, highest_first

_RACED, _FIELD = 120, 300
"""How many raced entrants the process is fitted to, and how many entrants it places."""
_TYPICAL_SIGNAL = np.array([0.01, 0.02, 0.02])
"""What a reading misses, until that is measured, as shares of the noise of a replicate."""
_TYPICAL_WEIGHT = 3
_FIRST_PLACE_WEIGHT = 0.15
_SETTLED = 6.0
"""So many standard deviations from a border, an entrant needs no more replicates."""
_FEWEST_REPLICATES, _MOST_REPLICATES = 4, 2**14


@dataclass
class Surrogate:
    """The latest posterior trend, and the variances that have been learnt."""

    effects: Floats
    """What each bit adds to the benefit, beyond what it adds to the reading."""
    slopes: Floats = field(default_factory=lambda: np.zeros(3))
    """Corrections in proportion to the reading, to its distance from an additive model, and to the size."""
    signal: Floats = field(default_factory=lambda: np.zeros(3))
    """The variances of a bit's effect, of the part that near solutions share, and of each one's own."""
    noise: Floats = field(default_factory=lambda: np.zeros(3))
    unit: float = 0.0
    """A power of two near the first values that are not 0. Variances are in its square, lest they underflow."""

    def update(
        self,
        entrants: Entrants,
        readings: Floats,
        additive: Floats,
        trust: float,
        top_k: int,
        samples_of: Callable[[Ints], list[Floats]],
    ) -> tuple[Ints, Floats]:
        """Score all entrants. Return the leading ones, best first, and the variances of their places.

        `additive` is each reading as its bits predict it, and `trust` the real one's weight against that.
        """
        features = np.column_stack(
            [readings, additive - readings, entrants.totals(np.ones(len(self.effects)))]
        )
        features -= features[entrants.best(_FIELD)].mean(axis=0)
        # Tempered readings serve only as features: as scores they would put hopeless entrants near the top.
        prior = entrants.readings + (1 - trust) * features[:, 1]

        def expected() -> Floats:
            trend = features @ self.slopes + entrants.totals(self.effects)
            return prior + trend + entrants.offsets - entrants.costs

        entrants.scores = expected()
        leading, raced = entrants.best(max(_FIELD, 4 * top_k)), np.flatnonzero(entrants.counts)
        raced = raced[highest_first(entrants.scores[raced], max(_RACED, 3 * top_k))]
        samples = samples_of(raced)
        entrants.counts[raced] = [len(values) for values in samples]  # A full pool may have dropped some.
        order = np.argsort(-entrants.counts[raced], kind="stable")[: np.count_nonzero(entrants.counts[raced])]
        if not len(order):
            return leading, np.full(len(leading), np.inf)
        raced, samples = raced[order], [samples[index] for index in order]
        rows = np.concatenate([raced, leading[~np.isin(leading, raced, kind="table")]])

        # Bits count from the most raced entrant, so that a thousand of them do not swamp the rest.
        origin = entrants.solutions[raced[0]]
        if not self.unit and (largest := max(np.abs(values).max() for values in samples)):
            self.unit = 2.0 ** (math.frexp(largest)[1] - 1)
        unit = self.unit or 1.0
        level, offsets, variances = self._condition(
            entrants.solutions[rows] ^ origin,
            features[rows] / [unit, unit, 1],
            (prior - entrants.costs)[raced] / unit,
            [values / unit for values in samples],
            spread=(entrants.scores[leading[: 2 * top_k]] / unit).var(),
        )
        entrants.offsets[rows] = unit * offsets
        self.slopes[-1] *= unit
        self.effects *= unit * (1 - 2.0 * origin)
        entrants.scores = expected() + unit * level - origin @ self.effects
        order = np.argsort(-entrants.scores[rows], kind="stable")
        return rows[order], variances[order]

    def allot(self, scores: Floats, variances: Floats, counts: Ints, top_k: int, budget: int) -> Ints:
        """Share about `budget` replicates out among the leading entrants, which come best first.

        Halving a variance v moves the score by about u = sqrt(v/2). At z such units from the border of the k-th
        place, that is worth u (pdf(z) - z cdf(-z)), close to a multiple of u exp(-z^2/2) / (1 + z + z^2), and
        it costs replicates in proportion to 1/v. So entrants are served in the order of

            u^3 exp(-z^2/2) / (1 + z + z^2),  or 0.15 times that for the first place if it is larger,

        and each gets (n1 + n2) / 2v replicates: at most an eighth of the budget, and at least 4.
        """
        if not counts.any():
            return _FEWEST_REPLICATES * (np.arange(len(scores)) < max(2, budget // _FEWEST_REPLICATES))
        scores = scores / (self.unit or 1.0)
        deviations, worth = np.sqrt(variances / 2), np.full(len(scores), -np.inf)
        for place, weight in [(top_k, 1.0), (1, _FIRST_PLACE_WEIGHT)]:
            if place < len(scores):
                z = np.abs(scores - (scores[place - 1] + scores[place]) / 2) / deviations
                rate = np.log(weight / (1 + z + z**2)) + 3 * np.log(deviations) - z**2 / 2
                worth = np.maximum(worth, np.where(z < _SETTLED, rate, -np.inf))
        wanted = np.minimum(self.noise[1:].sum() / variances / 2, budget // 8).astype(np.int64)
        wanted = np.minimum(np.maximum(wanted, _FEWEST_REPLICATES), _MOST_REPLICATES - counts) * np.isfinite(
            worth
        )
        order = np.argsort(-worth, kind="stable")
        wanted[order[np.cumsum(wanted[order]) - wanted[order] >= budget]] = 0
        return wanted

    def _condition(
        self, flips: Array, features: Floats, prior: Floats, samples: list[Floats], spread: float
    ) -> tuple[float, Floats, Floats]:
        """Fit to the samples of the first rows. Return the level, and each row's offset and variance."""
        count = len(samples)
        shapes = likeness(flips, count)
        seen = shapes[:, :count]

        noise = split_noise(seen[1], samples)
        self.noise = (self.noise + noise) / 2 if self.noise.any() else noise
        scale = self.noise.sum() + spread + 1e-20 * np.mean(prior**2) + 1e-100
        replicate = self.noise[0] + self.noise[1] * seen[1] + (self.noise[2] + 1e-10 * scale) * seen[2]
        means, errors = corrected_means(samples, replicate)
        level = np.mean(means - prior)
        surprise = means - prior - level

        typical = _TYPICAL_SIGNAL * (self.noise[1:].sum() + spread / 2 + 1e-8 * (scale + surprise.var()))
        signal, common = self.signal if self.signal.any() else typical, 10 * scale
        slope_variances = np.array([0.04, 0.25, typical[1]])
        cross = (
            common
            + features * slope_variances @ features[:count].T
            + (signal @ shapes.reshape(3, -1)).reshape(-1, count)
        )
        whitening = cholesky_and_inverse(cross[:count] + errors)[1]
        inverse = whitening.T @ whitening
        weights = inverse @ surprise
        self.slopes = slope_variances * (weights @ features[:count])
        self.effects = signal[0] * (weights @ flips[:count])

        # Only differences decide places, so each row is measured against the mean of the most raced.
        reference = np.array([len(values) for values in samples]) / sum(map(len, samples))
        toward = cross @ reference
        contrast = cross - toward[:count]
        variances = common + features**2 @ slope_variances + signal[0] * flips.sum(axis=1) + signal[1:].sum()
        variances += (
            toward[:count] @ reference - 2 * toward - np.einsum("ij,ij->i", contrast @ inverse, contrast)
        )

        found, freedom = (
            signal**2 * (seen @ weights @ weights),
            signal * np.einsum("kij,ij->k", seen, inverse),
        )
        self.signal = (found + _TYPICAL_WEIGHT * typical) / (np.maximum(freedom, 0) + _TYPICAL_WEIGHT)
        offsets = signal[1:] @ (shapes[1:] @ weights)
        return level + common * weights.sum(), offsets, np.maximum(variances, 1e-13 * scale)
