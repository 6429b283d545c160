"""How promising a point is under a Gaussian process, and the search for the most promising."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from hyopt.algorithms.continuous.cube import Cube
from hyopt.algorithms.continuous.gaussian_process import Posterior, features
from hyopt.core.arrays import Floats

Score = Callable[[Floats], Floats]
_CANDIDATES, _PARENTS = 200, 5
_DIFFERENCE = 1e-5


@dataclass(frozen=True)
class Improvement:
    """The log of the expected improvement times the probability of being feasible."""

    cube: Cube
    cost: Posterior
    best: float
    """The lowest mean at a feasible point so far, or infinity."""
    constraint: Posterior | None

    def __call__(self, points: Floats) -> Floats:
        rows, scores = features(self.cube, points), np.zeros(len(points))
        if self.best < math.inf:
            means, deviations = self.cost(rows)
            scores += np.log(deviations) + _log_excess((self.best - means) / deviations)
        if self.constraint:
            means, deviations = self.constraint(rows)
            scores += scipy.special.log_ndtr(-means / deviations)
        return scores

    def expecting(self, point: Floats) -> Self:
        row = features(self.cube, point[None])
        best = self.best if self.constraint else min(self.best, self.cost(row)[0][0])
        constraint = self.constraint and self.constraint.expecting(row)
        return replace(self, cost=self.cost.expecting(row), best=best, constraint=constraint)


def promising(score: Score, leaders: Floats, box: Floats, cube: Cube, rng: np.random.Generator) -> Floats:
    """Points within the bounds `box`, by falling score: random ones, the leaders' neighbors, and theirs."""

    def snapped(points: Floats) -> Floats:
        points = np.clip(points, *box)
        return cube.points(cube.solutions(points)) if cube.discrete.any() else points

    drawn = rng.uniform(box[0], box[1], (_CANDIDATES, cube.size))
    points = snapped(np.vstack([drawn, _neighbors(leaders[:_PARENTS], _CANDIDATES, cube, rng)]))
    scores = score(points)
    for _ in range(2):
        more = snapped(_neighbors(points[scores.argsort()[-_PARENTS:]], _CANDIDATES // 2, cube, rng))
        points, scores = np.vstack([points, more]), np.append(scores, score(more))
    points = points[(-scores).argsort()]
    return np.vstack([climbed(score, points[0], box, cube), points])


def climbed(score: Score, point: Floats, box: Floats, cube: Cube) -> Floats:
    """The point after a few quasi-Newton steps in its real entries."""
    moving, point = np.flatnonzero(~cube.discrete), point.copy()
    offsets = np.vstack([np.zeros(cube.size), _DIFFERENCE * np.eye(cube.size)[moving]])

    def loss(values: Floats) -> tuple[float, Floats]:
        point[moving] = values
        scores = score(point + offsets)
        return -scores[0], (scores[0] - scores[1:]) / _DIFFERENCE

    if len(moving):
        options = {"maxfun": 12, "maxls": 6}
        end = scipy.optimize.minimize(
            loss, point[moving], jac=True, method="L-BFGS-B", bounds=box.T[moving], options=options
        )
        point[moving] = end.x
    return point


def _neighbors(parents: Floats, count: int, cube: Cube, rng: np.random.Generator) -> Floats:
    """Change from one entry to all, by steps of many sizes."""
    points = parents[rng.integers(len(parents), size=count)]
    moving = rng.random(points.shape) < cube.size ** -rng.random((count, 1))
    moving[np.arange(count), rng.integers(cube.size, size=count)] = True
    sizes = np.maximum(10 ** rng.uniform(-2.5, -0.3, (count, 1)), 0.6 * cube.cells)
    redrawn = np.where(rng.random(points.shape) < 0.5, rng.random(points.shape), points)
    changed = np.where(cube.unordered, redrawn, points + sizes * rng.standard_normal(points.shape))
    return np.where(moving, changed, points)


def _log_excess(z: Floats) -> Floats:
    """log E max(0, z + N(0, 1)) but for a constant, without the underflow that would hide its slope."""
    low, high = np.clip(z, -1e6, 0), np.clip(z, 0, 1e6)
    tail = 1 + low * math.sqrt(math.pi / 2) * scipy.special.erfcx(-low / math.sqrt(2))
    head = np.exp(-(high**2) / 2) + high * math.sqrt(2 * math.pi) * scipy.special.ndtr(high)
    return np.log(np.maximum(tail, 1e-14) * head) - low**2 / 2
