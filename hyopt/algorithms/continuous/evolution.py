"""One run of CMA-ES between restarts: its generations, and when it is over."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hyopt.algorithms.blas import one_thread
from hyopt.algorithms.continuous.cube import Cube
from hyopt.algorithms.continuous.gaussian import Gaussian
from hyopt.algorithms.continuous.quadratic import QuadraticModel, Sample, coefficients
from hyopt.core.arrays import Floats
from hyopt.core.evaluator import Evaluator

_MARGIN = 0.05
_FULL_MODEL_ENTRIES, _MODEL_ENTRIES = 12, 100
"""With more entries, a model has only squares, and then there is none: fitting would take most of the time."""
_LEAST_AGREEMENT, _MODEL_GENERATIONS = 0.55, 5
_RECENT = 8
"""The generations over which a run is seen to have converged."""


@dataclass
class Evolution:
    """Points are unbounded, and `folded` takes them into the cube."""

    gaussian: Gaussian
    population: int
    sample: Sample
    estimate: Floats
    """The mean, averaged over generations once noise rules their ranks."""
    log: Floats = field(default_factory=lambda: np.empty((0, 3)))
    """For each of the latest generations: its lowest cost, its median, and its interquartile range."""
    agreement: float = 0.6
    """Kendall's tau between the model and the generations that it had not seen, as a running mean."""
    has_failures: bool = False
    stagnations: int = 0
    steady: int = 0
    """The generations since the last stagnation."""

    @classmethod
    def around(cls, point: Floats, sigma: float, population: int) -> Self:
        sample = Sample(np.empty((0, len(point))), np.empty(0), np.empty(0, int))
        return cls(Gaussian.around(_unfolded(point), sigma), population, sample, _unfolded(point))

    def generation(self, cube: Cube, evaluator: Evaluator, use_model: bool) -> None:
        gaussian, rng, n = self.gaussian, evaluator.rng, cube.size
        unbiased = 1 if self.stagnations else 0.3
        model = self._model() if use_model else None
        trust = (self.agreement - _LEAST_AGREEMENT) / (1 - _LEAST_AGREEMENT)
        for _ in range(int(_MODEL_GENERATIONS * trust + rng.random()) if model else 0):
            normals = gaussian.draw(rng, self.population)
            gaussian.update(normals[model(gaussian.points(normals)).argsort()], unbiased)  # type: ignore[misc]
        normals = gaussian.draw(rng, self.population)
        points = gaussian.points(normals)
        if model and trust > 0:
            points[0] = model.lowest(2 * math.sqrt(n))
            z = gaussian.normals(points[0])  # It counts as a step no longer than a drawn one.
            normals[0] = z * min(1, (math.sqrt(n) + 2 * n / (n + 2)) / (np.linalg.norm(z) + 1e-300))
        costs = -evaluator.evaluate(cube.solutions(folded(points)))
        if evaluator.stopped and not np.isfinite(costs).all():
            return
        order = costs.argsort(kind="stable")
        if model:
            guesses = model(points)[order]
            tau = np.triu(np.sign(guesses - guesses[:, None])).sum() / math.comb(len(order), 2)
            self.agreement += 0.3 * (tau - self.agreement)
        if np.isfinite(costs[order[0]]):
            gaussian.update(normals[order], unbiased)
        if not np.isfinite(costs[order[len(order) // 2]]):
            gaussian.sigma *= 0.7  # The feasible region is narrower than the distribution.
        self.has_failures |= not np.isfinite(costs[order[-1]])
        self._limit_deviations(cube)
        self._record(costs[order], evaluator)
        if use_model or evaluator.problem.noisy:
            groups = np.full(len(costs), evaluator.steps * evaluator.problem.noisy)
            kept = max(3 * coefficients(n, n <= _FULL_MODEL_ENTRIES), 4 * self.population)
            self.sample = self.sample.joined(Sample(points, costs, groups)[np.isfinite(costs)])[-kept:]

    def has_collapsed(self) -> bool:
        scales, recent = self.gaussian.scales, self.log[-_RECENT:]
        is_flat = (
            len(recent) == _RECENT and not (recent[:, 1] - recent[:, 0] > 1e-14 * np.abs(recent[:, 0])).any()
        )
        return is_flat or self.gaussian.sigma * scales[-1] < 1e-15 or scales[-1] > 3e7 * scales[0]

    def is_hopeless(self, record: float) -> bool:
        """Whether exact costs have long stopped falling, or vary too little to reach the lowest of the whole run."""
        recent, window = self.log[-_RECENT:], self._long_window()
        if len(recent) == _RECENT and recent[:, 1].max() - recent[:, 0].min() < 0.1 * (
            self.log[:, 0].min() - record
        ):
            return True
        is_due = len(self.log) == 3 * window and self.steady % _RECENT == 0
        return bool(is_due and np.median(self.log[-window:, 0]) >= np.median(self.log[:window, 0]))

    def outgrow_noise(self, most: float) -> None:
        """When neither the level nor the spread of costs falls, noise rules the ranks: draw more, and more widely."""
        window = 4 + 10 * len(self.estimate) // self.population
        if self.steady < 2 * window:
            return
        _, old_level, old_spread = np.median(self.log[-2 * window : -window], axis=0)
        _, level, spread = np.median(self.log[-window:], axis=0)
        if spread > 0.9 * old_spread and level > old_level - 0.15 * spread and 1.35 * self.population < most:
            self.population, self.gaussian.sigma = int(1.35 * self.population), 1.4 * self.gaussian.sigma
            self.stagnations, self.steady = self.stagnations + 1, window

    def level(self) -> float:
        """A typical cost of the latest generations."""
        return float(self.log[-_RECENT:, 1].mean()) if len(self.log) else math.inf

    def _long_window(self) -> int:
        return 10 + 30 * len(self.estimate) // self.population

    def _model(self) -> QuadraticModel | None:
        n, known = len(self.estimate), len(self.sample)
        full = n <= _FULL_MODEL_ENTRIES and known >= 1.1 * coefficients(n, True)
        if n > _MODEL_ENTRIES or not (full or known >= 1.5 * coefficients(n, False)):
            return None
        with one_thread():
            return QuadraticModel.fit(
                self.sample[-max(3 * coefficients(n, full), 4 * self.population) :], self.gaussian, full
            )

    def _limit_deviations(self, cube: Cube) -> None:
        """None may outgrow the cube, or become too small to change a whole number."""
        gaussian = self.gaussian
        gaussian.sigma *= min(1, 1 / 3 / gaussian.deviations().max())
        if cube.discrete.any():
            least = (min(0.25, 0.15 + 1 / cube.size) * cube.cells / gaussian.sigma) ** 2
            np.fill_diagonal(gaussian.covariance, np.maximum(gaussian.covariance.diagonal(), least))

    def _record(self, ordered: Floats, evaluator: Evaluator) -> None:
        quarter, count = len(ordered) // 4, len(ordered)
        row = ordered[0], ordered[count // 2], ordered[-1 - quarter] - ordered[quarter]
        self.log, self.steady = np.vstack([self.log[1 - 3 * self._long_window() :], row]), self.steady + 1
        is_noisy = self.stagnations and self.agreement < _LEAST_AGREEMENT + 0.1
        share = count / (0.1 * evaluator.evaluations + count) if is_noisy else 1
        self.estimate = self.estimate + share * (self.gaussian.mean - self.estimate)


def folded(points: Floats) -> Floats:
    """Reflect points into the unit cube, with rounded corners so that an optimum on a bound is a smooth one."""
    if points.min() >= _MARGIN and points.max() <= 1 - _MARGIN:
        return points
    span = 1 + 2 * _MARGIN
    points = span - np.abs((points + _MARGIN) % (2 * span) - span) - _MARGIN
    below, above = np.maximum(_MARGIN - points, 0), np.maximum(points - 1 + _MARGIN, 0)
    return points + (below**2 - above**2) / (4 * _MARGIN)


def _unfolded(point: Floats) -> Floats:
    near = np.clip(np.minimum(point, 1 - point), 0, None)
    near = np.where(near < _MARGIN, 2 * np.sqrt(_MARGIN * near) - _MARGIN, near)
    return np.where(point < 0.5, near, 1 - near)
